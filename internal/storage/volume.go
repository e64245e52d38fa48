package storage

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"libvirt.org/go/libvirtxml"

	"holdfast/internal/virt"
)

// Describe returns a finished volume's definition. It gives [virt.ErrNotFound]
// for one that is half written, and [virt.ErrWrongState] if its pool is stopped.
func Describe(ctx context.Context, volume virt.Volume) (*libvirtxml.StorageVolume, error) {
	described, err := volume.Describe(ctx)
	if err != nil {
		return nil, err
	}
	if unfinished, err := isMarked(ctx, volume); err != nil {
		return nil, err
	} else if unfinished {
		return nil, fmt.Errorf("volume %s was never finished: %w", volume, virt.ErrNotFound)
	}
	return described, nil
}

// Recheck is [Describe] for a volume that state has as finished. Only an earlier
// run can have left it otherwise, so one look at its pool's markers serves for all.
func Recheck(ctx context.Context, volume virt.Volume) (*libvirtxml.StorageVolume, error) {
	if marked, err := mayBeMarked(ctx, volume); err != nil {
		return nil, err
	} else if marked {
		return Describe(ctx, volume)
	}
	return volume.Describe(ctx)
}

// open describes a volume, whose pool it starts if need be.
func open(ctx context.Context, volume virt.Volume) (*libvirtxml.StorageVolume, error) {
	if _, err := openPool(ctx, volume.Client(), volume.Pool()); err != nil {
		return nil, err
	}
	return volume.Describe(ctx)
}

// Find looks up a volume by its key or path. Before it gives up, it has libvirt
// look for files that came into a pool behind its back.
func Find(ctx context.Context, client *virt.Client, key string) (virt.Volume, error) {
	volume, err := client.LookUpVolume(ctx, key)
	if !errors.Is(err, virt.ErrNotFound) {
		return volume, err
	}
	pool, found, poolErr := poolOfPath(ctx, client, key)
	if poolErr != nil {
		return volume, poolErr
	}
	if found {
		if poolErr = refresh(ctx, pool); errors.Is(poolErr, virt.ErrWrongState) {
			return volume, fmt.Errorf("volume %s is in pool %q, which is stopped: %w", key, pool.Name(), virt.ErrNotFound)
		}
		if poolErr != nil {
			return volume, poolErr
		}
		volume, err = client.LookUpVolume(ctx, key)
	}
	return volume, err
}

// FindByName is [Find] for a pool and a name.
func FindByName(ctx context.Context, client *virt.Client, poolName, name string) (virt.Volume, error) {
	volume := client.Volume(poolName, name)
	if found, err := exists(ctx, volume); found || err != nil {
		return volume, err
	}
	pool, err := lookUpPool(ctx, client, poolName)
	if err == nil {
		err = refresh(ctx, pool)
	}
	if err == nil {
		_, err = volume.Describe(ctx)
	}
	return volume, err
}

// SameMode reports whether two octal modes are the same.
func SameMode(a, b string) bool { return strings.TrimLeft(a, "0") == strings.TrimLeft(b, "0") }
