package classic

import (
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
