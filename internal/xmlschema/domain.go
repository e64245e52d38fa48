package xmlschema

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/beevik/etree"
	"github.com/google/uuid"

	"holdfast/internal/disks"
	"holdfast/internal/domain"
	"holdfast/internal/frontend"
	"holdfast/internal/plan"
	tf "holdfast/internal/tfserver"
	"holdfast/internal/virt"
	"holdfast/internal/xmltree"
)

type domains struct{ *host }

func (r domains) handle(m *domainModel) virt.Domain {
	return r.Client.Domain(frontend.UUID(m.UUID), m.Name.Get())
}

// request renders a change, and returns the domain as it is before it.
func (r domains) request(ctx context.Context, c *tf.Change[domainModel], desired tf.Object) (request plan.Request, actual plan.Actual, err error) {
	request.NamedTargets = true
	if request.Desired, err = domainXML.render(c.Planned.Name, desired); err != nil || c.Prior == nil {
		return request, actual, err
	}
	prior, err := r.adopted(ctx, c)
	if err != nil {
		return request, actual, err
	}
	if request.Last, err = domainXML.renderLast(c.Prior.Name, prior, c.Planned.mirror); err == nil {
		actual, err = domain.Inspect(ctx, r.handle(c.Prior), request.Last, request.Desired)
	}
	_, boot := request.BootDisks(actual)
	request.Boot = actual.Paths.Source(boot)
	return request, actual, err
}

func (r domains) spec(m *domainModel, request plan.Request, stored *etree.Element) domain.Spec {
	request.FillInMACs(stored)
	return domain.Spec{
		Request: request, Running: m.Running.Get(), Autostart: m.Autostart.Get(), Waits: m.waits(request.Desired),
		AllowRestart: r.Allows(m.Consent), ShutdownTimeout: m.shutdownLimit(m.Update.Get().Shutdown),
		Start: m.startOptions(), Validate: m.Create.Get().Validate.Get(),
	}
}

func (r domains) Create(ctx context.Context, c *tf.Change[domainModel]) (*domainModel, error) {
	m := c.Planned
	request, _, err := r.request(ctx, c, m.Definition.Get())
	if err == nil {
		err = disks.Complete(ctx, r.Client, request, plan.Actual{}, true)
	}
	if err != nil {
		return nil, frontend.About("domain", m.Name, err)
	}
	if err := domain.AllowFewerVCPUs(ctx, r.Client, request.Desired); err != nil {
		return nil, frontend.About("domain", m.Name, err)
	}
	created, outcome, err := domain.Create(ctx, r.Client, m.Name.Get(), func(id uuid.UUID) (domain.Spec, error) {
		xmltree.Set(request.Desired, "uuid", id.String())
		return r.spec(m, request, xmltree.Remove(request.Desired.Copy(), "devices")), nil
	})
	if !outcome.Defined {
		return nil, frontend.About("domain", m.Name, err)
	}
	m.UUID.Set(created.UUID().String())
	return m, frontend.About("domain", m.Name, virt.CleanUp(ctx, err, func(ctx context.Context) error { return r.settle(ctx, m, nil) }))
}

func (r domains) Update(ctx context.Context, c *tf.Change[domainModel]) (*domainModel, error) {
	m := c.Planned
	spec, drift, err := r.prepareUpdate(ctx, c)
	if err != nil {
		return nil, frontend.About("domain", m.Name, err)
	}
	outcome, err := domain.Update(ctx, r.handle(m), spec)
	frontend.WarnOfGuest(ctx, outcome.Warnings)
	var settleErr error
	if outcome.Defined {
		settleErr = virt.CleanUp(ctx, nil, func(ctx context.Context) error { return r.settle(ctx, m, drift) })
	}
	if err == nil && settleErr == nil {
		return m, nil
	}
	if !outcome.Defined {
		m = c.Prior.withDevicesOf(m)
	}
	// If libvirt cannot even say what is true, the next refresh will.
	_ = virt.CleanUp(ctx, nil, func(ctx context.Context) error { return r.refresh(ctx, m) })
	return m, frontend.About("domain", m.Name, cmp.Or(err, settleErr))
}

func (r domains) prepareUpdate(ctx context.Context, c *tf.Change[domainModel]) (spec domain.Spec, drift []difference, err error) {
	m := c.Planned
	request, actual, err := r.request(ctx, c, m.Definition.Get())
	if err != nil {
		return spec, nil, err
	}
	if drift, err = domainXML.differences(c.Prior.mirror, actual.StoredAligned(request.Last)); err != nil {
		return spec, nil, err
	}
	if err := disks.Complete(ctx, r.Client, request, actual, true); err != nil {
		return spec, nil, err
	}
	spec = r.spec(m, request, actual.Persistent)
	spec.Running = m.Running.Or(actual.Live != nil)
	if m.Autostart.IsNull() {
		spec.Autostart, err = r.handle(m).Autostart(ctx)
	}
	return spec, drift, err
}

// withDevicesOf adds the disks and interfaces of a failed update, so that state
// answers for those that it did attach. A refresh drops the others.
func (m *domainModel) withDevicesOf(attempt *domainModel) *domainModel {
	definition := maps.Clone(m.Definition.Get())
	devices := tf.Object{}
	maps.Copy(devices, definition.Object("devices"))
	for _, kind := range []string{"disks", "interfaces"} {
		had, _ := devices[kind].([]any)
		for _, device := range attempt.Definition.Get().Objects("devices", kind) {
			if !slices.ContainsFunc(had, func(other any) bool { return reflect.DeepEqual(other, device) }) {
				all, _ := devices[kind].([]any)
				devices[kind], definition["devices"] = append(slices.Clip(all), device), devices
			}
		}
	}
	m.Definition.Set(definition)
	return m
}

// settle fills in what libvirt has chosen.
func (r domains) settle(ctx context.Context, m *domainModel, drift []difference) error {
	expected, actual, err := r.inspect(ctx, m)
	if err != nil {
		return err
	}
	m.PendingRestart.Settle(tf.KnownEach(actual.Pending()))
	if id, err := strconv.ParseInt(xmltree.Get(actual.Live, "@id"), 10, 64); err == nil {
		m.ID.Settle(id)
	}
	return domainXML.noteRespellings(ctx, m.Name, &m.mirror, actual.StoredAligned(expected), drift)
}

func (r domains) PlanDelete(_ context.Context, m *domainModel) error {
	r.NoteLeaving(m.UUID)
	return nil
}

func (r domains) Delete(ctx context.Context, m *domainModel) error {
	warnings, err := domain.Delete(ctx, r.handle(m), m.ending(), nil)
	frontend.WarnOfGuest(ctx, warnings)
	return frontend.About("domain", m.Name, err)
}
