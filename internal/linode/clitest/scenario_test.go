package clitest

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/linode/linodego"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"holdfast/internal/testhost/workspace"
	"holdfast/internal/testhost/workspace/workspacetest"
)

var (
	bootDisk = disk("boot", 8000, debian, credentials)
	dataDisk = disk("data", 4000)
	swapDisk = disk("swap", 512, `filesystem = "swap"`)
)

func TestScenarioReorderAddAndRemove(t *testing.T) {
	eachCLI(t, func(t *testing.T, cli workspace.CLI) {
		l := newScenario(t, cli)
		main, rescue := config("main", "boot swap data"), config("rescue", "boot", `run_level = "single"`)
		l.apply(bootDisk, swapDisk, dataDisk, main, rescue)
		created, ids := l.state(), l.diskIDs()
		assert.Equal(t, []string{"disk_create boot", "disk_create swap", "disk_create data", "linode_boot main"}, l.jobs())
		assert.Equal(t, map[string]int{"boot": 8000, "swap": 512, "data": 4000}, l.diskSizes())
		assert.Equal(t, ids, idsOf(created.Disks))
		assert.Equal(t, map[string]int{"main": l.configs()["main"].ID, "rescue": l.configs()["rescue"].ID}, idsOf(created.Configs))
		assert.Equal(t, ids["data"], l.configs()["main"].Devices.SDC.DiskID)

		assert.Empty(t, l.updateStateOnly(dataDisk, bootDisk, swapDisk, rescue, main, allowRestart))
		reordered := l.state()
		assert.Equal(t, []string{"data", "boot", "swap"}, labelsOf(reordered.Disks))
		assert.Equal(t, []string{"rescue", "main"}, labelsOf(reordered.Configs))
		assert.Equal(t, ids, idsOf(reordered.Disks))
		assert.Equal(t, idsOf(created.Configs), idsOf(reordered.Configs))

		// The guest uses none of what comes and goes, so it needs no consent to restart.
		l.update(disk("logs", 1000), dataDisk, bootDisk, swapDisk, config("debug", "boot logs"), main)
		assert.Equal(t, []string{"disk_create logs"}, l.jobs())
		assert.NotContains(t, l.configs(), "rescue")
		assert.Equal(t, l.diskIDs()["logs"], l.configs()["debug"].Devices.SDB.DiskID)

		warnings := l.update(bootDisk, swapDisk, config("main", "boot swap"), allowRestart)
		assert.Regexp(t, `Disk "data" of .* will be deleted, and its data lost`, warnings)
		assert.Equal(t, []string{"linode_shutdown", "disk_delete logs", "disk_delete data", "linode_boot main"}, l.jobs())
		assert.Equal(t, map[string]int{"boot": ids["boot"], "swap": ids["swap"]}, l.diskIDs())
		assert.Nil(t, l.configs()["main"].Devices.SDC)
		assert.Equal(t, created.ID, l.instance().ID)
	})
}

func TestScenarioResize(t *testing.T) {
	eachCLI(t, func(t *testing.T, cli workspace.CLI) {
		l := newScenario(t, cli)
		configs := config("rescue", "boot") + "\n" + config("main", "boot data") + "\n" + `boot_config_label = "main"`
		l.apply(bootDisk, dataDisk, disk("old", 1000), configs)
		ids := l.diskIDs()
		l.jobs()

		larger := []string{standardType, disk("boot", 10000, debian, credentials), disk("data", 30000), disk("old", 1000), configs}
		refusal := l.planFails(larger...)
		assert.Contains(t, refusal, `grow disk "data" from 4000 to 30000 MB`)
		assert.Contains(t, refusal, "allow_restart = true")

		assert.Contains(t, l.update(append(larger, allowRestart)...), "will shut")
		assert.Equal(t, []string{"linode_shutdown", "linode_resize", "disk_resize boot", "disk_resize data", "linode_boot main"}, l.jobs())
		assert.Equal(t, map[string]int{"boot": 10000, "data": 30000, "old": 1000}, l.diskSizes())
		assert.Equal(t, ids, l.diskIDs())

		// These fill the smaller type to the last MB, so any other order fails.
		smaller := []string{disk("new", 1600), disk("boot", 20000, debian, credentials), dataDisk, configs, allowRestart}
		assert.Regexp(t, `disk\[2\]\.size: .*shrink disk "data".*allow_shrink = true`, l.planFails(smaller...))

		l.update(append(smaller, allowShrink)...)
		assert.Equal(t, []string{
			"linode_shutdown", "disk_resize data", "disk_delete old", "linode_resize", "disk_resize boot", "disk_create new", "linode_boot main",
		}, l.jobs())
		assert.Equal(t, map[string]int{"boot": 20000, "data": 4000, "new": 1600}, l.diskSizes())
		assert.Equal(t, ids["data"], l.diskIDs()["data"])
		assert.Equal(t, "g6-nanode-1", l.instance().Type)
		assert.Equal(t, linodego.InstanceRunning, l.instance().Status)
	})
}

