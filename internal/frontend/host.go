// Package frontend holds what the two libvirt providers say and check alike,
// whatever their schema: the provider block, consent, warnings and look-ups.
package frontend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"holdfast/internal/connect"
	tf "holdfast/internal/tfserver"
	"holdfast/internal/virt"
)

// Config is the provider block.
type Config struct {
	URI          tf.String `tf:"uri" doc:"libvirt connection URI, such as qemu:///system. Defaults to the environment variable LIBVIRT_DEFAULT_URI."`
	AllowRestart tf.Bool   `tf:"allow_restart" doc:"Default for allow_restart on domains and networks."`
}

// Host is the configured provider, which all its resources share.
type Host struct {
	// DefaultURI serves where neither the block nor the environment names one.
	DefaultURI string
	// Client is nil in a plan whose URI is not known until the apply.
	Client       *virt.Client
	allowRestart bool
	// leaving holds the UUIDs of the domains that the plan destroys.
	leaving sync.Map
}

var errUnknownURI = errors.New("the provider's uri is not known until apply")

// Configure reads the provider block. It does not connect.
func (h *Host) Configure(_ context.Context, config *Config) error {
	h.allowRestart = config.AllowRestart.Get()
	if config.URI.IsUnknown() {
		return nil
	}
	uri := cmp.Or(config.URI.Get(), os.Getenv("LIBVIRT_DEFAULT_URI"), h.DefaultURI)
	if uri == "" {
		return tf.Errorf("uri", `there is no hypervisor to connect to; set uri, for example to "qemu:///system", or LIBVIRT_DEFAULT_URI`)
	}
	target, err := connect.Parse(uri)
	if err != nil {
		return tf.At("uri", err)
	}
	h.Client = virt.New(target)
	return nil
}

// DataSource is a data source that asks the hypervisor. Core reads it during the
// plan even if the provider's configuration is not known by then.
func DataSource[M any](h *Host, doc string, read func(context.Context, *M) error) tf.DataSourceType {
	return tf.NewDataSourceType(doc, func(ctx context.Context, m *M) error {
		if h.Client == nil {
			return fmt.Errorf("%w; give the data source a depends_on for the resource that the uri comes from", errUnknownURI)
		}
		return read(ctx, m)
	})
}
