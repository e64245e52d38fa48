package classic

import (
	"cmp"
	"context"
	"strings"

	"holdfast/internal/check"
	"holdfast/internal/frontend"
	"holdfast/internal/storage"
	tf "holdfast/internal/tfserver"
	"holdfast/internal/virt"
	"holdfast/internal/xmltree"
)

type pools struct{ *host }

func (r pools) handle(m *poolModel) virt.Pool {
	return r.Client.Pool(frontend.UUID(m.ID), m.Name.Get())
}

func (pools) Validate(m *poolModel, problems *tf.Problems) {
	problems.Check("name", check.Name(m.Name, check.LongestName))
	problems.Check("type", cmp.Or(check.Given(m.Type), check.Choice(m.Type, "dir", "logical")))
	problems.Check("path", check.Absolute(m.Path))
	if target := tf.First(m.Target); target != nil {
		problems.Check("target[0].path", check.Absolute(target.Path))
		problems.Check("path", check.AtMostOne(check.Either("path", m.Path), check.Either("target.path", target.Path)))
	}
	if check.Word(m.Type) == "dir" && !m.Target.IsUnknown() && check.Omitted(m.directory()) {
		problems.Addf("target", "a dir pool needs a directory; add target { path = ... }")
	}
	m.validatePermissions(problems)
}

func (r pools) Plan(ctx context.Context, c *tf.Change[poolModel]) error {
	planned, prior := c.Planned, c.Before()
	planned.Type.KeepIf(prior.Type, strings.EqualFold)
	planned.keepModeSpelling(prior.permissions)
	switch directory := planned.directory(); {
	case c.Prior == nil:
	case directory.IsKnown() && samePath(directory.Get(), prior.directory().Get()):
		planned.Path, planned.Target = prior.Path, prior.Target
	case check.Word(planned.Type) == "dir":
		if r.Client != nil && !c.Replaces() && !directory.IsUnknown() {
			if err := frontend.CheckMovable(ctx, r.handle(prior)); err != nil {
				return frontend.About("pool", prior.Name, err)
			}
		}
		c.Replace("path")
		c.Replace("target")
	}
	if c.Prior != nil {
		planned.Capacity, planned.Allocation, planned.Available = prior.Capacity, prior.Allocation, prior.Available
	}
	return planned.planStylesheet(ctx, prior.stylesheet)
}

func (r pools) Create(ctx context.Context, c *tf.Change[poolModel]) (*poolModel, error) {
	m := c.Planned
	definition, err := m.render(ctx)
	if err != nil {
		return nil, frontend.About("pool", m.Name, err)
	}
	if m.ID, err = r.CreatePool(ctx, definition, storage.PoolOptions{}, m.settle); m.ID.IsNull() {
		return nil, frontend.About("pool", m.Name, err)
	}
	return m, frontend.About("pool", m.Name, err)
}

func (m *poolModel) settle(status storage.PoolStatus) error {
	m.Capacity.Settle(status.Capacity)
	m.Allocation.Settle(status.Allocation)
	m.Available.Settle(status.Available)
	if target := tf.First(m.Target); target != nil {
		target.Path.Settle(xmltree.Get(status.Definition, "target/path"))
	}
	return nil
}

func (r pools) Read(ctx context.Context, m *poolModel) (bool, error) {
	if r.Client == nil {
		return true, nil
	}
	return frontend.Existence("pool", m.Name, r.refresh(ctx, m))
}

func (r pools) refresh(ctx context.Context, m *poolModel) error {
	status, err := storage.InspectPool(ctx, r.handle(m))
	if err != nil {
		return err
	}
	rendered, err := m.render(ctx)
	if err != nil {
		return err
	}
	m.Active.Set(status.Active)
	m.Capacity.Set(status.Capacity)
	m.Allocation.Set(status.Allocation)
	m.Available.Set(status.Available)

	expected, actual := observePool(rendered), observePool(status.Definition)
	drift(&m.Path, expected.directory(), actual.directory())
	driftBlocks(&m.Target, expected.Target, actual.Target, func(m, expected, actual *poolTarget) { drift(&m.Path, expected.Path, actual.Path) })
	actual.keepModeSpelling(expected.permissions)
	drift(&m.Owner, expected.Owner, actual.Owner)
	drift(&m.Group, expected.Group, actual.Group)
	drift(&m.Mode, expected.Mode, actual.Mode)
	return nil
}

func (r pools) Update(ctx context.Context, c *tf.Change[poolModel]) (*poolModel, error) {
	last, err := c.Prior.render(ctx)
	if err != nil {
		return nil, frontend.About("pool", c.Prior.Name, err)
	}
	desired, err := c.Planned.render(ctx)
	if err == nil {
		err = storage.UpdatePool(ctx, r.handle(c.Prior), last, desired, true)
	}
	if err != nil {
		return nil, frontend.About("pool", c.Prior.Name, err)
	}
	return c.Planned, nil
}

func (r pools) Delete(ctx context.Context, m *poolModel) error {
	return frontend.About("pool", m.Name, frontend.DeletePool(ctx, r.handle(m), storage.AsNeeded))
}

func (r pools) Import(ctx context.Context, id string) (*poolModel, error) {
	definition, err := r.FindPool(ctx, id)
	if err != nil {
		return nil, err
	}
	return observePool(definition), nil
}
