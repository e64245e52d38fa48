package storage

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"holdfast/internal/virt"
)

// Overlays returns the volumes whose base is at the path. It looks into every
// pool that runs, and into stopped ones that are plain directories.
func Overlays(ctx context.Context, client *virt.Client, base string) (overlays []virt.Volume, err error) {
	bases := virt.Survey[virt.Volume, string]{Name: "bases", Search: func(ctx context.Context, known map[virt.Volume]string) (map[virt.Volume]string, error) {
		pools, err := client.Pools(ctx)
		found := make(map[virt.Volume]string, len(known))
		for _, pool := range pools {
			err := lookInto(ctx, pool, func() error { return addBases(ctx, pool, known, found) })
			if virt.Ignore(err, virt.ErrNotFound, virt.ErrWrongState) != nil {
				return nil, fmt.Errorf("looking for overlays in pool %q: %w", pool.Name(), err)
			}
		}
		return found, err
	}}
	base = path.Clean(base)
	err = bases.Visit(ctx, client, virt.News, func(volume virt.Volume, has string) {
		if has == base {
			overlays = append(overlays, volume)
		}
	})
	slices.SortFunc(overlays, func(a, b virt.Volume) int { return strings.Compare(a.String(), b.String()) })
	return overlays, err
}

// lookInto starts a stopped directory pool for the moment. Starting any other
// kind would mount or log in to something that its owner has turned off.
func lookInto(ctx context.Context, pool virt.Pool, look func() error) error {
	unlock, err := pool.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if active, err := pool.IsActive(ctx); err != nil {
		return err
	} else if active {
		return look()
	}
	if described, err := pool.Describe(ctx); err != nil || described.Type != "dir" {
		return err
	}
	if err := pool.Start(ctx); virt.Refused(err) {
		return nil // Its directory is gone.
	} else if err != nil {
		return err
	}
	return virt.CleanUp(ctx, look(), pool.Stop)
}

func addBases(ctx context.Context, pool virt.Pool, known, found map[virt.Volume]string) error {
	if err := refresh(ctx, pool); err != nil {
		return err
	}
	volumes, err := pool.Volumes(ctx)
	for _, volume := range slices.DeleteFunc(volumes, isMarker) {
		if base, ok := known[volume]; ok {
			found[volume] = base
		} else if base, err := baseOf(ctx, volume); err == nil {
			found[volume] = base
		} else if err := virt.Ignore(err, virt.ErrNotFound, virt.ErrWrongState); err != nil {
			return err
		}
	}
	return err
}

// baseOf gives "" for what is no overlay.
func baseOf(ctx context.Context, volume virt.Volume) (string, error) {
	described, err := volume.Describe(ctx)
	if err != nil || described.BackingStore == nil {
		return "", err
	}
	return path.Clean(described.BackingStore.Path), nil
}
