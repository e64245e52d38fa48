// Package storage creates, grows and deletes pools and volumes, without losing
// data and without leaving anything that a later run cannot make sense of.
package storage

import (
	"context"
	"errors"
	"fmt"
	"path"
	"time"

	"libvirt.org/go/libvirtxml"

	"github.com/beevik/etree"

	"holdfast/internal/virt"
	"holdfast/internal/xmltree"
)

// PoolStatus is a pool as libvirt holds it.
type PoolStatus struct {
	Definition *etree.Element
	Active     bool
	// The sizes are in bytes.
	Capacity, Allocation, Available int64
}

// InspectPool returns a pool's status.
func InspectPool(ctx context.Context, pool virt.Pool) (status PoolStatus, err error) {
	if status.Definition, err = pool.Definition(ctx); err != nil {
		return status, err
	}
	described, err := xmltree.As[libvirtxml.StoragePool](status.Definition)
	if err != nil {
		return status, err
	}
	status.Capacity, status.Allocation, status.Available = int64(described.Capacity.Value), int64(described.Allocation.Value), int64(described.Available.Value)
	status.Active, err = pool.IsActive(ctx)
	return status, err
}

// UpdatePool applies the difference between two definitions. If the pool is to be
// active, it is started if it is stopped.
func UpdatePool(ctx context.Context, pool virt.Pool, last, desired *etree.Element, active bool) error {
	unlock, err := pool.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if active && xmltree.Equal(last, desired) {
		return ensureActive(ctx, pool)
	}
	definition, err := pool.Definition(ctx)
	if err != nil {
		return err
	}
	xmltree.Rules{"target/permissions": {Container: true}}.Merge(last, desired, definition)
	if !active {
		_, err := pool.Client().DefinePool(ctx, definition)
		return err
	}
	return applyPermissions(ctx, pool, definition)
}

// applyPermissions stores a definition and builds the pool again, which is how
// libvirt sets a directory's owner and mode. Guests do not notice the stop.
func applyPermissions(ctx context.Context, pool virt.Pool, definition *etree.Element) error {
	if err := virt.Ignore(pool.Stop(ctx), virt.ErrWrongState); err != nil {
		return err
	}
	_, err := pool.Client().DefinePool(ctx, definition)
	if err == nil && xmltree.Get(definition, "@type") == "dir" {
		err = pool.Build(ctx)
	}
	return virt.CleanUp(ctx, err, pool.Start)
}

func ensureActive(ctx context.Context, pool virt.Pool) error {
	if active, err := pool.IsActive(ctx); active || err != nil {
		return err
	}
	if err := pool.Start(ctx); err != nil {
		return fmt.Errorf("starting pool %q: %w", pool.Name(), err)
	}
	return nil
}

func lookUpPool(ctx context.Context, client *virt.Client, name string) (virt.Pool, error) {
	pool, err := client.LookUpPool(ctx, name)
	if errors.Is(err, virt.ErrNotFound) {
		return pool, fmt.Errorf("pool %q: %w; declare it with libvirt_pool, or name one that `virsh pool-list --all` shows", name, virt.ErrNotFound)
	}
	return pool, err
}

// openPool returns a pool, which it starts if need be.
func openPool(ctx context.Context, client *virt.Client, name string) (virt.Pool, error) {
	pool, err := lookUpPool(ctx, client, name)
	if err != nil {
		return pool, err
	}
	unlock, err := pool.Lock(ctx)
	if err != nil {
		return pool, err
	}
	defer unlock()
	return pool, ensureActive(ctx, pool)
}

func poolOfPath(ctx context.Context, client *virt.Client, file string) (pool virt.Pool, found bool, err error) {
	pools, err := client.Pools(ctx)
	for _, pool := range pools {
		definition, err := pool.Describe(ctx)
		if virt.Ignore(err, virt.ErrNotFound) != nil {
			return pool, false, err
		}
		if err == nil && definition.Target != nil && definition.Target.Path == path.Dir(file) {
			return pool, true, nil
		}
	}
	return pool, false, err
}

// busyLimit bounds the wait for a volume that another client is building.
const busyLimit = 10 * time.Minute

func refresh(ctx context.Context, pool virt.Pool) error { return whenIdle(ctx, pool.Refresh) }

// whenIdle repeats a call that libvirt refuses while a volume is being built.
func whenIdle(ctx context.Context, call func(context.Context) error) error {
	var last error
	err := virt.Await(ctx, busyLimit, func(ctx context.Context) (bool, error) {
		last = call(ctx)
		return !errors.Is(last, virt.ErrBusy), nil
	})
	if last != nil {
		return last
	}
	return err
}
