//go:build thorough

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"holdfast/internal/testhost"
	"holdfast/internal/testhost/workspace"
)

func TestLiveDriftIsMended(t *testing.T) {
	eachSchema(t, func(_ *testing.T, l *lab) {
		r := newRig(l, "q35")
		const inPool = "pool = libvirt_pool.pool.name"
		r.others["libvirt_pool.pool"] = "name = \"lab\"\ntype = \"dir\"\ntarget { path = \"" + poolsDir + "/lab\" }"
		r.others["libvirt_network.net"] = "name = \"lab\"\naddresses = [\"10.17.3.0/24\"]\n" + quickDHCP
		r.nics = []string{"network_id = libvirt_network.net.id"}
		r.settings["max_vcpu"], r.settings["max_memory"] = "2", "256"
		r.addDisk(1, "data", onSCSI)
		r.setVolume("data", 8, inPool)
		r.addDisk(2, "scratch", onSCSI)
		r.boot()
		r.writeData("data", "scratch")
		devices, mac := r.deviceIdentities(r.liveDomain("vm")), r.macs()[0]
		updatesDomain := workspace.Actions{rigDomain: workspace.Update}

		for _, scope := range []string{"--live", "--config", "--persistent"} {
			r.step("disk detached "+scope, func(t *testing.T) {
				r.virsh("detach-disk", "vm", r.liveDisk("data").Target.Dev, scope)
				assert.Equal(t, updatesDomain, r.applyLive().Actions)
				assert.Equal(t, devices, r.deviceIdentities(r.liveDomain("vm")))
				r.assertData("data")
			})
		}

		r.step("NIC detached", func(t *testing.T) {
			r.virsh("detach-interface", "vm", "network", "--mac", mac, "--persistent")
			r.eventually("the NIC is gone", func() bool { return len(r.liveDomain("vm").Devices.Interfaces) == 0 })
			assert.Equal(t, updatesDomain, r.applyLive().Actions)
			r.awaitAddress(mac, "10.17.3.")
		})

		r.step("stored vCPUs and memory", func(t *testing.T) {
			r.virsh("setvcpus", "vm", "2", "--config")
			r.virsh("setmem", "vm", "256M", "--config")
			assert.Equal(t, updatesDomain, r.applyLive().Actions)
			r.assertSize(1, 192)
		})

		r.step("live memory", func(t *testing.T) {
			r.virsh("setmem", "vm", "256M", "--live")
			r.eventually("the balloon is empty", func() bool { return r.liveDomain("vm").CurrentMemory.Value == 256<<10 })
			assert.Equal(t, updatesDomain, r.applyLive().Actions)
			r.assertSize(1, 192)
		})

		r.step("deleted volume", func(t *testing.T) {
			r.virsh("vol-delete", "--pool", "default", "scratch")
			assert.Equal(t, workspace.Create, r.applyLive().Actions["libvirt_volume.scratch"])
			assert.Empty(t, r.readData(r.guestDisks("scratch")["scratch"]))
		})

		r.step("stopped pool", func(t *testing.T) {
			r.virsh("pool-destroy", "lab")
			assert.Equal(t, workspace.Actions{"libvirt_pool.pool": workspace.Update}, r.applyLive().Actions)
			assert.Contains(t, r.names("pool-list"), "lab")
			r.assertData("data")
		})

		r.step("stopped network", func(t *testing.T) {
			r.virsh("net-destroy", "lab")
			assert.Equal(t, workspace.Actions{"libvirt_network.net": workspace.Update}, r.applyLive().Actions)
			r.awaitReachable("10.17.3.1")
		})

		r.step("an extra live vCPU", func(t *testing.T) {
			r.virsh("setvcpus", "vm", "2", "--live")
			r.guest("vm").waitFor(func(report testhost.Report) bool { return report.CPUs == 2 })
			// Under KVM the extra one would be taken out at once.
			r.undisturbed(func() { assert.Equal(t, updatesDomain, r.apply(r.config()).Actions) })
			assert.Equal(t, []string{"vCPUs"}, r.state().PendingRestart)
		})

		r.step("guest, pool and network all stopped", func(t *testing.T) {
			r.virsh("destroy vm; net-destroy lab; pool-destroy lab")
			assert.Equal(t, workspace.Update, r.apply(r.config()).Actions[rigDomain])
			assert.True(t, r.running("vm"))
			assert.Equal(t, []string{mac}, r.macs())
			assert.Empty(t, r.state().PendingRestart)
		})
	})
}
