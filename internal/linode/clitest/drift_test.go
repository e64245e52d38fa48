package clitest

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/linode/linodego"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"holdfast/internal/linode/fake"
	"holdfast/internal/linode/fake/contract"
	"holdfast/internal/testhost/workspace"
	"holdfast/internal/testhost/workspace/workspacetest"
)

func TestDriftIsUndoneInPlace(t *testing.T) {
	l := newLab(t)
	blocks := []string{bootDisk, dataDisk, disk("spare", 1000), disk("scratch", 100), config("main", "boot data", `comments = "mine"`), `tags = ["a"]`}
	l.apply(blocks...)
	ctx, id, ids, main := t.Context(), l.instance().ID, l.diskIDs(), l.configs()["main"]

	l.byHand(l.client.ResizeInstanceDisk(ctx, id, ids["spare"], 600))
	l.byHand(l.client.DeleteInstanceDisk(ctx, id, ids["scratch"]))
	_, err := l.client.RenameInstanceDisk(ctx, id, ids["data"], "renamed")
	l.byHand(err)
	_, err = l.client.UpdateInstanceConfig(ctx, id, main.ID, linodego.InstanceConfigUpdateOptions{Label: "other", Comments: "theirs"})
	l.byHand(err)
	_, err = l.client.UpdateInstance(ctx, id, linodego.InstanceUpdateOptions{Tags: &[]string{"b"}})
	l.byHand(err)
	l.jobs()

	assert.Empty(t, l.update(blocks...))
	assert.Equal(t, []string{"disk_resize spare", "disk_create scratch"}, l.jobs())
	assert.Equal(t, ids["data"], l.diskIDs()["data"])
	assert.Equal(t, main.ID, l.configs()["main"].ID)
	assert.Equal(t, "mine", l.configs()["main"].Comments)
	assert.Equal(t, []string{"a"}, l.instance().Tags)

	_, err = l.client.RenameInstanceDisk(ctx, id, ids["spare"], "données")
	l.byHand(err)
	blocks[2] = disk("données", 1000)
	l.updateStateOnly(blocks...)
	assert.Equal(t, ids["spare"], idsOf(l.state().Disks)["données"], "a rename in both places keeps the disk")

	l.byHand(l.client.DeleteInstance(ctx, id))
	assert.Equal(t, workspace.Create, l.plan(blocks...).Actions[address])
}

func TestWhatOthersManageIsKept(t *testing.T) {
	l := newLab(t)
	l.apply(bootDisk, dataDisk, mainConfig)
	ctx, id, main := t.Context(), l.instance().ID, l.configs()["main"]

	theirs, err := l.client.CreateInstanceDisk(ctx, id, linodego.InstanceDiskCreateOptions{Label: "theirs", Size: 10000})
	l.byHand(err)
	_, err = l.client.CreateInstanceConfig(ctx, id, linodego.InstanceConfigCreateOptions{Label: "theirs", Devices: *main.Devices})
	l.byHand(err)
	edit := main.GetUpdateOptions()
	edit.Devices.SDC, edit.Devices.SDD = &linodego.InstanceConfigDevice{VolumeID: 77}, &linodego.InstanceConfigDevice{DiskID: theirs.ID}
	edit.Devices.SDK = &linodego.InstanceConfigDevice{VolumeID: 78}
	edit.Interfaces = []linodego.InstanceConfigInterfaceCreateOptions{{Purpose: "public"}, {Purpose: "vlan", Label: "back", IPAMAddress: "10.0.0.1/24"}}
	edit.Comments, edit.Helpers.Distro = "theirs", false
	edited, err := l.client.UpdateInstanceConfig(ctx, id, main.ID, edit)
	l.byHand(err)
	_, err = l.client.UpdateInstance(ctx, id, linodego.InstanceUpdateOptions{Tags: &[]string{"theirs"}})
	l.byHand(err)
	workspacetest.RequireEmptyPlan(l.t, l.workspace)

	assert.Contains(t, l.planFails(bootDisk, dataDisk, swapDisk, config("main", "boot data swap")), "slot sdc of config \"main\" holds volume 77")
	assert.Contains(t, l.planFails(bootDisk, dataDisk, disk("new", 4000), mainConfig), `counting 10000 MB of "theirs"`)
	assert.Contains(t, l.planFails(bootDisk, dataDisk, disk("theirs", 10000, `filesystem = "raw"`), mainConfig), "was not made from this block")

	l.update(bootDisk, disk("data", 4000, `filesystem = "raw"`), config("main", "data boot", `kernel = "linode/grub2"`), allowRestart)
	configs, ids := l.configs(), l.diskIDs()
	edited.Devices.SDA.DiskID, edited.Devices.SDB.DiskID = ids["data"], ids["boot"]
	edited.Kernel, edited.Updated = "linode/grub2", configs["main"].Updated
	assert.Equal(t, *edited, configs["main"])
	assert.Equal(t, ids["data"], configs["theirs"].Devices.SDB.DiskID, "their config follows the disk that was made anew")
	assert.Equal(t, theirs.ID, ids["theirs"])
	assert.Equal(t, []string{"theirs"}, l.instance().Tags)
}

