package xmlschema

import (
	"context"
	"maps"
	"slices"
	"strings"

	"holdfast/internal/domain"
	"holdfast/internal/frontend"
	"holdfast/internal/image"
	"holdfast/internal/storage"
	tf "holdfast/internal/tfserver"
	"holdfast/internal/virt"
	"holdfast/internal/xmltree"
)

func (r volumes) Plan(ctx context.Context, c *tf.Change[volumeModel]) error {
	planned, prior := c.Planned, c.Prior
	if prior == nil {
		r.announce(planned)
		r.forwardSeed(ctx, planned.content().URL.Get())
		return nil
	}
	r.oldPaths.LoadOrStore(prior.volume(), prior.Path.Get())
	planContent(c)
	if c.Config.Capacity.IsNull() && planned.unit() != prior.unit() {
		planned.Capacity.SetUnknown()
	}
	if prior.Definition.Imported() {
		if err := planImportedVolume(c); err != nil {
			return frontend.About("volume", prior.Name, err)
		}
	}
	switch {
	case c.Replaces() || !c.Differs() && !prior.isLost():
		return nil
	case prior.isLost():
		// Were the path unknown, the overlays that name it would be replaced.
		if planned.Path = prior.Key; !strings.HasPrefix(prior.Key.Get(), "/") {
			planned.Path.SetUnknown()
		}
		frontend.WarnOfLostBase(ctx, prior.Name)
	case isRefilled(c):
		if err := r.planRefill(ctx, c); err != nil {
			return frontend.About("volume", prior.Name, err)
		}
	default:
		if err := r.planInPlace(ctx, c); err != nil {
			return frontend.About("volume", prior.Name, err)
		}
	}
	planned.Allocation.SetUnknown()
	planned.Physical.SetUnknown()
	return nil
}

// announce lets a domain that boots from a new volume know that it is one.
func (r volumes) announce(m *volumeModel) {
	if m.Pool.IsKnown() && m.Name.IsKnown() {
		r.newVolumes.Store(m.volume(), true)
		if path, had := r.oldPaths.Load(m.volume()); had && path != "" {
			r.newVolumes.Store(path, true)
		}
	}
}

// planRefill replaces the volume after all if a domain has it as a hard disk.
func (r volumes) planRefill(ctx context.Context, c *tf.Change[volumeModel]) error {
	planned := c.Planned
	// Its id is what configurations use to have a domain replaced along with it.
	planned.ID.SetUnknown()
	planned.Key.SetUnknown()
	if c.Config.Capacity.IsNull() {
		planned.Capacity.SetUnknown()
	}
	if r.Client == nil {
		return nil
	}
	r.forwardSeed(ctx, planned.content().URL.Get())
	users, err := domain.Users(ctx, r.Client, c.Prior.Path.Get(), virt.News)
	if slices.ContainsFunc(users, func(user domain.User) bool { return !user.Medium }) && !c.Prior.Definition.Imported() {
		c.Replace("create")
	}
	return err
}

// holdsSeed is true of a volume whose content the configuration holds in full, so
// that making it again loses nothing.
func (m *volumeModel) holdsSeed() bool { return seedName(m.content().URL.Get()) != "" }

// isRefilled reports whether a volume gets another seed, under the same path.
func isRefilled(c *tf.Change[volumeModel]) bool {
	planned, prior := c.Planned, c.Prior
	takesSeed := prior.holdsSeed() && !planned.Create.IsNull() || prior.Definition.Imported() && planned.holdsSeed()
	return takesSeed && seedName(planned.content().URL.Get()) != seedName(prior.content().URL.Get())
}

