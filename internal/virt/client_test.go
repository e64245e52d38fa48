package virt

import (
	"context"
	"encoding/binary"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"holdfast/internal/wire"

	"github.com/digitalocean/go-libvirt"
	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// fakeDaemon answers every call with zeros. The tests run on synctest's clock,
// so the times that they assert are exact, and take none.
type fakeDaemon struct {
	down, silent atomic.Bool
	// startTakes is how long the call that starts a domain goes unanswered.
	startTakes time.Duration

	dials, starts atomic.Int32
	mu            sync.Mutex
	conns         []net.Conn
}

func withFakeDaemon(t *testing.T, test func(t *testing.T, d *fakeDaemon, vm Domain)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		d := new(fakeDaemon)
		defer time.Sleep(callLimit) // Lets slow answers end.
		defer d.hangUp()
		test(t, d, New(d).Domain(uuid.Nil, "vm"))
	})
}

func (*fakeDaemon) Name() string   { return "test:///default" }
func (*fakeDaemon) String() string { return "the fake" }

func (d *fakeDaemon) Dial(context.Context) (net.Conn, error) {
	d.dials.Add(1)
	if d.down.Load() {
		return nil, errors.New("connection refused")
	}
	ours, theirs := net.Pipe()
	d.mu.Lock()
	defer d.mu.Unlock()
	d.conns = append(d.conns, ours)
	go d.serve(ours)
	return theirs, nil
}

func (d *fakeDaemon) hangUp() {
	d.mu.Lock()
	for _, conn := range d.conns {
		_ = conn.Close()
	}
	d.mu.Unlock()
	time.Sleep(time.Millisecond) // For the client to notice.
}

func (d *fakeDaemon) serve(conn net.Conn) {
	const procDomainCreate, kindAt = 196, 16
	for {
		call, err := wire.Read(conn)
		if err != nil {
			return
		}
		if d.silent.Load() {
			continue
		}
		go func() {
			if call.Procedure() == procDomainCreate {
				d.starts.Add(1)
				time.Sleep(d.startTakes)
			}
			reply := call[:wire.HeaderSize]
			binary.BigEndian.PutUint32(reply[kindAt:], uint32(wire.Reply))
			_, _ = conn.Write(append(reply, make([]byte, 32)...).Bytes()) // Zeros enough for any reply.
		}()
	}
}

func ask(t *testing.T, vm Domain) error {
	t.Helper()
	_, err := vm.IsActive(t.Context())
	return err
}

func TestCallsWaitForADaemonThatRestarts(t *testing.T) {
	withFakeDaemon(t, func(t *testing.T, d *fakeDaemon, vm Domain) {
		require.NoError(t, ask(t, vm))
		d.down.Store(true)
		d.hangUp()
		time.AfterFunc(defaultGrace-time.Second, func() { d.down.Store(false) })

		assert.NoError(t, vm.Start(t.Context(), StartOptions{}))
	})
}

func TestAChangeThatWasCutIsNotRepeated(t *testing.T) {
	withFakeDaemon(t, func(t *testing.T, d *fakeDaemon, vm Domain) {
		d.startTakes = time.Minute
		time.AfterFunc(time.Second, d.hangUp)

		err := vm.Start(t.Context(), StartOptions{})
		require.ErrorIs(t, err, ErrDisconnected)
		assert.False(t, Refused(err))
		assert.EqualValues(t, 1, d.starts.Load())
	})
}

func TestCallersShareTheWaitForADaemonThatIsGone(t *testing.T) {
	for name, lose := range map[string]func(*fakeDaemon){
		"down":   func(d *fakeDaemon) { d.down.Store(true); d.hangUp() },
		"silent": func(d *fakeDaemon) { d.silent.Store(true) },
	} {
		t.Run(name, func(t *testing.T) {
			withFakeDaemon(t, func(t *testing.T, d *fakeDaemon, vm Domain) {
				require.NoError(t, ask(t, vm))
				lose(d)

				began := time.Now()
				for range 400 {
					require.ErrorIs(t, ask(t, vm), ErrDisconnected)
				}
				assert.Less(t, time.Since(began), 3*defaultSilence)

				d.down.Store(false)
				d.silent.Store(false)
				time.Sleep(defaultSilence)
				assert.NoError(t, ask(t, vm))
			})
		})
	}
}

func TestADaemonThatWasNeverThereIsDialledOnce(t *testing.T) {
	withFakeDaemon(t, func(t *testing.T, d *fakeDaemon, vm Domain) {
		d.down.Store(true)

		require.EqualError(t, ask(t, vm), "connecting to the fake: connection refused")
		assert.EqualValues(t, 1, d.dials.Load())
	})
}

func TestASlowCallIsNotSilence(t *testing.T) {
	withFakeDaemon(t, func(t *testing.T, d *fakeDaemon, vm Domain) {
		d.startTakes = time.Hour
		assert.NoError(t, vm.Start(t.Context(), StartOptions{}))
	})
}

func TestACancelledCallGetsAMomentToFinish(t *testing.T) {
	for takes, want := range map[time.Duration]error{settleLimit / 2: nil, time.Hour: context.DeadlineExceeded} {
		withFakeDaemon(t, func(t *testing.T, d *fakeDaemon, vm Domain) {
			d.startTakes = takes
			ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
			defer cancel()
			assert.ErrorIs(t, vm.Start(ctx, StartOptions{}), want)
		})
	}
}

func TestCleanUpOutlivesCancellationAndKeepsTheFailuresKind(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	err := CleanUp(ctx, ErrBusy, func(ctx context.Context) error {
		require.NoError(t, ctx.Err())
		return classify(libvirt.Error{Code: uint32(libvirt.ErrNoDomain), Message: "no domain"})
	})
	require.ErrorIs(t, err, ErrBusy)
	require.NotErrorIs(t, err, ErrNotFound)
	assert.ErrorContains(t, err, "no domain")
}
