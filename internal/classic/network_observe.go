package classic

import (
	"cmp"
	"slices"
	"strings"

	"github.com/beevik/etree"

	"holdfast/internal/check"
	"holdfast/internal/frontend"
	"holdfast/internal/netxml"
	tf "holdfast/internal/tfserver"
	"holdfast/internal/xmltree"
)

// observeNetwork returns the model that a definition stands for. It always has a
// dhcp and a dns block.
func observeNetwork(definition *etree.Element) *networkModel {
	m := &networkModel{
		Network: frontend.Network{ID: attribute(definition, "uuid"), Name: attribute(definition, "name")}, Mode: tf.Known("none"),
		Bridge: attribute(definition, "bridge/@name"), Domain: attribute(definition, "domain/@name"), MTU: intAttribute(definition, "mtu/@size"),
		DHCP: one(observeDHCP(definition)), DNS: one(observeDNS(definition)),
		Addresses: observeAll(xmltree.All(definition, "ip"), func(ip *etree.Element) tf.String {
			subnet := netxml.Subnet(ip)
			if gateway(subnet.Masked().String()) == subnet {
				subnet = subnet.Masked()
			}
			return tf.Known(subnet.String())
		}),
		Routes: observeAll(xmltree.All(definition, "route"), func(route *etree.Element) routeBlock {
			return routeBlock{CIDR: tf.Known(netxml.Subnet(route).String()), Gateway: attribute(route, "@gateway")}
		}),
	}
	if xmltree.Find(definition, "forward") != nil {
		m.Mode.Set(cmp.Or(xmltree.Get(definition, "forward/@mode"), "nat"))
	}
	if options := xmltree.All(definition, "options/option"); len(options) > 0 {
		m.Dnsmasq = one(dnsmasqBlock{observeAll(options, func(option *etree.Element) dnsmasqOption {
			name, value, _ := strings.Cut(xmltree.Get(option, "@value"), "=")
			return dnsmasqOption{Name: tf.NonZero(name), Value: tf.NonZero(value)}
		})})
	}
	return m
}

func observeDHCP(definition *etree.Element) dhcpBlock {
	return dhcpBlock{
		Enabled: tf.Known(definition.FindElement("ip/dhcp") != nil || xmltree.Find(definition, "ip") == nil),
		Ranges: observeAll(definition.FindElements("ip/dhcp/range"), func(r *etree.Element) dhcpRange {
			return dhcpRange{Start: attribute(r, "@start"), End: attribute(r, "@end")}
		}),
		Hosts: observeAll(definition.FindElements("ip/dhcp/host"), func(host *etree.Element) dhcpHost {
			return dhcpHost{IP: attribute(host, "@ip"), MAC: attribute(host, "@mac"), Name: attribute(host, "@name")}
		}),
	}
}

func observeDNS(definition *etree.Element) dnsBlock {
	return dnsBlock{
		Enabled:   tf.Known(xmltree.Get(definition, "dns/@enable") != "no"),
		LocalOnly: tf.NonZero(xmltree.Get(definition, "domain/@localOnly") == "yes"),
		Forwarders: observeAll(xmltree.All(definition, "dns/forwarder"), func(f *etree.Element) dnsForwarder {
			return dnsForwarder{Address: attribute(f, "@addr"), Domain: attribute(f, "@domain")}
		}),
		Hosts: observeAll(definition.FindElements("dns/host/hostname"), func(name *etree.Element) dnsHost {
			return dnsHost{IP: attribute(name.Parent(), "@ip"), Hostname: attribute(name, "")}
		}),
		SRVs: observeAll(xmltree.All(definition, "dns/srv"), func(srv *etree.Element) dnsSRV {
			return dnsSRV{
				Service: attribute(srv, "@service"), Protocol: attribute(srv, "@protocol"), Domain: attribute(srv, "@domain"), Target: attribute(srv, "@target"),
				Port: attribute(srv, "@port"), Priority: attribute(srv, "@priority"), Weight: attribute(srv, "@weight"),
			}
		}),
	}
}

func sameSubnet(a, b tf.String) bool { return a.IsKnown() && gateway(a.Get()) == gateway(b.Get()) }

func sameRoute(a, b routeBlock) bool { return a.render() == b.render() }

func sameRange(a, b dhcpRange) bool {
	return canonicalAddress(a.Start) == canonicalAddress(b.Start) && canonicalAddress(a.End) == canonicalAddress(b.End)
}

func sameReservation(a, b dhcpHost) bool {
	return canonicalAddress(a.IP) == canonicalAddress(b.IP) && check.Word(a.MAC) == check.Word(b.MAC) && a.Name.Get() == b.Name.Get()
}

// driftSettings covers what needs a restart, and so is read from the persistent
// definition alone.
func (m *networkModel) driftSettings(expected, actual *networkModel) {
	drift(&m.Mode, expected.Mode, actual.Mode)
	drift(&m.Bridge, expected.Bridge, actual.Bridge)
	drift(&m.Domain, expected.Domain, actual.Domain)
	drift(&m.MTU, expected.MTU, actual.MTU)
	lost := func(subnet tf.String) bool {
		return !slices.ContainsFunc(actual.Addresses.Get(), func(other tf.String) bool { return sameSubnet(subnet, other) })
	}
	if len(m.Addresses.Get()) > 0 && slices.ContainsFunc(expected.Addresses.Get(), lost) {
		m.Addresses = actual.Addresses
	}
	driftEntries(&m.Routes, expected.Routes, actual.Routes, sameRoute)
	driftBlocks(&m.Dnsmasq, expected.Dnsmasq, actual.Dnsmasq, func(m, expected, actual *dnsmasqBlock) {
		driftEntries(&m.Options, expected.Options, actual.Options, func(a, b dnsmasqOption) bool { return a.line() == b.line() })
	})
	driftBlocks(&m.DHCP, expected.DHCP, actual.DHCP, func(m, expected, actual *dhcpBlock) { follow(&m.Enabled, expected.Enabled, actual.Enabled) })
	driftBlocks(&m.DNS, expected.DNS, actual.DNS, func(m, expected, actual *dnsBlock) {
		if m.Enabled.Configured() || m.Enabled.Get() { // dmacvicar/libvirt stores false and leaves the server on.
			follow(&m.Enabled, expected.Enabled, actual.Enabled)
		}
		drift(&m.LocalOnly, expected.LocalOnly, actual.LocalOnly)
		driftEntries(&m.Forwarders, expected.Forwarders, actual.Forwarders, func(a, b dnsForwarder) bool { return a.render() == b.render() })
	})
}

// driftRecords covers what changes live, and so must be in both definitions.
func (m *networkModel) driftRecords(expected, actual *networkModel) {
	driftBlocks(&m.DHCP, expected.DHCP, actual.DHCP, func(m, expected, actual *dhcpBlock) {
		driftEntries(&m.Ranges, expected.Ranges, actual.Ranges, sameRange)
		driftEntries(&m.Hosts, expected.Hosts, actual.Hosts, sameReservation)
	})
	driftBlocks(&m.DNS, expected.DNS, actual.DNS, func(m, expected, actual *dnsBlock) {
		driftEntries(&m.Hosts, expected.Hosts, actual.Hosts, func(a, b dnsHost) bool { return a.key() == b.key() })
		driftEntries(&m.SRVs, expected.SRVs, actual.SRVs, func(a, b dnsSRV) bool { return a.render() == b.render() })
	})
}
