package virt

import (
	"context"
	"errors"
	"net"
	"slices"
	"time"

	"holdfast/internal/wire"

	"github.com/digitalocean/go-libvirt"
)

const (
	// Each upload is a connection, and over SSH a login. More at once are no faster.
	concurrentUploads = 4
	stallLimit        = 5 * time.Minute
	// packetData fills the buffer that libvirt's own client uses.
	packetData = 256<<10 - 24
)

var errConfirmed = errors.New("the daemon has ended the upload")

// Upload is a volume's content on its way to the daemon. go-libvirt cannot send
// holes, and sends packets that are slow for the daemon to take in.
type Upload struct {
	conn    net.Conn
	sparse  bool
	buffer  []byte
	stalled *time.Timer
	// over ends with the daemon's verdict or with a failure, and holds the cause.
	over context.Context
}

// ReserveUpload waits for one of the places that keep uploads few. A caller takes
// it before opening a download, which would otherwise go stale in the queue.
func (c *Client) ReserveUpload(ctx context.Context) (release func(), err error) {
	return acquire(ctx, c.uploads)
}

// Upload replaces the volume's content with what write sends, over a connection
// of its own. Only files can be sparse: a block device holds old data, which
// has to be overwritten with zeros.
func (v Volume) Upload(ctx context.Context, sparse bool, write func(*Upload) error) error {
	c := v.client
	defer c.noteChange(v)
	shared, err := c.connected(ctx)
	if err != nil {
		return err
	}
	conn, err := c.target.Dial(ctx)
	if err != nil {
		return c.disconnected(err)
	}

	// Every way of ending closes the connection, which fails the write under way.
	over, end := context.WithCancelCause(ctx)
	defer end(nil)
	context.AfterFunc(over, func() { _ = conn.Close() })
	fail := func(err error) {
		if !Refused(err) && ctx.Err() == nil {
			err = c.disconnected(err)
		}
		end(err)
	}
	defer shared.watch()()
	defer context.AfterFunc(shared.alive, func() { fail(context.Cause(shared.alive)) })()
	upload := &Upload{conn: conn, sparse: sparse, buffer: make([]byte, wire.HeaderSize+packetData), over: over}
	upload.stalled = time.AfterFunc(stallLimit, func() { fail(errSilent) })
	defer upload.stalled.Stop()

	if err := upload.begin(c.target.Name(), v.ref); err != nil {
		fail(err)
		return context.Cause(over)
	}
	go func() {
		// The daemon speaks once more: to confirm the end, or at any time to refuse.
		if _, err := readReply(conn); err != nil {
			fail(err)
		}
		end(errConfirmed)
	}()
	if err := write(upload); err != nil {
		return err
	}
	// A failure here shows in the verdict.
	_ = upload.send(wire.New(upload.buffer, wire.VolumeUpload, wire.Stream, wire.OK))
	<-over.Done()
	return Ignore(context.Cause(over), errConfirmed)
}

func (u *Upload) begin(uri string, volume libvirt.StorageVol) error {
	request := func(procedure uint32) wire.Packet { return wire.New(u.buffer, procedure, wire.Call, wire.OK) }
	exchange := func(packet wire.Packet) (wire.Packet, error) {
		if _, err := u.conn.Write(packet.Bytes()); err != nil {
			return nil, err
		}
		return readReply(u.conn)
	}

	offer, err := exchange(request(wire.AuthList))
	if err == nil && slices.Contains(offer.AuthMethods(), wire.Polkit) {
		_, err = exchange(request(wire.AuthPolkit))
	}
	if err != nil {
		return err
	}
	const present, noFlags, fromStart, toEnd = 1, 0, 0, 0
	if _, err := exchange(request(wire.ConnectOpen).Uint32(present).Text(uri).Uint32(noFlags)); err != nil {
		return err
	}
	flags := uint32(noFlags)
	if u.sparse {
		flags = uint32(libvirt.StorageVolUploadSparseStream)
	}
	_, err = exchange(request(wire.VolumeUpload).Text(volume.Pool).Text(volume.Name).Text(volume.Key).
		Uint64(fromStart).Uint64(toEnd).Uint32(flags))
	return err
}

func readReply(conn net.Conn) (wire.Packet, error) {
	reply, err := wire.Read(conn)
	if err != nil {
		return nil, err
	}
	return reply, classify(reply.Err())
}

func (u *Upload) send(packet wire.Packet) error {
	if _, err := u.conn.Write(packet.Bytes()); err != nil {
		<-u.over.Done() // The reader of the verdict knows the cause, or finds the connection broken too.
		return context.Cause(u.over)
	}
	u.stalled.Reset(stallLimit)
	return nil
}

func (u *Upload) Write(data []byte) (int, error) {
	for chunk := range slices.Chunk(data, packetData) {
		if err := u.send(append(wire.New(u.buffer, wire.VolumeUpload, wire.Stream, wire.Continue), chunk...)); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

// Skip sends n bytes of zeros, as a hole if the volume can have them.
func (u *Upload) Skip(n int64) error {
	if u.sparse {
		return u.send(wire.New(u.buffer, wire.VolumeUpload, wire.StreamHole, wire.Continue).Uint64(uint64(n)).Uint32(0))
	}
	zeros := make([]byte, min(n, packetData))
	for ; n > 0; n -= packetData {
		if _, err := u.Write(zeros[:min(n, packetData)]); err != nil {
			return err
		}
	}
	return nil
}
