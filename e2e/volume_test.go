package e2e

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBlankVolumes(t *testing.T) {
	eachCLI(t, func(t *testing.T, l *lab) {
		l.apply(`
			resource "libvirt_volume" "qcow2" {
			  name = "qcow2"
			  size = local.gib
			}

			resource "libvirt_volume" "raw" {
			  name   = "raw"
			  format = "raw"
			  size   = local.gib
			}`)

		for _, format := range []string{"qcow2", "raw"} {
			volume := l.volume("default", format)
			assert.Equal(t, format, volume.Target.Format.Type)
			assert.EqualValues(t, gib, volume.Capacity.Value)
			assert.Equal(t, volumeState{ID: volume.Key, Format: format, Size: gib}, stateOf[volumeState](l, "libvirt_volume."+format))
		}

		l.destroy()
		l.assertNothingLeft()
	})
}

func TestVolumesFromAFileAndOverHTTP(t *testing.T) {
	eachCLI(t, func(t *testing.T, l *lab) {
		server := httptest.NewServer(http.FileServer(http.Dir(filepath.Dir(tinyGuest.Disk))))
		defer server.Close()

		l.apply(fmt.Sprintf(`
			resource "libvirt_volume" "file" {
			  name   = "file"
			  source = local.tiny_image
			}

			resource "libvirt_volume" "http" {
			  name   = "http"
			  source = "%s/%s"
			}`, server.URL, filepath.Base(tinyGuest.Disk)))

		image, err := os.ReadFile(tinyGuest.Disk)
		require.NoError(t, err)
		for _, name := range []string{"file", "http"} {
			state := stateOf[volumeState](l, "libvirt_volume."+name)
			assert.Equal(t, "qcow2", state.Format, name)
			assert.Equal(t, sha256.Sum256(image), sha256.Sum256([]byte(l.readHostFile(state.ID))), name)
		}

		server.Close()
		l.assertEmptyPlan()
	})
}

func TestOverlays(t *testing.T) {
	eachCLI(t, func(t *testing.T, l *lab) {
		l.apply(`
			resource "libvirt_pool" "bases" {
			  name = "bases"
			  type = "dir"
			  target { path = "` + poolsDir + `/bases" }
			}

			resource "libvirt_volume" "base" {
			  name = "base.qcow2"
			  pool = libvirt_pool.bases.name
			  size = local.gib
			}

			resource "libvirt_volume" "by_id" {
			  name           = "by-id.qcow2"
			  base_volume_id = libvirt_volume.base.id
			}

			resource "libvirt_volume" "by_name" {
			  name             = "by-name.qcow2"
			  base_volume_name = libvirt_volume.base.name
			  base_volume_pool = libvirt_volume.base.pool
			  size             = 2 * local.gib
			}`)

		for name, size := range map[string]uint64{"by-id.qcow2": gib, "by-name.qcow2": 2 * gib} {
			overlay := l.volume("default", name)
			require.NotNil(t, overlay.BackingStore, name)
			assert.Equal(t, poolsDir+"/bases/base.qcow2", overlay.BackingStore.Path, name)
			assert.Equal(t, size, overlay.Capacity.Value, name)
		}

		l.destroy()
		l.assertNothingLeft()
	})
}

func TestStorageEditsThatWouldLoseDataDoNot(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		const config = `
resource "libvirt_pool" "p" {
  name = "p"
  type = "dir"
  target { path = "` + poolsDir + `/here" }
}
resource "libvirt_volume" "base" {
  name = "base"
  pool = libvirt_pool.p.name
  size = local.mib
  mode = "0640"
}
`
		l.apply(config)
		assert.Contains(t, l.planFails(edited(l, config, "/here", "/there")), `leave its volumes, such as "base", behind`)

		l.virsh("vol-resize", "--pool", "p", "base", "4M")
		l.onHost("chmod 666 " + poolsDir + "/here/base")
		plan := l.plan(config)
		assert.True(t, plan.Empty())
		assert.Contains(t, plan.Warnings.String(), "grown to 4194304 bytes")
		assert.Contains(t, plan.Warnings.String(), "mode 0666")
		assert.Contains(t, l.planFails(edited(l, config, "local.mib", "2 * local.mib")), "Ask for 4194304 bytes")

		l.virsh("vol-create-as", "p", "overlay", "4M", "--format", "qcow2", "--backing-vol", "base", "--backing-vol-format", "qcow2")
		overlay := "resource \"libvirt_volume\" \"o\" {\nname = \"overlay\"\npool = \"p\"\ndepends_on = [libvirt_volume.base]\n}\n"
		assertOnlyImports(l, map[string]string{"libvirt_volume.o": "p/overlay"}, config+overlay)

		l.destroy()
		l.assertNothingLeft()
	})
}
