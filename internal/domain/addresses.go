package domain

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"holdfast/internal/virt"
)

// addressBook maps MAC addresses, in lower case, to IP addresses.
type addressBook map[string][]netip.Addr

// usable reports whether an interface has an address that others can reach.
func (a addressBook) usable(mac string) bool {
	return slices.ContainsFunc(a[mac], netip.Addr.IsGlobalUnicast)
}

// agentLimit keeps an agent that hangs from holding up a refresh.
const agentLimit = 6 * time.Second

// AddressesOf returns the addresses of one interface of a running guest.
func AddressesOf(ctx context.Context, d virt.Domain, mac string, sources []virt.AddressSource) ([]netip.Addr, error) {
	found, _, err := readAddresses(ctx, d, []string{mac}, nil, sources)
	return found[mac], err
}

// readAddresses takes each interface's from the first source that has a usable one,
// IPv4 first and link-local last. A source that cannot answer is passed over, and
// described in tried.
func readAddresses(ctx context.Context, d virt.Domain, macs []string, accepts func(netip.Addr) bool, sources []virt.AddressSource) (found addressBook, tried []string, err error) {
	found = addressBook{}
	for _, source := range sources {
		macs = slices.DeleteFunc(slices.Clone(macs), found.usable)
		if len(macs) == 0 {
			break
		}
		nics, outcome, err := ask(ctx, d, source)
		if err != nil {
			return nil, nil, err
		}
		tried = append(tried, outcome)
		reported := virt.ByMAC(nics)
		for _, mac := range macs {
			if accepts != nil {
				reported[mac] = slices.DeleteFunc(reported[mac], func(address netip.Addr) bool { return !accepts(address) })
			}
			if addressBook(reported).usable(mac) {
				found[mac] = slices.SortedStableFunc(slices.Values(reported[mac]), func(a, b netip.Addr) int { return rank(a) - rank(b) })
			}
		}
	}
	return found, tried, nil
}

// ReadInterfaces returns a guest's interfaces from the first source that knows
// any, and describes the sources that it tried.
func ReadInterfaces(ctx context.Context, d virt.Domain, sources []virt.AddressSource) (nics []virt.Interface, tried []string, err error) {
	for i := 0; i < len(sources) && len(nics) == 0 && err == nil; i++ {
		var outcome string
		nics, outcome, err = ask(ctx, d, sources[i])
		tried = append(tried, outcome)
	}
	return nics, tried, err
}

// ask also returns what to say of the source should its answer not do.
func ask(ctx context.Context, d virt.Domain, source virt.AddressSource) (nics []virt.Interface, outcome string, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, agentLimit, errNoAnswer)
	defer cancel()
	nics, err = d.Interfaces(ctx, source)
	if virt.Refused(err) || errors.Is(err, errNoAnswer) {
		return nil, fmt.Sprintf("%s (%s)", source, err), nil
	}
	return nics, source.String() + " (no address)", err
}

var errNoAnswer = errors.New("no answer")

func rank(address netip.Addr) int {
	switch {
	case !address.IsGlobalUnicast():
		return 2
	case address.Is6():
		return 1
	default:
		return 0
	}
}

// Sources returns where to look for addresses. The agent is the last resort
// unless it was asked for, and is left out of a mere refresh: it can be slow.
func Sources(agent, waiting bool) []virt.AddressSource {
	switch {
	case agent:
		return []virt.AddressSource{virt.Agent}
	case waiting:
		return []virt.AddressSource{virt.Leases, virt.ARP, virt.Agent}
	default:
		return []virt.AddressSource{virt.Leases, virt.ARP}
	}
}
