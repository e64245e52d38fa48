// Package classic is the front end for configurations and state of
// dmacvicar/libvirt 0.7 to 0.8.3. It translates; the engine does the work.
package classic

import (
	"holdfast/internal/frontend"
	tf "holdfast/internal/tfserver"
)

// Provider returns the provider, not yet configured.
func Provider() tf.Provider[frontend.Config] {
	h := &host{}
	return tf.Provider[frontend.Config]{
		Doc:         "Virtual machines on libvirt that stay up and keep their data while their configuration changes.",
		Configure:   h.Configure,
		DataSources: dataSources(h),
		Resources: map[string]tf.ResourceType{
			"libvirt_pool":           tf.NewResourceType("A storage pool.", pools{h}),
			"libvirt_volume":         tf.NewResourceType("A storage volume: blank, from an image, or an overlay on a base.", volumes{h}),
			"libvirt_cloudinit_disk": tf.NewResourceType("A cloud-init NoCloud ISO in a pool.", cloudInitDisks{h}),
			"libvirt_ignition":       tf.NewResourceType("An Ignition configuration in a pool.", scripts{host: h, isJSON: true}),
			"libvirt_combustion":     tf.NewResourceType("A Combustion script in a pool.", scripts{host: h}),
			"libvirt_network":        tf.NewResourceType("A virtual network.", networks{frontend.Networks[networkModel, *networkModel]{Host: &h.Host}}),
			"libvirt_domain":         tf.NewResourceType("A virtual machine.", domains{h}),
		},
	}
}

// host is the configured provider, which all its resources share.
type host struct{ frontend.Host }
