package classic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/beevik/etree"

	"holdfast/internal/check"
	"holdfast/internal/dhcp"
	"holdfast/internal/domain"
	"holdfast/internal/match"
	tf "holdfast/internal/tfserver"
	"holdfast/internal/virt"
)

// An interface's hostname in state is that of the reservation made for it. A
// reservation under another name is somebody else's, such as the network's own.

// networkOf returns the definition of an interface's network, or nil if it is
// on none that exists.
func (r domains) networkOf(ctx context.Context, n interfaceBlock) (*etree.Element, error) {
	if n.NetworkName.Get() == "" {
		return nil, nil
	}
	network, err := r.Client.LookUpNetwork(ctx, n.NetworkName.Get())
	if err != nil {
		return nil, virt.Ignore(err, virt.ErrNotFound)
	}
	return network.Persistent(ctx)
}

// refreshNetwork follows a network that was made anew, and drops the configured
// addresses that it no longer reserves.
func (r domains) refreshNetwork(ctx context.Context, n *interfaceBlock) error {
	if n.NetworkName.Get() == "" {
		return nil
	}
	network, err := r.Client.LookUpNetwork(ctx, n.NetworkName.Get())
	if err != nil {
		return virt.Ignore(err, virt.ErrNotFound)
	}
	n.NetworkID.Set(network.UUID().String())
	if !n.Addresses.Configured() {
		return nil
	}
	definition, err := network.Persistent(ctx)
	if err != nil {
		return err
	}
	lost := n.unreserved(definition)
	n.Addresses.Set(slices.DeleteFunc(slices.Clone(n.Addresses.Get()), func(a tf.String) bool { return slices.Contains(lost, address(a.Get())) }))
	if reserved := dhcp.Find(definition, n.MAC.Get()); n.Hostname.Configured() && reserved.Hostname != "" {
		n.Hostname.Set(reserved.Hostname)
	}
	return nil
}

// unreserved returns the addresses that the network should hold for the
// interface, and does not. It can hold one of each family.
func (n interfaceBlock) unreserved(network *etree.Element) (lost []netip.Addr) {
	seen := map[bool]bool{}
	for _, a := range n.addresses() {
		if !dhcp.Serves(network, a) || seen[a.Is4()] {
			continue
		}
		seen[a.Is4()] = true
		if !dhcp.Holds(network, n.MAC.Get(), a) {
			lost = append(lost, a)
		}
	}
	return lost
}

// refreshAddresses keeps the last known addresses where it learns none.
func (r domains) refreshAddresses(ctx context.Context, m *domainModel) error {
	for i := range m.Interfaces.Get() {
		n := &m.Interfaces.Get()[i]
		if n.Addresses.Configured() {
			continue
		}
		seen, err := r.seenAddresses(ctx, m, *n, false)
		if err != nil {
			return err
		}
		current := interfaceBlock{Addresses: tf.Known(seen)}
		if len(seen) > 0 && (!n.hasAddressesOf(current) || !current.hasAddressesOf(*n)) {
			n.Addresses.Set(seen)
		}
	}
	return nil
}

// seenAddresses looks beyond leases only for an interface that is waited for. The
// ARP table comes and goes, which would show as changes in others' outputs.
func (r domains) seenAddresses(ctx context.Context, m *domainModel, n interfaceBlock, waited bool) ([]tf.String, error) {
	sources := domain.Sources(m.QEMUAgent.Get(), waited)
	if !n.WaitForLease.Get() {
		sources = sources[:1]
	}
	found, err := domain.AddressesOf(ctx, r.handle(m), check.Word(n.MAC), sources)
	texts := []tf.String{}
	for _, a := range found {
		texts = append(texts, tf.Known(a.String()))
	}
	return texts, err
}

// planReservations has an apply reserve addresses that the guest already has by
// chance, and that the configuration now asks for.
func (r domains) planReservations(ctx context.Context, c *tf.Change[domainModel], priors []*interfaceBlock) error {
	for i, prior := range priors {
		configured, n := c.Config.Interfaces.Get()[i], &c.Planned.Interfaces.Get()[i]
		// Both name and id are there if ignore_changes or an import copied the block.
		copied := configured.NetworkID.Get() != "" && configured.NetworkName.Get() != ""
		if prior == nil || prior.Addresses.Configured() || len(configured.addresses()) == 0 || copied || n.Hostname.IsUnknown() {
			continue
		}
		network, err := r.networkOf(ctx, *n)
		if err != nil {
			return err
		}
		configured.MAC = n.MAC
		if len(configured.unreserved(network)) > 0 {
			c.Planned.PendingRestart.SetUnknown()
			n.Addresses = tf.Propose(configured, nil).Addresses
			n.reopenHostname()
		}
	}
	return nil
}

