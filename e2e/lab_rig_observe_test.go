package e2e

import (
	"encoding/xml"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"libvirt.org/go/libvirtxml"

	"holdfast/internal/testhost"
	"holdfast/internal/testhost/workspace"
)

// boot applies the configuration and waits for the guest.
func (r *rig) boot() {
	r.t.Helper()
	r.apply(r.config())
	r.guest("vm")
}

func (r *rig) bootID() string {
	r.t.Helper()
	return r.guest("vm").run("cat /proc/sys/kernel/random/boot_id")
}

// undisturbed asserts that the guest runs on through an action, and that the
// devices which it keeps stay what and where they were.
func (r *rig) undisturbed(action func()) {
	r.t.Helper()
	bootID, before := r.bootID(), r.liveDomain("vm")
	action()
	after := r.liveDomain("vm")
	require.Equal(r.t, bootID, r.bootID(), "the boot id")
	assert.Equal(r.t, before.UUID, after.UUID)

	was := r.deviceIdentities(before)
	for device, identity := range r.deviceIdentities(after) {
		if old, kept := was[device]; kept {
			assert.Equal(r.t, old, identity, device)
		}
	}
}

// applyLive applies a change that must take full effect at once, in the running
// guest and in its stored definition alike.
func (r *rig) applyLive() (result workspace.Result) {
	r.t.Helper()
	r.undisturbed(func() { result = r.apply(r.config()) })
	assert.NotEmpty(r.t, result.Actions, "the plan")
	assert.NotContains(r.t, result.Warnings.String(), "restart")
	assert.NotContains(r.t, r.openFiles(), "(deleted)")

	live := r.liveDomain("vm")
	assert.Equal(r.t, r.deviceIdentities(live), r.deviceIdentities(r.persistentDomain("vm")), "the stored devices")
	assert.Len(r.t, live.Devices.Interfaces, len(r.nics))
	var wanted []string
	for _, disk := range r.disks {
		wanted = append(wanted, path.Base(disk.name))
	}
	if r.settings["cloudinit"] != "" {
		wanted = append(wanted, "seed.iso")
	}
	assert.ElementsMatch(r.t, wanted, slices.Collect(maps.Keys(disksByFile(live))))
	return result
}

// deviceIdentities describes what a guest knows each disk and NIC by.
func (r *rig) deviceIdentities(domain libvirtxml.Domain) map[string]string {
	r.t.Helper()
	place := func(address *libvirtxml.DomainAddress) string {
		text, err := xml.Marshal(address)
		require.NoError(r.t, err)
		return string(text)
	}
	identities := map[string]string{}
	for name, disk := range disksByFile(domain) {
		identities[name] = fmt.Sprintln(disk.Target.Dev, disk.Target.Bus, disk.Serial, disk.WWN, place(disk.Address))
	}
	for _, nic := range domain.Devices.Interfaces {
		identities[nic.MAC.Address] = place(nic.Address)
	}
	return identities
}

// disksByFile leaves out empty drives.
func disksByFile(domain libvirtxml.Domain) map[string]libvirtxml.DomainDisk {
	disks := map[string]libvirtxml.DomainDisk{}
	for _, disk := range domain.Devices.Disks {
		if disk.Source != nil && disk.Source.File != nil && disk.Source.File.File != "" {
			disks[path.Base(disk.Source.File.File)] = disk
		}
	}
	return disks
}

// liveDisk returns the running guest's disk that has the file.
func (r *rig) liveDisk(name string) libvirtxml.DomainDisk {
	r.t.Helper()
	disks := disksByFile(r.liveDomain("vm"))
	require.Contains(r.t, disks, name)
	return disks[name]
}

// openFiles lists the images that QEMU has open, as the kernel names them.
func (r *rig) openFiles() string {
	r.t.Helper()
	return r.onHost(`find /proc/$(cat /run/libvirt/qemu/vm.pid)/fd -lname '/var/lib/libvirt/*' -printf '%l\n'`)
}

// starts counts how often QEMU has been started for the domain.
func (r *rig) starts() int {
	r.t.Helper()
	return strings.Count(r.readHostFile("/var/log/libvirt/qemu/vm.log"), ": starting up libvirt version")
}

