package frontend

import (
	"context"
	"fmt"
	"strings"

	"github.com/beevik/etree"
	"github.com/google/uuid"

	"holdfast/internal/storage"
	tf "holdfast/internal/tfserver"
	"holdfast/internal/virt"
)

// CreatePool is [storage.CreatePool], and then has settle fill in what libvirt has
// chosen. The id is null unless the pool may exist.
func (h *Host) CreatePool(ctx context.Context, definition *etree.Element, options storage.PoolOptions, settle func(storage.PoolStatus) error) (id tf.String, err error) {
	pool, err := storage.CreatePool(ctx, h.Client, definition, options)
	if pool.UUID() != uuid.Nil {
		id.Set(pool.UUID().String())
	}
	if err != nil {
		return id, err
	}
	return id, SettlePool(ctx, pool, settle)
}

// SettlePool calls settle even after a cancellation, for the change has been made.
func SettlePool(ctx context.Context, pool virt.Pool, settle func(storage.PoolStatus) error) error {
	status, err := storage.InspectPool(context.WithoutCancel(ctx), pool)
	if err != nil {
		return err
	}
	return settle(status)
}

// FindPool returns the definition of a pool that is to be imported.
func (h *Host) FindPool(ctx context.Context, id string) (*etree.Element, error) {
	pool, err := LookUp(ctx, h, id, (*virt.Client).LookUpPool, (*virt.Client).Pool)
	if err != nil {
		return nil, err
	}
	return pool.Definition(ctx)
}

// CheckMovable refuses other storage for a pool that has volumes. They name the
// pool, not its path, so the plan would not show that they are left behind.
func CheckMovable(ctx context.Context, pool virt.Pool) error {
	held, err := pool.Volumes(ctx)
	if err != nil || len(held) == 0 {
		return virt.Ignore(err, virt.ErrNotFound, virt.ErrWrongState)
	}
	return fmt.Errorf("another path would leave its volumes, such as %q, behind. Declare a second pool and copy them there, "+
		"or give this one a new name to have it and its volumes made anew", held[0].Name())
}

// DeletePool is [storage.DeletePool] with a warning of what stays behind.
func DeletePool(ctx context.Context, pool virt.Pool, deleteStorage storage.Choice) error {
	kept, err := storage.DeletePool(ctx, pool, deleteStorage)
	if len(kept) > 0 {
		const shown = 10
		tf.Warn(ctx, "Files are kept", fmt.Sprintf("Pool %q still held %d volumes, which stay where they are: %s.",
			pool.Name(), len(kept), strings.Join(kept[:min(len(kept), shown)], ", ")))
	}
	return err
}
