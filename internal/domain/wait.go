package domain

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/beevik/etree"

	"holdfast/internal/dhcp"
	"holdfast/internal/virt"
)

// Wait says which of a running guest's interfaces must have an address before
// a create or an update is done.
type Wait struct {
	For []dhcp.Reservation
	// Reserve has the addresses that each gets reserved for it, unless it names no
	// network.
	Reserve bool
	Sources []virt.AddressSource
	// Accepts, if it is set, says which addresses count.
	Accepts func(netip.Addr) bool
	Timeout time.Duration
	// Limit names the argument that Timeout comes from.
	Limit string
}

func (s Spec) awaited() (nics []dhcp.Reservation) {
	for _, wait := range s.Waits {
		nics = append(nics, wait.For...)
	}
	return nics
}

// awaitAddresses takes the new network's definition for each interface that has
// moved. The guest and the ARP table still show its old address for a while.
func awaitAddresses(ctx context.Context, d virt.Domain, spec Spec, movedTo map[string]*etree.Element) error {
	for _, wait := range spec.Waits {
		if spec.Running && !spec.Start.Paused && len(wait.For) > 0 {
			if err := wait.await(ctx, d, movedTo); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w Wait) await(ctx context.Context, d virt.Domain, movedTo map[string]*etree.Element) error {
	var macs []string
	for _, nic := range w.For {
		macs = append(macs, nic.MAC)
	}
	var found addressBook
	var tried []string
	err := virt.Await(ctx, w.Timeout, func(ctx context.Context) (bool, error) {
		if active, err := d.IsActive(ctx); err != nil {
			return false, err
		} else if !active {
			return false, errors.New("the guest stopped before it had an address")
		}
		addresses, sources, err := readAddresses(ctx, d, macs, w.Accepts, w.Sources)
		if err != nil {
			return false, err
		}
		found, tried = addresses, sources
		for mac, network := range movedTo {
			if !slices.ContainsFunc(found[mac], func(address netip.Addr) bool { return dhcp.Serves(network, address) }) {
				delete(found, mac)
			}
		}
		return len(found) == len(macs), nil
	})
	if errors.Is(err, virt.ErrTimeout) {
		return fmt.Errorf("after %s there is no address for interface %s; tried %s. Check that the guest boots and configures "+
			"that interface; outside libvirt's DHCP it needs qemu-guest-agent. The limit is %s",
			w.Timeout, strings.Join(slices.DeleteFunc(macs, found.usable), ", "), strings.Join(tried, ", "), w.Limit)
	}
	for _, nic := range w.For {
		// DHCPv6 cannot pin an address to an interface, and most come by SLAAC anyway.
		nic.Addresses = slices.DeleteFunc(found[nic.MAC], netip.Addr.Is6)
		if err == nil && w.Reserve && nic.Network != "" && len(nic.Addresses) > 0 {
			err = dhcp.Reserve(ctx, d.Client(), nic, macOwner(d.Client()))
		}
	}
	return err
}
