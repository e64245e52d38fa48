package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/beevik/etree"
	"libvirt.org/go/libvirtxml"

	"holdfast/internal/domain"
	"holdfast/internal/domxml"
	"holdfast/internal/image"
	"holdfast/internal/virt"
	"holdfast/internal/xmltree"
)

// Spec describes a new volume. With none of Base, Source and Content it is blank.
type Spec struct {
	Pool, Name string
	// Format is qcow2 if it is empty. An image must have it, if it is given.
	Format string
	// Size is in bytes. If it is 0, it is that of the base or the image.
	Size uint64
	// AtLeast lets the base or the image be larger than Size.
	AtLeast bool
	// Sparse leaves a raw file unallocated. Other kinds of volume never are.
	Sparse      bool
	Permissions libvirtxml.StorageVolumeTargetPermissions

	Base    *virt.Volume
	Source  *image.Source
	Content []byte

	// Edit, if it is set, has the last word on the definition.
	Edit func(*etree.Element) (*etree.Element, error)
	// Progress, if it is set, hears now and then how far an upload has come. The
	// total is -1 while it is not known.
	Progress func(done, total int64)
}

// Created is a new volume.
type Created struct {
	*libvirtxml.StorageVolume
	// Unrestored says why a domain that waited for the volume did not get it.
	Unrestored error
}

// Create makes a volume, or else leaves nothing. It never overwrites one that
// is not its own leftover. If the volume is whole but the last step is in doubt,
// it is returned along with the error, and the caller must keep track of it.
func Create(ctx context.Context, client *virt.Client, spec Spec) (Created, error) {
	volume := client.Volume(spec.Pool, spec.Name)
	unlock, err := client.Lock(ctx, "volume "+volume.String())
	if err != nil {
		return Created{}, err
	}
	defer unlock()
	pool, err := openPool(ctx, client, spec.Pool)
	if err != nil {
		return Created{}, err
	}
	c := &creation{Spec: spec, pool: pool, volume: volume, claim: newClaim(volume)}
	if c.poolDefinition, err = pool.Describe(ctx); err != nil {
		return Created{}, err
	}

	stop := c.claim.keepFresh(ctx)
	described, err := c.run(ctx)
	stop()
	var awaited bool
	if err == nil {
		// This can take long, and comes first: if the provider is killed once the
		// marker has gone, nothing says that the volume is ours.
		awaited, err = domain.IsAwaited(ctx, client, described.Target.Path)
	}
	if err == nil {
		err = c.claim.check(ctx)
	}
	if err != nil {
		return Created{}, virt.CleanUp(ctx, err, c.abandon)
	}
	// The volume is whole, so not even a cancellation should lose it now.
	if err := virt.CleanUp(ctx, nil, c.claim.marker.Delete); err != nil || !awaited {
		return Created{StorageVolume: described}, err
	}
	return Created{described, domain.Restore(ctx, client, described.Target.Path, described.Target.Format.Type)}, nil
}

type creation struct {
	Spec
	pool           virt.Pool
	poolDefinition *libvirtxml.StoragePool
	volume         virt.Volume
	claim          claim
	// refused is set if libvirt would not make the volume. It leaves nothing of
	// such a one, so a volume of that name is not ours.
	refused bool
}

// holdsFiles is true for pools whose volumes can be sparse, grow as they are
// written, and have a format.
func (c *creation) holdsFiles() bool {
	kind := c.poolDefinition.Type
	return kind == "dir" || kind == "fs" || kind == "netfs" || kind == "vstorage"
}

func (c *creation) run(ctx context.Context) (*libvirtxml.StorageVolume, error) {
	var err error
	switch {
	case c.Source != nil:
		err = c.fromImage(ctx)
	case c.Content != nil:
		err = c.fromContent(ctx)
	case c.Base != nil:
		err = c.fromBase(ctx)
	default:
		err = c.allocate(ctx, c.definition(cmp.Or(c.Format, "qcow2"), max(c.Size, 1)), nil)
	}
	if err != nil {
		return nil, err
	}
	described, err := c.volume.Describe(ctx)
	if err != nil || c.Size <= described.Capacity.Value || c.Source == nil && c.Base == nil {
		return described, err
	}
	if err := c.volume.Grow(ctx, roundUp(c.Size)); err != nil {
		return nil, fmt.Errorf("growing it to %d bytes: %w", c.Size, err)
	}
	return c.volume.Describe(ctx)
}

