package xmlschema

import (
	"context"

	"github.com/beevik/etree"

	"holdfast/internal/check"
	"holdfast/internal/frontend"
	"holdfast/internal/network"
	tf "holdfast/internal/tfserver"
	"holdfast/internal/xmltree"
)

type networkModel struct {
	frontend.Network
	UUID tf.String `tf:"uuid,computed" doc:"The network's UUID."`
	mirror
}

func (*networkModel) Attributes() []*tf.Attribute { return networkXML.shape().schema }

type networks struct {
	frontend.Networks[networkModel, *networkModel]
}

func (networks) Validate(m *networkModel, problems *tf.Problems) {
	checkName(m.Name, problems)
	networkXML.validate(m.mirror, problems)
	for i, ip := range m.Definition.Get().Objects("ips") {
		problems.Check(tf.Index("ips", i)+".address", check.Address(text(ip, "address")))
	}
}

func (r networks) Plan(ctx context.Context, c *tf.Change[networkModel]) error {
	planned, prior := c.Planned, c.Prior
	if prior == nil || c.Replaces() {
		return nil
	}
	if _, matches, err := networkXML.last(prior.mirror, planned.mirror); err != nil {
		return frontend.About("network", prior.Name, err)
	} else if matches {
		keepImport(c, func(planned, prior *networkModel) { planned.mirror = prior.mirror })
	}
	assumed := *planned
	assumed.Definition.Set(assume(planned.Definition.Get(), prior.Definition.Get()))
	return r.PlanUpdate(ctx, c, &assumed)
}

func (r networks) Create(ctx context.Context, c *tf.Change[networkModel]) (*networkModel, error) {
	m, err := r.Networks.Create(ctx, c)
	if m != nil {
		m.UUID = m.ID
	}
	return m, err
}

func (m *networkModel) Render(_ context.Context, prior *networkModel) (last, desired *etree.Element, err error) {
	if desired, err = networkXML.render(m.Name, m.Definition.Get()); err == nil && prior != nil {
		last, err = networkXML.renderLast(m.Name, prior.mirror, m.mirror)
	}
	return last, desired, err
}

func (m *networkModel) Settle(ctx context.Context, prior *networkModel, before, after *etree.Element) (err error) {
	if bridge := m.Definition.Get().Object("bridge"); bridge != nil && !isSet(bridge["name"]) {
		bridge["name"] = xmltree.Get(after, "bridge/@name")
	}
	var drift []difference
	if prior != nil {
		if drift, err = networkXML.differences(prior.mirror, before); err != nil {
			return err
		}
	}
	return networkXML.noteRespellings(ctx, m.Name, &m.mirror, after, drift)
}

func (m *networkModel) Drift(_ context.Context, status network.Status) error {
	if status.HalfEdited() {
		return nil
	}
	err := networkXML.refresh(&m.mirror, status.Persistent)
	if records := status.Records(); err == nil && records != nil {
		err = networkXML.refresh(&m.mirror, records)
	}
	return err
}

func (r networks) Import(ctx context.Context, id string) (*networkModel, error) {
	stored, err := r.Find(ctx, id)
	if err != nil {
		return nil, err
	}
	m := &networkModel{UUID: tf.Known(xmltree.Get(stored, "uuid"))}
	m.ID, m.Name = m.UUID, tf.Known(xmltree.Get(stored, "name"))
	m.mirror, err = networkXML.adopt(stored)
	return m, err
}
