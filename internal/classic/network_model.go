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
	"holdfast/internal/frontend"
	tf "holdfast/internal/tfserver"
)

type networkModel struct {
	frontend.Network
	Mode      tf.String             `tf:"mode" default:"nat" doc:"nat, route, open, none for an isolated network, or bridge for an existing host bridge."`
	Addresses tf.List[tf.String]    `tf:"addresses" doc:"Subnets in CIDR notation. The host takes the address given, or the first if that is the subnet's own."`
	Bridge    tf.String             `tf:"bridge,filled" doc:"Name of the bridge device. Required in bridge mode."`
	Domain    tf.String             `tf:"domain" doc:"DNS domain of the guests."`
	MTU       tf.Int                `tf:"mtu" doc:"MTU of the bridge."`
	DHCP      tf.List[dhcpBlock]    `tf:"dhcp,block,max1,inherit" doc:"The DHCP server, which is on by default."`
	DNS       tf.List[dnsBlock]     `tf:"dns,block,max1,inherit" doc:"The DNS server, which is on by default."`
	Routes    tf.List[routeBlock]   `tf:"routes,block" doc:"A static route on the host."`
	Dnsmasq   tf.List[dnsmasqBlock] `tf:"dnsmasq_options,block,max1" doc:"Lines for dnsmasq's configuration."`
	stylesheet
}

type dhcpBlock struct {
	Enabled tf.Bool            `tf:"enabled" default:"true" doc:"Whether to serve DHCP."`
	Ranges  tf.List[dhcpRange] `tf:"ranges,block,adopt" doc:"Addresses to hand out, in place of the whole subnet."`
	Hosts   tf.List[dhcpHost]  `tf:"hosts,block,adopt" doc:"A reservation."`
}

type dhcpRange struct {
	Start tf.String `tf:"start,required" doc:"First address."`
	End   tf.String `tf:"end,required" doc:"Last address."`
}

type dhcpHost struct {
	IP   tf.String `tf:"ip,required" doc:"The address to reserve."`
	MAC  tf.String `tf:"mac" doc:"MAC address of the interface that gets it. Only for IPv4."`
	Name tf.String `tf:"name" doc:"Host name of the guest."`
}

type dnsBlock struct {
	Enabled    tf.Bool               `tf:"enabled,adopt" default:"true" doc:"Whether to serve DNS."`
	LocalOnly  tf.Bool               `tf:"local_only" doc:"Never forward queries for the network's domain."`
	Forwarders tf.List[dnsForwarder] `tf:"forwarders,block" doc:"A server to forward queries to."`
	Hosts      tf.List[dnsHost]      `tf:"hosts,block,set" doc:"An address record."`
	SRVs       tf.List[dnsSRV]       `tf:"srvs,block" doc:"An SRV record."`
}

type dnsForwarder struct {
	Address tf.String `tf:"address" doc:"Address of the server. Without it, the domain is resolved locally."`
	Domain  tf.String `tf:"domain" doc:"Forward only queries for this domain."`
}

type dnsHost struct {
	IP       tf.String `tf:"ip" doc:"The address."`
	Hostname tf.String `tf:"hostname" doc:"The name."`
}

type dnsSRV struct {
	Service  tf.String `tf:"service" doc:"Name of the service, without the underscore."`
	Protocol tf.String `tf:"protocol" doc:"tcp or udp."`
	Domain   tf.String `tf:"domain" doc:"Domain of the record."`
	Target   tf.String `tf:"target" doc:"Host that offers the service."`
	Port     tf.String `tf:"port" doc:"Port of the service."`
	Priority tf.String `tf:"priority" doc:"Priority of the target."`
	Weight   tf.String `tf:"weight" doc:"Weight of the target."`
}

type routeBlock struct {
	CIDR    tf.String `tf:"cidr,required" doc:"The destination."`
	Gateway tf.String `tf:"gateway,required" doc:"Address on this network that leads there."`
}

type dnsmasqBlock struct {
	Options tf.List[dnsmasqOption] `tf:"options,block" doc:"One option."`
}

type dnsmasqOption struct {
	Name  tf.String `tf:"option_name" doc:"Name of the option."`
	Value tf.String `tf:"option_value" doc:"Its value, if it takes one."`
}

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
	switch mode := lower(m.Mode); {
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
