package plan

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"

	"github.com/beevik/etree"

	"holdfast/internal/netxml"
	"holdfast/internal/xmltree"
)

var networkRules = xmltree.Rules{
	"network/dns":      {Container: true},
	"network/forward":  {Variant: "@mode"},
	"network/ip":       {Key: []string{"@address"}},
	"network/metadata": {Container: true},
	"network/options":  {Container: true},
	"network/route":    {Distinct: true},
	"options/option":   {Sequence: true},
	"dns/forwarder":    {Sequence: true},
	"dns/host":         {Key: []string{"@ip"}},
	"dns/srv":          {Distinct: true},
	"dns/txt":          {Key: []string{"@name"}},
	"host/hostname":    {Distinct: true},
	"dhcp/host":        {Distinct: true},
	"dhcp/range":       {Distinct: true},
}

// NetworkPlan is how to change a network.
type NetworkPlan struct {
	Definition *etree.Element
	Steps      []netxml.Edit
	// Pending names what will wait for a restart after the steps.
	Pending []string
}

// Network plans the change from last to desired. Live is nil while the network
// is stopped.
func Network(last, desired, persistent, live *etree.Element) NetworkPlan {
	merged := func(actual *etree.Element) *etree.Element {
		next := actual.Copy()
		networkRules.Merge(without(last, "name", "uuid"), without(desired, "name", "uuid"), next)
		for _, ip := range xmltree.All(next, "ip") {
			if xmltree.Get(ip, "@prefix") != "" {
				xmltree.Remove(ip, "@netmask") // libvirt refuses the two together.
			}
		}
		keepReservations(actual, next, last)
		if xmltree.Get(next, "forward/@mode") == "bridge" {
			xmltree.Remove(next, "mac", "bridge/@delay", "bridge/@stp") // libvirt refuses them on a bridge that is not its own.
		}
		return next
	}
	plan := NetworkPlan{Definition: merged(persistent)}
	if live == nil {
		return plan
	}

	wanted := merged(live)
	for _, section := range []netxml.Section{netxml.DNSHost, netxml.DNSSRV, netxml.DNSTXT} {
		if xmltree.Get(live, "dns/@enable") != "no" {
			plan.diff(section, -1, live, wanted)
		}
	}
	for i, subnet := range xmltree.All(live, "ip") {
		if same := netxml.SubnetLike(wanted, subnet); same != nil && netxml.HasDHCP(subnet) && netxml.HasDHCP(same) {
			plan.diff(netxml.DHCPRange, i, subnet, same)
			plan.diff(netxml.DHCPHost, i, subnet, same)
		}
	}
	plan.Pending = NetworkPending(plan.Definition, live)
	return plan
}

// diff deletes before it adds, for libvirt refuses entries that overlap.
func (p *NetworkPlan) diff(section netxml.Section, subnet int, have, want *etree.Element) {
	wanted := xmltree.All(want, string(section))
	existing, gone := xmltree.Pair(wanted, xmltree.All(have, string(section)), xmltree.Equal)
	for _, entry := range gone {
		if section == netxml.DNSHost {
			entry = without(entry, "hostname") // A name would match other addresses too.
		}
		p.Steps = append(p.Steps, netxml.Edit{Delete: true, Section: section, Subnet: subnet, Entry: entry})
	}
	for _, entry := range wanted {
		if existing[entry] == nil {
			p.Steps = append(p.Steps, netxml.Edit{Section: section, Subnet: subnet, Entry: entry})
		}
	}
}

// keepReservations carries those that domains made into a subnet whose gateway
// has changed, which the merge treats as another subnet.
func keepReservations(before, next, last *etree.Element) {
	for _, old := range xmltree.All(before, "ip") {
		for _, host := range xmltree.All(old, string(netxml.DHCPHost)) {
			within := func(e *etree.Element) bool { return xmltree.Within(e, host) }
			address, _ := netip.ParseAddr(xmltree.Get(host, "@ip"))
			for _, subnet := range xmltree.All(next, "ip") {
				if netxml.HasDHCP(subnet) && netxml.Subnet(subnet).Contains(address) &&
					!slices.ContainsFunc(xmltree.All(subnet, string(netxml.DHCPHost)), within) &&
					!slices.ContainsFunc(last.FindElements("ip/dhcp/host"), within) {
					xmltree.Ensure(subnet, "dhcp").AddChild(host.Copy())
				}
			}
		}
	}
}

// NetworkPending names the changes that a running network will get when it next
// starts. Unlike a domain's, its two definitions can be compared.
func NetworkPending(persistent, live *etree.Element) []string {
	if live == nil {
		return nil
	}
	wanted, running := networkAspects(persistent), networkAspects(live)
	var names []string
	for _, aspects := range []map[string]string{wanted, running} {
		for name := range aspects {
			if wanted[name] != running[name] {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func networkAspects(network *etree.Element) map[string]string {
	aspects := map[string]string{
		"mode":   cmp.Or(xmltree.Get(network, "forward/@mode"), "none") + xmltree.Get(network, "forward/@dev"),
		"bridge": xmltree.Get(network, "bridge/@name"),
		"DNS":    cmp.Or(xmltree.Get(network, "dns/@enable"), "yes") + xmltree.Canonical(xmltree.All(network, "dns/forwarder")...),
	}
	for _, ip := range xmltree.All(network, "ip") {
		aspects["addresses"] += netxml.Subnet(ip).String() + " "
		if netxml.HasDHCP(ip) {
			aspects["DHCP"] += strconv.Itoa(netxml.Subnet(ip).Addr().BitLen()) + " "
		}
		aspects["network boot"] += xmltree.Canonical(xmltree.Find(ip, "dhcp/bootp"), xmltree.Find(ip, "tftp"))
	}
	for _, option := range xmltree.All(network, "options/option") {
		aspects["dnsmasq options"] += xmltree.Canonical(option)
	}
	rest := without(network, "name", "uuid", "metadata", "title", "description", "forward", "bridge", "mac", "dns", "ip", "options")
	for part := range rest.ChildElementsSeq() {
		aspects[part.Tag] += xmltree.Canonical(part)
	}
	return aspects
}
