package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"holdfast/internal/testhost/workspace"
)

const (
	recorded09     recording = "testdata/states/0.9"
	recorded09Rich recording = "testdata/states/0.9-rich"
)

func TestXMLRecordedStatePlansEmptyAndTakesLiveChanges(t *testing.T) {
	t.Parallel()
	for r, domain := range map[recording]string{recorded09: "vm9", recorded09Rich: "vm"} {
		t.Run(filepath.Base(string(r)), func(t *testing.T) {
			eachCLI(t, func(t *testing.T, l *lab) {
				r.restoreHost(l.useSchema(xmlSchema), domain)
				r.migrate(l)
				l.assertEmptyPlan()
				before := l.liveDomain(domain)

				config := edited(l, r.config(l), "hostname: one", "hostname: two")
				config = edited(l, config, "16777216", "33554432")
				config = edited(l, config, `"one"`, `"two"`)
				result := l.apply(config)

				after := l.liveDomain(domain)
				assert.NotContains(t, result.Warnings.String(), "restart")
				assert.Equal(t, before.ID, after.ID)
				assert.Equal(t, "two", after.Description)
				assert.Equal(t, before.Devices.Interfaces, after.Devices.Interfaces)
				assert.Regexp(t, `Capacity:\s+33554432`, l.virsh("domblkinfo", domain, "vdb"))
				medium := l.onHost(`find /proc/$(cat /run/libvirt/qemu/` + domain + `.pid)/fd -lname '*ci.iso*' -exec cat {} +`)
				assert.Contains(t, medium, "hostname: two")
				l.destroy()
				assert.Empty(t, l.names("list", "--all"))
			})
		})
	}
}

func TestXMLImport(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		r := recorded09Rich
		r.restoreHost(l.useSchema(xmlSchema), "vm")
		imports := map[string]string{
			"libvirt_pool.p": "rich", "libvirt_network.nat": l.virsh("net-uuid", "nat"), "libvirt_domain.vm": "vm",
			"libvirt_volume.base": "/var/lib/libvirt/rich/base.qcow2", "libvirt_volume.os": "rich/os.qcow2", "libvirt_volume.d1": "rich/d1.raw",
		}
		stored := l.virsh("dumpxml", "--inactive", "vm")

		// A generated configuration matches.
		l.plan(importBlocks(imports), "-generate-config-out=generated.tf")
		file := filepath.Join(l.workspace.Dir, "generated.tf")
		generated, err := os.ReadFile(file)
		require.NoError(t, err)
		require.NoError(t, os.Remove(file))
		result := l.apply(importBlocks(imports) + regexp.MustCompile(`provider += libvirtxml`).ReplaceAllString(string(generated), ""))
		assert.NotContains(t, slices.Collect(maps.Values(result.Actions)), workspace.Update)

		// So does one that says less, and says it otherwise.
		config := `
			resource "libvirt_pool" "p" {
			  name   = "rich"
			  type   = "dir"
			  target = { path = "/var/lib/libvirt/rich/" }
			}
			resource "libvirt_volume" "base" {
			  name   = "base.qcow2"
			  pool   = "rich"
			  create = { content = { url = "/somewhere/else.qcow2" } }
			}
			resource "libvirt_volume" "os" {
			  name          = "os.qcow2"
			  pool          = "rich"
			  format        = "qcow2"
			  capacity      = 1
			  capacity_unit = "GiB"
			  backing_store = { path = libvirt_volume.base.path }
			}
			resource "libvirt_volume" "d1" {
			  name     = "d1.raw"
			  pool     = "rich"
			  capacity = 16777216
			}
			resource "libvirt_network" "nat" {
			  name = "nat"
			  ips  = [{ address = "10.9.3.1" }]
			}
			resource "libvirt_domain" "vm" {
			  name           = "vm"
			  type           = "qemu"
			  memory         = 1024
			  memory_unit    = "M"
			  current_memory = 262144
			  os             = { type = "hvm", type_machine = "q35" }
			  devices = {
			    disks = [
			      { source = { file = { file = libvirt_volume.d1.path } }, target = { dev = "vdb" } },
			      { source = { volume = { pool = "rich", volume = "os.qcow2" } }, target = { dev = "vda" } },
			      { source = { volume = { pool = "rich", volume = "ci.iso" } }, target = { dev = "sdb" }, device = "cdrom" },
			    ]
			    interfaces = [{ source = { network = { network = "default" } } }, { mac = { address = "52:54:00:AA:BB:01" }, source = { network = { network = "nat" } } }]
			  }
			}`
		assert.Empty(t, l.plan(config).Actions)
		assert.Contains(t, l.plan(edited(l, config, `name = "nat"`, "name = \"nat\"\nroutes = []")).Actions, "libvirt_network.nat")

		// Its first change erases nothing that it does not speak of.
		config = edited(l, config, `name = "nat"`, "name = \"nat\"\nautostart = false")
		result = l.apply(edited(l, config, `type           = "qemu"`, "type = \"qemu\"\ndescription = \"two\""))
		assert.Empty(t, result.Warnings)
		assert.Equal(t, strings.Replace(stored, ">one<", ">two<", 1), l.virsh("dumpxml", "--inactive", "vm"))
		assert.Contains(t, l.virsh("net-dumpxml", "--inactive", "nat"), "lab.test")
		assert.True(t, l.running("vm"))
	})
}
