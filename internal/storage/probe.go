package storage

import (
	"context"
	"errors"
	"path"

	"github.com/beevik/etree"

	"holdfast/internal/domxml"
	"holdfast/internal/virt"
	"holdfast/internal/xmltree"
)

// ProbeFormat returns the format of a file on the hypervisor, or "" if there is
// none. libvirt only looks into the files of pools, so one that is in none gets
// a transient pool for the moment.
func ProbeFormat(ctx context.Context, client *virt.Client, file string) (string, error) {
	directory := path.Dir(file)
	unlock, err := client.Lock(ctx, "probe "+directory)
	if err != nil {
		return "", err
	}
	defer unlock()
	format := func() (string, error) {
		volume, err := Find(ctx, client, file)
		if err != nil {
			return "", err
		}
		return FormatOf(ctx, volume)
	}

	name := "holdfast-probe-" + domxml.Digest(directory)[:8]
	found, err := format()
	if errors.Is(err, virt.ErrNotFound) {
		definition := etree.NewElement("pool")
		xmltree.Set(definition, "@type", "dir")
		xmltree.Set(definition, "name", name)
		xmltree.Set(definition, "target/path", directory)
		if err = client.StartTransientPool(ctx, definition); err == nil {
			found, err = format()
		}
	}
	if virt.Refused(err) || errors.Is(err, virt.ErrNotFound) {
		err = nil
	}
	return found, virt.CleanUp(ctx, err, func(ctx context.Context) error {
		probe, err := client.LookUpPool(ctx, name)
		if err != nil {
			return virt.Ignore(err, virt.ErrNotFound)
		}
		return probe.Stop(ctx)
	})
}

// FormatOf returns a volume's format.
func FormatOf(ctx context.Context, volume virt.Volume) (string, error) {
	described, err := volume.Describe(ctx)
	if err != nil {
		return "", err
	}
	return described.Target.Format.Type, nil
}
