package classic

import (
	"context"
	"slices"
	"strings"

	"github.com/beevik/etree"

	"libvirt.org/go/libvirtxml"

	"holdfast/internal/check"
	"holdfast/internal/frontend"
	"holdfast/internal/network"
	"holdfast/internal/netxml"
	tf "holdfast/internal/tfserver"
	"holdfast/internal/xmltree"
)

type networks struct {
	frontend.Networks[networkModel, *networkModel]
}

func (r networks) Plan(ctx context.Context, c *tf.Change[networkModel]) error {
	planned, prior := c.Planned, c.Before()
	if err := planned.planStylesheet(ctx, prior.stylesheet); err != nil || c.Prior == nil {
		return err
	}
	switch planned.carryOver(prior); {
	case c.Replaces():
		return nil
	case planned.stylesheetIsUnknown():
		return r.PlanUpdate(ctx, c, nil)
	default:
		return r.PlanUpdate(ctx, c, c.Assumed())
	}
}

// carryOver keeps what is only spelled differently, as it may be after an import.
func (m *networkModel) carryOver(prior *networkModel) {
	m.Mode.KeepIf(prior.Mode, strings.EqualFold)
	keepEntries(&m.Addresses, prior.Addresses, sameSubnet)
	keepEntries(&m.Routes, prior.Routes, sameRoute)
	if dhcp, had := tf.First(m.DHCP), tf.First(prior.DHCP); dhcp != nil && had != nil && !tf.HasUnknown(dhcp) {
		keepEntries(&dhcp.Hosts, had.Hosts, sameReservation)
	}
	if dns, had := tf.First(m.DNS), tf.First(prior.DNS); dns != nil && had != nil && !dns.Enabled.Or(true) && !had.Enabled.Or(true) {
		dns.Enabled = had.Enabled // With its origin, which says whether it was ever in force.
	}
	if check.Word(prior.Mode) == "bridge" && check.Word(m.Mode) != "bridge" && !m.Bridge.Configured() {
		m.Bridge.SetUnknown() // The bridge is the host's, so libvirt must make its own.
	}
}

func (m *networkModel) Render(ctx context.Context, prior *networkModel) (last, desired *etree.Element, err error) {
	if desired, err = m.render(ctx); err == nil && prior != nil {
		last, err = prior.render(ctx)
	}
	return last, desired, err
}

func (m *networkModel) Settle(_ context.Context, _ *networkModel, _, after *etree.Element) error {
	m.Bridge.Settle(xmltree.Get(after, "bridge/@name"))
	return nil
}

func (m *networkModel) Drift(ctx context.Context, status network.Status) error {
	rendered, err := m.render(ctx)
	if err != nil {
		return err
	}
	expected, stored := observeNetwork(rendered), observeNetwork(status.Persistent)
	m.driftSettings(expected, stored)
	if status.HalfEdited() {
		return nil
	}
	m.driftRecords(expected, stored)
	if records := status.Records(); records != nil {
		m.driftRecords(expected, observeNetwork(records))
	}
	return nil
}

func (r networks) Import(ctx context.Context, id string) (*networkModel, error) {
	definition, err := r.Find(ctx, id)
	if err != nil {
		return nil, err
	}
	m := observeNetwork(definition)
	var usual []libvirtxml.NetworkDHCPRange
	for _, ip := range xmltree.All(definition, "ip") {
		usual = append(usual, defaultRanges(netxml.Subnet(ip))...)
	}
	dhcp := tf.First(m.DHCP)
	if slices.EqualFunc(dhcp.Ranges.Get(), usual, func(a dhcpRange, b libvirtxml.NetworkDHCPRange) bool {
		return a.Start.Get() == b.Start && a.End.Get() == b.End
	}) {
		dhcp.Ranges.Set(nil)
	}
	return m, nil
}
