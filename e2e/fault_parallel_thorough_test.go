//go:build thorough

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const crowdedHost = `
locals {
  n     = 25
  first = %d
}

resource "libvirt_network" "n" {
  name      = "n"
  addresses = ["10.78.0.0/24"]
}

resource "libvirt_volume" "image" {
  count  = local.n
  name   = "image-${count.index}"
  source = "disk.img"
}

resource "libvirt_volume" "os" {
  count          = local.n
  name           = "os-${count.index}"
  base_volume_id = libvirt_volume.image[count.index].id
}

resource "libvirt_cloudinit_disk" "seed" {
  count     = local.n
  name      = "seed-${count.index}"
  user_data = "host-${local.first + count.index}-"
}

resource "libvirt_domain" "vm" {
  count     = local.n
  name      = "vm-${count.index}"
  type      = "qemu"
  running   = false
  cloudinit = libvirt_cloudinit_disk.seed[count.index].id
  disk { volume_id = libvirt_volume.os[count.index].id }

  dynamic "network_interface" {
    for_each = [0, 1]
    content {
      network_id = libvirt_network.n.id
      hostname   = "vm-${count.index}-${network_interface.value}"
      addresses  = ["10.78.0.${local.first + 2 * count.index + network_interface.value}"]
    }
  }
}
`

func TestFaultFiftyAtOnce(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		const machines = 25
		image := randomImage(mib)
		l.writeFile("disk.img", string(image))

		for _, first := range []int{10, 100} {
			l.apply(fmt.Sprintf(crowdedHost, first), "-parallelism=50")

			assert.Len(t, strings.Fields(l.onHost("ls "+imagesDir)), 3*machines)
			for i := range machines {
				l.assertVolumeHolds(fmt.Sprint("image-", i), image)
				assert.Contains(t, l.readHostFile(fmt.Sprint(imagesDir, "/seed-", i)), fmt.Sprintf("host-%d-", first+i))
			}
			for _, definition := range []string{l.virsh("net-dumpxml n"), l.virsh("net-dumpxml --inactive n")} {
				assert.Equal(t, 2*machines, strings.Count(definition, "<host "))
				for i := range 2 * machines {
					assert.Contains(t, definition, fmt.Sprintf("name='vm-%d-%d' ip='10.78.0.%d'", i/2, i%2, first+i))
				}
			}
		}

		_, err := l.workspace.Destroy(t.Context(), "-parallelism=50")
		require.NoError(t, err)
		l.assertNothingLeft()
	})
}
