package xmlschema

import (
	"context"
	"errors"
	"slices"
	"strings"

	"holdfast/internal/check"
	"holdfast/internal/frontend"
	"holdfast/internal/storage"
	tf "holdfast/internal/tfserver"
	"holdfast/internal/virt"
	"holdfast/internal/xmltree"
)

type poolModel struct {
	ID     tf.String `tf:"id,computed" doc:"The pool's UUID."`
	UUID   tf.String `tf:"uuid,computed" doc:"The pool's UUID."`
	Name   tf.String `tf:"name,required,replace" doc:"Name of the pool."`
	Active tf.Bool   `tf:"active,computed" doc:"Whether the pool is started. An apply starts it, unless create.start is false."`

	Capacity       tf.Int    `tf:"capacity,computed" doc:"Size of the pool's storage, in bytes."`
	Allocation     tf.Int    `tf:"allocation,computed" doc:"Bytes in use."`
	Available      tf.Int    `tf:"available,computed" doc:"Bytes free."`
	CapacityUnit   tf.String `tf:"capacity_unit,exact" doc:"Has no effect."`
	AllocationUnit tf.String `tf:"allocation_unit,exact" doc:"Has no effect."`
	AvailableUnit  tf.String `tf:"available_unit,exact" doc:"Has no effect."`

	Create  tf.Value[poolCreateControls]  `tf:"create,nested,exact" doc:"What is done once the pool is defined."`
	Destroy tf.Value[poolDestroyControls] `tf:"destroy,nested,exact" doc:"What is done before the pool is removed."`
	mirror
}

func (*poolModel) Attributes() []*tf.Attribute { return poolXML.shape().schema }

type poolCreateControls struct {
	Build     tf.Bool `tf:"build" doc:"Whether to make the pool's storage if it does not exist. Defaults to true."`
	Start     tf.Bool `tf:"start" doc:"Whether to start the pool. Defaults to true."`
	Autostart tf.Bool `tf:"autostart" doc:"Whether the pool starts with the host. Defaults to true."`
}

type poolDestroyControls struct {
	Delete tf.Bool `tf:"delete" doc:"Whether to delete the pool's storage if it is empty. By default only storage that the provider made is deleted."`
}

func (m *poolModel) options() storage.PoolOptions {
	c := m.Create.Get()
	return storage.PoolOptions{NoBuild: !c.Build.Or(true), NoStart: !c.Start.Or(true), NoAutostart: !c.Autostart.Or(true)}
}

type pools struct{ *host }

func (r pools) handle(m *poolModel) virt.Pool {
	return r.Client.Pool(frontend.UUID(m.ID), m.Name.Get())
}

func (pools) Validate(m *poolModel, problems *tf.Problems) {
	checkName(m.Name, problems)
	poolXML.validate(m.mirror, problems)
	directory := text(m.Definition.Get(), "target", "path")
	problems.Check("target.path", check.Absolute(directory))
	if m.Definition.Get().Text("type") == "dir" && check.Omitted(directory) {
		problems.Addf("target", "a dir pool needs a directory; add target = { path = ... }")
	}
}

func (r pools) Plan(ctx context.Context, c *tf.Change[poolModel]) error {
	planned, prior := c.Planned, c.Prior
	if prior == nil || c.Replaces() {
		return nil
	}
	last, matches, err := poolXML.last(prior.mirror, planned.mirror)
	if err != nil {
		return frontend.About("pool", prior.Name, err)
	}
	if !prior.Active.Get() && !planned.options().NoStart {
		planned.Active.SetUnknown()
	}
	if matches {
		keepImport(c, func(planned, prior *poolModel) { planned.mirror = prior.mirror })
	}
	if !c.Differs() {
		return nil
	}
	moved, err := movedStorage(last, planned.Definition.Get())
	if err == nil && moved != "" && r.Client != nil && tf.IsFullyKnown(planned.Definition.Get()[moved]) {
		err = frontend.CheckMovable(ctx, r.handle(prior))
	}
	if moved != "" {
		c.Replace(moved)
	}
	return frontend.About("pool", prior.Name, err)
}

