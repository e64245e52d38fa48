package classic

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"holdfast/internal/check"
	"holdfast/internal/frontend"
	"holdfast/internal/match"
	tf "holdfast/internal/tfserver"
)

type interfaceBlock struct {
	NetworkID   tf.String `tf:"network_id,filled" doc:"Id of a libvirt network."`
	NetworkName tf.String `tf:"network_name,filled" doc:"Name of a libvirt network."`
	Bridge      tf.String `tf:"bridge" doc:"Name of a bridge on the host."`
	Macvtap     tf.String `tf:"macvtap" doc:"Host interface to share, in macvtap's bridge mode."`
	VEPA        tf.String `tf:"vepa" doc:"Host interface to share, in macvtap's VEPA mode."`
	Private     tf.String `tf:"private" doc:"Host interface to share, in macvtap's private mode."`
	Passthrough tf.String `tf:"passthrough" doc:"Host interface to take over through macvtap."`
	HostDevice  tf.String `tf:"hostdev" doc:"PCI address of an SR-IOV virtual function to pass through."`

	MAC          tf.String          `tf:"mac,filled" doc:"MAC address. One is chosen by default."`
	Model        tf.String          `tf:"model" doc:"Model of the card, such as e1000e. Defaults to virtio."`
	Addresses    tf.List[tf.String] `tf:"addresses,filled" doc:"Addresses to reserve in the network's DHCP. If omitted, those that the guest was last seen with."`
	Hostname     tf.String          `tf:"hostname,filled" doc:"Name in the DHCP reservation. Defaults to the domain's name."`
	WaitForLease tf.Bool            `tf:"wait_for_lease" doc:"Wait until the guest has an address here, and reserve it."`
	Attached     tf.Bool            `tf:"attached,computed" default:"true" doc:"Whether the domain has it as configured. An apply mends that."`
}

func (n interfaceBlock) hostUplinks() []check.Alternative {
	return []check.Alternative{
		check.Either("bridge", n.Bridge),
		check.Either("macvtap", n.Macvtap),
		check.Either("vepa", n.VEPA),
		check.Either("private", n.Private),
		check.Either("passthrough", n.Passthrough),
		check.Either("hostdev", n.HostDevice),
	}
}

func (n interfaceBlock) onNetwork() bool { return n.NetworkName.Get() != "" || n.NetworkID.Get() != "" }

func (n interfaceBlock) uplinkIsUnknown() bool {
	return n.NetworkName.IsUnknown() || n.NetworkID.IsUnknown() && n.NetworkName.Get() == "" ||
		slices.ContainsFunc(n.hostUplinks(), func(a check.Alternative) bool { return a.Value.IsUnknown() })
}

// sameUplink reports whether a configured interface is plugged in where a stored
// one is. A network's name counts before its id.
func sameUplink(wanted, stored interfaceBlock) bool {
	switch {
	case wanted.uplinkIsUnknown():
		return false
	case wanted.NetworkName.Get() != "":
		return wanted.NetworkName.Get() == stored.NetworkName.Get()
	case wanted.NetworkID.Get() != "":
		return strings.EqualFold(wanted.NetworkID.Get(), stored.NetworkID.Get())
	default:
		return !stored.onNetwork() &&
			slices.EqualFunc(wanted.hostUplinks(), stored.hostUplinks(), func(a, b check.Alternative) bool { return a.Value.Get() == b.Value.Get() })
	}
}

var sameMAC = match.ByKey(func(n interfaceBlock) string { return check.Word(n.MAC) })

func (n interfaceBlock) addresses() []netip.Addr {
	var parsed []netip.Addr
	for _, text := range tf.Elements(n.Addresses) {
		parsed = append(parsed, address(text))
	}
	return parsed
}

// hasAddressesOf reports whether the interface has all the addresses of another.
func (n interfaceBlock) hasAddressesOf(other interfaceBlock) bool {
	return len(other.addresses()) == len(other.Addresses.Get()) &&
		!slices.ContainsFunc(other.addresses(), func(a netip.Addr) bool { return !slices.Contains(n.addresses(), a) })
}

func validateInterfaces(nics []interfaceBlock, problems *tf.Problems) {
	for i, n := range nics {
		at := tf.Index("network_interface", i)
		network := check.Either("network_name", n.NetworkName)
		if n.NetworkName.Get() == "" {
			network = check.Either("network_id", n.NetworkID)
		}
		problems.Check(at, check.AtMostOne(append([]check.Alternative{network}, n.hostUplinks()...)...))
		if id := n.NetworkID.Get(); id != "" && frontend.UUID(n.NetworkID) == [16]byte{} {
			problems.Addf(at+".network_id", "%q is not a UUID; a name goes in network_name", id)
		}
		problems.Check(at+".hostdev", checkPCI(n.HostDevice))
		problems.Check(at+".mac", check.MAC(n.MAC))
		problems.Check(at+".hostname", checkDNSName(n.Hostname))
		if !check.Omitted(network.Value) && (n.WaitForLease.Get() || len(n.Addresses.Get()) > 0) {
			problems.Check(at+".hostname", checkHostname(n.Hostname))
		}
		for j, a := range n.Addresses.Get() {
			problems.Check(tf.Index(at+".addresses", j), cmp.Or(check.Given(a), check.Address(a)))
		}
		if j := slices.IndexFunc(nics[:i], func(other interfaceBlock) bool { return sameMAC(n, other) }); j >= 0 {
			problems.Addf(at+".mac", "%s is already that of network_interface[%d]", n.MAC.Get(), j)
		}
	}
}

