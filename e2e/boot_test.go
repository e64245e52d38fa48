package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// wholeMachine uses every kind of resource that a typical configuration has.
const wholeMachine = `
resource "libvirt_pool" "pool" {
  name = "lab"
  type = "dir"
  target { path = "` + poolsDir + `/lab" }
}

resource "libvirt_network" "net" {
  name      = "lab"
  addresses = ["10.17.3.0/24"]
  dhcp { enabled = true }
}

resource "libvirt_volume" "base" {
  name   = "base.qcow2"
  pool   = libvirt_pool.pool.name
  source = local.tiny_image
}

resource "libvirt_volume" "os" {
  name           = "os.qcow2"
  pool           = libvirt_pool.pool.name
  base_volume_id = libvirt_volume.base.id
}

resource "libvirt_cloudinit_disk" "seed" {
  name      = "seed.iso"
  pool      = libvirt_pool.pool.name
  user_data = "#cloud-config\nhostname: vm\n"
}

resource "libvirt_domain" "vm" {
  name      = "vm"
  type      = "qemu"
  memory    = 256
  vcpu      = 2
  running   = %t
  cloudinit = libvirt_cloudinit_disk.seed.id

  disk { volume_id = libvirt_volume.os.id }

  network_interface {
    network_id     = libvirt_network.net.id
    wait_for_lease = true
  }
}
`

func TestGuestBootsAndDestroyLeavesNothing(t *testing.T) {
	bothCLIs(t, func(t *testing.T, l *lab) {
		l.apply(fmt.Sprintf(wholeMachine, true) + `
			output "address" { value = libvirt_domain.vm.network_interface[0].addresses[0] }`)

		address := l.output("address")
		assert.Regexp(t, `^10\.17\.3\.\d+$`, address)

		vm := l.guest("vm")
		state := stateOf[domainState](l, "libvirt_domain.vm")
		assert.Equal(t, l.liveDomain("vm").UUID, state.ID)
		assert.Equal(t, strings.ToLower(state.NICs[0].MAC), vm.nicWithAddress(address).MAC)
		assert.Equal(t, 2, vm.report().CPUs)
		assert.EqualValues(t, 256<<10, l.liveDomain("vm").CurrentMemory.Value)
		assert.Equal(t, "#cloud-config\nhostname: vm", vm.run("mount -t iso9660 -r /dev/sr0 /mnt && cat /mnt/user-data"))

		l.destroy()
		l.assertNothingLeft()
	})
}

func TestPlanIsEmptyOnAnotherComputer(t *testing.T) {
	eachCLI(t, func(_ *testing.T, l *lab) {
		l.apply(fmt.Sprintf(wholeMachine, true))

		l.changeComputer()
		l.assertEmptyPlan()

		l.destroy()
		l.assertNothingLeft()
	})
}

func TestStoppedDomainNeverBoots(t *testing.T) {
	eachCLI(t, func(t *testing.T, l *lab) {
		l.apply(fmt.Sprintf(wholeMachine, false))

		assert.False(t, l.running("vm"))
		assert.EqualValues(t, 2, l.persistentDomain("vm").VCPU.Value)
		assert.False(t, stateOf[domainState](l, "libvirt_domain.vm").Running)
		// libvirt makes this log when it first starts QEMU for the domain.
		assert.NoFileExists(t, l.host.Path("/var/log/libvirt/qemu/vm.log"))

		l.destroy()
		l.assertNothingLeft()
	})
}