// addReservations says what to reserve, release and wait for, and settles the
// host names in m.
func (r domains) addReservations(ctx context.Context, c *tf.Change[domainModel], m *domainModel, spec *domain.Spec) error {
	spec.Waits = []domain.Wait{{
		Reserve: true, Sources: domain.Sources(m.QEMUAgent.Get(), true),
		Timeout: check.ParseDuration(m.Timeouts.Get().Create, defaultAddressTimeout), Limit: "timeouts.create",
	}}
	priors, gone := match.Pairs(m.Interfaces.Get(), c.Before().Interfaces.Get(), sameMAC)
	for i, prior := range priors {
		n := &m.Interfaces.Get()[i]
		if prior != nil && (!sameUplink(*n, *prior) || prior.Addresses.Configured() && !n.Addresses.Configured() && !n.WaitForLease.Get()) {
			gone, prior = append(gone, prior), nil
		}
		if err := r.addReservation(ctx, c, m, i, prior, spec); err != nil {
			return tf.At(tf.Index("network_interface", i), err)
		}
		n.Hostname.Settle("")
	}
	var err error
	spec.Release, err = r.ownReservations(ctx, gone...)
	return err
}

func (r domains) addReservation(ctx context.Context, c *tf.Change[domainModel], m *domainModel, i int, prior *interfaceBlock, spec *domain.Spec) error {
	n := &m.Interfaces.Get()[i]
	network, err := r.networkOf(ctx, *n)
	if err != nil {
		return err
	}
	existing := dhcp.Find(network, check.Word(n.MAC))
	wanted := dhcp.Reservation{Network: n.NetworkName.Get(), MAC: check.Word(n.MAC), Hostname: cmp.Or(n.Hostname.Get(), m.defaultHostname(i))}
	renamed := prior != nil && n.Hostname.Configured() && dhcp.IsHostname(n.Hostname.Get()) && n.Hostname.Get() != prior.Hostname.Get()
	reserves := false
	switch {
	case network == nil:
	case n.Addresses.Configured():
		configured := c.Config.Interfaces.Get()[i]
		configured.MAC, wanted.Addresses = n.MAC, configured.addresses()
		for _, a := range wanted.Addresses {
			if prior == nil || !slices.Contains(prior.addresses(), a) {
				err = errors.Join(err, dhcp.Check(network, a))
			}
		}
		reserves = len(configured.unreserved(network)) > 0 || renamed
		n.Hostname.Settle(cmp.Or(existing.Hostname, wanted.Hostname))
		wanted.Hostname = cmp.Or(n.Hostname.Get(), wanted.Hostname)
	case renamed:
		wanted.Addresses = slices.DeleteFunc(n.addresses(), netip.Addr.Is6)
		reserves = len(wanted.Addresses) > 0
	}
	if reserves {
		spec.Reserve = append(spec.Reserve, wanted)
	}

	if n.WaitForLease.Get() && m.Running.Get() && (prior == nil || n.Addresses.IsUnknown() || !c.Before().Running.Get()) {
		isForeign := len(existing.Addresses) > 0 && existing.Hostname != wanted.Hostname
		if n.Addresses.Configured() || isForeign || network.NotNil().FindElement("ip/dhcp") == nil {
			wanted.Network = ""
		} else {
			n.Hostname.Settle(wanted.Hostname)
		}
		spec.Waits[0].For = append(spec.Waits[0].For, wanted)
	}
	return err
}

var notInHostnames = regexp.MustCompile(`[^A-Za-z0-9._-]+`)

// defaultHostname is the domain's name, made fit for DNS, and numbered from the
// second interface on one network.
func (m *domainModel) defaultHostname(index int) string {
	name := notInHostnames.ReplaceAllString(m.Name.Get(), "-")
	if !dhcp.IsHostname(name) {
		name = "vm-" + strings.TrimLeft(name, "-")
	}
	nics := m.Interfaces.Get()
	if slices.ContainsFunc(nics[:index], func(n interfaceBlock) bool { return sameUplink(n, nics[index]) }) {
		return fmt.Sprintf("%s-%d", name, index)
	}
	return name
}

func (r domains) ownReservations(ctx context.Context, nics ...*interfaceBlock) (own []dhcp.Reservation, err error) {
	for _, n := range nics {
		if n.Hostname.Get() == "" {
			continue
		}
		network, err := r.networkOf(ctx, *n)
		if err != nil {
			return nil, err
		}
		reserved := dhcp.Find(network, check.Word(n.MAC))
		if network != nil && cmp.Or(reserved.Hostname, n.Hostname.Get()) == n.Hostname.Get() {
			reserved.Hostname, reserved.Addresses = n.Hostname.Get(), append(reserved.Addresses, n.addresses()...)
			own = append(own, reserved)
		}
	}
	return own, nil
}
