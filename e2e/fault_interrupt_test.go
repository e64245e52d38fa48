package e2e

import (
	"errors"
	"net/http"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"holdfast/internal/testhost/workspace"
	"holdfast/internal/wire"
)

// stackMoment is the nth packet of a kind and a procedure.
type stackMoment struct {
	name      string
	n         int
	kind      wire.Kind
	procedure uint32
}

func (m stackMoment) trigger() rpcTrigger { return nthPacket(m.n, m.kind, m.procedure) }

var (
	midUpload = stackMoment{"amid an upload", 3, wire.Stream, wire.VolumeUpload}

	// stackLives holds a moment for each phase, for each of several lives.
	stackLives = [][3]stackMoment{
		{
			midUpload,
			{"once a disk is plugged in", 1, wire.Reply, procDomainAttach},
			{"once the guest is off", 1, wire.Reply, procDomainDestroy},
		},
		{
			{"once the guest runs", 1, wire.Reply, procDomainCreate},
			{"amid the new seed's upload", 1, wire.Stream, wire.VolumeUpload},
			{"once a volume is deleted", 1, wire.Reply, procVolumeDelete},
		},
		{
			{"once the pool's directory is made", 1, wire.Reply, procPoolBuild},
			{"once a marker is made", 1, wire.Reply, procVolumeCreate},
			{"once the pool is stopped", 1, wire.Reply, procPoolDestroy},
		},
		{
			{"once the network runs", 1, wire.Reply, procNetworkCreate},
			{"once a blank volume is made", 2, wire.Reply, procVolumeCreate},
			{"before a volume is deleted", 3, wire.Call, procVolumeDelete},
		},
	}
)

func (s *stackLab) surviveLives(lives [][3]stackMoment, strike func(*workspace.Process, rpcPacket) error) {
	s.t.Helper()
	for _, life := range lives {
		for _, phase := range stackPhases {
			s.t.Logf("interrupting the %s %s", phase, life[phase].name)
			struck := s.survive(phase, life[phase].trigger(), func(cli *workspace.Process, p rpcPacket) { assert.NoError(s.t, strike(cli, p)) })
			require.True(s.t, struck, "the moment never came")
		}
	}
	s.changeComputer()
	s.assertNothingLeft()
}

func killProvider(_ *workspace.Process, p rpcPacket) error {
	return syscall.Kill(p.client, syscall.SIGKILL)
}

func TestFaultKilledProvider(t *testing.T) {
	oneCLI(t, func(_ *testing.T, l *lab) {
		newStackLab(l).surviveLives(stackLives, killProvider)
	})
}

func TestFaultCtrlC(t *testing.T) {
	eachCLI(t, func(_ *testing.T, l *lab) {
		newStackLab(l).surviveLives(stackLives[:2], func(cli *workspace.Process, _ rpcPacket) error { return cli.Signal(syscall.SIGINT) })
	})
}

func TestFaultDaemonRestarts(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		s := newStackLab(l)
		s.surviveLives(stackLives[:1], func(*workspace.Process, rpcPacket) error { return l.daemon.RestartDaemon(t.Context()) })
		s.surviveLives(stackLives[1:2], func(*workspace.Process, rpcPacket) error {
			return errors.Join(l.daemon.KillDaemon(t.Context()), l.daemon.StartDaemon(t.Context()))
		})
	})
}

func TestFaultConnectionGoesSilent(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		relay := l.relay()
		image := randomImage(8 * mib)
		l.writeFile("disk.img", string(image))
		config := sourcedVolume("disk", "disk.img")

		relay.arm(midUpload.trigger(), func(rpcPacket) { relay.silence() })
		assert.Contains(t, l.applyFails(config), "the daemon does not answer")
		l.assertNothingLeft()

		l.apply(config)
		l.assertVolumeHolds("disk", image)
	})
}

// A leftover must not stand in the way once its resource is no longer wanted.
func TestFaultKilledAndThenDestroyed(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		s := &stackLab{lab: l, relay: l.relay()}
		l.writeFile("base.img", string(randomImage(2*mib)))
		for _, moment := range []stackMoment{
			midUpload,
			{"once the overlay is made", 4, wire.Reply, procVolumeCreate},
			{"once the guest runs", 1, wire.Reply, procDomainCreate},
		} {
			t.Logf("killing the provider %s", moment.name)
			s.relay.arm(moment.trigger(), func(p rpcPacket) { assert.NoError(t, killProvider(nil, p)) })
			_, err := s.start(stackCreate).Wait()
			require.Error(t, err)

			l.destroy()
			l.changeComputer()
			l.assertNothingLeft()
		}
	})
}

func TestFaultCtrlCWhileADownloadStalls(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		routes, url := l.imageServer()
		routes.HandleFunc("/stalls", func(w http.ResponseWriter, r *http.Request) {
			_, _ = w.Write(randomImage(mib))
			<-r.Context().Done()
		})
		l.writeFile("main.tf", sourcedVolume("disk", url+"/stalls"))
		cli, err := l.workspace.Start(t.Context(), "apply", "-auto-approve", "-json")
		require.NoError(t, err)

		l.eventually("the marker is touched after the last data has arrived", func() bool {
			return l.onHost("cd "+imagesDir+"; [ ! -s disk ] || find . -name 'holdfast-*' -newer disk") != ""
		})
		require.NoError(t, cli.Signal(syscall.SIGINT))

		_, err = cli.Wait()
		require.Error(t, err)
		l.assertNothingLeft()
	})
}
