package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"libvirt.org/go/libvirtxml"

	"holdfast/internal/testhost/workspace"
)

// Each case is applied to the domain that the one before left, so each also
// shows that its predecessor's settings can be taken back.
func TestEveryArgumentReachesLibvirtAndCanBeRemoved(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		const volumes = `
resource "libvirt_volume" "d" {
  for_each = toset(["boot", "data"])
  name     = each.key
  format   = "raw"
  size     = local.mib
}
`
		const boot = "disk { volume_id = libvirt_volume.d[\"boot\"].id }\n"
		const data = "disk {\nvolume_id = libvirt_volume.d[\"data\"].id\n"
		l.onHost("qemu-img create -q -f qcow2 /var/lib/libvirt/cloud.img 1M")
		l.apply(volumes + stoppedDomain(boot))
		plain := l.virsh("dumpxml", "vm")

		for _, c := range []struct {
			body     string
			expected []string
		}{
			{
				data + "bus = \"SATA\"\nserial = \"db-1\"\ncache = \"none\"\ndiscard = \"unmap\"\nshareable = true\n}",
				[]string{"bus='sata'", "<serial>db-1</serial>", "cache='none'", "discard='unmap'", "<shareable/>"},
			},
			{data + "scsi = true\nreadonly = true\n}", []string{"bus='scsi'", "<readonly/>", "<wwn>"}},
			{`disk { file = "/var/lib/libvirt/cloud.img" }`, []string{"type='qcow2'"}},
			{`disk { block_device = "/dev/null" }`, []string{"<disk type='block'", "dev='/dev/null'"}},
			{`disk { url = "http://127.0.0.1/a b/install.ISO" }`, []string{"device='cdrom'", "protocol='http' name='/a b/install.ISO'", "bus='ide'"}},
			{
				"vcpu = 8\ncpu {\nmodel = \"Nehalem\"\ncores = 2\nthreads = \"2\"\n}",
				[]string{">Nehalem</model>", "sockets='2' dies='1' cores='2' threads='2'"},
			},
			{`cpu { mode = "host-model" }`, []string{"mode='host-model'"}},
			{"hugepages = true", []string{"<hugepages/>"}},
			{`hostdev { usb = "046D:c52b" }`, []string{"<vendor id='0x046d'/>", "<product id='0xc52b'/>"}},
			{
				"graphics {\ntype = \"vnc\"\nlisten_type = \"address\"\nport = 5955\nwebsocket = 5705\n}\nvideo { type = \"virtio\" }",
				[]string{"type='vnc' port='5955' autoport='no' websocket='5705' listen='127.0.0.1'", "<model type='virtio' heads"},
			},
			{`boot_device { dev = ["network", "hd"] }`, []string{"<boot dev='network'/>\n    <boot dev='hd'/>"}},
			{
				"kernel = local.tiny_kernel\ninitrd = local.tiny_initrd\ncmdline = [{ root = \"/dev/vda\", _ = \"ro\" }]",
				[]string{"<kernel>", "<initrd>", "<cmdline>ro root=/dev/vda</cmdline>"},
			},
			{
				"firmware = \"/usr/share/OVMF/OVMF_CODE_4M.fd\"\nnvram { template = \"/usr/share/OVMF/OVMF_VARS_4M.fd\" }\n" +
					"tpm {\nmodel = \"tpm-crb\"\nbackend_version = 2.0\nbackend_persistent_state = true\n}",
				[]string{"type='pflash'", "template='/usr/share/OVMF/OVMF_VARS_4M.fd'", "model='tpm-crb'", "version='2.0' persistent_state='yes'"},
			},
			{"filesystem {\nsource = \"/srv/é & <b>/\"\ntarget = \"srv\"\n}", []string{"accessmode='mapped'", "dir='/srv/é &amp; &lt;b&gt;", "<readonly/>"}},
			{"console {\ntype = \"tcp\"\ntarget_port = 0\nsource_service = 4555\n}", []string{"<serial type='tcp'>", "service='4555'"}},
			{"console {\ntype = \"file\"\ntarget_port = 0\nsource_path = \"/var/log/vm\"\n}", []string{"<serial type='file'>"}},
			{"description = \"a <b> & c\\r\\nd\"\nmetadata = \"<not-xml\"", []string{"a &lt;b&gt; &amp; c", "&lt;not-xml"}},
			{
				"network_interface {\nbridge = \"br0\"\nmodel = \"e1000\"\n}\nnetwork_interface { macvtap = \"e0\" }\nnetwork_interface { vepa = \"e1\" }\n" +
					"network_interface { private = \"e2\" }\nnetwork_interface { passthrough = \"e3\" }\nnetwork_interface {}",
				[]string{
					"bridge='br0'", "type='e1000'", "dev='e0' mode='bridge'", "dev='e1' mode='vepa'", "dev='e2' mode='private'",
					"dev='e3' mode='passthrough'", "<interface type='user'>",
				},
			},
			{
				"hostdev { pci = \"01:00.1\" }\nnetwork_interface { hostdev = \"0000:03:10.2\" }",
				[]string{"bus='0x01' slot='0x00' function='0x1'", "<interface type='hostdev' managed='yes'>", "bus='0x03' slot='0x10' function='0x2'"},
			},
		} {
			result := l.apply(volumes + stoppedDomain(boot+c.body))
			assert.Equal(t, workspace.Actions{"libvirt_domain.vm": workspace.Update}, result.Actions, c.body)
			definition := l.virsh("dumpxml", "vm")
			for _, expected := range c.expected {
				assert.Contains(t, definition, expected, c.body)
			}
		}

		l.apply(volumes + stoppedDomain(boot))
		var before libvirtxml.Domain
		require.NoError(t, before.Unmarshal(plain))
		after := l.persistentDomain("vm")
		for _, domain := range []*libvirtxml.Domain{&before, &after} {
			// Controllers stay for others' devices, and the sound backend is libvirt's choice.
			domain.Devices.Controllers, domain.Devices.Audios = nil, nil
			domain.Devices.Videos[0].Address = nil
		}
		assert.Equal(t, before, after)
		assert.Equal(t, []string{"default"}, l.names("pool-list", "--all"))
	})
}

