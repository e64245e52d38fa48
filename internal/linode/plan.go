package linode

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"holdfast/internal/check"
	"holdfast/internal/linode/plan"
	tf "holdfast/internal/tfserver"
)

// Plan reads the instance, since disks and slots that state does not hold
// decide what fits and what is in use.
func (r *instances) Plan(ctx context.Context, c *tf.Change[instanceModel]) error {
	keepSpelling(c)
	actual := plan.Instance{Type: check.Word(c.Planned.Type), Status: "offline"}
	if c.Prior != nil {
		var err error
		if actual, err = r.inspect(ctx, c.Prior.id()); err != nil {
			return c.Prior.about(err)
		}
	}
	planImage(ctx, c, actual)
	if c.Replaces() {
		reason := "Another image makes a new instance. To keep its other disks and its addresses, describe it with disk blocks, and change one disk's image."
		if check.Word(c.Planned.Region) != check.Word(c.Prior.Region) {
			reason = "Another region makes a new instance. To move this one with its data, migrate it in Cloud Manager, then change region to match."
		}
		tf.Warn(ctx, fmt.Sprintf("All disks of %s will be deleted, and their data lost", c.Prior.name()), reason)
		return nil
	}
	if err := planDisks(ctx, c, actual); err != nil {
		return err
	}
	if err := planConfigs(c, actual); err != nil {
		return err
	}
	want, err := r.want(ctx, c, actual)
	if err != nil {
		return locate(c, err)
	}

	switch {
	case c.Prior == nil && c.Config.fromImage():
		if swap := int(c.Config.SwapSize.Get()); swap >= want.Capacity {
			return tf.Errorf("swap_size", "%d MB of swap leave no room in the %d MB of type %s; use less swap", swap, want.Capacity, want.Type)
		}
	case !labelsKnown(c.Config.Disks) || !labelsKnown(c.Config.Configs):
		leaveOutcomeOpen(c)
		if c.Prior != nil {
			tf.Warn(ctx, fmt.Sprintf("The disks or configs of %s are not known until apply", c.Prior.name()),
				"Any disk whose label is then missing, or whose image or filesystem then differs, will be deleted, and its data lost.")
		}
	default:
		steps, err := plan.Make(want, actual)
		if err != nil {
			return locate(c, err)
		}
		foretell(c, want, actual, steps)
		announce(ctx, c, steps)
	}
	return nil
}

// keepSpelling plans no change where only the way of writing a value differs,
// and takes the empty values that mean something here.
func keepSpelling(c *tf.Change[instanceModel]) {
	planned, prior := c.Planned, c.Before()
	planned.Region.KeepIf(prior.Region, sameWord)
	planned.Type.KeepIf(prior.Type, sameWord)
	planned.Image.KeepIf(prior.Image, sameWord)
	if c.Config.Tags.IsKnown() && len(c.Config.Tags.Get()) == 0 || planned.Tags.IsNull() {
		planned.Tags.Set(nil)
	}
	planned.Tags.KeepIf(prior.Tags, func(a, b []tf.String) bool {
		now := trimmed(tf.Known(a))
		return len(now) == len(a) && plan.SameTags(now, trimmed(tf.Known(b)))
	})
	if c.Config.SwapSize.IsKnown() && c.Config.fromImage() {
		planned.SwapSize.Set(c.Config.SwapSize.Get())
	}
}

// planImage replaces an instance that is to come from another image than it did.
// Taking image away replaces nothing: that is the way over to blocks.
func planImage(ctx context.Context, c *tf.Change[instanceModel], actual plan.Instance) {
	switch {
	case c.Prior == nil:
		c.Planned.deployment = c.Config.recorded()
	case !c.Config.fromImage():
	case check.Word(c.Config.Image) != cmp.Or(check.Word(c.Prior.Image), actual.Image) || c.Config.Image.IsUnknown():
		c.Replace("image")
	default:
		if c.Planned.deployment = c.Prior.deployment; check.Word(c.Prior.Image) == "" {
			c.Planned.deployment = unrecordedDeployment()
		}
		c.Config.warnIfChanged(ctx, c.Prior.name(), c.Planned.deployment, c.Config.Image)
	}
}

