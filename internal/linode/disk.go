package linode

import (
	"context"
	"fmt"
	"slices"

	"holdfast/internal/check"
	"holdfast/internal/linode/plan"
	tf "holdfast/internal/tfserver"
)

type diskBlock struct {
	ID         tf.Int    `tf:"id,computed" doc:"Id of the disk."`
	Label      tf.String `tf:"label,required" doc:"What the disk is known by. Another label is another disk."`
	Size       tf.Int    `tf:"size,required" doc:"Size in MB. A change resizes the disk in place."`
	Filesystem tf.String `tf:"filesystem,filled" doc:"ext4, ext3, swap, raw or initrd. Linode's default is ext4. A change makes the disk anew, and its data goes."`
	// Image is null in state for a blank disk, and empty if nobody knows.
	Image tf.String `tf:"image" doc:"Image to write to the disk. A change makes the disk anew, and its data goes."`
	deployment
}

func (d diskBlock) identity() (tf.Int, tf.String) { return d.ID, d.Label }

// foundDisk describes a disk that the provider did not make.
func foundDisk(disk plan.Disk) diskBlock {
	return diskBlock{
		ID: tf.Known(int64(disk.ID)), Label: tf.Known(disk.Label), Size: tf.Known(int64(disk.Size)),
		Filesystem: tf.Known(disk.Filesystem), Image: tf.Known(""), deployment: unrecordedDeployment(),
	}
}

func (d diskBlock) imageUnrecorded() bool { return d.Image.IsKnown() && d.Image.Get() == "" }

func (d diskBlock) validate(at string, problems *tf.Problems) {
	problems.Check(at+".label", checkBlockLabel(d.Label))
	problems.Check(at+".size", checkAtLeast(d.Size, 1))
	problems.Check(at+".filesystem", check.Choice(d.Filesystem, "ext4", "ext3", "swap", "raw", "initrd"))
	problems.Check(at+".image", checkImage(d.Image))
	if check.Word(d.Image) != "" && check.Word(d.Filesystem) == "swap" {
		problems.Addf(at+".image", "a swap disk cannot hold an image; leave out one of the two")
	}
	d.deployment.validate(at+".", problems)
}

// planDisks gives each block the id of the disk that it stands for. A block
// whose id stays unknown is a disk to make.
func planDisks(ctx context.Context, c *tf.Change[instanceModel], actual plan.Instance) error {
	configured := c.Config.Disks.Get()
	if len(configured) == 0 {
		return nil
	}
	all := make([]existing[diskBlock], len(actual.Disks))
	for i, disk := range actual.Disks {
		all[i] = existing[diskBlock]{block: foundDisk(disk), id: disk.ID, label: disk.Label}
		if own := withID(c.Before().Disks.Get(), disk.ID); own != nil {
			all[i].block, all[i].ownLabel = *own, own.Label.Get()
		}
	}
	partners, err := identify("disk", labelsOf(configured), all)
	if err != nil {
		return err
	}
	planned := make([]diskBlock, len(configured))
	for i, config := range configured {
		switch partner := partners[i]; {
		case partner == nil && c.Prior != nil && !labelsKnown(c.Config.Disks):
			planned[i] = config.undecidedDisk()
		case partner == nil:
			planned[i] = config.newDisk()
		case partner.ownLabel == "" && check.Word(config.Filesystem) != "" && check.Word(config.Filesystem) != check.Word(partner.block.Filesystem):
			return tf.Errorf(tf.Index("disk", i)+".filesystem", "%s already has a disk %q, which is %s and was not made from this block; "+
				"set that filesystem to take the disk over, or choose another label", c.Prior.name(), partner.label, check.Word(partner.block.Filesystem))
		default:
			planned[i] = config.onto(ctx, partner.block, fmt.Sprintf("disk %q of %s", config.Label.Get(), c.Prior.name()))
		}
	}
	c.Planned.Disks.Set(planned)
	return nil
}

func (d diskBlock) newDisk() diskBlock {
	planned := tf.Propose(d, nil)
	planned.deployment = d.recorded()
	if planned.imageUnrecorded() {
		planned.Image = tf.String{}
	}
	return planned
}

func (d diskBlock) undecidedDisk() diskBlock {
	planned := tf.ProposeUndecided(d)
	planned.deployment = d.undecided()
	return planned
}

// onto plans a configured block for an existing disk.
func (d diskBlock) onto(ctx context.Context, prior diskBlock, subject string) diskBlock {
	if d.Filesystem.IsUnknown() || d.Image.IsUnknown() && !prior.imageUnrecorded() {
		return d.undecidedDisk()
	}
	if d.contentChange(prior) != "" {
		return d.newDisk()
	}
	planned := tf.Propose(d, &prior)
	planned.Filesystem.KeepIf(prior.Filesystem, sameWord)
	planned.Image.KeepIf(prior.Image, sameWord)
	planned.deployment = prior.deployment
	d.warnIfChanged(ctx, subject, prior.deployment, d.Image)
	if prior.imageUnrecorded() && check.Word(d.Image) != "" {
		tf.Warn(ctx, fmt.Sprintf("The image of %s is taken on trust", subject), fmt.Sprintf(
			"Linode does not tell which image a disk came from. The disk and its data are kept, and %s is recorded as its image.", check.Word(d.Image)))
	}
	return planned
}

// contentChange says why a configured block cannot keep a disk, or nothing.
func (d diskBlock) contentChange(prior diskBlock) string {
	switch {
	case check.Word(d.Filesystem) != "" && check.Word(d.Filesystem) != check.Word(prior.Filesystem):
		return fmt.Sprintf("Its filesystem changes from %s to %s, so it is made anew.", check.Word(prior.Filesystem), check.Word(d.Filesystem))
	case d.Filesystem.IsUnknown() || d.Image.IsUnknown():
		return ""
	case check.Word(d.Image) != check.Word(prior.Image) && !prior.imageUnrecorded():
		return fmt.Sprintf("Its image changes from %q to %q, so it is made anew.", check.Word(prior.Image), check.Word(d.Image))
	default:
		return ""
	}
}

// warnOfDeletion says that a disk's data goes, and why.
func warnOfDeletion(ctx context.Context, c *tf.Change[instanceModel], disk plan.Disk) {
	verb, reason := "will", "The configuration no longer has it. To rename a disk and keep its data, rename it in Cloud Manager first."
	i := slices.IndexFunc(c.Config.Disks.Get(), func(d diskBlock) bool { return plan.SameLabel(d.Label.Get(), disk.Label) })
	if prior := withID(c.Prior.Disks.Get(), disk.ID); prior != nil && i >= 0 {
		if reason = c.Config.Disks.Get()[i].contentChange(*prior); reason == "" {
			verb, reason = "may", "Its image or filesystem is not known until apply. If that differs, the disk is made anew."
		}
	}
	tf.Warn(ctx, fmt.Sprintf("Disk %q of %s %s be deleted, and its data lost", disk.Label, c.Prior.name(), verb), reason)
}

// observeDisks keeps the order and the labels of state, and adds no disk.
func observeDisks(blocks []diskBlock, actual plan.Instance) []diskBlock {
	kept := []diskBlock{}
	for _, d := range blocks {
		if disk := actual.Disk(int(d.ID.Get())); disk != nil {
			d.Size.Set(int64(disk.Size))
			observeWord(&d.Filesystem, disk.Filesystem)
			kept = append(kept, d)
		}
	}
	return kept
}