func TestScenarioImage(t *testing.T) {
	eachCLI(t, func(t *testing.T, cli workspace.CLI) {
		l := newScenario(t, cli)
		l.apply(debian, credentials, `tags = ["web", "prod"]`)
		state, instance := l.state(), l.instance()
		assert.Equal(t, linodego.InstanceRunning, instance.Status)
		assert.ElementsMatch(t, []string{"web", "prod"}, instance.Tags)
		assert.Equal(t, instance.IPv4[0].String(), state.IPAddress)
		assert.Equal(t, []string{state.IPAddress}, state.IPv4)
		assert.Equal(t, instance.IPv6, state.IPv6)
		assert.Equal(t, l.diskIDs(), state.DiskIDs)
		assert.Len(t, state.ConfigIDs, 1)
		assert.Equal(t, 512, state.SwapSize)

		l.forgetAndImport(strconv.Itoa(instance.ID))
		workspacetest.RequireEmptyPlan(l.t, l.workspace)

		l.jobs()
		l.label += "-b"
		l.update(debian, credentials, `tags = []`)
		assert.Empty(t, l.instance().Tags)
		assert.Equal(t, instance.ID, l.instance().ID)
		assert.Empty(t, l.jobs())

		_, err := l.workspace.Destroy(t.Context())
		require.NoError(t, err)
		_, err = l.client.GetInstance(t.Context(), instance.ID)
		assert.True(t, linodego.IsNotFound(err), "%v", err)
	})
}

func TestScenarioChangedContents(t *testing.T) {
	l := newScenario(t, preferredCLI(t))
	main := config("main", "boot data")
	l.apply(bootDisk, dataDisk, swapDisk, main)
	id, ids := l.instance().ID, l.diskIDs()
	l.jobs()

	changed := []string{disk("boot", 8000, ubuntu, credentials), disk("data", 4000, `filesystem = "ext3"`), swapDisk, main}
	warnings := l.plan(append(changed, allowRestart)...).Warnings.String()
	assert.Regexp(t, `Disk "boot" of .* will be deleted, and its data lost: Its image changes from "linode/debian12" to "linode/ubuntu24.04"`, warnings)
	assert.Regexp(t, `Disk "data" of .* will be deleted, and its data lost: Its filesystem changes from ext4 to ext3`, warnings)

	l.update(append(changed, allowRestart)...)
	assert.Equal(t, []string{"linode_shutdown", "disk_delete boot", "disk_delete data", "disk_create boot", "disk_create data", "linode_boot main"}, l.jobs())
	disks := l.disks()
	assert.Equal(t, linodego.FilesystemExt3, disks["data"].Filesystem)
	assert.Equal(t, disks["boot"].ID, l.configs()["main"].Devices.SDA.DiskID)
	assert.Equal(t, ids["swap"], disks["swap"].ID)
	assert.Equal(t, id, l.instance().ID)
}

func TestScenarioImportBlocks(t *testing.T) {
	l := newScenario(t, preferredCLI(t))
	blocks := []string{dataDisk, bootDisk, config("main", "boot data", "helpers { network = false }")}
	l.apply(blocks...)

	l.forgetAndImport(l.label)
	assert.Equal(t, l.diskIDs(), idsOf(l.state().Disks))
	assert.Equal(t, map[string]int{"main": l.configs()["main"].ID}, idsOf(l.state().Configs))
	assert.Contains(t, l.updateStateOnly(blocks...), "linode/debian12 is recorded as its image")

	blocks[1] = disk("boot", 8000, ubuntu)
	assert.Contains(t, l.plan(append(blocks, allowRestart)...).Warnings.String(), "its data lost", "from now on the image counts")
}

func (l *lab) forgetAndImport(name string) {
	l.t.Helper()
	require.NoError(l.t, os.Remove(filepath.Join(l.workspace.Dir, "terraform.tfstate")))
	_, err := l.workspace.Run(l.t.Context(), "import", address, name)
	require.NoError(l.t, err)
}
