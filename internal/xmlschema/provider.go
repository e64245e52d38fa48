// Package xmlschema is the front end for configurations and state of
// dmacvicar/libvirt 0.9, whose attributes mirror libvirt's XML. They are derived
// from the structs of libvirtxml, with one table of exceptions.
package xmlschema

import (
	"sync"

	"holdfast/internal/frontend"
	tf "holdfast/internal/tfserver"
)

// Provider returns the provider, not yet configured.
func Provider() tf.Provider[frontend.Config] {
	h := &host{Host: frontend.Host{DefaultURI: "qemu:///system"}}
	return tf.Provider[frontend.Config]{
		Doc:         "Virtual machines on libvirt, described as in libvirt's XML, that stay up and keep their data while their configuration changes.",
		Configure:   h.Configure,
		DataSources: dataSources(h),
		Resources: map[string]tf.ResourceType{
			"libvirt_pool":           tf.NewResourceType("A storage pool.", pools{h}),
			"libvirt_volume":         tf.NewResourceType("A storage volume: blank, from an image or a seed, or an overlay on a base.", volumes{h}),
			"libvirt_cloudinit_disk": tf.NewResourceType("A cloud-init NoCloud ISO, for a volume to hold.", cloudInitDisks{h}),
			"libvirt_ignition":       tf.NewResourceType("An Ignition configuration, for a volume to hold.", scripts{h, ignitionPath}),
			"libvirt_combustion":     tf.NewResourceType("A Combustion script, for a volume to hold.", scripts{h, combustionPath}),
			"libvirt_network":        tf.NewResourceType("A virtual network.", networks{frontend.Networks[networkModel, *networkModel]{Host: &h.Host}}),
			"libvirt_domain":         tf.NewResourceType("A virtual machine.", domains{h}),
		},
	}
}

// host is the configured provider, which all its resources share. Core plans a
// resource after those that it refers to, so one can leave word here for the next.
type host struct {
	frontend.Host
	// seeds maps the file name in a seed's path to its *offer.
	seeds sync.Map
	// oldPaths maps each [domxml.Volume] in the state to its path.
	oldPaths sync.Map
	// newVolumes holds each [domxml.Volume] that the plan makes, and its old path.
	newVolumes sync.Map
}
