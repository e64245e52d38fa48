package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"holdfast/internal/wire"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFaultBasesAndBootDisksAreKept(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		l.apply(blankIn("near") + blankIn("far") + blankIn("asleep") + blankIn("relative") + blankIn("boot") + blankIn("open"))
		l.onHost(`
			mkdir -p ` + poolsDir + `; cd ` + poolsDir + `; mkdir running stopped none
			overlay() { qemu-img create -q -f qcow2 -F qcow2 -b "$1" "$2"; }
			overlay ` + imagesDir + `/near ` + imagesDir + `/on-near
			overlay ` + imagesDir + `/far running/on-far
			overlay ../../images/relative running/on-relative
			overlay ` + imagesDir + `/asleep stopped/on-asleep
			overlay ` + imagesDir + `/open none/on-open
			virsh pool-create-as running dir --target "$PWD/running"
			virsh pool-define-as stopped dir --target "$PWD/stopped"`)
		disk := func(file string) string {
			return `<disk type="file"><driver type="qcow2"/><source file="` + file + `"/><target dev="vda"/></disk>`
		}
		l.defineForeignDomain("boots", disk(imagesDir+"/boot"))
		l.defineForeignDomain("runs", disk(poolsDir+"/none/on-open"))
		l.virsh("start", "runs")

		errors := l.applyFails("")
		for name, reason := range map[string]string{
			"near": "default/on-near", "far": "running/on-far", "relative": "running/on-relative", "asleep": "stopped/on-asleep",
			"boot": `boot disk of domain "boots"`, "open": `disk of domain "runs"`,
		} {
			assert.Regexp(t, `volume "`+name+`".*it is kept.*`+reason, errors)
			assert.FileExists(t, l.host.Path(imagesDir+"/"+name))
		}
		assert.Equal(t, []string{"stopped"}, l.names("pool-list", "--inactive"))

		l.virsh("destroy runs; undefine runs; undefine boots; pool-destroy running; pool-undefine stopped")
		l.onHost("rm -r " + poolsDir + " " + imagesDir + "/on-near")
		l.apply("")
		l.assertNothingLeft()
	})
}

func TestFaultUsesThatBeginDuringTheApplyAreSeen(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		l.apply(blankIn("base") + blankIn("boot") + blankIn("first", "depends_on = [libvirt_volume.base, libvirt_volume.boot]"))
		l.defineForeignDomain("theirs", "")
		firstDeletion := nthPacket(1, wire.Reply, procVolumeDelete)
		l.relay().arm(func(p rpcPacket) bool {
			if p.Procedure() == procListDomains || p.Procedure() == procListPools {
				time.Sleep(200 * time.Millisecond) // As on a large host, whose searches are worth keeping.
			}
			return firstDeletion(p)
		}, func(rpcPacket) {
			_, err := l.host.Run(t.Context(), "sh", "-ec",
				`cd "$0"; qemu-img create -q -f qcow2 -F qcow2 -b "$0/base" overlay; virsh attach-disk theirs "$0/boot" vda --config`, imagesDir)
			assert.NoError(t, err)
		})

		errors := l.applyFails("")
		assert.Regexp(t, `volume "base".*it is kept.*default/overlay`, errors)
		assert.Regexp(t, `volume "boot".*it is kept.*boot disk of domain "theirs"`, errors)
		assert.Equal(t, "base\nboot\noverlay", l.onHost("ls "+imagesDir))
	})
}

func TestADestroyWarnsOnlyOfDomainsThatStay(t *testing.T) {
	bothCLIs(t, func(t *testing.T, l *lab) {
		l.apply(blankIn("os") + blankIn("data") + blankIn("lent") +
			bareMachine("vm", "running = false", "disk { volume_id = libvirt_volume.os.id }", "disk { volume_id = libvirt_volume.data.id }"))
		l.defineForeignDomain("theirs", `<disk type="file" device="cdrom"><source file="`+imagesDir+`/lent"/><target dev="hda"/></disk>`)

		warnings := l.destroy().Warnings.String()
		assert.Contains(t, warnings, `Domain "theirs" has volume "lent"`)
		assert.NotContains(t, warnings, `"vm"`)
	})
}

func TestFaultVolumesDeletedOrStoppedByHand(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		const dir, inPool = poolsDir + "/p", "pool = libvirt_pool.p.name"
		l.writeFile("base.img", string(randomImage(mib)))
		config := directoryPool("p", dir) + sourcedVolume("base", "base.img", inPool) +
			blankIn("os", inPool, "base_volume_id = libvirt_volume.base.id") + blankIn("data", inPool) +
			bareMachine("vm", "running = false", "disk { volume_id = libvirt_volume.os.id }", "disk { volume_id = libvirt_volume.data.id }")
		l.apply(config)
		l.onHost("qemu-io -c 'write -P 7 0 4k' " + dir + "/os")
		describe := func() string { return l.virsh("dumpxml", "vm") + l.onHost("cd "+dir+"; ls; sha256sum base os") }
		before := describe()

		for _, mishap := range []string{
			"virsh vol-delete --pool p base",
			"rm " + dir + "/base",
			"virsh vol-delete --pool p data",
			"rm " + dir + "/data",
			"virsh pool-destroy p",
		} {
			l.onHost(mishap)
			result := l.apply(config)
			require.NotEmpty(t, result.Actions, mishap)
			require.NotContains(t, result.Actions, "libvirt_volume.os", mishap)
			require.Equal(t, before, describe(), mishap)
		}

		l.virsh("pool-destroy", "p")
		l.destroy()
		l.assertNothingLeft()
	})
}

func TestFaultDomainsWithBaggageAreDestroyed(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		var config strings.Builder
		for _, name := range []string{"snapshot", "checkpoint", "saved", "paused"} {
			config.WriteString(blankIn(name) + bareMachine(name, "disk { volume_id = libvirt_volume."+name+".id }"))
		}
		l.apply(config.String() + bareMachine("uefi", `machine = "q35"`, `firmware = "/usr/share/OVMF/OVMF_CODE_4M.fd"`,
			"nvram {\nfile = \"/var/lib/libvirt/qemu/nvram/uefi.fd\"\ntemplate = \"/usr/share/OVMF/OVMF_VARS_4M.fd\"\n}"))
		for _, command := range []string{
			"suspend uefi", "snapshot-create-as snapshot one", "checkpoint-create-as checkpoint one", "managedsave saved", "suspend paused",
		} {
			l.virsh(command)
		}
		baggage := "cd /var/lib/libvirt/qemu; find nvram save snapshot checkpoint -type f | wc -l"
		require.Equal(t, "4", l.onHost(baggage))

		l.destroy()
		l.assertNothingLeft()
		assert.Equal(t, "0", l.onHost(baggage))
	})
}

func TestFaultDomainThatCannotStartLeavesNothing(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		const nic = "network_interface {\nnetwork_name = \"default\"\naddresses = [\"192.168.122.%d\"]\n}"
		errors := l.applyFails(
			bareMachine("nvram", fmt.Sprintf(nic, 10), `machine = "q35"`, `firmware = "/usr/share/OVMF/OVMF_CODE_4M.fd"`,
				"nvram {\nfile = \"/var/lib/libvirt/qemu/nvram/x.fd\"\ntemplate = \"/run/absent.fd\"\n}") +
				bareMachine("bridge", fmt.Sprintf(nic, 11), `network_interface { bridge = "absent0" }`))

		assert.Regexp(t, `domain "nvram".*absent.fd`, errors)
		assert.Regexp(t, `domain "bridge".*absent0`, errors)
		l.assertNothingLeft()
	})
}
