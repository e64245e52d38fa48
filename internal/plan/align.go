package plan

import (
	"slices"

	"github.com/beevik/etree"

	"holdfast/internal/domxml"
	"holdfast/internal/xmltree"
)

// Aligned returns a copy of one of the domain's definitions that can be compared with
// the expected one part by part.
func (a Actual) Aligned(definition, expected *etree.Element) *etree.Element {
	definition = definition.Copy()
	if xmltree.Get(definition, "vcpu/@current") == "" {
		xmltree.Set(definition, "vcpu/@current", xmltree.Get(definition, "vcpu"))
	}
	a.alignDisks(definition, expected)
	a.alignInterfaces(definition, expected)
	return definition
}

// StoredAligned is [Actual.Aligned] for the stored definition, whatever the guest has.
func (a Actual) StoredAligned(expected *etree.Element) *etree.Element {
	a.Live = nil
	return a.Aligned(a.Persistent, expected)
}

// alignDisks names each configured disk's source as the configuration does. It
// drops hard disks that are somebody else's, and disks that the guest has lost.
func (a Actual) alignDisks(definition, expected *etree.Element) {
	paths := a.Paths
	configured := map[*etree.Element]*etree.Element{}
	for _, disk := range domxml.Disks(expected) {
		configured[paths.Disk(definition, paths.Source(disk))] = disk
	}
	for _, stored := range domxml.Disks(definition) {
		wanted, live := configured[stored], paths.DiskAt(a.Live, paths.Source(stored))
		if !domxml.IsHardDisk(stored) && live == nil {
			live = domxml.Device(a.Live, domxml.Label(stored))
		}
		switch {
		case !a.Has(stored, live) || wanted == nil && domxml.IsHardDisk(stored):
			stored.Remove()
		case wanted == nil:
		case live != nil && paths.Source(live) != paths.Source(stored):
			xmltree.Transfer(domxml.AtRest(live), stored, "@type", "source")
		case paths.Source(stored) != paths.Source(wanted): // It lies beneath a snapshot's overlay.
			xmltree.Transfer(wanted, stored, "@type", "source", "backingStore", "driver/@type")
		case xmltree.Get(stored, "@type") != xmltree.Get(wanted, "@type"):
			xmltree.Transfer(wanted, stored, "@type", "source")
		}
	}
}

// alignInterfaces drops those that the guest has lost, and shows those that were
// moved in the running guest alone.
func (a Actual) alignInterfaces(definition, expected *etree.Element) {
	for _, stored := range domxml.Interfaces(definition) {
		live := domxml.Interface(a.Live, domxml.MAC(stored))
		sameUplink := func(nic *etree.Element) bool { return domxml.Uplink(nic) == domxml.Uplink(stored) }
		if !a.Has(stored, live) {
			stored.Remove()
		} else if live != nil && !sameUplink(live) && len(a.Pending()) == 0 && slices.ContainsFunc(domxml.Interfaces(expected), sameUplink) {
			xmltree.Transfer(domxml.AtRest(live), stored, "@type", "source")
		}
	}
}
