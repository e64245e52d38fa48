package frontend

import (
	"cmp"
	"context"

	"github.com/beevik/etree"
	"github.com/google/uuid"

	"holdfast/internal/network"
	tf "holdfast/internal/tfserver"
	"holdfast/internal/virt"
)

// Network is the part of a network's model that both schemas have.
type Network struct {
	ID        tf.String `tf:"id,computed" doc:"The network's UUID."`
	Name      tf.String `tf:"name,required,replace" doc:"Name of the network."`
	Autostart tf.Bool   `tf:"autostart,filled" doc:"Whether the network starts with the host."`
	Active    tf.Bool   `tf:"active,computed" default:"true" doc:"Whether the network runs. An apply starts it."`
	Consent
}

// Shared returns this part of a model that embeds it.
func (n *Network) Shared() *Network { return n }

// NetworkModel embeds [Network], and translates the rest of itself.
type NetworkModel[M any] interface {
	*M
	Shared() *Network
	// Render returns the definitions that the prior model, which may be nil, and this
	// one stand for.
	Render(ctx context.Context, prior *M) (last, desired *etree.Element, err error)
	// Settle fills in what an apply has left to libvirt. It is given the stored
	// definitions before and after that; for a create, prior and before are nil.
	Settle(ctx context.Context, prior *M, before, after *etree.Element) error
	// Drift takes on what libvirt holds differently.
	Drift(ctx context.Context, status network.Status) error
}

// Networks is the life cycle of the resource libvirt_network.
type Networks[M any, P NetworkModel[M]] struct{ *Host }

func (r Networks[M, P]) handle(m P) virt.Network {
	return r.Client.Network(UUID(m.Shared().ID), m.Shared().Name.Get())
}

func (Networks[M, P]) about(m P, err error) error { return About("network", m.Shared().Name, err) }

func (r Networks[M, P]) spec(ctx context.Context, prior *M, m P) (spec network.Spec, err error) {
	spec = network.Spec{Autostart: m.Shared().Autostart.Get(), AllowRestart: r.Allows(m.Shared().Consent)}
	spec.Last, spec.Desired, err = m.Render(ctx, prior)
	return spec, err
}

// PlanUpdate warns of what cannot be live. It takes the best guess of what the
// apply will be given, or nil if there is none.
func (r Networks[M, P]) PlanUpdate(ctx context.Context, c *tf.Change[M], assumed *M) error {
	planned, prior := P(c.Planned).Shared(), P(c.Prior).Shared()
	if !c.Differs() && !r.RestartIsDue(planned.Consent, prior.Consent) {
		return nil
	}
	planned.PendingRestart.SetUnknown()
	if r.Client == nil || assumed == nil {
		return nil
	}
	spec, err := r.spec(ctx, c.Prior, assumed)
	if err != nil {
		return r.about(c.Prior, err)
	}
	pending, err := network.Preview(ctx, r.handle(c.Prior), spec)
	r.WarnOfRestart(ctx, "network", prior.Name, planned.Consent, pending)
	return r.about(c.Prior, virt.Ignore(err, virt.ErrNotFound))
}

// Create makes a network and starts it.
func (r Networks[M, P]) Create(ctx context.Context, c *tf.Change[M]) (*M, error) {
	spec, err := r.spec(ctx, nil, c.Planned)
	if err != nil {
		return nil, r.about(c.Planned, err)
	}
	created, err := network.Create(ctx, r.Client, spec)
	if created.UUID() == uuid.Nil {
		return nil, r.about(c.Planned, err)
	}
	P(c.Planned).Shared().ID.Set(created.UUID().String())
	if err == nil {
		err = r.settle(ctx, c, nil)
	}
	return c.Planned, r.about(c.Planned, err)
}

// Update changes a network, live where it can.
func (r Networks[M, P]) Update(ctx context.Context, c *tf.Change[M]) (*M, error) {
	var before network.Status
	spec, err := r.spec(ctx, c.Prior, c.Planned)
	if err == nil {
		before, err = network.Update(ctx, r.handle(c.Prior), spec)
	}
	if err != nil {
		// The state is kept as it is if libvirt cannot even say what is true.
		_ = virt.CleanUp(ctx, nil, func(ctx context.Context) error { return r.refresh(ctx, c.Prior) })
		return c.Prior, r.about(c.Prior, err)
	}
	return c.Planned, r.about(c.Prior, r.settle(ctx, c, before.Persistent))
}

// settle goes on after a cancellation, for the change has been made.
func (r Networks[M, P]) settle(ctx context.Context, c *tf.Change[M], before *etree.Element) error {
	m := P(c.Planned)
	status, err := network.Inspect(context.WithoutCancel(ctx), r.handle(m))
	if err != nil {
		return err
	}
	m.Shared().Autostart.Settle(status.Autostart)
	m.Shared().PendingRestart.Settle(tf.KnownEach(status.Pending()))
	return m.Settle(ctx, c.Prior, before, status.Persistent)
}

// Read brings the state up to date.
func (r Networks[M, P]) Read(ctx context.Context, m *M) (bool, error) {
	if r.Client == nil {
		return true, nil
	}
	return Existence("network", P(m).Shared().Name, r.refresh(ctx, m))
}

func (r Networks[M, P]) refresh(ctx context.Context, m P) error {
	status, err := network.Inspect(ctx, r.handle(m))
	if err != nil {
		return err
	}
	m.Shared().Autostart.Set(status.Autostart)
	m.Shared().Active.Set(status.Serving() && !status.HalfEdited())
	m.Shared().PendingRestart.Set(tf.KnownEach(status.Pending()))
	return m.Drift(ctx, status)
}

// Delete stops a network and removes it.
func (r Networks[M, P]) Delete(ctx context.Context, m *M) error {
	return r.about(m, network.Delete(ctx, r.handle(m)))
}

// Find returns the stored definition of a network that is to be imported.
func (r Networks[M, P]) Find(ctx context.Context, id string) (*etree.Element, error) {
	found, err := LookUp(ctx, r.Host, id, (*virt.Client).LookUpNetwork, (*virt.Client).Network)
	if err != nil {
		return nil, err
	}
	stored, err := found.Persistent(ctx)
	return stored, cmp.Or(err, CheckFinished(stored))
}
