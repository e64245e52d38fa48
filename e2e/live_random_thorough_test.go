//go:build thorough

package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"holdfast/internal/testhost"
)

func TestLiveRandomEdits(t *testing.T) {
	const applies, editsPerApply = 5, 4
	eachMachine(t, func(t *testing.T, r *rig) {
		seed := uint64(len(r.settings["machine"])) // Another sequence for each.
		e := &randomEditor{rig: r, random: rand.New(rand.NewPCG(seed, 1)), sizes: map[string]int{}}
		r.settings["max_memory"] = "320"
		r.boot()

		written := map[string]bool{}
		for i := range applies {
			var edits []string
			for before := r.config(); len(edits) < editsPerApply || r.config() == before; {
				if edit := e.edit(); edit != "" {
					edits = append(edits, edit)
				}
			}
			t.Logf("apply %d: %s", i, strings.Join(edits, ", "))
			r.applyLive()

			var old, fresh []string
			for _, disk := range r.disks[1:] {
				if written[disk.name] {
					old = append(old, disk.name)
				} else {
					fresh, written[disk.name] = append(fresh, disk.name), true
				}
			}
			r.guest("vm").waitFor(e.matches)
			r.writeData(fresh...)
			r.assertData(old...)
			r.assertTargets()
		}
		assert.Equal(t, 1, r.starts())
	})
}

// randomEditor makes edits that can all be live.
type randomEditor struct {
	*rig
	random *rand.Rand
	// sizes holds the MiB of each data volume, attached or not.
	sizes map[string]int
	edits int
}

// edit describes the edit that it made, or gives "" if the one drawn did not fit.
func (e *randomEditor) edit() string {
	e.edits++
	kinds := []func() string{e.addVolume, e.addVolume, e.editVolume, e.editVolume, e.editVolume, e.editNICs, e.editSettings, e.shuffle}
	return kinds[e.random.IntN(len(kinds))]()
}

func (e *randomEditor) attach(name string) {
	// A volume keeps to its bus, since moving it would need a restart.
	options := ""
	if strings.HasPrefix(name, "scsi") {
		options = onSCSI
	}
	e.disks = slices.Insert(e.disks, 1+e.random.IntN(len(e.disks)), rigDisk{name, options})
}

func (e *randomEditor) addVolume() string {
	if len(e.sizes) == 5 {
		return ""
	}
	name := fmt.Sprint([]string{"virtio", "scsi"}[e.random.IntN(2)], e.edits)
	e.sizes[name] = 8
	e.setVolume(name, 8)
	e.attach(name)
	return "add " + name
}

func (e *randomEditor) editVolume() string {
	if len(e.sizes) == 0 {
		return ""
	}
	name := slices.Sorted(maps.Keys(e.sizes))[e.random.IntN(len(e.sizes))]
	switch kind := e.random.IntN(3); {
	case kind == 0:
		e.sizes[name] += 8
		e.setVolume(name, e.sizes[name])
		return "grow " + name
	case kind == 1:
		delete(e.sizes, name)
		e.deleteDisks(name)
		return "delete " + name
	case slices.ContainsFunc(e.disks, func(disk rigDisk) bool { return disk.name == name }):
		e.dropDisks(name)
		return "detach " + name
	default:
		e.attach(name)
		return "attach " + name
	}
}

func (e *randomEditor) editNICs() string {
	if i := e.random.IntN(3); i < len(e.nics) {
		e.nics = slices.Delete(e.nics, i, i+1)
		return "remove a NIC"
	}
	nic := fmt.Sprintf("network_name = \"default\"\nmac = \"52:54:00:00:00:%02x\"", e.edits)
	e.nics = slices.Insert(e.nics, e.random.IntN(len(e.nics)+1), nic)
	return "add a NIC"
}

func (e *randomEditor) editSettings() string {
	if e.random.IntN(2) == 0 {
		e.setSeed(fmt.Sprint("seed", e.edits))
		return "new user data"
	}
	e.settings["memory"] = fmt.Sprint(192 + 32*e.random.IntN(5))
	return "memory " + e.settings["memory"]
}

func (e *randomEditor) shuffle() string {
	data := e.disks[1:]
	if len(data) < 2 {
		return ""
	}
	e.random.Shuffle(len(data), func(i, j int) { data[i], data[j] = data[j], data[i] })
	return "shuffle"
}

// matches reports whether the guest sees the configured disks and NICs.
func (e *randomEditor) matches(report testhost.Report) bool {
	attached := disksByFile(e.liveDomain("vm"))
	for _, disk := range e.disks[1:] {
		if !slices.ContainsFunc(report.Disks, func(seen testhost.Disk) bool {
			return seen.Serial == attached[disk.name].Serial && seen.Size == int64(e.sizes[disk.name])*mib
		}) {
			return false
		}
	}
	return len(report.Disks) == len(e.disks) && len(report.NICs) == len(e.nics)
}
