package e2e

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"holdfast/internal/testhost/workspace"
	"holdfast/internal/wire"
)

// cutsEnv is a seed for a sample of the calls, a range such as 10-20, or "all".
const cutsEnv = "HOLDFAST_CUTS"

func TestFaultCutAtEachCall(t *testing.T) {
	t.Parallel()
	for name, lost := range map[string]wire.Kind{"request lost": wire.Call, "reply lost": wire.Reply} {
		t.Run(name, func(t *testing.T) {
			oneCLI(t, func(_ *testing.T, l *lab) {
				s := newStackLab(l)
				s.cutEachCall(uint64(lost), func(uint32) bool { return true }, func(phase stackPhase, call int) int {
					sweep := &cutSweep{lost: lost, from: call}
					s.survive(phase, sweep.picks, func(*workspace.Process, rpcPacket) { s.relay.cut() })
					return max(call, sweep.calls)
				})
			})
		})
	}
	// The host is the same from one change to the next, so the reply to each
	// change stands for all the packets until then.
	t.Run("daemon stays away", func(t *testing.T) {
		oneCLI(t, func(_ *testing.T, l *lab) {
			s := newStackLab(l)
			isChange := func(procedure uint32) bool { return slices.Contains(changingProcedures, procedure) }
			s.cutEachCall(uint64(wire.Stream), isChange, func(phase stackPhase, call int) int {
				s.survive(phase, nthPacket(call, wire.Reply, changingProcedures...), func(*workspace.Process, rpcPacket) { s.relay.cutOff() })
				return call
			})
		})
	})
}

// cutEachCall takes the stack through as many lives as cutsEnv asks for. cut
// starts at a call, and returns the last one that it has dealt with.
func (s *stackLab) cutEachCall(stream uint64, counts func(procedure uint32) bool, cut func(phase stackPhase, call int) int) {
	s.t.Helper()
	next, last := [3]int{1, 1, 1}, [3]int{}
	for phase, calls := range s.calls {
		for _, procedure := range calls {
			if counts(procedure) {
				last[phase]++
			}
		}
	}
	s.t.Logf("calls of create, update and destroy: %v", last)
	setting := cmp.Or(os.Getenv(cutsEnv), "1")
	if seed, err := strconv.ParseUint(setting, 10, 64); err == nil {
		random := rand.New(rand.NewPCG(seed, stream))
		for _, phase := range stackPhases {
			next[phase] += random.IntN(last[phase])
		}
		last = next
	} else if setting != "all" {
		var from, to int
		_, err := fmt.Sscanf(setting, "%d-%d", &from, &to)
		require.NoError(s.t, err, "%s must be a seed, a range or all", cutsEnv)
		next, last = [3]int{from, from, from}, [3]int{min(to, last[0]), min(to, last[1]), min(to, last[2])}
	}

	due := func(phase stackPhase) bool { return next[phase] <= last[phase] }
	for slices.ContainsFunc(stackPhases, due) {
		for _, phase := range stackPhases {
			if due(phase) {
				s.t.Logf("cutting the %s at call %d", phase, next[phase])
				next[phase] = cut(phase, next[phase]) + 1
			} else {
				s.pass(phase)
			}
		}
	}
	s.assertNothingLeft()
}

// cutSweep cuts at a call and, for as long as the provider repeats what was cut
// and carries on, at each one after it. So one apply tries many calls.
type cutSweep struct {
	lost wire.Kind
	from int

	calls    int // not counting repeats, or the opening of connections
	current  rpcPacket
	due      bool
	awaiting bool // the repeat of the current call
	over     bool
}

func (c *cutSweep) picks(p rpcPacket) bool {
	if c.over || p.Procedure() == wire.AuthList || p.Procedure() == wire.ConnectOpen {
		return false
	}
	switch {
	case p.Kind() == wire.Call && c.awaiting:
		c.awaiting, c.over = false, p.Procedure() != c.current.Procedure() || !bytes.Equal(p.Payload(), c.current.Payload())
	case p.Kind() == wire.Call:
		c.calls++
		c.current, c.due = p, c.calls >= c.from
	}
	if !c.due || p.Kind() != c.lost {
		return false
	}
	c.due, c.awaiting = false, true
	return true
}
