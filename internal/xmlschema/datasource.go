package xmlschema

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"holdfast/internal/domain"
	"holdfast/internal/frontend"
	tf "holdfast/internal/tfserver"
	"holdfast/internal/virt"
)

func dataSources(h *host) map[string]tf.DataSourceType {
	return map[string]tf.DataSourceType{
		"libvirt_node_info": h.NodeInfo(func(n virt.Node) tf.String {
			return checksumID(fmt.Sprintf("%s-%d-%d-%d-%d-%d-%d", n.ModelName(), n.MemoryKiB, n.CPUs, n.Cells, n.Sockets, n.Cores, n.Threads))
		}),
		"libvirt_node_devices": h.NodeDevices(func(capability tf.String, names []string) tf.String {
			return checksumID(fmt.Sprintf("%s-%d", capability.Or("all"), len(names)))
		}),
		"libvirt_node_device_info":           frontend.DataSource(&h.Host, "One device of the hypervisor.", h.readNodeDevice),
		"libvirt_domain_interface_addresses": frontend.DataSource(&h.Host, "The addresses that a guest has now.", h.readAddresses),
	}
}

// checksumID gives the ids of 0.9, which are polynomial hashes to the base 31.
func checksumID(text string) tf.String {
	var sum int64
	for _, character := range text {
		sum = sum*31 + int64(character)
	}
	return tf.Known(strconv.FormatInt(max(sum, -sum), 10))
}

type guestAddresses struct {
	ID         tf.String               `tf:"id,computed" doc:"The domain's UUID."`
	Domain     tf.String               `tf:"domain,required" doc:"Name or UUID of the domain."`
	Source     tf.String               `tf:"source" doc:"Where to look: lease, agent, arp, or any of them. Defaults to any."`
	Interfaces tf.List[guestInterface] `tf:"interfaces,nested,computed" doc:"The interfaces of the first source that knows any."`
}

type guestInterface struct {
	Name      tf.String             `tf:"name,computed" doc:"The guest's name for it if the agent was asked, and else the host's."`
	MAC       tf.String             `tf:"hwaddr,computed" doc:"Its MAC address."`
	Addresses tf.List[guestAddress] `tf:"addrs,nested,computed" doc:"Its IP addresses."`
}

type guestAddress struct {
	Family  tf.String `tf:"type,computed" doc:"ipv4 or ipv6."`
	Address tf.String `tf:"addr,computed" doc:"The address."`
	Prefix  tf.Int    `tf:"prefix,computed" doc:"Length of its prefix."`
}

func (h *host) readAddresses(ctx context.Context, m *guestAddresses) error {
	if err := checkAddressSource(m.Source); err != nil {
		return tf.At("source", err)
	}
	d, err := frontend.LookUp(ctx, &h.Host, m.Domain.Get(), (*virt.Client).LookUpDomain, (*virt.Client).Domain)
	if err == nil {
		_, err = d.IsActive(ctx) // A handle made from a UUID need not exist.
	}
	if err != nil {
		return tf.At("domain", err)
	}
	nics, tried, err := domain.ReadInterfaces(ctx, d, addressSources(m.Source))
	if len(nics) == 0 && err == nil {
		tf.Warn(ctx, "A guest has no address", fmt.Sprintf("For domain %q, tried %s. An interface's wait_for_ip has an apply wait for one.",
			m.Domain.Get(), strings.Join(tried, ", ")))
	}
	m.ID.Set(d.UUID().String())
	interfaces := make([]guestInterface, len(nics))
	for i, nic := range nics {
		addresses := make([]guestAddress, len(nic.Addresses))
		for j, a := range nic.Addresses {
			family := "ipv6"
			if a.Addr().Is4() {
				family = "ipv4"
			}
			addresses[j] = guestAddress{tf.Known(family), tf.Known(a.Addr().String()), tf.Known(int64(a.Bits()))}
		}
		interfaces[i] = guestInterface{tf.Known(nic.Name), tf.NonZero(nic.MAC), tf.Known(addresses)}
	}
	m.Interfaces.Set(interfaces)
	return err
}
