package classic

import (
	"context"
	"net/netip"
	"slices"
	"strings"

	"github.com/beevik/etree"
	"libvirt.org/go/libvirtxml"

	"holdfast/internal/check"
	"holdfast/internal/domxml"
	tf "holdfast/internal/tfserver"
	"holdfast/internal/xmltree"
)

func (m *networkModel) render(ctx context.Context) (*etree.Element, error) {
	mode := check.Word(m.Mode)
	network := &libvirtxml.Network{
		Name:           m.Name.Get(),
		Bridge:         &libvirtxml.NetworkBridge{Name: m.Bridge.Get()},
		DnsmasqOptions: &libvirtxml.NetworkDnsmasqOptions{},
	}
	if mode != "none" {
		network.Forward = &libvirtxml.NetworkForward{Mode: mode}
	}
	dns := tf.First(m.DNS)
	if mode != "bridge" { // A host's own bridge has no addresses or servers of libvirt's.
		network.Bridge.STP = "on"
		for _, cidr := range tf.Elements(m.Addresses) {
			network.IPs = append(network.IPs, renderSubnet(gateway(cidr), tf.First(m.DHCP)))
		}
		if dns != nil {
			network.DNS = dns.render()
		}
	}
	if m.Domain.Get() != "" {
		network.Domain = &libvirtxml.NetworkDomain{Name: m.Domain.Get()}
		if dns != nil && dns.LocalOnly.Get() {
			network.Domain.LocalOnly = "yes"
		}
	}
	if m.MTU.Get() != 0 {
		network.MTU = &libvirtxml.NetworkMTU{Size: uint(m.MTU.Get())}
	}
	for _, route := range m.Routes.Get() {
		network.Routes = append(network.Routes, route.render())
	}
	if block := tf.First(m.Dnsmasq); block != nil {
		for _, option := range block.Options.Get() {
			network.DnsmasqOptions.Option = append(network.DnsmasqOptions.Option, libvirtxml.NetworkDnsmasqOption{Value: option.line()})
		}
	}
	definition, err := xmltree.From(network)
	if err != nil {
		return nil, err
	}
	return m.transform(ctx, definition)
}

// gateway returns the host's address in a subnet: the one written, or the first
// if that is the subnet's own.
func gateway(cidr string) netip.Prefix {
	subnet, _ := netip.ParsePrefix(cidr)
	if subnet == subnet.Masked() {
		return netip.PrefixFrom(subnet.Addr().Next(), subnet.Bits())
	}
	return subnet
}

func renderSubnet(subnet netip.Prefix, dhcp *dhcpBlock) libvirtxml.NetworkIP {
	ip := libvirtxml.NetworkIP{Family: "ipv4", Address: subnet.Addr().String(), Prefix: uint(subnet.Bits())}
	if subnet.Addr().Is6() {
		ip.Family = "ipv6"
	}
	if dhcp == nil {
		dhcp = &dhcpBlock{}
	}
	if !dhcp.Enabled.Or(true) {
		return ip
	}
	ip.DHCP = &libvirtxml.NetworkDHCP{}
	for _, r := range dhcp.Ranges.Get() {
		if subnet.Contains(address(r.Start.Get())) {
			ip.DHCP.Ranges = append(ip.DHCP.Ranges, libvirtxml.NetworkDHCPRange{Start: canonicalAddress(r.Start), End: canonicalAddress(r.End)})
		}
	}
	if ip.DHCP.Ranges == nil {
		ip.DHCP.Ranges = defaultRanges(subnet)
	}
	for _, host := range dhcp.Hosts.Get() {
		if subnet.Contains(address(host.IP.Get())) {
			ip.DHCP.Hosts = append(ip.DHCP.Hosts, libvirtxml.NetworkDHCPHost{MAC: check.Word(host.MAC), Name: host.Name.Get(), IP: canonicalAddress(host.IP)})
		}
	}
	return ip
}

// defaultRanges cover a subnet but for its ends and the host, as far as the 16
// bits that libvirt allows a range.
func defaultRanges(subnet netip.Prefix) (ranges []libvirtxml.NetworkDHCPRange) {
	host := subnet.Addr()
	span := netip.PrefixFrom(host, max(subnet.Bits(), host.BitLen()-16)).Masked()
	top := span.Addr().AsSlice()
	for bit := span.Bits(); bit >= 0 && bit < host.BitLen(); bit++ {
		top[bit/8] |= 0x80 >> (bit % 8)
	}
	broadcast, _ := netip.AddrFromSlice(top)
	for _, ends := range [][2]netip.Addr{{span.Addr().Next(), host.Prev()}, {host.Next(), broadcast.Prev()}} {
		if ends[0].Compare(ends[1]) <= 0 {
			ranges = append(ranges, libvirtxml.NetworkDHCPRange{Start: ends[0].String(), End: ends[1].String()})
		}
	}
	return ranges
}

func (b *dnsBlock) render() *libvirtxml.NetworkDNS {
	dns := &libvirtxml.NetworkDNS{Enable: domxml.YesNo(b.Enabled.Or(true))}
	if !b.Enabled.Or(true) {
		return dns // libvirt refuses records for a server that is off.
	}
	for _, forwarder := range b.Forwarders.Get() {
		dns.Forwarders = append(dns.Forwarders, forwarder.render())
	}
	for _, srv := range b.SRVs.Get() {
		dns.SRVs = append(dns.SRVs, srv.render())
	}
	for _, host := range slices.SortedFunc(slices.Values(b.Hosts.Get()), func(a, b dnsHost) int { return strings.Compare(a.key(), b.key()) }) {
		if ip := canonicalAddress(host.IP); len(dns.Host) == 0 || dns.Host[len(dns.Host)-1].IP != ip {
			dns.Host = append(dns.Host, libvirtxml.NetworkDNSHost{IP: ip})
		}
		entry := &dns.Host[len(dns.Host)-1]
		entry.Hostnames = append(entry.Hostnames, libvirtxml.NetworkDNSHostHostname{Hostname: host.Hostname.Get()})
	}
	return dns
}

func (h dnsHost) key() string { return canonicalAddress(h.IP) + " " + h.Hostname.Get() }

func (f dnsForwarder) render() libvirtxml.NetworkDNSForwarder {
	return libvirtxml.NetworkDNSForwarder{Addr: canonicalAddress(f.Address), Domain: f.Domain.Get()}
}

func (s dnsSRV) render() libvirtxml.NetworkDNSSRV {
	return libvirtxml.NetworkDNSSRV{
		Service: s.Service.Get(), Protocol: s.Protocol.Get(), Domain: s.Domain.Get(), Target: s.Target.Get(),
		Port: number(s.Port), Priority: number(s.Priority), Weight: number(s.Weight),
	}
}

func (r routeBlock) render() libvirtxml.NetworkRoute {
	destination, _ := netip.ParsePrefix(r.CIDR.Get())
	route := libvirtxml.NetworkRoute{Address: destination.Addr().String(), Prefix: uint(max(destination.Bits(), 0)), Gateway: canonicalAddress(r.Gateway)}
	if destination.Addr().Is6() {
		route.Family = "ipv6"
	}
	return route
}

func (o dnsmasqOption) line() string {
	if o.Value.Get() == "" {
		return o.Name.Get()
	}
	return o.Name.Get() + "=" + o.Value.Get()
}
