package e2e

import (
	"fmt"
	"io"
	"net"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"holdfast/internal/testhost/workspace/workspacetest"
	"holdfast/internal/wire"

	"github.com/stretchr/testify/require"
)

// The numbers of libvirt's procedures, from remote_protocol.x.
const (
	procDomainCreate  = 196
	procDomainDestroy = 234
	procNetworkCreate = 39
	procPoolBuild     = 79
	procPoolDestroy   = 80
	procVolumeCreate  = 93
	procVolumeDelete  = 94
	procListDomains   = 273
	procListPools     = 281
	procDomainAttach  = 160
)

// changingProcedures are those by which the tests' configurations change a host.
var changingProcedures = []uint32{
	196, // DomainCreateWithFlags
	11,  // DomainDefineXML
	234, // DomainDestroyFlags
	29,  // DomainSetAutostart
	39,  // NetworkCreate
	41,  // NetworkDefineXML
	42,  // NetworkDestroy
	48,  // NetworkSetAutostart
	49,  // NetworkUndefine
	77,  // StoragePoolDefineXML
	78,  // StoragePoolCreate
	79,  // StoragePoolBuild
	80,  // StoragePoolDestroy
	81,  // StoragePoolDelete
	82,  // StoragePoolUndefine
	90,  // StoragePoolSetAutostart
	93,  // StorageVolCreateXML
	94,  // StorageVolDelete
	160, // DomainAttachDeviceFlags
	161, // DomainDetachDeviceFlags
	174, // DomainUpdateDeviceFlags
	208, // StorageVolUpload
	231, // DomainUndefineFlags
	251, // DomainBlockResize
	264, // DomainSetMetadata
	291, // NetworkUpdate
}

// rpcPacket is a packet on its way through an rpcRelay.
type rpcPacket struct {
	wire.Packet
	// client is the process id of the provider that it comes from or goes to.
	client int
}

// rpcTrigger picks the packets at which a fault strikes.
type rpcTrigger func(rpcPacket) bool

// nthPacket picks the nth packet of a kind and of any of the procedures,
// counting from 1.
func nthPacket(n int, kind wire.Kind, procedures ...uint32) rpcTrigger {
	return func(p rpcPacket) bool {
		if p.Kind() != kind || !slices.Contains(procedures, p.Procedure()) {
			return false
		}
		n--
		return n == 0
	}
}

// rpcRelay stands between the provider and the daemon, and reads their packets.
type rpcRelay struct {
	daemon string

	mu       sync.Mutex
	conns    map[net.Conn]bool // whether each still carries packets
	refusing bool
	struck   bool
	calls    []uint32
	trigger  rpcTrigger
	strike   func(rpcPacket)
}

// relay sends the provider through a relay. The lab's own virsh goes around it.
func (l *lab) relay() *rpcRelay {
	l.t.Helper()
	socket := filepath.Join(workspacetest.ShortTempDir(l.t), "relay")
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	require.NoError(l.t, err)
	r := &rpcRelay{daemon: l.daemon.Socket(), conns: map[net.Conn]bool{}}
	l.t.Cleanup(func() {
		_ = listener.Close()
		r.cut()
	})
	go func() {
		for {
			client, err := listener.AcceptUnix()
			if err != nil {
				return
			}
			go r.serve(client)
		}
	}()
	l.setProvider(fmt.Sprintf("uri = %q", "qemu:///system?socket="+socket))
	return r
}

// arm has strike called while a packet that the trigger picks is held back. The
// packet goes on afterwards if its connection still carries any.
func (r *rpcRelay) arm(trigger rpcTrigger, strike func(rpcPacket)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.trigger, r.strike = trigger, strike
}

// mend ends any fault. It reports whether the last one struck, and the
// procedures that were called since the last mend.
func (r *rpcRelay) mend() (struck bool, calls []uint32) {
	r.mu.Lock()
	defer r.mu.Unlock()
	struck, calls = r.struck, r.calls
	r.trigger, r.struck, r.refusing, r.calls = nil, false, false, nil
	return struck, calls
}

// cut closes the connections that are open.
func (r *rpcRelay) cut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for conn := range r.conns {
		r.conns[conn] = false
		_ = conn.Close()
	}
}

// cutOff also closes all connections that are made until mend.
func (r *rpcRelay) cutOff() {
	r.mu.Lock()
	r.refusing = true
	r.mu.Unlock()
	r.cut()
}

// silence swallows all that is sent over the connections that are open, as a
// firewall does that has forgotten them.
func (r *rpcRelay) silence() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for conn := range r.conns {
		r.conns[conn] = false
	}
}

func (r *rpcRelay) serve(client *net.UnixConn) {
	defer client.Close()
	daemon, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: r.daemon})
	if err != nil {
		return
	}
	defer daemon.Close()
	r.mu.Lock()
	refused := r.refusing
	r.conns[client] = true
	r.mu.Unlock()

	if pid, err := peerProcess(client); err == nil && !refused {
		ended := make(chan error, 2)
		go func() { ended <- r.forward(client, daemon, client, pid) }()
		go func() { ended <- r.forward(daemon, client, client, pid) }()
		<-ended
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.conns, client)
}

func (r *rpcRelay) forward(from io.Reader, to io.Writer, client net.Conn, pid int) error {
	for {
		packet, err := wire.Read(from)
		if err != nil {
			return err
		}
		seen := rpcPacket{packet, pid}
		if strike := r.inspect(seen); strike != nil {
			strike(seen)
		}
		if !r.carries(client) {
			continue
		}
		if _, err := to.Write(packet); err != nil {
			return err
		}
	}
}

func (r *rpcRelay) inspect(p rpcPacket) (strike func(rpcPacket)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if p.Kind() == wire.Call {
		r.calls = append(r.calls, p.Procedure())
	}
	if r.trigger == nil || !r.trigger(p) {
		return nil
	}
	r.struck = true
	return r.strike
}

func (r *rpcRelay) carries(client net.Conn) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.conns[client]
}

func peerProcess(conn *net.UnixConn) (int, error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	var peer *syscall.Ucred
	if controlErr := raw.Control(func(fd uintptr) {
		peer, err = syscall.GetsockoptUcred(int(fd), syscall.SOL_SOCKET, syscall.SO_PEERCRED)
	}); controlErr != nil {
		return 0, controlErr
	}
	if err != nil {
		return 0, err
	}
	return int(peer.Pid), nil
}