// lastStop returns why QEMU last ended: "shutdown" if the guest powered off, and
// "destroyed" if the plug was pulled.
func (r *rig) lastStop() string {
	r.t.Helper()
	return r.onHost(`sed -n 's/.*shutting down, reason=//p' /var/log/libvirt/qemu/vm.log | tail -n 1`)
}

// guestDisks waits until the guest sees the volumes, which it knows by serial.
func (r *rig) guestDisks(names ...string) map[string]testhost.Disk {
	r.t.Helper()
	attached := disksByFile(r.liveDomain("vm"))
	seen := map[string]testhost.Disk{}
	r.guest("vm").waitFor(func(report testhost.Report) bool {
		clear(seen)
		for _, name := range names {
			require.NotEmpty(r.t, attached[name].Serial, "the serial of %s", name)
			for _, disk := range report.Disks {
				if disk.Serial == attached[name].Serial && disk.Size > 0 {
					seen[name] = disk
				}
			}
		}
		return len(seen) == len(names)
	})
	return seen
}

// writeData has the guest write each volume's name onto it.
func (r *rig) writeData(names ...string) {
	r.t.Helper()
	script := []string{"set -e"}
	for name, disk := range r.guestDisks(names...) {
		script = append(script, fmt.Sprintf("echo %s | dd of=/dev/%s conv=fsync", name, disk.Name))
	}
	r.guest("vm").run(strings.Join(script, "\n"))
}

// readData returns the first line of a volume, read past the guest's cache.
func (r *rig) readData(disk testhost.Disk) string {
	r.t.Helper()
	return r.guest("vm").run(fmt.Sprintf(`dd if=/dev/%s iflag=direct count=1 | tr -d '\0'`, disk.Name))
}

// assertData asserts that the guest reads what writeData wrote.
func (r *rig) assertData(names ...string) {
	r.t.Helper()
	for name, disk := range r.guestDisks(names...) {
		assert.Equal(r.t, name, r.readData(disk))
	}
}

// awaitDiskCount waits until the guest sees that many hard disks.
func (r *rig) awaitDiskCount(count int) {
	r.t.Helper()
	r.guest("vm").waitFor(func(report testhost.Report) bool { return len(report.Disks) == count })
}

// awaitMedia waits until the guest's drives hold media with just these texts.
func (r *rig) awaitMedia(texts ...string) {
	r.t.Helper()
	slices.Sort(texts)
	vm := r.guest("vm")
	r.eventually(fmt.Sprintf("the guest reads the media %q", texts), func() bool {
		read := vm.run(`for drive in /dev/sr*; do
			if mount -t iso9660 -r $drive /mnt; then cat /mnt/user-data; echo; umount /mnt; fi
		done | sort`)
		return slices.Equal(texts, strings.Fields(read))
	})
}

// awaitAddress waits until a NIC has an address with the prefix, and returns it.
func (r *rig) awaitAddress(mac, prefix string) (address string) {
	r.t.Helper()
	r.guest("vm").waitFor(func(report testhost.Report) bool {
		for _, nic := range report.NICs {
			if i := slices.IndexFunc(nic.Addresses, func(a string) bool { return strings.HasPrefix(a, prefix) }); i >= 0 && nic.MAC == mac {
				address = nic.Addresses[i]
			}
		}
		return address != ""
	})
	return address
}

// awaitReachable waits until the guest gets an answer from an address.
func (r *rig) awaitReachable(address string) {
	r.t.Helper()
	vm := r.guest("vm")
	r.eventually("the guest reaches "+address, func() bool {
		return vm.run("ping -c 1 -W 1 "+address+" >/dev/null; echo $?") == "0"
	})
}

// redefine edits the stored definition as a person would, by pairs of old and
// new text.
func (r *rig) redefine(replacements ...string) {
	r.t.Helper()
	definition := r.virsh("dumpxml", "--inactive", "vm")
	for pair := range slices.Chunk(replacements, 2) {
		definition = edited(r.lab, definition, pair[0], pair[1])
	}
	r.withXML(definition, "define")
}
