package storage

import (
	"context"

	"holdfast/internal/virt"
)

// Choice says whether to take a step.
type Choice uint8

// The choices.
const (
	AsNeeded Choice = iota
	Always
	Never
)

// DeletePool undefines a pool. Its storage goes too if it is empty and, unless
// told otherwise, if we made it. The names of any volumes that stay behind are returned.
func DeletePool(ctx context.Context, pool virt.Pool, deleteStorage Choice) (kept []string, err error) {
	unlock, err := pool.Lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	return removePool(ctx, pool, deleteStorage)
}

func removePool(ctx context.Context, pool virt.Pool, deleteStorage Choice) (kept []string, err error) {
	// A pool that does not start has no storage to look into.
	unreadable := ensureActive(ctx, pool)
	if unreadable == nil {
		if kept, err = sweep(ctx, pool); err != nil {
			return nil, err
		}
		err = pool.Stop(ctx)
	} else if !virt.Refused(unreadable) {
		err = unreadable
	}
	if err != nil {
		return kept, err
	}
	wanted := deleteStorage == Always || deleteStorage == AsNeeded && signed(pool.UUID(), madeStorage)
	if unreadable == nil && len(kept) == 0 && wanted {
		// libvirt removes only an empty directory, and does not list hidden files.
		if err := pool.DeleteStorage(ctx); err != nil && !virt.Refused(err) {
			return nil, err
		}
	}
	return kept, virt.Ignore(pool.Undefine(ctx), virt.ErrNotFound)
}