func (c *creation) fromBase(ctx context.Context) error {
	base, err := Describe(ctx, *c.Base)
	if err != nil {
		return fmt.Errorf("its base %s: %w", c.Base, err)
	}
	if err := c.checkSize(base.Capacity.Value, "base"); err != nil {
		return err
	}
	definition := c.definition(cmp.Or(c.Format, "qcow2"), max(c.Size, base.Capacity.Value))
	if !c.holdsFiles() || c.Format == "raw" {
		return c.allocate(ctx, definition, c.Base) // Only a copy can stand in for an overlay here.
	}
	definition.BackingStore = &libvirtxml.StorageVolumeBackingStore{
		Path:   base.Target.Path,
		Format: &libvirtxml.StorageVolumeTargetFormat{Type: domxml.DriverType(base.Target.Format.Type)},
	}
	return c.allocate(ctx, definition, nil)
}

func (c *creation) checkSize(least uint64, of string) error {
	if c.Size != 0 && c.Size < least && !c.AtLeast {
		return fmt.Errorf("a size of %d bytes is less than the %d of its %s; raise size, or leave it out", c.Size, least, of)
	}
	return nil
}

func (c *creation) definition(format string, capacity uint64) *libvirtxml.StorageVolume {
	return Definition(c.Name, format, capacity, c.Permissions)
}

// Definition returns a volume's definition, before [Spec.Edit].
func Definition(name, format string, capacity uint64, permissions libvirtxml.StorageVolumeTargetPermissions) *libvirtxml.StorageVolume {
	permissions.Mode = cmp.Or(permissions.Mode, "644")
	return &libvirtxml.StorageVolume{
		Name:     name,
		Capacity: &libvirtxml.StorageVolumeSize{Unit: "bytes", Value: capacity},
		Target: &libvirtxml.StorageVolumeTarget{
			Format:      &libvirtxml.StorageVolumeTargetFormat{Type: format},
			Permissions: &permissions,
		},
	}
}

// allocate has libvirt make the volume, empty or as a copy, with its marker
// beside it. Each adjust is applied after the Spec's Edit.
func (c *creation) allocate(ctx context.Context, volume *libvirtxml.StorageVolume, from *virt.Volume, adjust ...func(*etree.Element)) error {
	definition, err := xmltree.From(volume)
	if err == nil && c.Edit != nil {
		definition, err = c.Edit(definition)
	}
	if err != nil {
		return err
	}
	if xmltree.Get(definition, "name") != c.Name {
		return errors.New("the edited definition gives the volume another name; set name instead")
	}
	if !c.holdsFiles() {
		xmltree.Set(definition, "target/format/@type", "raw")
	} else if xmltree.Get(definition, "target/format/@type") == "qcow2" && xmltree.Get(definition, "target/compat") == "" {
		// libvirt 9 defaults to a version that cannot hold checkpoints, or grow with snapshots.
		xmltree.Set(definition, "target/compat", "1.1")
	}
	if c.Sparse && c.holdsFiles() {
		xmltree.Set(definition, "allocation", "0")
	}
	for _, edit := range adjust {
		edit(definition)
	}

	// libvirt refuses to refresh a pool while it builds a volume there.
	unlock, err := c.pool.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if err := c.reserveName(ctx); err != nil {
		return err
	}
	err = c.pool.CreateVolume(ctx, definition, from)
	if c.refused = virt.Refused(err); c.refused {
		return fmt.Errorf("libvirt refuses to make it: %w", err)
	}
	return err
}

// abandon removes what this run has made, and nothing else.
func (c *creation) abandon(ctx context.Context) error {
	if err := c.claim.check(ctx); err != nil {
		return virt.Ignore(err, errOvertaken)
	}
	if c.refused {
		return c.claim.marker.Delete(ctx)
	}
	return remove(ctx, c.volume)
}

func (c *creation) reserveName(ctx context.Context) error {
	// Should a file have come since the last refresh, libvirt still does not overwrite it.
	if err := c.pool.Client().Lately(ctx, "refresh "+c.Pool, func(ctx context.Context) error { return refresh(ctx, c.pool) }); err != nil {
		return err
	}
	if err := discard(ctx, c.volume); err != nil {
		return err
	}
	if taken, err := exists(ctx, c.volume); err != nil {
		return err
	} else if taken {
		return fmt.Errorf("a volume of that name already exists, and is left as it is; choose another name, or import it with the id %s", c.volume)
	}
	if err := c.claim.stake(ctx, c.pool); err != nil {
		return fmt.Errorf("writing to pool %q: %w", c.Pool, err)
	}
	return nil
}
