package netxml

import (
	"testing"

	"github.com/beevik/etree"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"holdfast/internal/xmltree"
)

func parse(t *testing.T, text string) *etree.Element {
	t.Helper()
	element, err := xmltree.Parse(text)
	require.NoError(t, err)
	return element
}

func TestSubnet(t *testing.T) {
	for attributes, want := range map[string]string{
		`address="10.0.0.1" prefix="24"`:           "10.0.0.1/24",
		`address="10.0.0.1" netmask="255.255.0.0"`: "10.0.0.1/16",
		`address="10.0.0.1"`:                       "10.0.0.1/8",
		`address="fd00::1"`:                        "fd00::1/64",
		`address="none"`:                           "invalid Prefix",
	} {
		assert.Equal(t, want, Subnet(parse(t, "<ip "+attributes+"/>")).String())
	}
}

func TestWithRecordsOf(t *testing.T) {
	stored := parse(t, `<network><mtu size="1400"/><dns><txt name="old"/></dns>
		<ip address="10.0.0.1" prefix="24"><dhcp><host ip="10.0.0.2"/></dhcp></ip>
		<ip address="10.0.1.1" prefix="24"><dhcp><host ip="10.0.1.2"/></dhcp></ip></network>`)
	live := parse(t, `<network><dns><txt name="new"/></dns>
		<ip address="10.0.0.1" netmask="255.255.255.0"><dhcp><host ip="10.0.0.3"/></dhcp></ip></network>`)
	assert.Equal(t, xmltree.Canonical(parse(t, `<network><mtu size="1400"/><dns><txt name="new"/></dns>
		<ip address="10.0.0.1" prefix="24"><dhcp><host ip="10.0.0.3"/></dhcp></ip>
		<ip address="10.0.1.1" prefix="24"><dhcp><host ip="10.0.1.2"/></dhcp></ip></network>`)), xmltree.Canonical(WithRecordsOf(stored, live)))
}