// movedStorage names the attribute by which a pool would have other storage, if
// there is one.
func movedStorage(last, planned tf.Object) (string, error) {
	c := &comparison{}
	_, err := poolXML.compareTo(c, assume(planned, last), last)
	for _, path := range []string{"type", "target.path", "source.name", "source.dir.path", "source.device"} {
		steps := strings.Split(path, ".")
		differs := slices.ContainsFunc(c.found, func(d difference) bool { return strings.HasPrefix(d.path, path) })
		if last.Lookup(steps...) != nil && (differs || !tf.IsFullyKnown(planned.Lookup(steps...))) {
			return steps[0], err
		}
	}
	return "", err
}

func (r pools) Create(ctx context.Context, c *tf.Change[poolModel]) (*poolModel, error) {
	m := c.Planned
	definition, err := poolXML.render(m.Name, m.Definition.Get())
	if err != nil {
		return nil, frontend.About("pool", m.Name, err)
	}
	if m.ID, err = r.CreatePool(ctx, definition, m.options(), m.settle(ctx, nil)); m.ID.IsNull() {
		return nil, frontend.About("pool", m.Name, err)
	}
	m.UUID = m.ID
	return m, frontend.About("pool", m.Name, err)
}

func (r pools) Update(ctx context.Context, c *tf.Change[poolModel]) (*poolModel, error) {
	drift, err := r.update(ctx, c)
	if err != nil {
		return nil, frontend.About("pool", c.Prior.Name, err)
	}
	return c.Planned, frontend.About("pool", c.Prior.Name, frontend.SettlePool(ctx, r.handle(c.Prior), c.Planned.settle(ctx, drift)))
}

func (r pools) update(ctx context.Context, c *tf.Change[poolModel]) (drift []difference, err error) {
	m, pool := c.Planned, r.handle(c.Prior)
	before, err := pool.Definition(ctx)
	if err != nil {
		return nil, err
	}
	last, lastErr := poolXML.renderLast(m.Name, c.Prior.mirror, m.mirror)
	desired, desiredErr := poolXML.render(m.Name, m.Definition.Get())
	drift, err = poolXML.differences(c.Prior.mirror, before)
	if err := errors.Join(lastErr, desiredErr, err); err != nil {
		return nil, err
	}
	if m.options().NoAutostart != c.Prior.options().NoAutostart {
		if err := pool.SetAutostart(ctx, !m.options().NoAutostart); err != nil {
			return nil, err
		}
	}
	return drift, storage.UpdatePool(ctx, pool, last, desired, c.Prior.Active.Get() || !m.options().NoStart)
}

func (m *poolModel) settle(ctx context.Context, drift []difference) func(storage.PoolStatus) error {
	return func(status storage.PoolStatus) error {
		m.Active.Settle(status.Active)
		m.Capacity.Settle(status.Capacity)
		m.Allocation.Settle(status.Allocation)
		m.Available.Settle(status.Available)
		return poolXML.noteRespellings(ctx, m.Name, &m.mirror, status.Definition, drift)
	}
}

func (r pools) Read(ctx context.Context, m *poolModel) (bool, error) {
	if r.Client == nil {
		return true, nil
	}
	status, err := storage.InspectPool(ctx, r.handle(m))
	if err == nil {
		m.Active, m.Capacity, m.Allocation, m.Available = tf.Known(status.Active), tf.Known(status.Capacity), tf.Known(status.Allocation), tf.Known(status.Available)
		err = poolXML.refresh(&m.mirror, status.Definition)
	}
	return frontend.Existence("pool", m.Name, err)
}

func (r pools) Delete(ctx context.Context, m *poolModel) error {
	choice := storage.AsNeeded
	if wanted := m.Destroy.Get().Delete; wanted.Get() {
		choice = storage.Always
	} else if wanted.IsKnown() {
		choice = storage.Never
	}
	return frontend.About("pool", m.Name, frontend.DeletePool(ctx, r.handle(m), choice))
}

func (r pools) Import(ctx context.Context, id string) (*poolModel, error) {
	stored, err := r.FindPool(ctx, id)
	if err != nil {
		return nil, err
	}
	m := &poolModel{UUID: tf.Known(xmltree.Get(stored, "uuid")), Name: tf.Known(xmltree.Get(stored, "name"))}
	m.ID = m.UUID
	m.mirror, err = poolXML.adopt(stored)
	return m, err
}