// foretell fills in what the steps will leave.
func foretell(c *tf.Change[instanceModel], want plan.Want, actual plan.Instance, steps plan.Plan) {
	if c.Config.hasUnknownShape() {
		leaveOutcomeOpen(c)
		return
	}
	planned := c.Planned
	// Where no step touches the power, a guest that someone stops between plan
	// and apply must not make the two plans differ.
	if c.Prior == nil || steps.Booted == actual.Off() {
		planned.Booted.Set(steps.Booted)
	}
	if c.Config.BootConfigLabel.Get() == "" {
		planned.BootConfigLabel.Set(steps.BootConfig.Label)
		planned.BootConfigLabel.KeepIf(c.Before().BootConfigLabel, plan.SameLabel)
	}
	planned.PendingRestart.Set(tf.KnownEach(steps.Pending))
	planned.DiskIDs.Set(plannedIDs(c.Before().DiskIDs, want.Disks, want.DroppedDisks))
	planned.ConfigIDs.Set(plannedIDs(c.Before().ConfigIDs, want.Configs, want.DroppedConfigs))
	if !c.Config.hasSwapSize() && steps.Has(plan.ShrinkDisk, plan.DeleteDisk, plan.GrowDisk, plan.CreateDisk) {
		planned.SwapSize.SetUnknown()
	}
	if len(steps.Steps) > 0 {
		planned.Status.SetUnknown()
	}
}

func (m *instanceModel) hasSwapSize() bool {
	return m.SwapSize.IsKnown() && m.fromImage() || m.SwapSize.IsUnknown()
}

// hasUnknownShape reports whether a configuration's steps cannot be told yet.
func (m *instanceModel) hasUnknownShape() bool {
	shape := tf.Clone(m)
	shape.deployment = deployment{}
	for i := range shape.Disks.Get() {
		shape.Disks.Get()[i].deployment = deployment{}
	}
	return tf.HasUnknown(shape)
}

func leaveOutcomeOpen(c *tf.Change[instanceModel]) {
	planned := c.Planned
	planned.Status.SetUnknown()
	planned.PendingRestart.SetUnknown()
	planned.DiskIDs.SetUnknown()
	planned.ConfigIDs.SetUnknown()
	if c.Config.Booted.IsNull() {
		planned.Booted.SetUnknown()
	}
	if c.Config.BootConfigLabel.Get() == "" {
		planned.BootConfigLabel.SetUnknown()
	}
	if !c.Config.hasSwapSize() {
		planned.SwapSize.SetUnknown()
	}
}

// announce warns of lost data, of downtime, and of what has to wait.
func announce(ctx context.Context, c *tf.Change[instanceModel], steps plan.Plan) {
	if c.Prior == nil {
		return
	}
	var all []string
	for _, step := range steps.Steps {
		all = append(all, step.String())
		if step.Action == plan.DeleteDisk {
			warnOfDeletion(ctx, c, step.Old)
		}
	}
	if steps.Has(plan.Shutdown) && !c.Config.Booted.IsUnknown() && c.Config.Booted.Or(true) {
		tf.Warn(ctx, fmt.Sprintf("The apply will shut %s down", c.Prior.name()), "In this order: "+strings.Join(all, "; ")+".")
	}
	if len(steps.Pending) > 0 {
		tf.Warn(ctx, fmt.Sprintf("Changes to %s wait for a restart", c.Prior.name()), fmt.Sprintf(
			"The running guest does not get the change of %s. Reboot it into config %q when it suits you, or set allow_restart = true.",
			strings.Join(steps.Pending, " and "), steps.BootConfig.Label))
	}
}