func TestDefaultsFitTheMachine(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		l.apply(`
resource "libvirt_cloudinit_disk" "ci" { name = "ci.iso" }
resource "libvirt_domain" "vm" {
  for_each = {
    pc   = {}
    q35  = { machine = "q35" }
    sata = { machine = "q35", bus = "sata" }
    arm  = { arch = "aarch64" }
  }
  name          = each.key
  type          = "qemu"
  memory        = 256
  arch          = try(each.value.arch, "")
  machine       = try(each.value.machine, null)
  cloudinit     = libvirt_cloudinit_disk.ci.id
  cloudinit_bus = try(each.value.bus, null)
}`)
		for name, bus := range map[string]string{"pc": "ide", "q35": "scsi", "sata": "sata", "arm": "scsi"} {
			assert.Equal(t, bus, l.liveDomain(name).Devices.Disks[0].Target.Bus, name)
			assert.NotContains(t, l.virsh("dumpxml", name), "lsilogic", name)
		}
		arm := l.persistentDomain("arm")
		assert.Empty(t, arm.Devices.Graphics)
		assert.Equal(t, "cortex-a57", arm.CPU.Model.Value)
	})
}

func TestNetworkModesAndOptions(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		config := recordedRich.config(l)
		networks := config[strings.Index(config, `resource "libvirt_network"`):strings.Index(config, `resource "libvirt_domain"`)]
		l.apply(networks + `
resource "libvirt_network" "chosen" {
  name      = "chosen"
  mode      = "NAT"
  addresses = ["10.5.0.254/24"]
  dhcp {
    ranges {
      start = "10.5.0.10"
      end   = "10.5.0.19"
    }
    hosts {
      mac = "52:54:00:AB:CD:EF"
      ip  = "10.5.0.5"
    }
  }
}`)

		for _, recorded := range recordedRich.files(l, "network-*.xml") {
			var expected libvirtxml.Network
			require.NoError(t, expected.Unmarshal(recorded))
			var actual libvirtxml.Network
			l.dumpXML(&actual, "net-dumpxml", "--inactive", expected.Name)
			expected.UUID, expected.MAC, expected.Bridge.Name = actual.UUID, actual.MAC, actual.Bridge.Name
			for _, ip := range expected.IPs {
				if ip.DHCP != nil {
					ip.DHCP.Hosts = nil // They were the domains'.
				}
			}
			if expected.Name == "isolated" {
				expected.DNS = &libvirtxml.NetworkDNS{Enable: "no"}
			}
			assert.Equal(t, expected, actual)
		}
		assert.Contains(t, l.onHost("ip route"), "10.99.0.0/16 via 10.9.1.2")
		assert.Contains(t, l.onHost("ip -o address"), "10.5.0.254/24")
		assert.Contains(t, l.readHostFile("/var/lib/libvirt/dnsmasq/nat.conf"), "cname=c.lab.test,a.lab.test\nno-negcache\n")
		assert.Contains(t, l.readHostFile("/var/lib/libvirt/dnsmasq/chosen.conf"), "dhcp-range=10.5.0.10,10.5.0.19")
		assert.Contains(t, l.readHostFile("/var/lib/libvirt/dnsmasq/chosen.hostsfile"), "52:54:00:ab:cd:ef,10.5.0.5")
		l.destroy()
		l.assertNothingLeft()
	})
}

func TestADisplayOpenedByHandIsClosedAgain(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		config := stoppedDomain(`graphics { type = "vnc" }`)
		l.apply(config)
		closed := l.persistentDomain("vm").Devices.Graphics
		l.withXML(edited(l, l.virsh("dumpxml", "vm"), "<listen type='none'/>", "<listen type='address' address='0.0.0.0'/>"), "define")

		l.apply(config)

		assert.Equal(t, closed[0].VNC.Listeners, l.persistentDomain("vm").Devices.Graphics[0].VNC.Listeners)
	})
}
