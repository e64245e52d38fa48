package classic

import (
	"cmp"
	"fmt"
	"math"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"holdfast/internal/check"
	"holdfast/internal/dhcp"
	tf "holdfast/internal/tfserver"
)

// fewestHostBits leaves a subnet room for the host and some guests.
const fewestHostBits = 3

var (
	bridgePattern = regexp.MustCompile(`^[^/\s:]{1,15}$`)
	// A line break or a comma would be more configuration to dnsmasq.
	dnsNamePattern = regexp.MustCompile(`^[^\s,#"/]+$`)
	oneLinePattern = regexp.MustCompile(`^[^\r\n]*$`)
)

func checkDNSName(name tf.String) error { return check.Pattern(name, dnsNamePattern, "a DNS name") }

func checkHostname(name tf.String) error {
	if name.Get() != "" && !dhcp.IsHostname(name.Get()) {
		return fmt.Errorf("%q is not a host name that libvirt takes: a letter, then letters, digits, dots and hyphens", name.Get())
	}
	return nil
}

func (networks) Validate(m *networkModel, problems *tf.Problems) {
	problems.Check("name", check.Name(m.Name, check.LongestName))
	problems.Check("mode", check.Choice(m.Mode, "nat", "none", "route", "open", "bridge"))
	problems.Check("bridge", check.Pattern(m.Bridge, bridgePattern, "a device name of at most 15 characters"))
	problems.Check("domain", checkDNSName(m.Domain))
	problems.Check("mtu", check.Range(m.MTU, 0, math.MaxUint16))
	switch mode := check.Word(m.Mode); {
	case m.Mode.IsUnknown():
	case mode == "bridge" && check.Omitted(m.Bridge):
		problems.Addf("bridge", "bridge mode needs the name of an existing bridge on the host")
	case mode != "bridge" && mode != "none" && !m.Addresses.IsUnknown() && len(m.Addresses.Get()) == 0 && m.stylesheetText() == "" && !m.stylesheetIsUnknown():
		problems.Addf("addresses", `%s mode needs a subnet, such as ["10.0.0.0/24"]`, cmp.Or(mode, "nat"))
	}
	for i, cidr := range m.Addresses.Get() {
		problems.Check(tf.Index("addresses", i), check.CIDR(cidr))
		if subnet, err := netip.ParsePrefix(cidr.Get()); err == nil && subnet.Addr().BitLen()-subnet.Bits() < fewestHostBits {
			problems.Addf(tf.Index("addresses", i), "%s leaves too few addresses for guests; use a shorter prefix", subnet)
		}
	}
	for i, route := range m.Routes.Get() {
		problems.Check(tf.Index("routes", i)+".cidr", check.CIDR(route.CIDR))
		problems.Check(tf.Index("routes", i)+".gateway", cmp.Or(check.Given(route.Gateway), check.Address(route.Gateway)))
	}
	if block := tf.First(m.DHCP); block != nil {
		block.validate(m, problems)
	}
	if block := tf.First(m.DNS); block != nil {
		block.validate(problems)
	}
	if block := tf.First(m.Dnsmasq); block != nil {
		for i, option := range block.Options.Get() {
			problems.Check(tf.Index("dnsmasq_options[0].options", i), cmp.Or(check.Given(option.Name),
				check.Pattern(tf.Known(option.line()), oneLinePattern, "one line")))
		}
	}
}

func (b *dhcpBlock) validate(m *networkModel, problems *tf.Problems) {
	inSubnet := func(ip tf.String) error {
		if err := cmp.Or(check.Given(ip), check.Address(ip)); err != nil || ip.IsUnknown() || !m.Addresses.IsKnown() {
			return err
		}
		if !slices.ContainsFunc(m.Addresses.Get(), func(cidr tf.String) bool {
			return cidr.IsUnknown() || gateway(cidr.Get()).Contains(address(ip.Get()))
		}) {
			return fmt.Errorf("%s is in none of the network's addresses, %s", ip.Get(), strings.Join(tf.Elements(m.Addresses), " and "))
		}
		return nil
	}
	for i, r := range b.Ranges.Get() {
		at := tf.Index("dhcp[0].ranges", i)
		problems.Check(at, cmp.Or(inSubnet(r.Start), inSubnet(r.End)))
		if end := address(r.End.Get()); end.IsValid() && end.Less(address(r.Start.Get())) {
			problems.Addf(at, "it ends at %s, before its start, %s", end, r.Start.Get())
		}
	}
	for i, host := range b.Hosts.Get() {
		at := tf.Index("dhcp[0].hosts", i)
		problems.Check(at, cmp.Or(inSubnet(host.IP), check.MAC(host.MAC), checkHostname(host.Name)))
		if check.Omitted(host.MAC) && check.Omitted(host.Name) {
			problems.Addf(at, "set mac or name, to say who gets the address")
		}
	}
}

func (b *dnsBlock) validate(problems *tf.Problems) {
	for i, forwarder := range b.Forwarders.Get() {
		at := tf.Index("dns[0].forwarders", i)
		problems.Check(at, cmp.Or(check.Address(forwarder.Address), checkDNSName(forwarder.Domain)))
		if check.Omitted(forwarder.Address) && check.Omitted(forwarder.Domain) {
			problems.Addf(at, "set address, domain or both")
		}
	}
	for _, host := range b.Hosts.Get() {
		problems.Check("dns[0].hosts", cmp.Or(check.Address(host.IP), checkDNSName(host.Hostname)))
		if check.Omitted(host.IP) || check.Omitted(host.Hostname) {
			problems.Addf("dns[0].hosts", "each needs both ip and hostname")
		}
	}
	for i, srv := range b.SRVs.Get() {
		at := tf.Index("dns[0].srvs", i)
		problems.Check(at+".service", cmp.Or(check.Given(srv.Service), checkDNSName(srv.Service)))
		problems.Check(at+".protocol", cmp.Or(check.Given(srv.Protocol), checkDNSName(srv.Protocol)))
		problems.Check(at, cmp.Or(checkDNSName(srv.Domain), checkDNSName(srv.Target), check.Port(srv.Port), check.Port(srv.Priority), check.Port(srv.Weight)))
	}
}
