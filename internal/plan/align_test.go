package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"holdfast/internal/domxml"
)

func TestAligned(t *testing.T) {
	const mac = "52:54:00:00:00:01"
	data, card := disk("data", "vdb", "virtio"), nic(mac, "lan", "virtio")
	configured := boot + data + iso("a.iso", "hdc", "ide") + card
	for name, c := range map[string]struct{ stored, live, disks, network string }{
		"as configured":     {configured, configured, "vda=boot vdb=data hdc=a.iso", "lan"},
		"another's disk":    {configured + disk("theirs", "vdc", "virtio"), configured, "vda=boot vdb=data hdc=a.iso", "lan"},
		"lost by the guest": {configured, boot + iso("a.iso", "hdc", "ide"), "vda=boot hdc=a.iso", ""},
		"changed in the guest alone": {
			configured, boot + data + iso("b.iso", "hdc", "ide") + nic(mac, "wan", "virtio"), "vda=boot vdb=data hdc=b.iso", "wan",
		},
	} {
		expected, actual := machine(t, "pc", configured), Actual{Persistent: machine(t, "pc", c.stored), Live: machine(t, "pc", c.live)}
		aligned := actual.Aligned(actual.Persistent, expected)
		assert.Equal(t, c.disks, layout(aligned), name)
		assert.Equal(t, c.network, domxml.Network(domxml.Interface(aligned, mac)), name)
		assert.Equal(t, layout(expected), layout(actual.StoredAligned(expected)), name)
	}
}
