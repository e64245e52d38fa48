package plan

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/beevik/etree"
	"github.com/stretchr/testify/assert"

	"holdfast/internal/xmltree"
)

func TestNetworkChanges(t *testing.T) {
	const (
		ours, theirs = `<host mac="a" ip="10.0.0.5"/>`, `<host mac="b" ip="10.0.0.6"/>`
		pool, small  = `<range start="10.0.0.2" end="10.0.0.254"/>`, `<range start="10.0.0.2" end="10.0.0.9"/>`
		ipv6, srv    = `<ip family="ipv6" address="fd00::1" prefix="64"/>`, `<srv service="s" protocol="tcp"/>`
	)
	subnet := func(gateway, dhcp string) string {
		return `<ip address="` + gateway + `" prefix="24">` + optional("<dhcp>%s</dhcp>", dhcp) + `</ip>`
	}
	ip := func(dhcp string) string { return subnet("10.0.0.1", dhcp) }
	dns := func(name string) string {
		return `<dns><host ip="10.0.0.5"><hostname>` + name + `</hostname></host></dns>`
	}
	// Stored defaults to last, and want to desired.
	tests := []struct{ name, last, desired, stored, want, steps, pending string }{
		{name: "DNS host", last: dns("a"), desired: dns("b"), steps: `delete -1 <host ip="10.0.0.5"/>, add -1 <host ip="10.0.0.5"><hostname>b</hostname></host>`},
		{name: "SRV", desired: "<dns>" + srv + "</dns>", steps: "add -1 " + srv},
		{name: "foreign DNS host", last: "<dns>" + srv + "</dns>", stored: strings.Replace(dns("a"), "<dns>", "<dns>"+srv, 1), want: dns("a"), steps: "delete -1 " + srv},
		{name: "DNS comes on", last: `<dns enable="no"/>`, desired: dns("a"), pending: "DNS"},
		{name: "range", last: ipv6 + ip(pool), desired: ipv6 + ip(small), steps: "delete 1 " + pool + ", add 1 " + small},
		{name: "reservation", last: ip(pool + ours), desired: ip(pool), stored: ip(pool + ours + theirs), want: ip(pool + theirs), steps: "delete 0 " + ours},
		{name: "DHCP comes on", last: ip(""), desired: ip(pool), pending: "DHCP"},
		{name: "another subnet", last: ip(pool), desired: ip(pool) + ipv6, pending: "addresses"},
		{name: "gateway", last: ip(small), desired: subnet("10.0.0.99", small), stored: ip(small + theirs), want: subnet("10.0.0.99", small+theirs), pending: "addresses"},
		{
			name: "netmask", last: ip(""), desired: `<ip address="10.0.0.1" prefix="16"/>`,
			stored: `<ip address="10.0.0.1" netmask="255.255.255.0"/>`, pending: "addresses",
		},
		{name: "domain", last: `<domain name="a"/>`, desired: `<domain name="b"/>`, pending: "domain"},
		{
			name: "to a host bridge", last: `<forward mode="nat"/>`, desired: `<forward mode="bridge"/><bridge name="br0"/>`,
			stored: `<forward mode="nat"><nat/></forward><bridge name="virbr1" stp="on" delay="0"/><mac address="m"/>`, pending: "bridge, mode",
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			network := func(content string) *etree.Element { return parse(t, "<network><name>n</name>"+content+"</network>") }
			last, desired, stored := network(test.last), network(test.desired), network(cmp.Or(test.stored, test.last))
			arguments := xmltree.Canonical(last, desired, stored)
			planned := Network(last, desired, stored, stored)
			var steps []string
			for _, step := range planned.Steps {
				steps = append(steps, fmt.Sprint(map[bool]string{true: "delete ", false: "add "}[step.Delete], step.Subnet, " ", xmltree.String(step.Entry)))
			}
			assert.Equal(t, test.steps, strings.Join(steps, ", "))
			assert.Equal(t, test.pending, strings.Join(planned.Pending, ", "))
			assert.Equal(t, xmltree.Canonical(network(cmp.Or(test.want, test.desired))), xmltree.Canonical(planned.Definition))
			assert.Equal(t, arguments, xmltree.Canonical(last, desired, stored))

			stopped := Network(last, desired, stored, nil)
			assert.Empty(t, stopped.Steps)
			assert.Empty(t, stopped.Pending)
			again := Network(last, desired, planned.Definition, planned.Definition)
			assert.Empty(t, again.Steps)
			assert.Empty(t, again.Pending)
		})
	}
}
