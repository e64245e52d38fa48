package xmlschema

import (
	"cmp"
	"net/netip"
	"time"

	"github.com/beevik/etree"

	"holdfast/internal/check"
	"holdfast/internal/dhcp"
	"holdfast/internal/domain"
	"holdfast/internal/domxml"
	tf "holdfast/internal/tfserver"
	"holdfast/internal/virt"
)

const defaultAddressTimeout = 300

func checkAddressSource(source tf.String) error {
	return check.Choice(source, "lease", "agent", "arp", "any")
}

func addressSources(name tf.String) []virt.AddressSource {
	sources := map[string]virt.AddressSource{"lease": virt.Leases, "agent": virt.Agent, "arp": virt.ARP}
	if source, named := sources[check.Word(name)]; named {
		return []virt.AddressSource{source}
	}
	return []virt.AddressSource{virt.Leases, virt.Agent, virt.ARP}
}

func validateWait(wait tf.Object, at string, problems *tf.Problems) {
	problems.Check(at+".source", checkAddressSource(text(wait, "source")))
	problems.Check(at+".family", check.Choice(text(wait, "family"), "ipv4", "ipv6", "any"))
	if timeout, ok := wait["timeout"].(int64); ok {
		problems.Check(at+".timeout", check.Range(tf.Known(timeout), 0, longestTimeout))
	}
}

// waits takes the interfaces' rendering, in which each has its MAC address.
func (m *domainModel) waits(desired *etree.Element) (waits []domain.Wait) {
	families := map[string]func(netip.Addr) bool{"ipv4": netip.Addr.Is4, "ipv6": netip.Addr.Is6}
	rendered := domxml.Interfaces(desired)
	for i, nic := range m.Definition.Get().Objects("devices", "interfaces") {
		if wait := nic.Object("wait_for_ip"); wait != nil {
			timeout, _ := wait["timeout"].(int64)
			waits = append(waits, domain.Wait{
				For:     []dhcp.Reservation{{MAC: domxml.MAC(rendered[i]), Network: domxml.Network(rendered[i])}},
				Sources: addressSources(text(wait, "source")), Accepts: families[check.Word(text(wait, "family"))],
				Timeout: time.Duration(cmp.Or(timeout, defaultAddressTimeout)) * time.Second, Limit: "wait_for_ip.timeout",
			})
		}
	}
	return waits
}
