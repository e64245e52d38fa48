package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"holdfast/internal/testhost/workspace"
)

func appending(to, content string) string {
	return fmt.Sprintf(`<xsl:template match=%q><xsl:copy><xsl:apply-templates select="node()|@*"/>%s</xsl:copy></xsl:template>`, to, content)
}

func TestStylesheetsSeeTheClassicShapeAndSurviveChanges(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		stack := func(domainTemplates, more string) string {
			return `
resource "libvirt_pool" "p" {
  name = "styled"
  type = "dir"
  target { path = "` + poolsDir + `/styled" }
  ` + xmlBlock(appending("/pool/target", "<permissions><mode>0750</mode></permissions>")) + `
}
resource "libvirt_volume" "d" {
  for_each = toset(["a", "b"])
  name     = each.key
  pool     = libvirt_pool.p.name
  size     = local.mib
  ` + xmlBlock(`<xsl:template match="/volume/target/permissions/mode"><mode>0600</mode></xsl:template>`) + `
}
resource "libvirt_cloudinit_disk" "ci" { name = "ci.iso" }
resource "libvirt_network" "n" {
  name      = "styled"
  addresses = ["10.6.0.0/24"]
  ` + xmlBlock(`<xsl:template match="/network/ip/dhcp/range/@start"><xsl:attribute name="start">10.6.0.100</xsl:attribute></xsl:template>`) + `
}
resource "libvirt_domain" "vm" {
  name      = "vm"
  type      = "qemu"
  machine   = "q35"
  memory    = 128
  cloudinit = libvirt_cloudinit_disk.ci.id
  disk { volume_id = libvirt_volume.d["a"].id }
  network_interface { network_id = libvirt_network.n.id }
  ` + more + xmlBlock(domainTemplates) + `
}`
		}
		templates := `
      <xsl:template match="disk/target[@bus='ide']"><target dev="sda" bus="sata"/></xsl:template>
      <xsl:template match="disk[source/@volume='a']/driver"><driver name="qemu" type="qcow2" discard="unmap"/></xsl:template>
      <xsl:template match="interface[@type='network']/model/@type"><xsl:attribute name="type">e1000e</xsl:attribute></xsl:template>
      <xsl:template match="/domain/memory"><memory unit="MiB">160</memory></xsl:template>` +
			appending("/domain/devices", `<watchdog model="i6300esb"/><interface type="user"><model type="virtio"/></interface>`)
		assertStyled := func() {
			t.Helper()
			domain := l.persistentDomain("vm")
			assert.Equal(t, "unmap", domain.Devices.Disks[0].Driver.Discard)
			assert.Equal(t, poolsDir+"/styled/a", domain.Devices.Disks[0].Source.File.File)
			assert.Equal(t, "sata", domain.Devices.Disks[len(domain.Devices.Disks)-1].Target.Bus)
			require.Len(t, domain.Devices.Interfaces, 2)
			assert.Equal(t, "e1000e", domain.Devices.Interfaces[0].Model.Type)
			assert.EqualValues(t, 160*1024, domain.Memory.Value)
			assert.Len(t, domain.Devices.Watchdogs, 1)
		}

		l.apply(stack(templates, ""))
		assertStyled()
		assert.Equal(t, "750 600", l.onHost("cd "+poolsDir+"/styled; echo -n $(stat -c %a . a)"))
		assert.Equal(t, "10.6.0.100", l.network("styled").IPs[0].DHCP.Ranges[0].Start)

		second := "disk { volume_id = libvirt_volume.d[\"b\"].id }\n"
		assert.NotContains(t, l.apply(stack(templates, second)).Warnings.String(), "restart")
		assertStyled()
		assert.Len(t, l.liveDomain("vm").Devices.Disks, 3)

		result := l.apply(stack(edited(l, templates, `<watchdog model="i6300esb"/>`, ""), second))
		assert.Equal(t, workspace.Actions{"libvirt_domain.vm": workspace.Update}, result.Actions)
		assert.Contains(t, result.Warnings.String(), "watchdog")
		assert.Empty(t, l.persistentDomain("vm").Devices.Watchdogs)
	})
}

func TestStylesheetFaultsFailThePlan(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		resources := map[string]string{
			"pool":    "type = \"dir\"\npath = \"/srv/x\"",
			"volume":  "",
			"network": `addresses = ["10.6.0.0/24"]`,
			"domain":  `type = "qemu"`,
		}
		config := func(kind, templates string) string {
			return fmt.Sprintf("resource \"libvirt_%s\" \"x\" {\nname = \"x\"\n%s\n%s}", kind, resources[kind], xmlBlock(templates))
		}
		for kind := range resources {
			assert.Contains(t, l.planFails(config(kind, `<xsl:template match="[["/>`)), "xsltproc rejects the stylesheet", kind)
		}
		assert.Contains(t, l.planFails(config("domain", `<xsl:template match="/domain"/>`)), "not a <domain>")

		cli, err := workspace.PreferredCLI()
		require.NoError(t, err)
		program, err := exec.LookPath(string(cli))
		require.NoError(t, err)
		l.workspace.Env["PATH"] = t.TempDir()
		require.NoError(t, os.Symlink(program, filepath.Join(l.workspace.Env["PATH"], string(cli))))
		assert.Contains(t, l.planFails(config("volume", "")), "needs xsltproc")
	})
}
