package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"holdfast/internal/testhost/workspace"
	"holdfast/internal/testhost/workspace/workspacetest"
)

// directoryPool declares a pool whose label is its name.
func directoryPool(name, dir string) string {
	return fmt.Sprintf("resource \"libvirt_pool\" %[1]q {\nname = %[1]q\ntype = \"dir\"\ntarget { path = %q }\n}\n", name, dir)
}

func TestFaultForeignObjectsOfTheSameName(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		l.defineForeignDomain("theirs", "")
		l.writeHostFile("/run/network.xml", "<network><name>theirs</name></network>")
		l.virsh("net-define /run/network.xml; pool-define-as theirs dir --target " + poolsDir + "/theirs")
		// libvirt does not know of these files until it next looks at the pool.
		for _, name := range []string{"theirs", "upload", "seed"} {
			l.writeHostFile(imagesDir+"/"+name, "their data")
		}
		describe := func() string {
			return l.virsh("dumpxml theirs; net-dumpxml theirs; pool-dumpxml theirs; pool-list --all") + l.onHost("grep -r . "+imagesDir)
		}
		before := describe()

		errors := l.applyFails(bareMachine("theirs") + blankIn("theirs") + sourcedVolume("upload", tinyGuest.Disk) +
			directoryPool("theirs", poolsDir+"/ours") + directoryPool("twin", imagesDir) + `
			resource "libvirt_cloudinit_disk" "seed" { name = "seed" }
			resource "libvirt_network" "theirs" {
			  name = "theirs"
			  mode = "none"
			}`)

		for _, object := range []string{`domain "theirs"`, `network "theirs"`, `pool "theirs"`, `volume "theirs"`, `volume "upload"`, `volume "seed"`} {
			assert.Regexp(t, object+".*already exists.*import", errors)
		}
		assert.Regexp(t, `pool "default" already has the path.*import`, errors)
		l.destroy()
		assert.Equal(t, before, describe())
	})
}

func TestFaultAnotherStatesPoolIsNoLeftover(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		pool := directoryPool("p", poolsDir+"/p")
		l.apply(pool + blankIn("v", "pool = libvirt_pool.p.name"))
		id := l.virsh("pool-uuid", "p")
		l.inModule("rm terraform.tfstate*")

		assert.Regexp(t, "already exists.*import", l.applyFails(pool))
		l.virsh("pool-autostart", "--disable", "p")
		assert.Regexp(t, "already exists.*import", l.applyFails(pool))
		assert.Equal(t, id, l.virsh("pool-uuid", "p"))
	})
}

func TestFaultOldMarkerDoesNotCondemnANewVolume(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		relay := l.relay()
		l.writeFile("disk.img", string(randomImage(2*mib)))
		config := sourcedVolume("disk", "disk.img")
		relay.arm(midUpload.trigger(), func(p rpcPacket) { assert.NoError(t, killProvider(nil, p)) })
		l.writeFile("main.tf", config)
		_, err := l.workspace.Apply(t.Context())
		require.Error(t, err)

		importing := config + "import {\nto = libvirt_volume.disk\nid = \"default/disk\"\n}"
		assert.Contains(t, l.planFails(importing), "never finished")

		// An hour later, somebody puts a file of their own in its place.
		marker := l.onHost("cd " + imagesDir + "; touch -d '1 hour ago' holdfast-*; rm disk; printf mine >disk; touch -d 2020-01-01 disk; ls holdfast-*")
		assert.Regexp(t, "is left as it is.*"+marker+".*import", l.applyFails(config))
		l.assertVolumeHolds("disk", []byte("mine"))

		l.virsh("vol-delete", "--pool", "default", marker)
		l.apply(importing)
		l.assertVolumeHolds("disk", []byte("mine"))
	})
}

func TestFaultTwoAppliesMakeTheSameVolume(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		cli, err := workspace.PreferredCLI()
		require.NoError(t, err)
		other := &lab{t: t, host: l.host}
		other.workspace, err = workspace.New(workspacetest.ShortTempDir(t), cli, providerDir)
		require.NoError(t, err)
		other.writeFile("preamble.tf", string(l.moduleFile("preamble.tf")))
		other.useDaemon(l.daemon)
		config := sourcedVolume("disk", "disk.img")
		other.writeFile("main.tf", config)
		other.writeFile("disk.img", "the later image")
		l.writeFile("disk.img", string(randomImage(2*mib)))

		l.relay().arm(midUpload.trigger(), func(rpcPacket) {
			_, err := other.workspace.Apply(t.Context())
			assert.NoError(t, err)
		})
		assert.Contains(t, l.applyFails(config), "another apply")
		assert.Empty(t, l.resources())
		other.assertEmptyPlan()
		l.assertVolumeHolds("disk", []byte("the later image"))
	})
}

func TestFaultDestroyingAPoolKeepsWhatIsNotOurs(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		l.onHost("mkdir -p " + poolsDir + "/found")
		var config strings.Builder
		for _, name := range []string{"found", "made", "shared", "hidden"} {
			config.WriteString(directoryPool(name, poolsDir+"/"+name) + blankIn("in_"+name, "pool = libvirt_pool."+name+".name"))
		}
		l.apply(config.String() + bareMachine("vm", "disk { volume_id = libvirt_volume.in_made.id }"))
		l.writeHostFile(poolsDir+"/shared/theirs.img", "their data")
		l.writeHostFile(poolsDir+"/hidden/.theirs", "their data")

		assert.Contains(t, l.destroy().Warnings.String(), "theirs.img")

		assert.Equal(t, []string{"default"}, l.names("pool-list", "--all"))
		assert.Equal(t, []string{"found", "hidden", "hidden/.theirs", "shared", "shared/theirs.img"},
			strings.Fields(l.onHost("find "+poolsDir+" -mindepth 1 -printf '%P\n' | sort")))
	})
}
