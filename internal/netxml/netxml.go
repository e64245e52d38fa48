// Package netxml says what the parts of a network definition mean.
package netxml

import (
	"net"
	"net/netip"
	"strconv"

	"github.com/beevik/etree"

	"holdfast/internal/xmltree"
)

// Section is a kind of entry that libvirt can change in a running network.
type Section string

// The sections, by their path from <network> or from <ip>.
const (
	DNSHost   Section = "dns/host"
	DNSSRV    Section = "dns/srv"
	DNSTXT    Section = "dns/txt"
	DHCPHost  Section = "dhcp/host"
	DHCPRange Section = "dhcp/range"
)

// Edit adds an entry to a network, or deletes one.
type Edit struct {
	Delete  bool
	Section Section
	// Subnet is the index of the <ip> that holds a DHCP entry, else -1.
	Subnet int
	Entry  *etree.Element
}

// Subnet returns the address and prefix of a network's <ip> or <route>.
func Subnet(ip *etree.Element) netip.Prefix {
	address, _ := netip.ParseAddr(xmltree.Get(ip, "@address"))
	bits, err := strconv.Atoi(xmltree.Get(ip, "@prefix"))
	if mask := net.ParseIP(xmltree.Get(ip, "@netmask")).To4(); mask != nil {
		bits, _ = net.IPMask(mask).Size()
	} else if err != nil && address.Is4() {
		bits, _ = net.IP(address.AsSlice()).DefaultMask().Size()
	} else if err != nil {
		bits = 64
	}
	return netip.PrefixFrom(address, bits)
}

// SubnetLike returns a network's <ip> that has the address and prefix of another, or nil.
func SubnetLike(network, ip *etree.Element) *etree.Element {
	for _, candidate := range xmltree.All(network, "ip") {
		if Subnet(candidate) == Subnet(ip) {
			return candidate
		}
	}
	return nil
}

// HasDHCP reports whether an <ip> has a DHCP server.
func HasDHCP(ip *etree.Element) bool { return xmltree.Find(ip, "dhcp") != nil }

// WithRecordsOf returns a copy of a definition that has another's entries in each [Section].
func WithRecordsOf(definition, other *etree.Element) *etree.Element {
	definition = definition.Copy()
	xmltree.Transfer(other, definition, string(DNSHost), string(DNSSRV), string(DNSTXT))
	for _, ip := range xmltree.All(definition, "ip") {
		if same := SubnetLike(other, ip); same != nil {
			xmltree.Transfer(same, ip, string(DHCPHost), string(DHCPRange))
		}
	}
	return definition
}
