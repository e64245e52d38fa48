package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"libvirt.org/go/libvirtxml"

	"holdfast/internal/testhost/workspace"
)

// recording is a folder with a configuration, the state that a version of
// dmacvicar/libvirt wrote for it, and what libvirt then held.
type recording string

const (
	recorded071  recording = "testdata/states/0.7.1"
	recorded083  recording = "testdata/states/0.8.3"
	recordedRich recording = "testdata/states/0.8.3-rich"
)

func (r recording) files(l *lab, pattern string) (contents []string) {
	l.t.Helper()
	paths, err := filepath.Glob(filepath.Join(string(r), pattern))
	require.NoError(l.t, err)
	require.NotEmpty(l.t, paths)
	for _, path := range paths {
		content, err := os.ReadFile(path)
		require.NoError(l.t, err)
		contents = append(contents, string(content))
	}
	return contents
}

// restoreHost makes the recorded objects again, with the tiny guest in the base
// volume, and starts the named domain.
func (r recording) restoreHost(l *lab, running string) {
	l.t.Helper()
	var pool libvirtxml.StoragePool
	require.NoError(l.t, pool.Unmarshal(r.files(l, "pool-*.xml")[0]))
	l.withXML(r.files(l, "pool-*.xml")[0], "pool-define")
	l.onHost(fmt.Sprintf("install -D %s %s/base.qcow2", tinyGuest.Disk, pool.Target.Path))
	l.virsh("pool-start", pool.Name)
	for _, volume := range r.files(l, "volume-*.xml") {
		if !strings.Contains(volume, "<name>base.qcow2<") {
			l.withXML(strings.Replace(volume, "'iso'", "'raw'", 1), "vol-create", pool.Name)
		}
	}
	// A network in bridge mode comes after the one whose bridge it borrows.
	for _, borrows := range []bool{false, true} {
		for _, network := range r.files(l, "network-*.xml") {
			if strings.Contains(network, "mode='bridge'") == borrows {
				l.withXML(network, "net-define")
			}
		}
		for _, network := range l.names("net-list", "--inactive") {
			l.virsh("net-start", network)
		}
	}
	for _, domain := range r.files(l, "domain-*.xml") {
		l.withXML(domain, "define")
	}
	if r == recordedRich || r == recorded09Rich {
		l.virsh("net-autostart", "nat")
		l.virsh("autostart", "vm")
	}
	l.virsh("start", running)
}

// config returns the recorded configuration without its terraform and provider
// blocks, which the lab has its own of.
func (r recording) config(l *lab) string {
	l.t.Helper()
	_, resources, _ := strings.Cut(r.files(l, "main.tf")[0], "resource ")
	return "resource " + resources
}

// migrate does what the migration page says.
func (r recording) migrate(l *lab) {
	l.t.Helper()
	l.writeFile("terraform.tfstate", r.files(l, "terraform.tfstate")[0])
	l.writeFile("main.tf", r.config(l))
	_, err := l.workspace.Run(l.t.Context(), "state", "replace-provider", "-auto-approve", "dmacvicar/libvirt", l.schema.address())
	require.NoError(l.t, err)
}

func TestRecordedStatePlansEmptyAndTakesLiveChanges(t *testing.T) {
	t.Parallel()
	for r, domain := range map[recording]string{recorded071: "vm7", recorded083: "vm8"} {
		t.Run(filepath.Base(string(r)), func(t *testing.T) {
			eachCLI(t, func(t *testing.T, l *lab) {
				r.restoreHost(l, domain)
				before := l.persistentDomain(domain)
				r.migrate(l)
				l.assertEmptyPlan()
				assert.Empty(t, l.apply(r.config(l)).Actions)
				assert.Equal(t, before, l.persistentDomain(domain))

				guest := l.guest(domain)
				boot := guest.report().BootID
				config := edited(l, r.config(l), "libvirt_volume.d1.id", "libvirt_volume.d2.id")
				config = edited(l, config, "size = 29360128", "size = 33554432")
				config = edited(l, config, "hostname: one", "hostname: two")
				result := l.apply(config)

				assert.Equal(t, workspace.Update, result.Actions["libvirt_domain.vm"])
				assert.NotContains(t, result.Warnings.String(), "restart")
				guest.diskOfSize(20971520)
				assert.Equal(t, before.Devices.Disks[2].WWN, guest.diskOfSize(33554432).WWN)
				l.eventually("the guest reads the new medium", func() bool {
					return strings.Contains(guest.run("if mount -t iso9660 -r /dev/sr0 /mnt; then cat /mnt/user-data; umount /mnt; fi"), "hostname: two")
				})
				assert.Equal(t, boot, guest.report().BootID)
				assert.Equal(t, before.Devices.Interfaces, l.persistentDomain(domain).Devices.Interfaces)
			})
		})
	}
}

func TestMovedBlockTakesStateOverUnderTerraform(t *testing.T) {
	t.Parallel()
	if !workspace.Terraform.Installed() {
		t.Skip("terraform is not on PATH, and OpenTofu does not move state between providers")
	}
	l := newLab(t, workspace.Terraform)
	recorded083.restoreHost(l, "vm8")
	l.writeFile("terraform.tfstate", recorded083.files(l, "terraform.tfstate")[0])
	config := strings.ReplaceAll(recorded083.config(l), `"libvirt_domain" "vm"`, `"libvirt_domain" "moved"`)

	plan := l.plan(config + "moved {\n from = libvirt_domain.vm\n to = libvirt_domain.moved\n}\n")

	assert.Equal(t, workspace.Actions{"libvirt_domain.moved": "move"}, plan.Actions)
}

func TestStateOfOlderShapesIsUpgraded(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		recorded071.restoreHost(l, "vm7")
		recorded071.migrate(l)
		state, err := os.ReadFile(filepath.Join(l.workspace.Dir, "terraform.tfstate"))
		require.NoError(t, err)
		var compact bytes.Buffer
		require.NoError(t, json.Compact(&compact, state)) // Terraform indents it.
		older := edited(l, compact.String(), `"cpu":[{"mode":"custom"}]`, `"cpu":{"mode":"custom"},"long_gone":1`)
		older = edited(l, older, `"fw_cfg_name":"opt/com.coreos/config",`, "")
		older = edited(l, older, `"tpm":[],`, "")
		l.writeFile("terraform.tfstate", older)

		l.assertEmptyPlan()
	})
}

func TestMigratedDomainOutlivesWhatItRefersTo(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		recorded083.restoreHost(l, "vm8")
		recorded083.migrate(l)
		l.virsh("destroy", "vm8")
		config := edited(l, recorded083.config(l), "running     = true", "running = false")
		before := l.persistentDomain("vm8")

		result := l.apply(config, "-replace=libvirt_volume.s1", "-replace=libvirt_network.a")

		assert.Equal(t, workspace.Update, result.Actions["libvirt_domain.vm"])
		after := l.persistentDomain("vm8")
		assert.Equal(t, before.Devices.Interfaces, after.Devices.Interfaces)
		assert.ElementsMatch(t, before.Devices.Disks, after.Devices.Disks)
	})
}
