package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"holdfast/internal/testhost/workspace/workspacetest"

	"github.com/stretchr/testify/assert"
)

func TestLiveMedia(t *testing.T) {
	eachMachine(t, func(_ *testing.T, r *rig) {
		r.addDisk(1, "data", "")
		r.boot()
		r.writeData("data")

		r.step("add cloudinit", func(*testing.T) {
			r.setSeed("one")
			r.applyLive()
			r.awaitMedia("one")
		})

		r.step("change it while the guest has it mounted", func(*testing.T) {
			r.guest("vm").run("mount -t iso9660 -r /dev/sr0 /mnt")
			r.setSeed("two")
			r.applyLive()
			r.guest("vm").run("umount /mnt")
			r.awaitMedia("two")
		})

		r.step("replace its resource", func(t *testing.T) {
			r.undisturbed(func() { r.apply(r.config(), "-replace=libvirt_cloudinit_disk.seed", "-replace=libvirt_volume.seed") })
			assert.NotContains(t, r.openFiles(), "(deleted)")
			r.awaitMedia("two")
		})

		const file = "/var/lib/libvirt/file.iso"
		r.step("add ISOs as a file and as a new volume", func(t *testing.T) {
			r.makeISO(file, "file")
			source := filepath.Join(workspacetest.ShortTempDir(t), "volume.iso")
			r.makeISO(source, "volume")
			r.others["libvirt_volume.tools"] = fmt.Sprintf("name = \"tools.iso\"\nsource = %q", source)
			r.disks = []rigDisk{r.disks[0], {name: file}, r.disks[1], {name: "tools.iso"}}
			r.applyLive()

			r.awaitMedia("two", "file", "volume")
			assert.Equal(t, "cdrom", r.liveDisk("tools.iso").Device)
		})

		r.step("remove them all", func(t *testing.T) {
			r.dropDisks(file, "tools.iso")
			delete(r.others, "libvirt_volume.tools")
			delete(r.settings, "cloudinit")
			delete(r.others, "libvirt_cloudinit_disk.seed")
			r.applyLive()

			r.awaitMedia()
			assert.NotContains(t, r.openFiles(), ".iso")
			assert.FileExists(t, r.host.Path(file))
			r.assertData("data")
		})
	})
}

// makeISO writes an image for awaitMedia to read the text from.
func (r *rig) makeISO(path, text string) {
	r.t.Helper()
	r.writeHostFile("/run/iso/user-data", text)
	r.onHost("genisoimage -quiet -rock -output " + path + " /run/iso")
}
