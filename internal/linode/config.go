package linode

import (
	"strings"

	"holdfast/internal/check"
	"holdfast/internal/linode/plan"
	tf "holdfast/internal/tfserver"
)

type configBlock struct {
	ID          tf.Int    `tf:"id,computed" doc:"Id of the config."`
	Label       tf.String `tf:"label,required" doc:"What the config is known by. Another label is another config."`
	Kernel      tf.String `tf:"kernel,filled" doc:"Kernel, such as linode/grub2. Linode picks one by default."`
	RootDevice  tf.String `tf:"root_device,filled" doc:"Device of the root filesystem. Linode's default is /dev/sda."`
	RunLevel    tf.String `tf:"run_level,inherit" default:"default" doc:"default, single or binbash."`
	VirtMode    tf.String `tf:"virt_mode,inherit" default:"paravirt" doc:"paravirt or fullvirt."`
	MemoryLimit tf.Int    `tf:"memory_limit,inherit" doc:"Memory in MB that the guest may use. Defaults to all."`
	Comments    tf.String `tf:"comments,inherit" doc:"Free text."`

	Helpers tf.List[helpersBlock] `tf:"helpers,block,max1,inherit" doc:"What Linode adjusts in the guest as it boots. Without the block they are left as they are."`
	Devices tf.List[devicesBlock] `tf:"devices,block,max1,inherit" doc:"The disks in its slots. Volumes, and disks without a block, stay in theirs."`
}

type helpersBlock struct {
	UpdateDBDisabled  tf.Bool `tf:"updatedb_disabled" default:"true" doc:"Whether to turn off the updatedb job."`
	Distro            tf.Bool `tf:"distro" default:"true" doc:"Whether to correct inittab and upstart files."`
	ModulesDep        tf.Bool `tf:"modules_dep" default:"true" doc:"Whether to write the kernel's module dependencies."`
	Network           tf.Bool `tf:"network" default:"true" doc:"Whether to write the network configuration."`
	DevTmpFsAutomount tf.Bool `tf:"devtmpfs_automount" default:"false" doc:"Whether to mount devtmpfs early."`
}

func (c configBlock) identity() (tf.Int, tf.String) { return c.ID, c.Label }

// foundConfig describes a config that the provider did not make.
func foundConfig(config plan.Config, disks []diskBlock) configBlock {
	found := configBlock{ID: tf.Known(int64(config.ID)), Label: tf.Known(config.Label), Helpers: tf.Known([]helpersBlock{{}})}
	found.observe(config, disks)
	return found
}

func (c configBlock) validate(at string, disks tf.List[diskBlock], problems *tf.Problems) {
	problems.Check(at+".label", checkBlockLabel(c.Label))
	problems.Check(at+".run_level", check.Choice(c.RunLevel, "default", "single", "binbash"))
	problems.Check(at+".virt_mode", check.Choice(c.VirtMode, "paravirt", "fullvirt"))
	problems.Check(at+".memory_limit", checkAtLeast(c.MemoryLimit, 0))
	if devices := tf.First(c.Devices); devices != nil {
		devices.validate(at+".devices[0]", disks, problems)
	}
}

// planConfigs gives each block the id of the config that it stands for, and
// each slot the id of its disk. The disks are planned already.
func planConfigs(c *tf.Change[instanceModel], actual plan.Instance) error {
	configured := c.Config.Configs.Get()
	if len(configured) == 0 {
		return nil
	}
	all := make([]existing[configBlock], len(actual.Configs))
	for i, config := range actual.Configs {
		all[i] = existing[configBlock]{block: foundConfig(config, nil), id: config.ID, label: config.Label}
		all[i].block.Helpers = tf.List[helpersBlock]{} // The plan would show a block that nobody wrote.
		if own := withID(c.Before().Configs.Get(), config.ID); own != nil {
			all[i].block, all[i].ownLabel = *own, own.Label.Get()
		}
	}
	partners, err := identify("config", labelsOf(configured), all)
	if err != nil {
		return err
	}
	planned := make([]configBlock, len(configured))
	for i, config := range configured {
		switch partner := partners[i]; {
		case partner != nil:
			planned[i] = config.onto(partner.block)
		case c.Prior != nil && !labelsKnown(c.Config.Configs):
			planned[i] = tf.ProposeUndecided(config)
		default:
			planned[i] = tf.Propose(config, nil)
		}
		if len(config.Devices.Get()) > 0 {
			tf.First(planned[i].Devices).linkTo(c.Planned.Disks.Get())
		}
	}
	c.Planned.Configs.Set(planned)
	return nil
}

