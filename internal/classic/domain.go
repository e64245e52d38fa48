package classic

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"

	"holdfast/internal/check"
	"holdfast/internal/domain"
	"holdfast/internal/domxml"
	"holdfast/internal/frontend"
	"holdfast/internal/plan"
	tf "holdfast/internal/tfserver"
	"holdfast/internal/virt"
)

type domains struct{ *host }

func (r domains) handle(m *domainModel) virt.Domain {
	return r.Client.Domain(frontend.UUID(m.ID), m.Name.Get())
}

func (r domains) spec(ctx context.Context, c *tf.Change[domainModel], id uuid.UUID, actual plan.Actual) (domain.Spec, rendering, error) {
	m := c.Planned
	m.Autostart.Settle(false)
	spec := domain.Spec{
		Running: m.Running.Get(), Autostart: m.Autostart.Get(),
		AllowRestart: r.Allows(m.Consent), ShutdownTimeout: check.ParseDuration(m.ShutdownTimeout, frontend.DefaultShutdownTimeout),
	}
	request, rendered, err := r.request(ctx, c.Prior, m, id, actual, true)
	if err != nil {
		return spec, rendered, err
	}
	spec.Request = request
	return spec, rendered, r.addReservations(ctx, c, m, &spec)
}

func (r domains) Create(ctx context.Context, c *tf.Change[domainModel]) (*domainModel, error) {
	m := c.Planned
	var rendered rendering
	created, outcome, err := domain.Create(ctx, r.Client, m.Name.Get(), func(id uuid.UUID) (spec domain.Spec, err error) {
		spec, rendered, err = r.spec(ctx, c, id, plan.Actual{})
		return spec, err
	})
	if !outcome.Defined {
		return nil, frontend.About("domain", m.Name, err)
	}
	m.ID.Set(created.UUID().String())
	return m, frontend.About("domain", m.Name, virt.CleanUp(ctx, err, func(ctx context.Context) error { return r.settle(ctx, m, rendered) }))
}

func (r domains) Update(ctx context.Context, c *tf.Change[domainModel]) (*domainModel, error) {
	m := c.Planned
	actual, err := domain.Inspect(ctx, r.handle(m))
	if err != nil {
		return nil, frontend.About("domain", m.Name, err)
	}
	spec, rendered, err := r.spec(ctx, c, frontend.UUID(m.ID), actual)
	if err != nil {
		return nil, frontend.About("domain", m.Name, err)
	}
	outcome, err := domain.Update(ctx, r.handle(m), spec)
	frontend.WarnOfGuest(ctx, outcome.Warnings)
	// If libvirt cannot even say what is true, the next refresh will.
	settleErr := virt.CleanUp(ctx, nil, func(ctx context.Context) error { return r.settle(ctx, m, rendered) })
	if err == nil && settleErr == nil {
		return m, nil
	}
	if !outcome.Defined || settleErr != nil {
		m = c.Prior.withDevicesOf(m)
	}
	if settleErr == nil {
		_ = virt.CleanUp(ctx, nil, func(ctx context.Context) error {
			_, err := r.Read(ctx, m)
			return err
		})
	}
	return m, frontend.About("domain", m.Name, cmp.Or(err, settleErr))
}

// withDevicesOf adds the disks and interfaces that a failed update did attach,
// so that state answers for them.
func (m *domainModel) withDevicesOf(attempt *domainModel) *domainModel {
	for _, d := range attempt.Disks.Get() {
		if d.Target.Get() != "" && !slices.ContainsFunc(m.Disks.Get(), func(had diskBlock) bool { return sameDisk(d, had) }) {
			m.Disks.Set(append(m.Disks.Get(), d))
		}
	}
	for _, n := range attempt.Interfaces.Get() {
		if n.Addresses.IsKnown() && n.Attached.Get() && !slices.ContainsFunc(m.Interfaces.Get(), func(had interfaceBlock) bool { return sameMAC(n, had) }) {
			m.Interfaces.Set(append(m.Interfaces.Get(), n))
		}
	}
	return m
}

// settle fills in what libvirt and the guest have chosen.
func (r domains) settle(ctx context.Context, m *domainModel, rendered rendering) error {
	actual, err := domain.Inspect(ctx, r.handle(m))
	if err != nil {
		return err
	}
	m.PendingRestart.Settle(tf.KnownEach(actual.Pending()))
	stored := observeDomain(actual.Persistent)
	if cpu := tf.First(m.CPU); cpu != nil {
		cpu.Mode.Settle(cmp.Or(tf.First(stored.CPU), &cpuBlock{}).Mode.Or("custom"))
	}
	if nvram := tf.First(m.NVRAM); nvram != nil {
		chosen := cmp.Or(tf.First(stored.NVRAM), &nvramBlock{})
		nvram.File.Settle(chosen.File.Get())
		nvram.Template.Settle(chosen.Template.Get())
	}
	for i := range m.Disks.Get() {
		d, chosen := &m.Disks.Get()[i], observeDisk(actual.Paths.Disk(actual.Persistent, rendered.sources[i]))
		d.Target.Settle(chosen.Target.Get())
		d.WWN.Settle(chosen.WWN.Get())
		d.Serial.Settle(chosen.Serial.Get())
	}
	for i := range m.Interfaces.Get() {
		n := &m.Interfaces.Get()[i]
		if n.Addresses.IsUnknown() && actual.Live != nil {
			seen, err := r.seenAddresses(ctx, m, *n, true)
			if err != nil {
				return err
			}
			n.Addresses.Set(seen)
		}
		n.Addresses.Settle(nil)
		if domxml.Interface(actual.Persistent, domxml.MAC(renderedInterface(rendered.definition, *n, i))) == nil && m.stylesheetText() == "" {
			n.Attached.Set(false)
		}
	}
	return nil
}

func (r domains) PlanDelete(_ context.Context, m *domainModel) error {
	r.NoteLeaving(m.ID)
	return nil
}

func (r domains) Delete(ctx context.Context, m *domainModel) error {
	var nics []*interfaceBlock
	for _, n := range m.Interfaces.Get() {
		nics = append(nics, &n)
	}
	release, err := r.ownReservations(ctx, nics...)
	if err != nil {
		return frontend.About("domain", m.Name, err)
	}
	var ending domain.Ending
	if m.GracefulDestroy.Get() {
		ending.Grace = check.ParseDuration(m.ShutdownTimeout, frontend.DefaultShutdownTimeout)
	}
	warnings, err := domain.Delete(ctx, r.handle(m), ending, release)
	frontend.WarnOfGuest(ctx, warnings)
	return frontend.About("domain", m.Name, err)
}
