package storage

import (
	"context"
	"fmt"
	"path"

	"github.com/beevik/etree"
	"github.com/google/uuid"

	"holdfast/internal/virt"
	"holdfast/internal/xmltree"
)

// PoolOptions are departures from the usual way of making a pool.
type PoolOptions struct {
	// NoBuild uses the storage only if it exists. NoStart leaves the pool stopped.
	NoBuild, NoStart, NoAutostart bool
}

// CreatePool makes a pool, starts it, and has it start with the host. Storage
// that is already there is used as it is; what is missing is made. With an error
// the pool's UUID is nil, unless the last step is in doubt: then the caller must
// keep track of it.
func CreatePool(ctx context.Context, client *virt.Client, definition *etree.Element, options PoolOptions) (virt.Pool, error) {
	unlock, err := client.Pool(uuid.Nil, xmltree.Get(definition, "name")).Lock(ctx)
	if err != nil {
		return virt.Pool{}, err
	}
	defer unlock()
	if err := claimPool(ctx, client, definition); err != nil {
		return virt.Pool{}, err
	}

	pool, err := bringUpPool(ctx, client, definition, foundStorage, options)
	if err == nil && options.NoStart {
		err = virt.Ignore(pool.Stop(ctx), virt.ErrWrongState)
	}
	switch {
	case err == nil:
		return pool, virt.CleanUp(ctx, nil, func(ctx context.Context) error { return pool.SetAutostart(ctx, !options.NoAutostart) })
	case pool.UUID() == uuid.Nil:
		return virt.Pool{}, err
	}
	return virt.Pool{}, virt.CleanUp(ctx, err, func(ctx context.Context) error {
		_, err := removePool(ctx, pool, AsNeeded)
		return err
	})
}

// claimPool removes the leftover of an unfinished create.
func claimPool(ctx context.Context, client *virt.Client, desired *etree.Element) error {
	existing, err := client.LookUpPool(ctx, xmltree.Get(desired, "name"))
	if err != nil {
		return virt.Ignore(err, virt.ErrNotFound)
	}
	if leftover, err := isLeftover(ctx, existing, desired); err != nil {
		return err
	} else if !leftover {
		return fmt.Errorf("a pool of that name already exists; choose another name, or import it with the id %s", existing.UUID())
	}
	_, err = removePool(ctx, existing, AsNeeded)
	return err
}

// isLeftover allows for a finished pool whose autostart somebody has turned off.
// A leftover holds no volumes, unless it found them in the place that is wanted.
func isLeftover(ctx context.Context, pool virt.Pool, desired *etree.Element) (bool, error) {
	found := signed(pool.UUID(), foundStorage)
	if !found && !signed(pool.UUID(), madeStorage) {
		return false, nil
	}
	if finished, err := pool.Autostart(ctx); finished || err != nil {
		return false, err
	}
	definition, err := pool.Definition(ctx)
	if err != nil {
		return false, err
	}
	if place := xmltree.Get(desired, "target/path"); found && (place == "" || place == xmltree.Get(definition, "target/path")) {
		return true, nil
	}
	if err := ensureActive(ctx, pool); virt.Refused(err) {
		return true, nil // Its storage was never made.
	} else if err != nil {
		return false, err
	}
	volumes, err := pool.Volumes(ctx)
	return len(volumes) == 0, err
}

// bringUpPool learns whether the storage exists by trying to start the pool.
func bringUpPool(ctx context.Context, client *virt.Client, desired *etree.Element, kind signature, options PoolOptions) (virt.Pool, error) {
	definition := desired.Copy()
	if xmltree.Get(definition, "uuid") == "" {
		xmltree.Set(definition, "uuid", signedUUID(kind).String())
	}
	pool, err := client.DefinePool(ctx, definition)
	if err != nil {
		return virt.Pool{}, explainConflict(ctx, client, definition, err)
	}
	if options.NoBuild && options.NoStart {
		return pool, nil
	}
	if kind == madeStorage {
		if err := pool.Build(ctx); err != nil {
			return pool, fmt.Errorf("making its storage: %w", err)
		}
		return pool, ensureActive(ctx, pool)
	}

	switch err := pool.Start(ctx); {
	case virt.Refused(err) && !options.NoBuild && canBuild(definition):
		if err := pool.Undefine(ctx); err != nil {
			return pool, err
		}
		return bringUpPool(ctx, client, desired, madeStorage, options)
	case err != nil:
		return pool, fmt.Errorf("starting it: %w", err)
	case xmltree.Find(definition, "target/permissions") != nil:
		return pool, applyPermissions(ctx, pool, definition)
	}
	return pool, nil
}

func canBuild(definition *etree.Element) bool {
	return xmltree.Get(definition, "@type") != "logical" || xmltree.Find(definition, "source/device") != nil
}

func explainConflict(ctx context.Context, client *virt.Client, definition *etree.Element, refusal error) error {
	if !virt.Refused(refusal) {
		return refusal
	}
	directory := xmltree.Get(definition, "target/path")
	pools, _ := client.Pools(ctx) // Without them, libvirt's own words will do.
	for _, other := range pools {
		if theirs, err := other.Definition(ctx); err == nil && directory != "" && xmltree.Get(theirs, "target/path") == path.Clean(directory) {
			return fmt.Errorf("pool %q already has the path %s; use that pool, import it with the id %s, or choose another path",
				other.Name(), directory, other.UUID())
		}
	}
	return fmt.Errorf("libvirt refuses the definition: %w", refusal)
}
