package classic

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"

	"holdfast/internal/check"
	"holdfast/internal/domain"
	"holdfast/internal/frontend"
	"holdfast/internal/plan"
	tf "holdfast/internal/tfserver"
	"holdfast/internal/virt"
)

func (r domains) Plan(ctx context.Context, c *tf.Change[domainModel]) error {
	planned, prior := c.Planned, c.Before()
	if err := planned.planStylesheet(ctx, prior.stylesheet); err != nil {
		return err
	}
	if c.Prior != nil {
		planned.carryOver(prior)
	}
	planDisks(ctx, c)
	priorInterfaces := planInterfaces(c)
	if c.Replaces() {
		return nil // Core now plans the new domain as a create.
	}
	if r.Client != nil {
		if err := r.planReservations(ctx, c, priorInterfaces); err != nil {
			return frontend.About("domain", planned.Name, err)
		}
	}
	if !c.Differs() && (!planned.Running.Get() || !r.RestartIsDue(planned.Consent, prior.Consent)) {
		return nil
	}
	planned.PendingRestart.SetUnknown()
	if r.Client == nil || planned.stylesheetIsUnknown() {
		return nil
	}
	return frontend.About("domain", planned.Name, r.preview(ctx, c))
}

// carryOver keeps what is only spelled differently, and gives up what follows
// from something that changes.
func (m *domainModel) carryOver(prior *domainModel) {
	m.Type.KeepIf(prior.Type, strings.EqualFold)
	m.Arch.KeepIf(prior.Arch, strings.EqualFold)
	m.Machine.KeepIf(prior.Machine, domain.AliasCovers)
	m.CloudInitBus.KeepIf(prior.CloudInitBus, strings.EqualFold)
	if !tf.HasUnknown(&domainModel{Cmdline: m.Cmdline}) {
		m.Cmdline.KeepIf(prior.Cmdline, sameCommandLine)
		if prior.Cmdline.Imported() && sameWords(m.Cmdline.Get(), prior.Cmdline.Get()) {
			m.Cmdline = prior.Cmdline // Maps cannot say the order that it has.
		}
	}
	if !tf.HasUnknown(&domainModel{BootDevices: m.BootDevices}) && slices.Equal(m.bootOrder(), prior.bootOrder()) && len(m.bootOrder()) > 0 {
		m.BootDevices.Set(prior.BootDevices.Get())
	}
	keepEntries(&m.HostDevices, prior.HostDevices, sameHostDevice)
	// An import knows a medium by its path, and nothing of its content.
	for id, imported := range map[*tf.String]tf.String{&m.CloudInit: prior.CloudInit, &m.Ignition: prior.Ignition} {
		id.KeepIf(imported, func(id, path string) bool { return mediumKey(id) == path })
	}

	// dmacvicar/libvirt stores these without using them. They keep their origin,
	// so that an unrelated update does not change the guest's hardware.
	if tpm, had := tf.First(m.TPM), tf.First(prior.TPM); tpm != nil && had != nil && tpm.Model.Get() == had.Model.Get() && tpm.Model.IsKnown() {
		tpm.Model = had.Model
	}
	if !isX86(check.Word(prior.Arch)) && m.Graphics.IsKnown() && tf.Equal(tf.First(m.Graphics), tf.First(prior.Graphics)) {
		m.Graphics = prior.Graphics
	}

	if m.Arch.Get() != prior.Arch.Get() {
		for _, derived := range []*tf.String{&m.Machine, &m.Emulator} {
			if !derived.Configured() {
				derived.SetUnknown()
			}
		}
	}
	if cpu, had := tf.First(m.CPU), tf.First(prior.CPU); cpu != nil && had != nil {
		cpu.Mode.KeepIf(had.Mode, strings.EqualFold)
		if !cpu.Mode.Configured() && m.CPU.Configured() && (had.Mode.Configured() || cpu.Model.Get() != "") {
			cpu.Mode.Set("custom")
		}
	}
}

// preview finds at plan time what the apply would refuse or defer. What is not
// known yet is taken to stay as it is, or to be something new.
func (r domains) preview(ctx context.Context, c *tf.Change[domainModel]) error {
	m, planned := c.Assumed(), tf.Clone(c.Planned)
	if planned.Disks.IsKnown() {
		m.Disks = planned.Disks
	}
	if planned.Interfaces.IsKnown() {
		m.Interfaces = planned.Interfaces
	}
	for i := range m.Disks.Get() {
		if d := &m.Disks.Get()[i]; d.source() == "" {
			d.File.Set(frontend.UnknownPath(i))
		}
	}
	for i := range m.Interfaces.Get() {
		if n := &m.Interfaces.Get()[i]; c.Config.Interfaces.IsKnown() && c.Config.Interfaces.Get()[i].uplinkIsUnknown() {
			n.NetworkName.Set("unknown")
		}
	}
	if c.Prior == nil {
		if c.Config.Type.IsUnknown() || c.Config.Arch.IsUnknown() {
			return nil
		}
		m.Name.Set(cmp.Or(m.Name.Get(), "unknown"))
		request, _, err := r.request(ctx, nil, m, uuid.Nil, plan.Actual{}, false)
		if err != nil {
			return err
		}
		return domain.CheckPlatform(ctx, r.Client, nil, request.Desired)
	}

	actual, err := domain.Inspect(ctx, r.handle(c.Prior))
	if err != nil {
		return virt.Ignore(err, virt.ErrNotFound)
	}
	request, _, err := r.request(ctx, c.Prior, m, frontend.UUID(m.ID), actual, false)
	if err != nil {
		return err
	}
	pending, err := domain.Preview(ctx, r.handle(c.Prior), request)
	if m.Running.Get() {
		r.WarnOfRestart(ctx, "domain", m.Name, m.Consent, pending)
	}
	return err
}
