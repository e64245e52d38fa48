package disks

import (
	"testing"

	"github.com/beevik/etree"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"holdfast/internal/xmltree"
)

func TestACephDiskGetsThePoolsHostsAndSecret(t *testing.T) {
	parse := func(text string) *etree.Element {
		element, err := xmltree.Parse(text)
		require.NoError(t, err)
		return element
	}
	disk := parse(`<disk><source/></disk>`)
	pointAtCeph(disk, parse(`<pool type="rbd"><source>
		<host name="a" port="6789"/><host name="b"/><name>vms</name>
		<auth type="ceph" username="me"><secret uuid="u"/></auth>
	</source></pool>`), "vms/os")

	assert.Equal(t, xmltree.Canonical(parse(`<disk><source protocol="rbd" name="vms/os">
		<host name="a" port="6789"/><host name="b"/>
		<auth username="me"><secret type="ceph" uuid="u"/></auth>
	</source></disk>`)), xmltree.Canonical(disk))
}
