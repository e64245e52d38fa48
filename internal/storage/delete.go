package storage

import (
	"context"
	"errors"
	"fmt"

	"holdfast/internal/domain"
	"holdfast/internal/virt"
)

// Delete removes a volume, after taking it out of the domains that have it. It
// refuses a boot disk, a base, and a disk that a guest does not give up. libvirt
// itself would delete any of them.
func Delete(ctx context.Context, volume virt.Volume) error {
	client := volume.Client()
	described, err := open(ctx, volume)
	if errors.Is(err, virt.ErrNotFound) {
		return markerOf(volume).Delete(ctx)
	}
	if err != nil {
		return err
	}
	path := described.Target.Path
	// This search can wait for a pool, so the one for users comes after it.
	overlays, err := Overlays(ctx, client, path)
	if err != nil {
		return err
	}
	users, err := domain.Users(ctx, client, path, virt.Everything)
	if err != nil {
		return err
	}
	if err := checkUsers(users); err != nil {
		return err
	}
	if err := checkOverlays(ctx, overlays); err != nil {
		return err
	}
	for _, user := range users {
		if user.Leftover {
			err = domain.Discard(ctx, user.Domain)
		} else {
			err = domain.Release(ctx, user.Domain, path)
		}
		if err != nil {
			return fmt.Errorf("it is kept, because domain %q still has it: %w", user.Domain.Name(), err)
		}
	}
	return remove(ctx, volume)
}

func checkUsers(users []domain.User) error {
	for _, user := range users {
		switch {
		case user.Beneath:
			return fmt.Errorf("it is kept, because it is the base of a disk of domain %q; delete or flatten that overlay first", user.Domain.Name())
		case user.Boots && !user.Leftover:
			return fmt.Errorf("it is kept, because it is the boot disk of domain %q; destroy or replace that domain first", user.Domain.Name())
		}
	}
	return nil
}

func checkOverlays(ctx context.Context, overlays []virt.Volume) error {
	for _, overlay := range overlays {
		if remains, err := discardOverlay(ctx, overlay); err != nil {
			return err
		} else if remains {
			return fmt.Errorf("it is kept, because it is the base of volume %s; delete or flatten that overlay first", overlay)
		}
	}
	return nil
}

func discardOverlay(ctx context.Context, overlay virt.Volume) (remains bool, err error) {
	unlock, err := overlay.Client().Lock(ctx, "volume "+overlay.String())
	if err != nil {
		return true, err
	}
	defer unlock()
	if err := discard(ctx, overlay); err != nil {
		return true, virt.Ignore(err, errDisputed, virt.ErrWrongState)
	}
	return exists(ctx, overlay)
}
