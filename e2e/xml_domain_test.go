package e2e

import (
	"fmt"
	"strings"
	"testing"

	"holdfast/internal/testhost/workspace"
	"holdfast/internal/xmltree"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const smallMachine = "memory = 65536\nos = { type = \"hvm\" }\n"

func TestXMLKeepsWhatWasWrittenAndSeesDrift(t *testing.T) {
	oneCLI(t, func(_ *testing.T, l *lab) {
		r := newEmptyRig(l.useSchema(xmlSchema), "q35")
		config := `
			resource "libvirt_volume" "disk" {
			  count         = 3
			  name          = "disk ü ${count.index}"
			  pool          = "default"
			  capacity      = "8"
			  capacity_unit = "MB"
			  target        = { format = { type = "qcow2" }, permissions = { mode = "640" } }
			}` + "\n" + emptyMachine(`
			running     = true
			memory      = 200
			memory_unit = "MB"
			vcpu        = 2
			vcpu_cpuset = "0"
			on_reboot   = "restart"
			cpu         = { mode = "maximum", migratable = false }
			features    = { acpi = true, pae = false, smm = { state = "on" } }
			metadata    = { xml = "<a:info xmlns:a='urn:example'>\r\n  <a:owner>ops</a:owner>\r\n</a:info>" }
			os          = { type = "hvm", type_machine = "q35", firmware = "efi", boot_devices = [{ dev = "hd" }, { dev = "network" }] }
			devices = {
			  disks = [for i, place in [["vdb", "virtio"], ["sda", "sata"], ["vda", "virtio"]] : {
			    source = { volume = { pool = "default", volume = libvirt_volume.disk[i].name } }
			    target = { dev = place[0], bus = place[1] }
			    driver = { cache = i == 0 ? "default" : "unsafe" }
			    alias  = { name = "disk${i}" }
			  }]
			  controllers = [{ type = "usb", model = "qemu-xhci" }, { type = "scsi", model = "virtio-scsi" }]
			  interfaces  = [{ mac = { address = "52:54:00:AA:BB:CC" }, source = { network = { network = "default" } }, target = { dev = "vnet7" }, model = { type = "virtio" } }]
			  channels    = [{ source = { unix = { mode = "bind" } }, target = { virt_io = { name = "org.qemu.guest_agent.0" } } }]
			  consoles    = [{ source = { pty = { path = "/dev/pts/9" } }, target = { type = "serial", port = 0 } }]
			  graphics    = [{ vnc = { port = 5999, auto_port = true, passwd = "hunter2" } }]
			}`) + `output "id" { value = libvirt_domain.vm.id }`

		r.step("what libvirt rewrites causes no diff", func(t *testing.T) {
			assert.NotContains(t, l.apply(config).Warnings.String(), "hunter2")
			assert.Equal(t, "qcow2", r.liveDisk("disk ü 0").Driver.Type)
			assert.EqualValues(t, 8000512, l.volume("default", "disk ü 0").Capacity.Value)
			assert.Equal(t, "0640", l.volume("default", "disk ü 0").Target.Permissions.Mode)
		})

		r.step("a socket path for the agent waits for a restart", func(t *testing.T) {
			config = edited(l, config, `mode = "bind"`, `mode = "bind", path = "/run/libvirt/agent.sock"`)
			l.apply(config)
			assert.Equal(t, []string{"channel"}, r.state().PendingRestart)
			l.virsh("destroy vm; start vm")
			l.assertEmptyPlan()
		})

		r.step("host-model is not expanded", func(*testing.T) {
			config = edited(l, config, `"maximum", migratable = false`, `"host-model"`)
			l.apply(config)
			l.virsh("destroy vm; start vm")
			l.assertEmptyPlan()
		})

		r.step("drift in any configured value is seen and mended", func(t *testing.T) {
			stored := l.virsh("dumpxml", "--inactive", "--security-info", "vm")
			edits := []string{
				"<memory unit='KiB'>195313<", "<memory unit='KiB'>300001<", "cpuset='0'>2<", "cpuset='0-1'>3<", "cache='unsafe'", "cache='writeback'",
				">ops<", ">dev<", "<on_reboot>restart", "<on_reboot>destroy", "<acpi/>", "<acpi/><pae/>", "qemu-xhci", "nec-xhci",
				"<boot dev='hd'/>", "<boot dev='cdrom'/>", "<model type='virtio'/>", "<model type='e1000e'/>",
			}
			const theirs = `<b:tag xmlns:b="urn:other"/></metadata>`
			stored = strings.Replace(stored, "</metadata>", theirs, 1)
			r.redefine(append(edits, "</metadata>", theirs)...) // It drops the password too.
			l.plan(config)
			text, err := l.workspace.PlanText(t.Context())
			require.NoError(t, err)
			for _, name := range []string{"memory", "vcpu", "vcpu_cpuset", "cache", "xml", "on_reboot", "pae", "model", "dev", "type", "passwd"} {
				assert.Regexp(t, `[~+-] `+name+` +=`, text)
			}
			l.apply(config)
			assert.Equal(t, l.canonical(stored), l.canonical(l.virsh("dumpxml", "--inactive", "--security-info", "vm")))
		})

		l.destroy()
		l.assertNothingLeft()
	})
}

func (l *lab) canonical(definition string) string {
	l.t.Helper()
	tree, err := xmltree.Parse(definition)
	require.NoError(l.t, err)
	return strings.ReplaceAll(xmltree.Canonical(tree), "<", "\n<")
}

func TestXMLBootDisk(t *testing.T) {
	oneCLI(t, func(_ *testing.T, l *lab) {
		r := newEmptyRig(l.useSchema(xmlSchema), "q35")
		config := `
			resource "libvirt_volume" "base" {
			  name     = "base"
			  pool     = "default"
			  capacity = 4 * local.mib
			}
			resource "libvirt_volume" "os" {
			  name          = "os"
			  pool          = "default"
			  capacity      = local.mib
			  backing_store = { path = libvirt_volume.base.path }
			}` + "\n" + emptyMachine(`memory = 65536
			vcpu = 2
			os   = { type = "hvm", type_machine = "q35" }
			devices = { disks = [
			  { device = "cdrom", target = { dev = "sda", bus = "sata" } },
			  { source = { file = { file = "/var/lib/libvirt/images/${libvirt_volume.os.name}" } }, target = { dev = "vda" } },
			] }`)
		require.Empty(r.t, l.apply(config).Warnings)

		r.step("a disk on the bus that comes first does not take its place", func(t *testing.T) {
			l.virsh("vol-create-as default data 1M")
			config = edited(l, config, "] }", `{ source = { volume = { pool = "default", volume = "data" } }, target = { dev = "sdb", bus = "sata" } }] }`)
			config = edited(l, edited(l, config, "vcpu = 2", ""), "= local.mib", "= 2 * local.mib")
			assert.Empty(t, l.apply(config).Warnings)
			assert.Equal(t, "vda", l.persistentDomain("vm").Devices.Disks[0].Target.Dev)
			assert.EqualValues(t, 2, l.persistentDomain("vm").VCPU.Value)
		})

		r.step("a lost base is made again under its overlay", func(t *testing.T) {
			l.virsh("vol-delete --pool default base")
			assert.Equal(t, workspace.Actions{"libvirt_volume.base": workspace.Update}, l.apply(config).Actions)
		})

		r.step("only its own new volume replaces the domain", func(t *testing.T) {
			const unnamed = `
				resource "terraform_data" "name" {}
				resource "libvirt_volume" "unnamed" {
				  name     = terraform_data.name.id
				  pool     = terraform_data.name.id
				  capacity = 1
				}`
			assert.NotContains(t, l.plan(edited(l, config, "memory = 65536", "memory = 65536\ndepends_on = [libvirt_volume.unnamed]")+unnamed).Actions, rigDomain)
			assert.Equal(t, workspace.Replace, l.apply(config, "-replace=libvirt_volume.os").Actions[rigDomain])
		})
	})
}

func TestXMLInvalidConfigurationsFailAtPlanTime(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		var config strings.Builder
		var causes []string
		invalid := func(kind, cause, body string) {
			fmt.Fprintf(&config, "resource %q \"r%d\" {\nname = \"r\"\n%s\n}\n", kind, len(causes), body)
			causes = append(causes, cause)
		}
		for cause, body := range map[string]string{
			"devices.interfaces[0].source: it says nothing": `devices = { interfaces = [{ type = "bridge", bridge = "br0" }] }`,
			"devices.disks[0].source: it names nothing":     `devices = { disks = [{ source = { pool = "p", name = "v" }, target = { dev = "vda" } }] }`,
			"devices.disks[1].source: it names nothing":     `devices = { disks = [{ device = "cdrom", target = { dev = "hda" } }, { source = { file = { path = "/a" } }, target = { dev = "vda" } }] }`,
			"another disk has hda":                          `devices = { disks = [for i in [1, 2] : { device = "cdrom", target = { dev = "hda" } }] }`,
			"it needs a target":                             `devices = { disks = [{ device = "cdrom" }] }`,
			"nv_ram and source":                             `os = { type = "hvm", nv_ram = { nv_ram = "/a", source = { file = { file = "/b" } } } }`,
			`"gigs" is not a unit`:                          "memory = 1\nmemory_unit = \"gigs\"",
			"vcpu: -1 is negative":                          "vcpu = -1",
			"memory: 1.5 is not a whole number":             "memory = 1.5",
			"metadata.xml: parsing XML":                     `metadata = { xml = "<a>" }`,
			"control character U+001B":                      `title = "\u001b"`,
			"wait_for_ip.source":                            `devices = { interfaces = [{ source = { user = {} }, wait_for_ip = { source = "dns" } }] }`,
			"cannot hold null":                              `devices = { inputs = [null] }`,
		} {
			invalid("libvirt_domain", cause, "type = \"qemu\"\n"+body)
		}
		invalid("libvirt_volume", "needs a capacity", `pool = "default"`)
		invalid("libvirt_volume", "raw volume cannot be an overlay", "pool = \"default\"\nformat = \"raw\"\nbacking_store = { path = \"/a\" }")
		invalid("libvirt_pool", "needs a directory", `type = "dir"`)
		invalid("libvirt_network", "is not an IP address", `ips = [{ address = "10.0.0.0/24" }]`)

		message := l.useSchema(xmlSchema).planFails(config.String())
		for _, cause := range causes {
			assert.Contains(t, message, cause)
		}
		assert.Contains(t, l.planFails(emptyMachine(`os = { type = "hvm", type_machine = "pc-nonsense" }`)), "no machine type")
	})
}
