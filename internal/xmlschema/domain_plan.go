package xmlschema

import (
	"cmp"
	"context"
	"slices"

	"holdfast/internal/disks"
	"holdfast/internal/domain"
	"holdfast/internal/domxml"
	"holdfast/internal/frontend"
	"holdfast/internal/plan"
	tf "holdfast/internal/tfserver"
	"holdfast/internal/virt"
	"holdfast/internal/xmltree"
)

func (r domains) Plan(ctx context.Context, c *tf.Change[domainModel]) error {
	planned, prior := c.Planned, c.Before()
	if prior.Definition.Imported() && r.Client != nil {
		if err := r.planImported(ctx, c); err != nil {
			return frontend.About("domain", prior.Name, err)
		}
	}
	mayRun := planned.Running.Or(true)
	if c.Differs() || mayRun && r.RestartIsDue(planned.Consent, prior.Consent) {
		planned.PendingRestart.SetUnknown()
		if planned.ID.IsNull() && mayRun {
			planned.ID.SetUnknown()
		}
	}
	if r.Client == nil || c.Replaces() || !c.Differs() && !slices.ContainsFunc(c.Config.Definition.Get().Objects("devices", "disks"), r.namesNewVolume) {
		return nil
	}
	return frontend.About("domain", planned.Name, virt.Ignore(r.preview(ctx, c), virt.ErrNotFound))
}

// namesNewVolume reports whether a disk's source is a volume that the plan makes.
func (r domains) namesNewVolume(disk tf.Object) bool {
	source := disk.Object("source")
	return r.isNew(domxml.Volume{Pool: source.Text("volume", "pool"), Name: source.Text("volume", "volume")},
		cmp.Or(source.Text("file", "file"), source.Text("block", "dev")))
}

func (r domains) isNew(volume domxml.Volume, path string) bool {
	_, byName := r.newVolumes.Load(volume)
	_, byPath := r.newVolumes.Load(path)
	return byName || byPath
}

// preview finds at plan time what the apply would refuse, defer or replace.
func (r domains) preview(ctx context.Context, c *tf.Change[domainModel]) error {
	planned := c.Planned
	request, actual, err := r.request(ctx, c, assume(c.Config.Definition.Get(), c.Before().Definition.Get()))
	switch {
	case err != nil:
		return err
	case c.Prior == nil && tf.IsFullyKnown(planned.Definition.Get()["os"]) && isSet(planned.Definition.Get()["type"]):
		return domain.CheckPlatform(ctx, r.Client, nil, request.Desired)
	case c.Prior == nil:
		return nil
	case r.bootDiskIsNew(request, actual):
		planned.UUID.SetUnknown()
		c.Replace("uuid")
		c.Replace("devices")
		return nil
	case !c.Differs():
		return nil
	}
	for i, disk := range domxml.Disks(request.Desired) {
		if domxml.IsHardDisk(disk) && actual.Paths.Source(disk) == "" {
			xmltree.Set(xmltree.Remove(disk, "source"), "source/@file", frontend.UnknownPath(i))
		}
	}
	if err := disks.Complete(ctx, r.Client, request, actual, false); err != nil {
		return err
	}
	pending, err := domain.Preview(ctx, r.handle(c.Prior), request)
	if planned.Running.Or(true) {
		r.WarnOfRestart(ctx, "domain", planned.Name, planned.Consent, pending)
	}
	return err
}

// bootDiskIsNew reports whether the configured disk that the domain boots from is
// dropped, or is made anew under the same name. Either makes a new machine.
func (r domains) bootDiskIsNew(request plan.Request, actual plan.Actual) bool {
	last, desired := request.BootDisks(actual)
	volume, _ := domxml.VolumeOf(desired)
	return last != nil && (desired == nil || r.isNew(volume, actual.Paths.Source(desired)))
}
