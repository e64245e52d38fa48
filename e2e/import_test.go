package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"holdfast/internal/testhost/workspace"
)

// assertOnlyImports applies the imports, and asserts that they change nothing.
func assertOnlyImports(l *lab, ids map[string]string, config string) {
	l.t.Helper()
	expected := workspace.Actions{}
	for address := range ids {
		expected[address] = "import"
	}
	assert.Equal(l.t, expected, l.apply(importBlocks(ids)+config).Actions)
}

// handMade builds a stack the way virsh and virt-install users do, and returns
// its import ids, in every form that is accepted.
func handMade(l *lab) map[string]string {
	l.t.Helper()
	dir := poolsDir + "/hand"
	l.virsh("pool-define-as", "hand", "dir", "--target", dir)
	l.virsh("pool-start", "hand", "--build")
	l.virsh("vol-create-as", "hand", "base.qcow2", "16M", "--format", "qcow2")
	l.virsh("vol-create-as", "hand", "os.qcow2", "32M", "--format", "qcow2", "--backing-vol", "base.qcow2", "--backing-vol-format", "qcow2")
	l.virsh("vol-create-as", "default", "data.raw", "8M", "--format", "raw")
	l.writeHostFile("/var/lib/libvirt/install.iso", strings.Repeat("\x00", 4096))
	l.withXML(`<network><name>lan</name><forward/><domain name="lan.test"/>
		<dns><host ip="10.7.0.9"><hostname>db</hostname></host></dns>
		<ip address="10.7.0.1" netmask="255.255.255.0"><dhcp><range start="10.7.0.100" end="10.7.0.199"/>
		<host mac="52:54:00:00:07:01" name="legacy" ip="10.7.0.10"/></dhcp></ip></network>`, "net-define")
	l.virsh("net-start", "lan")
	l.withXML(`<domain type="qemu"><name>legacy</name><memory unit="MiB">128</memory><vcpu>2</vcpu>
		<os><type machine="q35">hvm</type></os><features><acpi/></features><devices>
		<disk type="volume"><driver type="qcow2"/><source pool="hand" volume="os.qcow2"/><target dev="vda"/></disk>
		<disk type="file"><driver type="raw" cache="writeback"/><source file="`+imagesDir+`/data.raw"/><target dev="sda" bus="scsi"/></disk>
		<disk type="file" device="cdrom"><source file="/var/lib/libvirt/install.iso"/><target dev="sdb" bus="sata"/></disk>
		<disk type="file" device="cdrom"><target dev="sdc" bus="sata"/></disk>
		<controller type="scsi" model="virtio-scsi"/>
		<interface type="network"><mac address="52:54:00:00:07:01"/><source network="lan"/><model type="virtio"/></interface>
		<console type="pty"/><graphics type="vnc"/><watchdog model="i6300esb"/></devices></domain>`, "define")
	l.virsh("start", "legacy")
	return map[string]string{
		"libvirt_pool.hand":     "hand",
		"libvirt_volume.base":   "hand/base.qcow2",
		"libvirt_volume.os":     dir + "/os.qcow2",
		"libvirt_volume.data":   "data.raw",
		"libvirt_network.lan":   l.network("lan").UUID,
		"libvirt_domain.legacy": "legacy",
	}
}

const matchingHandMade = `
resource "libvirt_pool" "hand" {
  name = "hand"
  type = "dir"
  path = "` + poolsDir + `/hand/"
}
resource "libvirt_volume" "base" {
  name   = "base.qcow2"
  pool   = libvirt_pool.hand.name
  source = "/no/longer/here.qcow2"
}
resource "libvirt_volume" "os" {
  name             = "os.qcow2"
  pool             = libvirt_pool.hand.name
  base_volume_name = libvirt_volume.base.name
  size             = 32 * local.mib
}
resource "libvirt_volume" "data" {
  name   = "data.raw"
  format = "raw"
}
resource "libvirt_network" "lan" {
  name      = "lan"
  domain    = "lan.test"
  addresses = ["10.7.0.0/24"]
  dhcp { enabled = true }
  dns {
    hosts {
      hostname = "db"
      ip       = "10.7.0.9"
    }
  }
}
resource "libvirt_domain" "legacy" {
  name    = "legacy"
  memory  = 128
  vcpu    = 2
  machine = "q35"
  disk { volume_id = libvirt_volume.os.id }
  disk {
    file  = libvirt_volume.data.path
    bus   = "scsi"
    cache = "writeback"
  }
  disk {
    file = "/var/lib/libvirt/install.iso"
    bus  = "sata"
  }
  network_interface {
    network_id = libvirt_network.lan.id
    addresses  = ["10.7.0.10"]
  }
}
`

func TestImportOfHandMadeObjectsPlansEmpty(t *testing.T) {
	eachCLI(t, func(t *testing.T, l *lab) {
		ids := handMade(l)
		before := l.persistentDomain("legacy")

		assertOnlyImports(l, ids, matchingHandMade)

		result := l.apply(edited(l, matchingHandMade, `memory  = 128`, "memory = 128\ndescription = \"ours now\""))
		assert.NotContains(t, result.Warnings.String(), "restart")
		before.Description = "ours now"
		assert.Equal(t, before, l.persistentDomain("legacy"))
	})
}

func TestGeneratedConfigurationPlansEmpty(t *testing.T) {
	eachCLI(t, func(t *testing.T, l *lab) {
		recordedRich.restoreHost(l, "vm")
		ids := handMade(l)
		for _, name := range []string{"vm", "uefi", "kernel"} {
			ids["libvirt_domain."+name] = l.persistentDomain(name).UUID
		}
		for _, name := range []string{"nat", "isolated", "routed", "open", "bridged"} {
			ids["libvirt_network."+name] = name
		}

		l.plan(importBlocks(ids), "-generate-config-out=generated.tf")

		generated, err := os.ReadFile(filepath.Join(l.workspace.Dir, "generated.tf"))
		require.NoError(t, err)
		assert.Contains(t, string(generated), poolsDir+"/hand/os.qcow2")
		assertOnlyImports(l, ids, "")
	})
}

func TestImportOfNothingNamesTheID(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		for _, kind := range []string{"pool", "volume", "network", "domain"} {
			errors := l.planFails(importBlocks(map[string]string{"libvirt_" + kind + ".x": "nowhere"}), "-generate-config-out="+kind+".tf")
			assert.Contains(t, errors, "nowhere")
		}
	})
}
