// Package dhcp keeps a network's fixed addresses for the interfaces of domains.
package dhcp

import (
	"context"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/beevik/etree"

	"holdfast/internal/netxml"
	"holdfast/internal/virt"
	"holdfast/internal/xmltree"
)

// Reservation ties an interface to its addresses on a network. DHCPv6 does not
// see MAC addresses, and goes by the host name.
type Reservation struct {
	Network, MAC, Hostname string
	Addresses              []netip.Addr
}

var hostname = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9._-]*$`)

// IsHostname reports whether libvirt and dnsmasq take a name in a reservation.
func IsHostname(name string) bool { return len(name) <= 253 && hostname.MatchString(name) }

// entry is a <host> in one of a network's subnets.
type entry struct {
	subnet int
	host   *etree.Element
}

func (e entry) mac() string  { return strings.ToLower(xmltree.Get(e.host, "@mac")) }
func (e entry) name() string { return xmltree.Get(e.host, "@name") }

func (e entry) address() netip.Addr {
	address, _ := netip.ParseAddr(xmltree.Get(e.host, "@ip"))
	return address
}

func entries(network *etree.Element) []entry {
	var all []entry
	for i, subnet := range xmltree.All(network, "ip") {
		for _, host := range xmltree.All(subnet, "dhcp/host") {
			all = append(all, entry{i, host})
		}
	}
	return all
}

// subnetOf returns the index of the subnet whose DHCP server could hand the
// address out, or -1.
func subnetOf(network *etree.Element, address netip.Addr) int {
	return slices.IndexFunc(xmltree.All(network, "ip"), func(subnet *etree.Element) bool {
		return netxml.HasDHCP(subnet) && netxml.Subnet(subnet).Contains(address)
	})
}

// Serves reports whether the network's DHCP server could hand the address out.
func Serves(network *etree.Element, address netip.Addr) bool { return subnetOf(network, address) >= 0 }

// Check returns an error for an address that a network with DHCP cannot give to
// a guest.
func Check(network *etree.Element, address netip.Addr) error {
	var subnets []string
	for _, ip := range xmltree.All(network, "ip") {
		subnet := netxml.Subnet(ip)
		if subnet.Addr() == address {
			return fmt.Errorf("%s is the host's own address on network %q", address, xmltree.Get(network, "name"))
		}
		if subnet.Contains(address) {
			return nil
		}
		if netxml.HasDHCP(ip) {
			subnets = append(subnets, subnet.Masked().String())
		}
	}
	if len(subnets) == 0 || address.IsLinkLocalUnicast() {
		return nil
	}
	return fmt.Errorf("%s is outside network %q, which has %s", address, xmltree.Get(network, "name"), strings.Join(subnets, " and "))
}

// Find returns what a network's definition reserves for an interface.
func Find(network *etree.Element, mac string) Reservation {
	found := Reservation{Network: xmltree.Get(network, "name"), MAC: mac}
	for _, e := range entries(network) {
		if strings.EqualFold(e.mac(), mac) {
			found.Hostname = e.name()
			found.Addresses = append(found.Addresses, e.address())
		}
	}
	return found
}

// Holds reports whether a network's definition reserves the address for an
// interface. An IPv6 address that is reserved at all counts.
func Holds(network *etree.Element, mac string, address netip.Addr) bool {
	return slices.ContainsFunc(entries(network), func(e entry) bool {
		return e.address() == address && (address.Is6() || strings.EqualFold(e.mac(), mac))
	})
}

// Owner returns the name of the domain that has a MAC address, or "".
type Owner func(ctx context.Context, mac string) (string, error)

// Reserve replaces what the interface has reserved, live where the network
// runs. It skips addresses that the network's DHCP server does not cover, and
// takes over reservations that no domain uses, as other tools leave them behind.
func Reserve(ctx context.Context, client *virt.Client, r Reservation, owner Owner) error {
	return edit(ctx, client, r.Network, func(network *etree.Element) (stale, wanted []entry, err error) {
		for _, e := range entries(network) {
			sameAddress := slices.Contains(r.Addresses, e.address())
			sameName := r.Hostname != "" && e.name() == r.Hostname
			if e.mac() != r.MAC && e.mac() != "" && (sameAddress || sameName) {
				user, err := owner(ctx, e.mac())
				switch {
				case err != nil:
					return nil, nil, err
				case user != "" && sameAddress:
					return nil, nil, fmt.Errorf("%s is already reserved for domain %q; choose another address", e.address(), user)
				case user != "":
					r.Hostname = "" // libvirt takes each name once.
					continue
				}
			}
			if e.mac() == r.MAC || sameAddress || sameName {
				stale = append(stale, e)
			}
		}
		return stale, r.entries(network), nil
	})
}

// entries holds one for each subnet, since libvirt takes no more for one guest.
func (r Reservation) entries(network *etree.Element) []entry {
	var wanted []entry
	for _, address := range r.Addresses {
		subnet := subnetOf(network, address)
		if subnet < 0 || address.Is6() && r.Hostname == "" || slices.ContainsFunc(wanted, func(e entry) bool { return e.subnet == subnet }) {
			continue
		}
		host := etree.NewElement("host")
		if address.Is4() {
			host.CreateAttr("mac", r.MAC)
		}
		if r.Hostname != "" {
			host.CreateAttr("name", r.Hostname)
		}
		host.CreateAttr("ip", address.String())
		wanted = append(wanted, entry{subnet, host})
	}
	return wanted
}

// Release removes the interface's reservations of the given addresses.
func Release(ctx context.Context, client *virt.Client, r Reservation) error {
	err := edit(ctx, client, r.Network, func(network *etree.Element) (stale, wanted []entry, err error) {
		for _, e := range entries(network) {
			if slices.Contains(r.Addresses, e.address()) && (e.mac() == r.MAC || e.mac() == "" && e.name() == r.Hostname) {
				stale = append(stale, e)
			}
		}
		return stale, nil, nil
	})
	return virt.Ignore(err, virt.ErrNotFound)
}

// edit decides for each of the two definitions apart, since they differ while a
// change to the network waits for its restart.
func edit(ctx context.Context, client *virt.Client, name string, decide func(*etree.Element) (stale, wanted []entry, err error)) error {
	network, err := client.LookUpNetwork(ctx, name)
	if err != nil {
		return err
	}
	unlock, err := network.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	persistent, live, err := network.Definitions(ctx)
	if err != nil {
		return err
	}
	// The stored definition goes last, as a later run takes it to say what is done.
	for _, definition := range []*etree.Element{live, persistent} {
		if definition == nil {
			continue
		}
		stale, wanted, err := decide(definition)
		if err != nil {
			return err
		}
		stale, wanted = lacking(stale, wanted), lacking(wanted, stale)
		for i, e := range slices.Concat(stale, wanted) {
			change := netxml.Edit{Delete: i < len(stale), Section: netxml.DHCPHost, Subnet: e.subnet, Entry: e.host}
			if err := network.Edit(ctx, change, definition == live); err != nil {
				return fmt.Errorf("reserving %s on network %q: %w", e.address(), name, err)
			}
		}
	}
	return nil
}

// lacking returns the entries that the others lack.
func lacking(list, others []entry) []entry {
	return slices.DeleteFunc(slices.Clone(list), func(e entry) bool {
		return slices.ContainsFunc(others, func(other entry) bool { return xmltree.Equal(e.host, other.host) })
	})
}
