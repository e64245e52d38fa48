//go:build thorough

package e2e

import (
	"fmt"
	"slices"
	"testing"

	"holdfast/internal/testhost/workspace/workspacetest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestXMLTargetsAndDrives(t *testing.T) {
	oneCLI(t, func(_ *testing.T, l *lab) {
		r := newRig(l.useSchema(xmlSchema), "pc")
		r.addDisk(1, "one", "")
		r.addDisk(2, "two", "")
		r.boot()

		r.step("a new disk takes the target of one that leaves", func(t *testing.T) {
			r.dropDisks("one")
			r.addDisk(1, "other", "")
			r.targets["other"], r.targets["one"] = "vdb", ""
			assert.Empty(t, r.applyLive().Warnings)
			assert.Equal(t, "vdb", r.liveDisk("other").Target.Dev)
		})

		r.step("targets that are counted out move no disk", func(t *testing.T) {
			r.disks = slices.Insert(r.disks, 1, rigDisk{name: "one"})
			r.targets["one"], r.targets["other"], r.targets["two"] = "vdb", "vdc", "vdd"
			assert.Contains(t, r.applyLive().Warnings.String(), "devices.disks[1].target.dev is vdd")
			r.writeData("one", "other", "two")
		})

		r.step("another target waits for a restart", func(t *testing.T) {
			r.targets["two"] = "vdz"
			r.undisturbed(func() { r.apply(r.config()) })
			assert.Contains(t, r.state().PendingRestart, "disk vdz")
			assert.Equal(t, "vdz", disksByFile(r.persistentDomain("vm"))["two"].Target.Dev)
		})
	})
}

func TestXMLControls(t *testing.T) {
	oneCLI(t, func(_ *testing.T, l *lab) {
		r := newEmptyRig(l.useSchema(xmlSchema), "pc")

		r.step("without running, the power is left alone", func(t *testing.T) {
			l.apply(emptyMachine(smallMachine))
			assert.False(t, l.running("vm"))
			l.virsh("start vm; autostart vm")
			l.assertEmptyPlan()
			l.apply(emptyMachine(smallMachine + `title = "kept"`))
			assert.Equal(t, []string{"vm"}, l.names("list", "--autostart", "--state-running"))
		})

		r.step("update.shutdown.timeout", func(t *testing.T) {
			result := l.apply(emptyMachine(smallMachine + "running = false\nupdate = { shutdown = { timeout = 1 } }"))
			assert.Contains(t, result.Warnings.String(), "within 1s")
		})

		r.step("create.validate", func(t *testing.T) {
			const config = smallMachine + `devices = { emulator = "/usr/bin/qemu-system-x86_64", sounds = [{ model = "ac97", alias = { name = "not valid" } }] }` + "\n"
			assert.Contains(t, l.applyFails(emptyMachine(config+"create = { validate = true }")), "validate")
			l.apply(emptyMachine(config))
		})

		r.step("create.paused and force_boot", func(t *testing.T) {
			l.virsh("start vm; managedsave vm")
			l.apply(emptyMachine(smallMachine + "running = true\ncreate = { paused = true, force_boot = true, bypass_cache = true }\ndestroy = { shutdown = { timeout = 1 } }"))
			assert.Equal(t, "paused (user)", l.virsh("domstate", "--reason", "vm"))
			assert.NotContains(t, l.onHost("cat /proc/$(cat /run/libvirt/qemu/vm.pid)/cmdline"), "-incoming")
		})

		r.step("destroy.shutdown fails and leaves the guest", func(t *testing.T) {
			result, err := l.workspace.Destroy(t.Context())
			assert.Contains(t, workspacetest.Failure(t, result, err), "did not shut down within 1s")
			assert.Equal(t, []string{"vm"}, l.names("list"))
		})

		r.step("create.autodestroy and destroy.graceful", func(t *testing.T) {
			l.virsh("destroy", "vm")
			starts := r.starts()
			l.writeFile("main.tf", emptyMachine(smallMachine+"running = true\ncreate = { autodestroy = true }\ndestroy = { graceful = true }"))
			_, err := l.workspace.Apply(t.Context())
			require.NoError(t, err)
			assert.Equal(t, starts+1, r.starts())
			l.eventually("the guest has gone with the apply", func() bool { return !l.running("vm") })

			l.virsh("start", "vm")
			l.destroy()
			l.assertNothingLeft()
		})
	})
}

func TestXMLWaitForIP(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		r := newRig(l.useSchema(xmlSchema), "pc")
		r.nics[0] += "\nwait_for_lease = true"
		const data = `
			data "libvirt_domain_interface_addresses" "vm" {
			  domain = libvirt_domain.vm.uuid
			  source = %q
			}
			output "nic" { value = jsonencode([for nic in data.libvirt_domain_interface_addresses.vm.interfaces : nic if nic.name != "lo"][0]) }`
		for source, name := range map[string]string{"lease": "vnet0", "agent": "eth0"} {
			l.apply(edited(l, r.config(), "? {} :", fmt.Sprintf(`? { source = %q, family = "IPv4" } :`, source)) + fmt.Sprintf(data, source))
			mac := r.macs()[0]
			assert.Contains(t, l.output("nic"), fmt.Sprintf(`{"addr":%q,"prefix":24,"type":"ipv4"}`, r.awaitAddress(mac, "192.")))
			assert.Contains(t, l.output("nic"), fmt.Sprintf(`"hwaddr":%q,"name":%q`, mac, name))
		}

		// A link-local address is of no use.
		message := l.applyFails(edited(l, r.config(), "? {} :", `? { family = "ipv6", timeout = 1 } :`))
		assert.Regexp(t, "no address for interface "+r.macs()[0]+".*DHCP leases.*agent.*wait_for_ip.timeout", message)
		assert.True(t, l.running("vm"))
	})
}
