package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAddressTimeoutSaysWhatWasTried(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		errors := l.applyFails(`
resource "libvirt_domain" "vm" {
  name   = "vm"
  type   = "qemu"
  memory = 64
  timeouts { create = "3s" }
  network_interface {
    bridge         = "virbr0"
    mac            = "52:54:00:00:00:09"
    model          = "ne2k_pci"
    wait_for_lease = true
  }
  boot_device { dev = ["hd"] }
}`)
		for _, expected := range []string{"52:54:00:00:00:09", "DHCP leases", "ARP", "guest agent", "timeouts.create"} {
			assert.Contains(t, errors, expected)
		}
		l.destroy()
		l.assertNothingLeft()
	})
}

func TestReplacedDomainGetsItsFixedAddressAgain(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		config := stoppedDomain("network_interface {\nnetwork_name = \"default\"\naddresses = [\"192.168.122.50\", \"fe80::1\"]\n}")
		// dmacvicar/libvirt leaves the reservations of destroyed domains behind.
		l.virsh("net-update", "default", "add", "ip-dhcp-host", "<host mac='52:54:00:DE:AD:01' name='vm' ip='192.168.122.50'/>", "--live", "--config")
		l.apply(config)
		before := l.persistentDomain("vm")

		l.apply(config, "-replace=libvirt_domain.vm")

		after := l.persistentDomain("vm")
		assert.NotEqual(t, before.UUID, after.UUID)
		assert.Equal(t, before.Devices.Interfaces[0].MAC, after.Devices.Interfaces[0].MAC, "dnsmasq holds the address for that MAC")
		reserved := l.network("default").IPs[0].DHCP.Hosts
		require.Len(t, reserved, 1)
		assert.Equal(t, after.Devices.Interfaces[0].MAC.Address, reserved[0].MAC)

		assert.Contains(t, l.applyFails(edited(l, config, "192.168.122.50", "10.0.0.50")), "outside network")
	})
}

func TestAnAddressCanPassToAnotherDomain(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		at := func(name, address string) string {
			domain := stoppedDomain(fmt.Sprintf("network_interface {\nnetwork_name = \"default\"\naddresses = [%q]\n}", address))
			return strings.ReplaceAll(domain, `"vm"`, fmt.Sprintf("%q", name))
		}
		l.apply(at("one", "192.168.122.5"))
		l.apply(at("one", "192.168.122.6"))
		l.apply(at("one", "192.168.122.6") + at("two", "192.168.122.5"))

		assert.NotEqual(t, l.persistentDomain("one").Devices.Interfaces[0].MAC, l.persistentDomain("two").Devices.Interfaces[0].MAC)
		assert.Len(t, l.network("default").IPs[0].DHCP.Hosts, 2)
	})
}
