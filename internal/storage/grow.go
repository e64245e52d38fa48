package storage

import (
	"context"
	"fmt"

	"libvirt.org/go/libvirtxml"

	"holdfast/internal/domain"
	"holdfast/internal/virt"
)

const (
	// sizeUnit is what libvirt rounds the size of an image up to.
	sizeUnit = 1 << 10
	// extentSize is what LVM rounds a logical volume up to, by default.
	extentSize = 4 << 20
)

func roundUp(size uint64) uint64 { return (size + sizeUnit - 1) / sizeUnit * sizeUnit }

// Satisfies reports whether a volume's size is the wanted one, or what libvirt
// or LVM would round that up to.
func Satisfies(size, wanted uint64, isFile bool) bool {
	unit := uint64(extentSize)
	if isFile {
		unit = sizeUnit
	}
	return size >= wanted && size-wanted < unit
}

// CheckGrowth refuses to shrink a volume.
func CheckGrowth(size, wanted uint64) error {
	if wanted >= size {
		return nil
	}
	return fmt.Errorf("the volume has %d bytes, and shrinking it to %d would cut data off. Ask for %d bytes or more. "+
		"To start again with a smaller, empty volume, give it a new name or taint it", size, wanted, size)
}

// Grow enlarges a volume in place. A running guest sees the new size.
func Grow(ctx context.Context, volume virt.Volume, size uint64) error {
	described, err := open(ctx, volume)
	if err != nil || Satisfies(described.Capacity.Value, size, described.Type == "file") {
		return err
	}
	if err := CheckGrowth(described.Capacity.Value, size); err != nil {
		return err
	}
	return grow(ctx, volume, described, size)
}

// Reach grows a volume only if it is smaller than a size, and describes it.
func Reach(ctx context.Context, volume virt.Volume, size uint64) (*libvirtxml.StorageVolume, error) {
	described, err := open(ctx, volume)
	if err != nil || described.Capacity.Value >= size {
		return described, err
	}
	if err := grow(ctx, volume, described, size); err != nil {
		return nil, err
	}
	return volume.Describe(ctx)
}

func grow(ctx context.Context, volume virt.Volume, described *libvirtxml.StorageVolume, size uint64) error {
	size = roundUp(size)
	users, err := domain.Users(ctx, volume.Client(), described.Target.Path, virt.Everything)
	if err != nil {
		return err
	}

	// QEMU locks the files that it has open, so it must grow those itself.
	grown := false
	for _, user := range users {
		if user.Target == "" || described.Type != "file" {
			continue
		}
		resized, err := growOpen(ctx, user, size)
		if err != nil {
			return err
		}
		grown = grown || resized
	}
	if grown {
		return nil
	}
	if err := volume.Grow(ctx, size); err != nil {
		return fmt.Errorf("growing it to %d bytes: %w", size, err)
	}
	for _, user := range users {
		if user.Target != "" {
			if _, err := growOpen(ctx, user, size); err != nil {
				return err
			}
		}
	}
	return nil
}

// growOpen reports false if the guest has stopped meanwhile.
func growOpen(ctx context.Context, user domain.User, size uint64) (bool, error) {
	seen, err := user.Domain.DiskSize(ctx, user.Target)
	if err == nil {
		err = CheckGrowth(seen, size)
	}
	if err == nil {
		err = user.Domain.ResizeDisk(ctx, user.Target, size)
	}
	if active, stateErr := user.Domain.IsActive(ctx); err == nil || stateErr == nil && !active {
		return err == nil, nil
	}
	return false, fmt.Errorf("growing disk %s of domain %q: %w", user.Target, user.Domain.Name(), err)
}
