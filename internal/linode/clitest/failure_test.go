package clitest

import (
	"net/http"
	"syscall"
	"testing"

	"github.com/linode/linodego"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"holdfast/internal/linode/fake"
	"holdfast/internal/testhost/workspace"
	"holdfast/internal/testhost/workspace/workspacetest"
)

var mainConfig = config("main", "boot data")

func TestFailedEventBootsAgainAndConverges(t *testing.T) {
	l := newLab(t)
	rescue := config("rescue", "boot")
	l.apply(bootDisk, dataDisk, disk("old", 1000), rescue, mainConfig, `boot_config_label = "main"`)
	ids := l.diskIDs()
	l.jobs()

	l.fake.Fill(ids["data"], 3000)
	next := []string{standardType, disk("boot", 9000, ubuntu), disk("data", 2000), disk("new", 500), rescue, mainConfig, allowRestart, allowShrink}
	assert.Regexp(t, `shrink disk "data".*job failed.*smaller than its contents.*running again`, l.applyFails(next...))
	assert.Equal(t, []string{"linode_shutdown", "disk_resize data (failed)", "linode_boot main"}, l.jobs())
	assert.Equal(t, ids, l.diskIDs(), "nothing is deleted before the shrinking has worked")
	assert.Equal(t, ids, idsOf(l.state().Disks))

	l.fake.Fill(ids["data"], 1000)
	l.fake.FailNext("linode_resize", "No host has room.")
	next[1] = disk("boot", 9000, debian, credentials)
	assert.Regexp(t, `change the type to g6-standard-1.*No host has room`, l.applyFails(next...))
	assert.Equal(t, []string{"linode_shutdown", "disk_resize data", "disk_delete old", "linode_resize (failed)", "linode_boot main"}, l.jobs())
	state := l.state()
	assert.Equal(t, "g6-nanode-1", state.Type)
	assert.Equal(t, []blockState{{ids["boot"], 8000, "boot"}, {ids["data"], 2000, "data"}}, state.Disks)

	l.fake.FailNext("disk_create", "")
	assert.Contains(t, l.applyFails(next...), `create disk "new"`)
	assert.NotContains(t, l.disks(), "new", "the remains must not pass for a disk")
	l.jobs()

	l.update(next...)
	assert.Equal(t, []string{"disk_create new"}, l.jobs())
	assert.Equal(t, map[string]int{"boot": 9000, "data": 2000, "new": 500}, l.diskSizes())
}

func TestFailedBootIsLeftToTheNextApply(t *testing.T) {
	l := newLab(t)
	l.apply(bootDisk, dataDisk, mainConfig)
	next := []string{bootDisk, disk("data", 5000), mainConfig, allowRestart}
	l.fake.FailNext("linode_boot", "The host is down.")
	assert.Regexp(t, `boot config "main".*The host is down`, l.applyFails(next...))
	assert.Equal(t, []string{"booted"}, l.state().PendingRestart)
	assert.False(t, l.state().Booted)
	l.jobs()

	l.update(next...)
	assert.Equal(t, []string{"linode_boot main"}, l.jobs())
}

func TestFailedCreateLeavesNoStray(t *testing.T) {
	l := newLab(t)
	l.fake.FailNext("disk_create", "The image is damaged.")
	assert.Contains(t, l.applyFails(bootDisk, dataDisk, mainConfig), "The image is damaged.")
	assert.Equal(t, l.instance().ID, l.state().ID)

	assert.Equal(t, workspace.Replace, l.apply(bootDisk, dataDisk, mainConfig).Actions[address])
	assert.Equal(t, linodego.InstanceRunning, l.instance().Status)
}

func TestDeadline(t *testing.T) {
	l := newLab(t)
	l.apply(dataDisk)
	_, release := l.fake.Hold("disk_create")
	assert.Regexp(t, `timed out after 100ms.*raise timeouts.update`, l.applyFails(dataDisk, swapDisk, `timeouts { update = "100ms" }`))
	release()
	l.finishJobs()

	l.apply(dataDisk, swapDisk)
	assert.Equal(t, map[string]int{"data": 4000, "swap": 512}, l.diskSizes())
}

func TestKilledApplyConverges(t *testing.T) {
	l := newLab(t)
	l.apply(bootDisk, dataDisk, mainConfig)
	l.jobs()
	next := []string{disk("boot", 8000, ubuntu), disk("data", 5000), mainConfig, allowRestart, "booted = true"}
	l.write(next)
	reached, release := l.fake.Hold("disk_create")
	process, err := l.workspace.Start(t.Context(), "apply", "-auto-approve", "-json")
	require.NoError(t, err)
	ended := make(chan error, 1)
	go func() {
		_, err := process.Wait()
		ended <- err
	}()
	select {
	case <-reached:
	case err := <-ended:
		t.Fatalf("the apply ended before it made the disk: %v", err)
	}
	require.NoError(t, process.Signal(syscall.SIGKILL))
	require.Error(t, <-ended)
	release()

	l.update(next...)
	assert.Equal(t, []string{"linode_shutdown", "disk_delete boot", "disk_resize data", "disk_create boot", "linode_boot main"}, l.jobs(), "no step is done twice")
	assert.Equal(t, l.diskIDs(), idsOf(l.state().Disks))
	assert.Equal(t, l.diskIDs()["boot"], l.configs()["main"].Devices.SDA.DiskID)
}

func TestBusyRateLimitsAndPaging(t *testing.T) {
	l := newLab(t)
	l.fake.SetQuirks(fake.Quirks{PageSize: 2})
	l.fake.Refuse(
		fake.Refusal{Method: http.MethodPost, PathSuffix: "/instances", Times: 2, Status: http.StatusTooManyRequests, Reason: "Too many requests", RetryAfter: "1"},
		fake.Refusal{Method: http.MethodPost, PathSuffix: "/disks", Times: 3, Status: http.StatusBadRequest, Reason: "Linode busy."},
		fake.Refusal{PathSuffix: "/events", Times: 3, Status: http.StatusTooManyRequests, Reason: "Too many requests"},
		fake.Refusal{Method: http.MethodGet, PathSuffix: "/configs", Times: 2, Status: http.StatusBadGateway, Reason: "Bad gateway"},
	)
	l.apply(bootDisk, dataDisk, swapDisk, disk("d", 1), disk("e", 2), mainConfig, config("b", "d"), config("c", "e"))
	assert.Zero(t, l.fake.RefusalsLeft())
	assert.Len(t, l.disks(), 5)
	assert.Equal(t, l.diskIDs(), idsOf(l.state().Disks))
	assert.Len(t, l.state().ConfigIDs, 3)

	l.fake.SetQuirks(fake.Quirks{PageSize: 2, ReverseLists: true})
	workspacetest.RequireEmptyPlan(l.t, l.workspace)
}
