//go:build thorough

package e2e

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLiveInvalidChangeLeavesTheGuestAsItWas(t *testing.T) {
	eachSchema(t, func(_ *testing.T, l *lab) {
		r := newRig(l, "pc")
		r.settings["allow_restart"] = "true"
		r.addDisk(1, "data", "")
		r.boot()
		r.writeData("data")

		// refused asserts that an edit fails and changes nothing, and takes it back.
		refused := func(name, cause string, edit func()) {
			r.step(name, func(t *testing.T) {
				settings, disks, nics := maps.Clone(r.settings), slices.Clone(r.disks), slices.Clone(r.nics)
				stored, devices := r.virsh("dumpxml", "--inactive", "vm"), r.deviceIdentities(r.liveDomain("vm"))
				edit()
				r.undisturbed(func() { assert.Contains(t, r.applyFails(r.config()), cause) })
				assert.Equal(t, stored, r.virsh("dumpxml", "--inactive", "vm"))
				assert.Equal(t, devices, r.deviceIdentities(r.liveDomain("vm")))

				r.settings, r.disks, r.nics = settings, disks, nics
				assert.Empty(t, r.plan(r.config()).Actions)
			})
		}
		refused("unknown machine type", "pc-nonsense", func() { r.settings["machine"] = `"pc-nonsense"` })
		refused("missing disk file", "/absent/disk.img", func() { r.disks[1] = rigDisk{name: "/absent/disk.img"} })
		refused("missing firmware", "/absent/code.fd", func() { r.settings["firmware"] = `"/absent/code.fd"` })
		refused("missing network", "nowhere", func() { r.nics = append(r.nics, `network_name = "nowhere"`) })
		refused("missing bridge", "nobridge", func() { r.nics = append(r.nics, `bridge = "nobridge"`) })
		refused("definition that libvirt rejects", "nonsense", func() { r.settings["video"] = `{ type = "nonsense" }` })

		// QEMU finds this out only when it starts.
		const unstartable = `{
			source = "/absent/share"
			target = "share"
		}`
		r.step("change that fails at the restart", func(t *testing.T) {
			r.settings["filesystem"] = unstartable
			assert.Contains(t, r.applyFails(r.config()), "/absent/share")
			r.assertData("data")

			delete(r.settings, "filesystem")
			assert.Empty(t, r.plan(r.config()).Actions)
		})

		r.step("pending change that fails at the restart", func(t *testing.T) {
			r.settings["filesystem"], r.settings["allow_restart"] = unstartable, "false"
			r.apply(r.config())
			r.settings["allow_restart"] = "true"
			assert.Contains(t, r.applyFails(r.config()), "/absent/share")
			r.assertData("data")
			assert.Equal(t, []string{"filesystems"}, r.state().PendingRestart)

			delete(r.settings, "filesystem")
			r.undisturbed(func() { r.apply(r.config()) })
			assert.Empty(t, r.state().PendingRestart)
		})
	})
}

func TestLiveGuestThatWillNotReleaseADisk(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		r := newRig(l, "pc")
		r.addDisk(1, "data", "")
		// A second domain, with no guest in it, loses only a disk block. The two
		// wait out their time side by side.
		const bare = "name = \"bare\"\ntype = \"qemu\"\nmemory = 64\ndisk { volume_id = libvirt_volume.blank.id }\n"
		r.setVolume("blank", 8)
		r.setVolume("held", 8)
		r.others["libvirt_domain.bare"] = bare + "disk { volume_id = libvirt_volume.held.id }"
		r.boot()
		r.writeData("data")
		bootID := r.bootID()

		r.virsh("suspend", "vm")
		r.deleteDisks("data")
		r.others["libvirt_domain.bare"] = bare
		message := r.applyFails(r.config())
		for _, name := range []string{"vm", "bare"} {
			assert.Regexp(t, `"`+name+`".*vdb.*did not let go`, message)
		}
		assert.Len(t, stateOf[rigState](l, "libvirt_domain.bare").Disks, 2)
		assert.Contains(t, disksByFile(r.persistentDomain("bare")), "held")

		assert.Len(t, r.state().Disks, 2)
		assert.Contains(t, disksByFile(r.liveDomain("vm")), "data")
		assert.Contains(t, disksByFile(r.persistentDomain("vm")), "data")
		id := stateOf[volumeState](l, "libvirt_volume.data").ID
		assert.Equal(t, "data", r.onHost("qemu-img dd -U count=1 if="+id+" of=/run/head; tr -d '\\0' </run/head"))

		// The guest may now act on the old request at any time.
		r.virsh("resume vm; destroy bare")
		r.applyLive()
		assert.NotContains(t, disksByFile(r.liveDomain("bare")), "held")
		r.awaitDiskCount(1)
		assert.NoFileExists(t, r.host.Path(id))
		assert.Equal(t, bootID, r.bootID())
	})
}