// planContent keeps content that is only named in another way, and replaces the
// volume for another image. Dropping create leaves the data as it is.
func planContent(c *tf.Change[volumeModel]) {
	planned, prior := c.Planned, c.Prior
	wanted, had := planned.content(), prior.content()
	sameURL := wanted.URL.IsKnown() && had.URL.IsKnown() && (image.SameLocation(wanted.URL.Get(), had.URL.Get()) ||
		prior.holdsSeed() && seedName(wanted.URL.Get()) == seedName(had.URL.Get()))
	sameChecksum := !wanted.Checksum.IsUnknown() && image.SameChecksum(wanted.Checksum.Get(), had.Checksum.Get())
	switch {
	case sameURL && sameChecksum:
		planned.Create = prior.Create
	case planned.Create.IsNull() || isRefilled(c):
	case prior.Definition.Imported(): // Nothing says where it came from, and replacing it would lose it.
	case !sameURL || !wanted.Checksum.IsNull() && !had.Checksum.IsNull():
		c.Replace("create")
	}
}

func planImportedVolume(c *tf.Change[volumeModel]) error {
	_, matches, err := volumeXML.last(c.Prior.mirror, mirror{Definition: tf.Known(c.Planned.withFormat())})
	if matches && !isRefilled(c) {
		keepImport(c, func(planned, prior *volumeModel) {
			if storage.Satisfies(prior.bytes(), planned.bytes(), strings.HasPrefix(prior.Key.Get(), "/")) {
				planned.Capacity, planned.CapacityUnit = prior.Capacity, prior.CapacityUnit
			}
			planned.mirror, planned.Create, planned.Format = prior.mirror, prior.Create, prior.Format
		})
	}
	return err
}

// withFormat returns the mirrored attributes, with format in its long form.
func (m *volumeModel) withFormat() tf.Object {
	attributes := maps.Clone(m.Definition.Get())
	if m.Format.Get() != "" {
		target := tf.Object{}
		maps.Copy(target, attributes.Object("target"))
		target["format"], attributes["target"] = tf.Object{"type": m.Format.Get()}, target
	}
	return attributes
}

// planInPlace lets a volume grow, and take settings that it already has. Another
// format or base replaces it, and libvirt can change nothing else.
func (r volumes) planInPlace(ctx context.Context, c *tf.Change[volumeModel]) error {
	planned, prior := c.Planned, c.Prior
	changed, err := r.changedSettings(ctx, planned, prior)
	if err != nil {
		return err
	}
	changes := func(path string) bool {
		return slices.ContainsFunc(changed, func(d difference) bool { return d.path == path }) ||
			!tf.IsFullyKnown(planned.Definition.Get().Lookup(strings.Split(path, ".")...))
	}
	switch {
	case changes("backing_store.path"):
		c.Replace("backing_store")
	case changes("target.format.type") || planned.Format.IsUnknown():
		c.Replace("target")
		c.Replace("format")
	case len(changed) > 0:
		return tf.Errorf(changed[0].path, "libvirt cannot change that of an existing volume. Change %s on the hypervisor and plan again, "+
			"or taint the volume to make it anew, empty", prior.Path.Get())
	case planned.isDerived() && planned.bytes() >= prior.bytes():
	case planned.Capacity.IsKnown() && !planned.CapacityUnit.IsUnknown() && planned.bytes() != prior.bytes():
		return tf.At("capacity", r.CheckGrowth(ctx, prior.Pool, prior.Name, prior.bytes(), planned.bytes()))
	}
	return nil
}

// changedSettings lists what the plan newly asks for and the volume does not have.
func (r volumes) changedSettings(ctx context.Context, planned, prior *volumeModel) ([]difference, error) {
	wanted := assume(planned.withFormat(), prior.withFormat())
	fromPrior := &comparison{}
	if _, err := volumeXML.compareTo(fromPrior, wanted, prior.withFormat()); err != nil || len(fromPrior.found) == 0 || r.Client == nil {
		return fromPrior.found, err
	}
	described, err := r.handle(prior).Describe(ctx)
	if err != nil {
		return nil, err
	}
	stored, err := xmltree.From(described)
	if err != nil {
		return nil, err
	}
	lacking, err := volumeXML.differences(mirror{Definition: tf.Known(wanted)}, stored)
	return slices.DeleteFunc(lacking, func(d difference) bool {
		return !slices.ContainsFunc(fromPrior.found, func(changed difference) bool { return changed.path == d.path })
	}), err
}
