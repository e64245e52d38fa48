package virt

import (
	"context"

	"github.com/beevik/etree"
	"github.com/digitalocean/go-libvirt"
	"github.com/google/uuid"

	"holdfast/internal/netxml"
	"holdfast/internal/xmltree"
)

// Network is a handle on a network.
type Network struct {
	client *Client
	ref    libvirt.Network
}

// Network returns the handle for a UUID, which is all that libvirt looks at.
func (c *Client) Network(id uuid.UUID, name string) Network {
	return Network{c, libvirt.Network{Name: name, UUID: libvirt.UUID(id)}}
}

func (c *Client) network(ctx context.Context, rpc func(*libvirt.Libvirt) (libvirt.Network, error)) (Network, error) {
	ref, err := query(ctx, c, rpc)
	return Network{c, ref}, err
}

// LookUpNetwork finds a network by name.
func (c *Client) LookUpNetwork(ctx context.Context, name string) (Network, error) {
	return c.network(ctx, func(l *libvirt.Libvirt) (libvirt.Network, error) { return l.NetworkLookupByName(name) })
}

// LookUpNetworkByUUID finds a network by UUID.
func (c *Client) LookUpNetworkByUUID(ctx context.Context, id uuid.UUID) (Network, error) {
	return c.network(ctx, func(l *libvirt.Libvirt) (libvirt.Network, error) { return l.NetworkLookupByUUID(libvirt.UUID(id)) })
}

// bridgeNames is a lock. libvirt can give two networks that are defined at the same
// time the same bridge.
const bridgeNames = "bridge names"

// DefineNetwork stores a persistent definition, in place of any with its UUID.
func (c *Client) DefineNetwork(ctx context.Context, definition *etree.Element) (Network, error) {
	unlock, err := c.Lock(ctx, bridgeNames)
	if err != nil {
		return Network{}, err
	}
	defer unlock()
	text := xmltree.String(definition)
	return c.network(ctx, func(l *libvirt.Libvirt) (libvirt.Network, error) { return l.NetworkDefineXML(text) })
}

// StartTransientNetwork runs a network that is gone once it is stopped.
func (c *Client) StartTransientNetwork(ctx context.Context, definition *etree.Element) (Network, error) {
	unlock, err := c.Lock(ctx, bridgeNames)
	if err != nil {
		return Network{}, err
	}
	defer unlock()
	text := xmltree.String(definition)
	ref, err := call(ctx, c, func(l *libvirt.Libvirt) (libvirt.Network, error) { return l.NetworkCreateXML(text) })
	return Network{c, ref}, err
}

// Client returns the hypervisor that the network is on.
func (n Network) Client() *Client { return n.client }

// Name returns the network's name.
func (n Network) Name() string { return n.ref.Name }

// UUID returns the network's UUID.
func (n Network) UUID() uuid.UUID { return uuid.UUID(n.ref.UUID) }

// Lock keeps this client's other users from changing the network.
func (n Network) Lock(ctx context.Context) (unlock func(), err error) {
	return n.client.Lock(ctx, "network "+n.Name())
}

// Persistent returns the stored definition.
func (n Network) Persistent(ctx context.Context) (*etree.Element, error) {
	return n.client.document(ctx, func(l *libvirt.Libvirt) (string, error) {
		return l.NetworkGetXMLDesc(n.ref, uint32(libvirt.NetworkXMLInactive))
	})
}

// Definitions returns the stored definition and, while the network runs, the
// live one.
func (n Network) Definitions(ctx context.Context) (persistent, live *etree.Element, err error) {
	if persistent, err = n.Persistent(ctx); err != nil {
		return nil, nil, err
	}
	active, err := query(ctx, n.client, func(l *libvirt.Libvirt) (int32, error) { return l.NetworkIsActive(n.ref) })
	if err != nil || active == 0 {
		return persistent, nil, err
	}
	live, err = n.client.document(ctx, func(l *libvirt.Libvirt) (string, error) { return l.NetworkGetXMLDesc(n.ref, 0) })
	return persistent, live, err
}

// Autostart reports whether the network starts with the host.
func (n Network) Autostart(ctx context.Context) (bool, error) {
	on, err := query(ctx, n.client, func(l *libvirt.Libvirt) (int32, error) { return l.NetworkGetAutostart(n.ref) })
	return on == 1, err
}

// SetAutostart sets whether the network starts with the host.
func (n Network) SetAutostart(ctx context.Context, on bool) error {
	return n.client.do(ctx, func(l *libvirt.Libvirt) error { return l.NetworkSetAutostart(n.ref, flag(on)) })
}

// Start starts the network.
func (n Network) Start(ctx context.Context) error {
	return n.client.do(ctx, func(l *libvirt.Libvirt) error { return l.NetworkCreate(n.ref) })
}

// Stop stops the network, which leaves its guests unplugged.
func (n Network) Stop(ctx context.Context) error {
	return n.client.do(ctx, func(l *libvirt.Libvirt) error { return l.NetworkDestroy(n.ref) })
}

// Undefine removes the stored definition.
func (n Network) Undefine(ctx context.Context) error {
	return n.client.do(ctx, func(l *libvirt.Libvirt) error { return l.NetworkUndefine(n.ref) })
}

var sections = map[netxml.Section]libvirt.NetworkUpdateSection{
	netxml.DNSHost:   libvirt.NetworkSectionDNSHost,
	netxml.DNSSRV:    libvirt.NetworkSectionDNSSrv,
	netxml.DNSTXT:    libvirt.NetworkSectionDNSTxt,
	netxml.DHCPHost:  libvirt.NetworkSectionIPDhcpHost,
	netxml.DHCPRange: libvirt.NetworkSectionIPDhcpRange,
}

// Edit changes the live definition or else the stored one, without a restart.
func (n Network) Edit(ctx context.Context, edit netxml.Edit, live bool) error {
	command, scope := libvirt.NetworkUpdateCommandAddLast, libvirt.NetworkUpdateAffectConfig
	if edit.Delete {
		command = libvirt.NetworkUpdateCommandDelete
	}
	if live {
		scope = libvirt.NetworkUpdateAffectLive
	}
	text := xmltree.String(edit.Entry)
	return n.client.do(ctx, func(l *libvirt.Libvirt) error {
		return l.NetworkUpdateCompat(n.ref, command, sections[edit.Section], int32(edit.Subnet), text, scope)
	})
}
