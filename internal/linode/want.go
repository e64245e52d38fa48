package linode

import (
	"context"
	"errors"
	"math"
	"slices"

	"holdfast/internal/check"
	"holdfast/internal/linode/executor"
	"holdfast/internal/linode/plan"
	tf "holdfast/internal/tfserver"
)

// want translates a planned change for the planner. A value that is not known
// yet gets the guess that refuses least: the plan made during the apply, which
// knows all, refuses in time.
func (r *instances) want(ctx context.Context, c *tf.Change[instanceModel], actual plan.Instance) (plan.Want, error) {
	config, planned, prior := c.Config, c.Planned, c.Before()
	want := plan.Want{
		Label: planned.Label.Get(), Type: check.Word(planned.Type), Tags: trimmed(planned.Tags),
		BootConfig: config.BootConfigLabel.Get(), LastBootConfig: prior.BootConfigLabel.Get(), Pending: tf.Elements(prior.PendingRestart),
		AllowRestart: config.AllowRestart.Or(r.allowRestart) || config.AllowRestart.IsUnknown(),
		AllowShrink:  config.AllowShrink.Get() || config.AllowShrink.IsUnknown(),
	}
	switch {
	case !config.Booted.IsNull():
		want.Booted = new(config.Booted.Get())
	case c.Prior == nil:
		want.Booted = new(config.fromImage() || len(config.Disks.Get()) > 0 && len(config.Configs.Get()) > 0)
	}
	if planned.Type.IsUnknown() {
		want.Type = actual.Type
	}
	var err error
	if want.Capacity, err = r.capacity(ctx, planned, actual); err != nil {
		return want, err
	}

	if !config.fromImage() {
		addBlocks(&want, c, actual)
	} else if c.Prior != nil && planned.Type.IsKnown() {
		err = want.FitImage(actual, int(config.SwapSize.Or(int64(actual.SwapSize()))), config.ResizeDisk.Get())
	}
	return want, err
}

func (r *instances) capacity(ctx context.Context, planned *instanceModel, actual plan.Instance) (int, error) {
	switch {
	case planned.Type.IsUnknown() || r.client == nil:
		return math.MaxInt, nil
	case actual.ID != 0 && check.Word(planned.Type) == actual.Type:
		return actual.Capacity, nil // Its type may no longer be on offer.
	}
	capacity, err := r.client.Capacity(ctx, check.Word(planned.Type))
	if errors.Is(err, executor.ErrNotFound) {
		return 0, plan.Refusal{Argument: "type", Reason: "Linode has no type " + check.Word(planned.Type) + "; use an id such as g6-nanode-1, which `linode-cli linodes types` lists"}
	}
	return capacity, err
}

// addBlocks adds the configured blocks. Those that the plan only keeps from an
// import are not wanted, and not dropped either.
func addBlocks(want *plan.Want, c *tf.Change[instanceModel], actual plan.Instance) {
	disks := c.Planned.Disks.Get()
	for i, config := range c.Config.Disks.Get() {
		disk := plan.Disk{ID: int(disks[i].ID.Get()), Label: disks[i].Label.Get(), Size: int(disks[i].Size.Get()), Filesystem: check.Word(disks[i].Filesystem)}
		if old := actual.Disk(disk.ID); old != nil && config.Size.IsUnknown() {
			disk.Size, want.Capacity = old.Size, math.MaxInt
		}
		want.Disks = append(want.Disks, plan.WantedDisk{Disk: disk, Source: config.source(config.Image)})
	}
	for i, config := range c.Config.Configs.Get() {
		want.Configs = append(want.Configs, c.Planned.Configs.Get()[i].wanted(config, disks))
	}
	want.DroppedDisks = droppedIDs(c.Before().Disks, c.Planned.Disks)
	want.DroppedConfigs = droppedIDs(c.Before().Configs, c.Planned.Configs)
}

// locate names the instance in an error, and points a refusal at its argument.
func locate(c *tf.Change[instanceModel], err error) error {
	refusal, refused := errors.AsType[plan.Refusal](err)
	if err = c.Planned.about(err); !refused {
		return err
	}
	if i := slices.Index(labelsOf(c.Config.Disks.Get()), refusal.Disk); i >= 0 && refusal.Disk != "" {
		return tf.At(tf.Index("disk", i)+".size", err)
	}
	if i := slices.Index(labelsOf(c.Config.Configs.Get()), refusal.Config); i >= 0 && refusal.Config != "" {
		return tf.At(tf.Index("config", i)+".devices[0]", err)
	}
	return tf.At(refusal.Argument, err)
}