func TestSavedPlanSurvivesADiskThatOthersAdd(t *testing.T) {
	l := newLab(t)
	l.apply(dataDisk)
	l.plan(dataDisk, swapDisk)
	_, err := l.client.CreateInstanceDisk(t.Context(), l.instance().ID, linodego.InstanceDiskCreateOptions{Label: "theirs", Size: 100})
	require.NoError(t, err) // Its job is still under way.

	_, err = l.workspace.Run(t.Context(), "apply", "last.tfplan")
	require.NoError(t, err)
	workspacetest.RequireEmptyPlan(l.t, l.workspace)
	assert.Equal(t, map[string]int{"data": 4000, "swap": 512, "theirs": 100}, l.diskSizes())
}

func TestImageModeSizes(t *testing.T) {
	l := newLab(t)
	l.apply(debian, standardType, "swap_size = 256")
	assert.NotEmpty(t, l.fake.Deployed(l.diskIDs()["linode/debian12 Disk"]).RootPass)
	sizes := func() []int { return slices.Sorted(maps.Values(l.diskSizes())) }
	assert.Equal(t, []int{256, 51200 - 256}, sizes())

	l.update(debian, "swap_size = 1024", "resize_disk = true", allowRestart, allowShrink)
	assert.Equal(t, []int{1024, 25600 - 1024}, sizes())

	for cause, arguments := range map[string][]string{"image": {ubuntu}, "region": {debian, `region = "eu-west"`}} {
		replacement := l.plan(arguments...)
		assert.Equal(t, workspace.Replace, replacement.Actions[address])
		assert.Contains(t, replacement.Warnings.String(), "their data lost: Another "+cause)
	}
}

func TestFromImageToBlocks(t *testing.T) {
	l := newLab(t)
	l.apply(debian, credentials, "swap_size = 0")
	require.Len(t, l.disks(), 1, "no swap")
	main, profile := slices.Collect(maps.Keys(l.disks()))[0], slices.Collect(maps.Keys(l.configs()))[0]

	l.updateStateOnly(disk(main, 25600, debian, credentials), fmt.Sprintf("config {\nlabel = %q\ndevices {\nsda { disk_label = %q }\n}\n}", profile, main))
	assert.Equal(t, l.diskIDs(), idsOf(l.state().Disks))

	l.updateStateOnly(debian, credentials)
}

func TestImportTakesWhatOthersMade(t *testing.T) {
	l := newLab(t)
	created, err := l.client.CreateInstance(t.Context(), linodego.InstanceCreateOptions{Label: l.label, Region: "us-east", Type: "g6-nanode-1", PrivateIP: true})
	l.byHand(err)
	var last *linodego.InstanceDisk
	for range 2 {
		last, err = l.client.CreateInstanceDisk(t.Context(), created.ID, linodego.InstanceDiskCreateOptions{Label: "data", Size: 4000})
		l.byHand(err)
	}
	l.rest = fmt.Sprintf("import {\nto = %s\nid = \"%d\"\n}", address, created.ID)
	assert.Contains(t, l.planFails(), `several of its disks are labelled "data"`)

	_, err = l.client.RenameInstanceDisk(t.Context(), created.ID, last.ID, "logs")
	l.byHand(err)
	before := l.mutations()
	l.apply()
	assert.Equal(t, before, l.mutations(), "a configuration without blocks leaves imported disks alone")
	assert.Equal(t, created.IPv4[1].String(), l.state().PrivateIPAddress)
	assert.True(t, l.plan(dataDisk, disk("logs", 4000)).Empty())
}

func TestRequestsFitTheDescription(t *testing.T) {
	api := fake.New()
	l := onFake(t, preferredCLI(t), api, contract.Load(t).Guard(t, api))
	script := "stackscript_id = 7\nstackscript_data = { greeting = \"hello\" }\nauthorized_users = [\"ada\"]"
	l.rest = "resource \"linode_instance\" \"whole\" {\nregion = \"us-east\"\nswap_size = 256\n" + debian + "\n" + credentials + "\n" + script + "\n}"
	settings := "helpers {}\nmemory_limit = 512\nroot_device = \"/dev/sdb\"\nvirt_mode = \"fullvirt\""
	l.apply(disk("boot", 8000, debian, credentials, script), dataDisk, swapDisk, mainConfig, config("rescue", "data boot", settings))
	assert.Equal(t, fake.Deployment{
		Image: "linode/debian12", RootPass: password, AuthorizedKeys: []string{publicKey}, AuthorizedUsers: []string{"ada"},
		StackScriptID: 7, StackScriptData: map[string]string{"greeting": "hello"},
	}, api.Deployed(l.diskIDs()["boot"]))
	rescue := l.configs()["rescue"]

	l.rest = ""
	l.update(standardType, `tags = ["web"]`, bootDisk, disk("Data", 5000), config("main", "data boot", settings), allowRestart)
	main := l.configs()["main"]
	rescue.ID, rescue.Label, rescue.Updated = main.ID, main.Label, main.Updated
	assert.Equal(t, rescue, main, "an update gives the same as a create")
	assert.Equal(t, 512, main.MemoryLimit)
	assert.True(t, main.Helpers.Network)
}