// identityIsUnknown is true of an interface that could prove to be any.
func (n interfaceBlock) identityIsUnknown() bool {
	return n.MAC.IsUnknown() || check.Omitted(n.MAC) && n.uplinkIsUnknown()
}

// pairInterfaces goes by MAC address, then by uplink. What is left on both sides
// has moved, and keeps its MAC address. It leaves open what values that are still
// unknown could decide otherwise.
func pairInterfaces(configured, stored []interfaceBlock) (priors, gone []*interfaceBlock) {
	firstUnknown := slices.IndexFunc(configured, interfaceBlock.identityIsUnknown)
	candidates := slices.Clone(configured)
	for i, n := range configured {
		rivals := slices.DeleteFunc(slices.Clone(stored), func(had interfaceBlock) bool { return !sameUplink(n, had) })
		if firstUnknown >= 0 && i > firstUnknown && check.Omitted(n.MAC) && len(rivals) > 1 {
			candidates[i].MAC.SetUnknown()
		}
	}
	inPlace := func(wanted, had interfaceBlock) bool { return check.Omitted(wanted.MAC) && sameUplink(wanted, had) }
	return match.Pairs(candidates, stored,
		sameMAC,
		func(wanted, had interfaceBlock) bool {
			return inPlace(wanted, had) && len(wanted.addresses()) > 0 && had.hasAddressesOf(wanted)
		},
		func(wanted, had interfaceBlock) bool {
			return inPlace(wanted, had) && !had.MAC.Configured() && had.Addresses.Configured() == (len(wanted.Addresses.Get()) > 0)
		},
		inPlace,
		func(wanted, had interfaceBlock) bool {
			return firstUnknown < 0 && check.Omitted(wanted.MAC) && !had.MAC.Configured()
		},
	)
}

// planInterfaces returns the prior state of each planned interface, or nil.
func planInterfaces(c *tf.Change[domainModel]) []*interfaceBlock {
	if c.Prior == nil || !c.Config.Interfaces.IsKnown() {
		return nil
	}
	configured := c.Config.Interfaces.Get()
	priors, gone := pairInterfaces(configured, c.Prior.Interfaces.Get())
	undecided := len(gone) > 0 && slices.ContainsFunc(configured, interfaceBlock.identityIsUnknown)
	starts := c.Planned.Running.Or(true) && !c.Prior.Running.Get()
	planned := make([]interfaceBlock, len(configured))
	for i, prior := range priors {
		n := &planned[i]
		switch {
		case prior == nil && !undecided:
			*n = tf.Propose(configured[i], nil)
		case prior == nil || configured[i].uplinkIsUnknown():
			*n = tf.ProposeUndecided(configured[i])
		case sameUplink(configured[i], *prior):
			*n = tf.Propose(configured[i], prior)
			n.carryOver(prior, starts)
		default:
			*n = tf.Propose(configured[i], nil)
		}
		if prior != nil {
			n.MAC.Settle(prior.MAC.Get())
			n.MAC.KeepIf(prior.MAC, strings.EqualFold)
		}
	}
	c.Planned.Interfaces.Set(planned)
	return priors
}

// carryOver keeps what is only spelled differently. Addresses that are not
// configured stay known unless the apply is to find new ones, since modules take
// the first of the list.
func (n *interfaceBlock) carryOver(prior *interfaceBlock, starts bool) {
	n.NetworkID.KeepIf(prior.NetworkID, strings.EqualFold)
	if !n.Model.IsUnknown() && cmp.Or(check.Word(n.Model), "virtio") == cmp.Or(check.Word(prior.Model), "virtio") {
		n.Model = prior.Model
	}
	fixed := n.Addresses.Configured()
	covered := fixed && n.Addresses.IsKnown() && prior.hasAddressesOf(*n)
	awaited := n.WaitForLease.Get() && len(prior.Addresses.Get()) == 0 && (starts || !prior.WaitForLease.Get())
	switch {
	case covered && n.hasAddressesOf(*prior):
		n.Addresses.Set(prior.Addresses.Get())
	case covered && !prior.Addresses.Configured():
		n.Addresses = prior.Addresses // dmacvicar/libvirt also lists what else the guest was seen with.
	case fixed:
		n.reopenHostname()
	case prior.Addresses.Configured() || awaited:
		n.Addresses.SetUnknown()
		n.reopenHostname()
	}
}

// reopenHostname lets the apply name the reservation that it makes.
func (n *interfaceBlock) reopenHostname() {
	if !n.Hostname.Configured() {
		n.Hostname.SetUnknown()
	}
}