// onto plans a configured block for an existing config.
func (c configBlock) onto(prior configBlock) configBlock {
	planned := tf.Propose(c, &prior)
	planned.Kernel.KeepIf(prior.Kernel, sameWord)
	planned.RunLevel.KeepIf(prior.RunLevel, sameWord)
	planned.VirtMode.KeepIf(prior.VirtMode, sameWord)
	return planned
}

// wanted translates a planned block. Slots that its configuration does not
// mention, though state shows them, were filled by someone else.
func (c configBlock) wanted(configured configBlock, disks []diskBlock) plan.WantedConfig {
	wanted := plan.WantedConfig{
		ID: int(c.ID.Get()), Label: c.Label.Get(),
		Settings: plan.Settings{
			Kernel: check.Word(c.Kernel), RootDevice: strings.TrimSpace(c.RootDevice.Get()), RunLevel: check.Word(c.RunLevel),
			VirtMode: check.Word(c.VirtMode), Comments: c.Comments.Get(), MemoryLimit: int(c.MemoryLimit.Get()),
		},
	}
	if h := tf.First(c.Helpers); h != nil {
		wanted.Helpers = &plan.Helpers{
			UpdateDBDisabled: h.UpdateDBDisabled.Get(), Distro: h.Distro.Get(), ModulesDep: h.ModulesDep.Get(),
			Network: h.Network.Get(), DevTmpFsAutomount: h.DevTmpFsAutomount.Get(),
		}
	}
	switch devices := tf.First(c.Devices); {
	case devices == nil:
		wanted.Slots = map[string]string{}
	case len(configured.Devices.Get()) > 0:
		wanted.Slots = devices.diskLabels(disks)
	}
	return wanted
}

// observeConfigs keeps the order and the labels of state, and adds no config.
func observeConfigs(blocks []configBlock, disks []diskBlock, actual plan.Instance) []configBlock {
	kept := []configBlock{}
	for _, c := range blocks {
		if config := actual.Config(int(c.ID.Get())); config != nil {
			c.observe(*config, disks)
			kept = append(kept, c)
		}
	}
	return kept
}

func (c *configBlock) observe(config plan.Config, disks []diskBlock) {
	observeWord(&c.Kernel, config.Kernel)
	observeWord(&c.RunLevel, config.RunLevel)
	observeWord(&c.VirtMode, config.VirtMode)
	if !c.RootDevice.IsKnown() || strings.TrimSpace(c.RootDevice.Get()) != config.RootDevice {
		c.RootDevice.Set(config.RootDevice)
	}
	if c.Comments.Get() != config.Comments {
		c.Comments.Set(config.Comments)
	}
	if int(c.MemoryLimit.Get()) != config.MemoryLimit {
		c.MemoryLimit.Set(int64(config.MemoryLimit))
	}
	if h := config.Helpers; len(c.Helpers.Get()) > 0 {
		c.Helpers.Set([]helpersBlock{{
			UpdateDBDisabled: tf.Known(h.UpdateDBDisabled), Distro: tf.Known(h.Distro), ModulesDep: tf.Known(h.ModulesDep),
			Network: tf.Known(h.Network), DevTmpFsAutomount: tf.Known(h.DevTmpFsAutomount),
		}})
	}
	var devices devicesBlock
	if before := tf.First(c.Devices); before != nil {
		devices = *before
	}
	if devices.observe(config.Devices, disks); len(c.Devices.Get()) > 0 || len(devices.diskLabels(disks)) > 0 {
		c.Devices.Set([]devicesBlock{devices})
	}
}
