// Package disks completes the disks of a domain's definition from what the host's
// storage holds.
package disks

import (
	"context"

	"github.com/beevik/etree"

	"holdfast/internal/domxml"
	"holdfast/internal/plan"
	"holdfast/internal/storage"
	"holdfast/internal/virt"
	"holdfast/internal/xmltree"
)

// Complete gives the disks of a request the bus, format and source that it leaves
// unsaid. Only an apply may look into files.
func Complete(ctx context.Context, client *virt.Client, request plan.Request, actual plan.Actual, applying bool) error {
	for _, definition := range []*etree.Element{request.Last, request.Desired} {
		for _, disk := range domxml.Disks(definition) {
			if bus := domxml.Bus(disk); bus != "" {
				xmltree.Set(disk, "target/@bus", bus) // A new target may imply another.
			}
		}
		if err := fillInFormats(ctx, client, definition, actual, applying && definition == request.Desired); err != nil {
			return err
		}
		if err := PointAtStorage(ctx, client, definition); err != nil {
			return err
		}
	}
	return nil
}

// PointAtStorage rewrites a definition's disks that name a volume so that they
// name its file, device or Ceph image. AppArmor's helper cannot follow a volume,
// and QEMU's driver cannot use one in Ceph. Missing volumes are left as they are.
func PointAtStorage(ctx context.Context, client *virt.Client, domain *etree.Element) error {
	for _, disk := range domxml.Disks(domain) {
		if named, ok := domxml.VolumeOf(disk); ok {
			if err := pointAt(ctx, client.Volume(named.Pool, named.Name), disk); virt.Ignore(err, virt.ErrNotFound, virt.ErrWrongState) != nil {
				return err
			}
		}
	}
	return nil
}

func pointAt(ctx context.Context, volume virt.Volume, disk *etree.Element) error {
	described, err := volume.Describe(ctx)
	if err != nil {
		return err
	}
	switch described.Type {
	case "file":
		xmltree.Set(disk, "source/@file", described.Target.Path)
	case "block":
		xmltree.Set(disk, "source/@dev", described.Target.Path)
	case "network":
		pool, err := volume.Client().LookUpPool(ctx, volume.Pool())
		if err != nil {
			return err
		}
		definition, err := pool.Definition(ctx)
		if err != nil || xmltree.Get(definition, "@type") != "rbd" {
			return err
		}
		pointAtCeph(disk, definition, described.Target.Path)
	default:
		return nil
	}
	xmltree.Set(xmltree.Remove(disk, "source/@pool", "source/@volume"), "@type", described.Type)
	return nil
}

func pointAtCeph(disk, pool *etree.Element, image string) {
	xmltree.Set(disk, "source/@protocol", "rbd")
	xmltree.Set(disk, "source/@name", image)
	xmltree.Transfer(pool, disk, "source/host", "source/auth")
	if xmltree.Find(disk, "source/auth") != nil {
		// A pool says what kind of secret it is on <auth>, a disk on <secret>.
		xmltree.Set(xmltree.Remove(disk, "source/auth/@type"), "source/auth/secret/@type", "ceph")
	}
}

// fillInFormats gives each disk that names no format the one that it has in the
// domain, or else that of its content. A disk is looked into only once, since a
// guest can make a raw one look like anything.
func fillInFormats(ctx context.Context, client *virt.Client, definition *etree.Element, actual plan.Actual, probeFiles bool) error {
	for _, disk := range domxml.Disks(definition) {
		source := actual.Paths.Source(disk)
		if source == "" || xmltree.Get(disk, "driver/@type") != "" {
			continue
		}
		var format string
		var err error
		existing := actual.Paths.Disk(actual.Persistent, source)
		switch volume, isVolume := domxml.VolumeOf(disk); {
		case existing != nil || !domxml.IsHardDisk(disk):
			format = xmltree.Get(existing, "driver/@type")
		case isVolume:
			format, err = storage.FormatOf(ctx, client.Volume(volume.Pool, volume.Name))
		case probeFiles && xmltree.Get(disk, "source/@file") != "":
			format, err = storage.ProbeFormat(ctx, client, source)
		}
		if virt.Ignore(err, virt.ErrNotFound, virt.ErrWrongState) != nil {
			return err
		}
		xmltree.Set(disk, "driver/@type", domxml.DriverType(format))
	}
	return nil
}
