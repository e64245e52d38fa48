//go:build thorough

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"holdfast/internal/testhost/workspace"
)

func TestExampleCloudInit(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		l.apply(l.useExample("cloud-init"))

		web := l.guest("web")
		assert.Equal(t, "ssh ops@"+web.report().NICs[0].Addresses[0], l.output("login"))
		assert.EqualValues(t, 20*gib, web.report().Disks[0].Size)
		userData := web.run("mount -t iso9660 -r /dev/sr0 /mnt && cat /mnt/user-data")
		assert.Regexp(t, "^#cloud-config\n", userData)
		assert.Contains(t, userData, exampleKey)

		l.destroy()
		l.assertNothingLeft()
	})
}

func TestExampleCluster(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		config := l.useExample("cluster")
		l.setVariable("nodes", `{ control = "10.17.2.10", worker = "10.17.2.11" }`)
		l.apply(config)

		control := l.guest("control")
		control.nicWithAddress("10.17.2.10")
		l.guest("worker").nicWithAddress("10.17.2.11")
		assert.Contains(t, control.run("nslookup -type=a worker.cluster.internal 10.17.2.1"), "10.17.2.11")

		bootID := control.report().BootID
		l.setVariable("nodes", `{ control = "10.17.2.10" }`)
		l.apply(config)
		assert.Equal(t, []string{"control"}, l.names("list", "--all"))
		assert.Equal(t, bootID, control.report().BootID)
	})
}

func TestExampleUEFI(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		l.apply(l.useExample("uefi"))

		vm := l.guest("uefi")
		assert.Contains(t, vm.run("ls /sys/firmware"), "efi")
		assert.Contains(t, vm.run("cat /sys/class/dmi/id/product_name"), "Q35")
	})
}

func TestExampleDataDisk(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		config := l.useExample("data-disk")
		l.apply(config)
		first := l.guest("db")
		first.run("printf precious | dd conv=fsync of=/dev/" + first.diskOfSize(10*gib).Name)
		firstID := l.liveDomain("db").UUID

		l.writeFile("terraform.tfvars", "data_gib=20")
		l.apply(config)
		first.diskOfSize(20 * gib)

		result := l.apply(config, "-replace=libvirt_volume.os")
		assert.Equal(t, workspace.Actions{"libvirt_volume.os": workspace.Replace, "libvirt_domain.db": workspace.Replace}, result.Actions)
		second := l.guest("db")
		data := second.diskOfSize(20 * gib)
		assert.NotEqual(t, firstID, l.liveDomain("db").UUID)
		assert.Equal(t, "data", data.Serial)
		assert.Equal(t, "precious", second.run("head -c 8 /dev/"+data.Name))

		_, err := l.workspace.Destroy(t.Context(), "-target=libvirt_volume.os")
		require.NoError(t, err)
		assert.Empty(t, l.names("list", "--all"))
		assert.Equal(t, "db-data.qcow2", l.onHost("ls "+imagesDir))
	})
}
