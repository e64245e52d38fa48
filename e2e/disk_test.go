package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSCSIDisksHaveStableWWNs(t *testing.T) {
	eachCLI(t, func(t *testing.T, l *lab) {
		const configured = "5000c50015ea71ad"
		const config = osVolume + `
			resource "libvirt_volume" "data" {
			  count = 2
			  name  = "data-${count.index}.qcow2"
			  size  = (count.index + 1) * local.gib
			}

			resource "libvirt_domain" "vm" {
			  name   = "vm"
			  type   = "qemu"
			  memory = 192
			  disk { volume_id = libvirt_volume.os.id }
			  disk {
			    volume_id = libvirt_volume.data[0].id
			    scsi      = true
			  }
			  disk {
			    volume_id = libvirt_volume.data[1].id
			    scsi      = true
			    wwn       = "` + configured + `"
			  }
			}`
		l.apply(config)

		disks := stateOf[domainState](l, "libvirt_domain.vm").Disks
		require.Len(t, disks, 3)
		chosen := disks[1].WWN
		assert.Regexp(t, "^[0-9a-f]{16}$", chosen)
		assert.Equal(t, configured, disks[2].WWN)

		vm := l.guest("vm")
		assert.Equal(t, chosen, vm.diskOfSize(1*gib).WWN)
		assert.Equal(t, configured, vm.diskOfSize(2*gib).WWN)

		assert.Empty(t, l.apply(config).Actions)
		assert.Equal(t, disks, stateOf[domainState](l, "libvirt_domain.vm").Disks)
	})
}

func TestAnISOVolumeBecomesACDROMByItsPath(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		config := `
resource "libvirt_volume" "d" {
  for_each = toset(["boot", "tools.iso"])
  name     = each.key
  format   = "raw"
  size     = local.mib
}
` + stoppedDomain("disk { volume_id = libvirt_volume.d[\"boot\"].id }\ndisk { volume_id = libvirt_volume.d[\"tools.iso\"].id }")
		l.apply(config)

		l.apply(edited(l, config, `volume_id = libvirt_volume.d["tools.iso"].id`, `file = libvirt_volume.d["tools.iso"].path`))

		drive := l.persistentDomain("vm").Devices.Disks[1]
		assert.Equal(t, []string{"cdrom", "ide"}, []string{drive.Device, drive.Target.Bus})
	})
}
