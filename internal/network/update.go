package network

import (
	"context"
	"errors"
	"fmt"

	"github.com/beevik/etree"

	"holdfast/internal/domxml"
	"holdfast/internal/plan"
	"holdfast/internal/virt"
)

// Preview plans a change without making it, and returns what would wait for a
// restart.
func Preview(ctx context.Context, n virt.Network, spec Spec) (pending []string, err error) {
	persistent, live, err := n.Definitions(ctx)
	if err != nil {
		return nil, err
	}
	return plan.Network(spec.Last, spec.Desired, persistent, live).Pending, nil
}

// Update changes a network, and starts it if it is stopped. If libvirt refuses,
// the persistent definition is as it was. It returns what it began with.
func Update(ctx context.Context, n virt.Network, spec Spec) (before Status, err error) {
	unlock, err := n.Lock(ctx)
	if err != nil {
		return before, err
	}
	defer unlock()
	if before, err = Inspect(ctx, n); err != nil {
		return before, err
	}
	return before, update(ctx, n, spec, before)
}

func update(ctx context.Context, n virt.Network, spec Spec, before Status) (err error) {
	if err := n.SetAutostart(ctx, spec.Autostart); err != nil {
		return err
	}
	planned := plan.Network(spec.Last, spec.Desired, before.Persistent, before.Live)
	restarts := spec.AllowRestart && len(planned.Pending) > 0
	if !restarts && before.Serving() {
		if err = changeLive(ctx, n, planned); virt.Refused(err) {
			return virt.CleanUp(ctx, err, func(ctx context.Context) error { return define(ctx, n, before.Persistent, "") })
		}
		return err
	}

	err = restart(ctx, n, planned.Definition)
	if errors.Is(err, errStart) {
		return virt.CleanUp(ctx, err, func(ctx context.Context) error { return revert(ctx, n, before) })
	}
	return err
}

// revert runs a network as it ran before. The stored definition will not do for
// that, since a change that was pending in it may be what failed.
func revert(ctx context.Context, n virt.Network, before Status) error {
	if before.Live == nil {
		return define(ctx, n, before.Persistent, "")
	}
	if err := restart(ctx, n, before.Live); err != nil {
		return err
	}
	return define(ctx, n, before.Persistent, "")
}

func changeLive(ctx context.Context, n virt.Network, planned plan.NetworkPlan) error {
	if err := define(ctx, n, planned.Definition, editing); err != nil {
		return err
	}
	for _, step := range planned.Steps {
		if err := n.Edit(ctx, step, true); err != nil {
			return fmt.Errorf("changing a %s entry of the running network: %w", step.Section, err)
		}
	}
	return define(ctx, n, planned.Definition, "")
}

// restart notes that guests need connecting before it unplugs them, since
// nothing else would tell a later run if this one is cut short.
func restart(ctx context.Context, n virt.Network, definition *etree.Element) error {
	if err := define(ctx, n, definition, reconnecting); err != nil {
		return err
	}
	if err := virt.Ignore(n.Stop(ctx), virt.ErrWrongState); err != nil {
		return err
	}
	return start(ctx, n)
}

var (
	errStart  = errors.New("starting it")
	errFinish = errors.New("noting it as finished")
)

// start starts a network, connects the guests that were on it, and clears its
// note.
func start(ctx context.Context, n virt.Network) error {
	if err := n.Start(ctx); virt.Refused(err) {
		return fmt.Errorf("%w: %w", errStart, err)
	} else if err != nil {
		return err
	}
	if err := reconnect(ctx, n, "holdfast-parking-"+domxml.Digest(n.Name())[:8]); err != nil {
		return err
	}
	definition, err := n.Persistent(ctx)
	if err != nil {
		return err
	}
	if err := define(ctx, n, definition, ""); err != nil {
		return fmt.Errorf("%w: %w", errFinish, err)
	}
	return nil
}
