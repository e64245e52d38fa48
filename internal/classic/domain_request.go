package classic

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"holdfast/internal/check"
	"holdfast/internal/domain"
	"holdfast/internal/domxml"
	"holdfast/internal/frontend"
	"holdfast/internal/match"
	"holdfast/internal/plan"
	tf "holdfast/internal/tfserver"
	"holdfast/internal/virt"
	"holdfast/internal/xmltree"
)

// request renders the change from prior, which is nil for a create, to m. It
// first settles in m what a definition cannot do without.
func (r domains) request(ctx context.Context, prior, m *domainModel, id uuid.UUID, actual plan.Actual, strict bool) (plan.Request, rendering, error) {
	platform, err := domain.PlatformOf(ctx, r.Client, check.Word(m.Arch))
	if err != nil {
		return plan.Request{}, rendering{}, tf.At("arch", err)
	}
	m.Arch.Settle(platform.Arch())
	m.Machine.Settle(platform.DefaultMachine())
	m.Emulator.Settle(platform.Emulator())
	if err := r.settleNetworks(ctx, m, strict); err != nil {
		return plan.Request{}, rendering{}, err
	}
	chosenMACs := m.settleMACs(prior, id, actual)
	m.settleWWNs(actual)

	desired, err := renderer{client: r.Client, actual: actual.Persistent, strict: strict}.render(ctx, m.withTargetsOf(prior))
	if err != nil {
		return plan.Request{}, desired, err
	}
	for _, i := range chosenMACs { // A stylesheet may have chosen otherwise.
		n := &m.Interfaces.Get()[i]
		n.MAC.Set(strings.ToUpper(cmp.Or(domxml.MAC(renderedInterface(desired.definition, *n, i)), n.MAC.Get())))
	}
	request := plan.Request{Desired: desired.definition, AnyBus: desired.anyBus}
	for i := range m.Disks.Get() {
		d := &m.Disks.Get()[i]
		d.Boot.Settle(prior == nil && request.Boot == "" && !d.isCDROM())
		if d == m.bootDisk() {
			request.Boot = desired.sources[i]
		}
	}
	if prior == nil {
		return request, desired, nil
	}
	last, err := renderer{client: r.Client, actual: actual.Persistent}.render(ctx, prior.claimedBy(m, desired, actual))
	request.Last = last.definition
	return request, desired, err
}

// settleNetworks gives each interface on a network both its name and its id.
func (r domains) settleNetworks(ctx context.Context, m *domainModel, strict bool) error {
	for i := range m.Interfaces.Get() {
		n := &m.Interfaces.Get()[i]
		var network virt.Network
		var err error
		switch {
		case !n.NetworkName.IsUnknown() && !n.NetworkID.IsUnknown():
			continue
		case n.NetworkName.Get() != "":
			network, err = r.Client.LookUpNetwork(ctx, n.NetworkName.Get())
		case n.NetworkID.Get() != "":
			network, err = r.Client.LookUpNetworkByUUID(ctx, frontend.UUID(n.NetworkID))
		default:
			n.NetworkName.Settle("")
			n.NetworkID.Settle("")
			continue
		}
		if err != nil && (strict || !virt.Refused(err)) {
			return tf.At(tf.Index("network_interface", i), fmt.Errorf("%w; declare it with libvirt_network, or name one that `virsh net-list --all` shows", err))
		}
		n.NetworkName.Settle(cmp.Or(network.Name(), n.NetworkID.Get()))
		n.NetworkID.Settle(network.UUID().String())
	}
	return nil
}

// settleMACs takes the address of an interface that the domain already has in
// that place and that state does not know, or else derives one. It returns the
// indexes that it settled.
func (m *domainModel) settleMACs(prior *domainModel, id uuid.UUID, actual plan.Actual) (settled []int) {
	spokenFor := slices.Clone(m.Interfaces.Get())
	if prior != nil {
		spokenFor = append(spokenFor, prior.Interfaces.Get()...)
	}
	isFree := func(n interfaceBlock) bool {
		return !slices.ContainsFunc(spokenFor, func(other interfaceBlock) bool { return sameMAC(n, other) })
	}
	existing := observeAll(domxml.Interfaces(actual.Persistent), observeInterface).Get()
	for i := range m.Interfaces.Get() {
		n := &m.Interfaces.Get()[i]
		if !n.MAC.IsUnknown() {
			continue
		}
		if j := slices.IndexFunc(existing, func(other interfaceBlock) bool { return sameUplink(*n, other) && isFree(other) }); j >= 0 {
			n.MAC.Set(existing[j].MAC.Get())
		}
		// A fixed address keeps its MAC when the domain is replaced, for dnsmasq
		// would not give it to another until the old lease has run out.
		seed := id.String()
		if fixed := tf.Elements(n.Addresses); len(fixed) > 0 && n.onNetwork() {
			seed = m.Name.Get() + " " + fixed[0]
		}
		for attempt := 0; n.MAC.IsUnknown() || !isFree(*n); attempt++ {
			n.MAC.Set(strings.ToUpper(domxml.NewMAC(seed, n.NetworkID.Get(), strconv.Itoa(attempt))))
		}
		spokenFor, settled = append(spokenFor, *n), append(settled, i)
	}
	return settled
}

func (m *domainModel) settleWWNs(actual plan.Actual) {
	for i := range m.Disks.Get() {
		d := &m.Disks.Get()[i]
		existing := actual.Paths.Disk(actual.Persistent, d.source())
		switch {
		case d.chosenBus() != "scsi" || d.isCDROM():
		case domxml.Bus(existing) == "scsi":
			d.WWN.Settle(xmltree.Get(existing, "wwn"))
		default:
			d.WWN.Settle(domxml.NewWWN(m.Name.Get(), d.source()))
		}
	}
}

// withTargetsOf asks for the old target of each disk that may get a new one.
func (m *domainModel) withTargetsOf(prior *domainModel) *domainModel {
	if prior == nil {
		return m
	}
	asking := tf.Clone(m)
	priors, _ := match.Pairs(m.Disks.Get(), prior.Disks.Get(), sameDisk)
	for i, had := range priors {
		if had != nil {
			asking.Disks.Get()[i].Target.Settle(had.Target.Get())
		}
	}
	return asking
}

// claimedBy returns the prior state with the domain's true value wherever the
// next configuration sets what was a default or an alias. Rendered, the two
// could otherwise be the same, and the change would go unnoticed.
func (m *domainModel) claimedBy(next *domainModel, desired rendering, actual plan.Actual) *domainModel {
	last, stored := tf.Clone(m), observeDomain(actual.Persistent)
	if next.Machine.Get() != m.Machine.Get() {
		last.Machine = stored.Machine
	}
	if len(m.Graphics.Get()) == 0 && len(next.Graphics.Get()) > 0 {
		last.Graphics.Set(stored.Graphics.Get())
	}
	if m.CloudInitBus.Get() == "" && next.CloudInitBus.Get() != "" {
		last.CloudInitBus = tf.NonZero(domxml.Bus(actual.Paths.Disk(actual.Persistent, mediumKey(m.CloudInit.Get()))))
	}
	priors, _ := match.Pairs(next.Disks.Get(), last.Disks.Get(), sameDisk)
	for i, had := range priors {
		if had != nil && had.chosenBus() == "" && next.Disks.Get()[i].chosenBus() != "" {
			had.Bus = tf.NonZero(domxml.Bus(actual.Paths.Disk(actual.Persistent, desired.sources[i])))
		}
	}
	return last
}
