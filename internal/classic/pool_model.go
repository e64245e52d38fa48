package classic

import (
	"context"
	"path"

	"github.com/beevik/etree"
	"libvirt.org/go/libvirtxml"

	"holdfast/internal/check"
	tf "holdfast/internal/tfserver"
	"holdfast/internal/xmltree"
)

type poolModel struct {
	ID         tf.String           `tf:"id,computed" doc:"The pool's UUID."`
	Name       tf.String           `tf:"name,required,replace" doc:"Name of the pool."`
	Type       tf.String           `tf:"type,required,replace" doc:"dir, or logical for an LVM volume group."`
	Path       tf.String           `tf:"path" doc:"The pool's directory." deprecated:"Use target { path } instead."`
	Target     tf.List[poolTarget] `tf:"target,block,max1,inherit" doc:"Where the pool's volumes appear."`
	Source     tf.List[poolSource] `tf:"source,block,max1,inherit,replace" doc:"What a logical pool is made of."`
	Capacity   tf.Int              `tf:"capacity,filled" doc:"Size of the pool's storage, in bytes."`
	Allocation tf.Int              `tf:"allocation,filled" doc:"Bytes in use."`
	Available  tf.Int              `tf:"available,filled" doc:"Bytes free."`
	Active     tf.Bool             `tf:"active,computed" default:"true" doc:"Whether the pool is started. An apply starts it."`
	permissions
	stylesheet
}

type poolTarget struct {
	Path tf.String `tf:"path,filled" doc:"Absolute path on the hypervisor."`
}

type poolSource struct {
	Name    tf.String           `tf:"name,inherit" doc:"Name of the volume group, if it is not the pool's."`
	Devices tf.List[poolDevice] `tf:"device,block,inherit" doc:"A device to make the volume group of, if it does not exist."`
}

type poolDevice struct {
	Path tf.String `tf:"path" doc:"Absolute path of a block device."`
}

func (m *poolModel) directory() tf.String {
	if target := tf.First(m.Target); target != nil && check.Omitted(m.Path) {
		return target.Path
	}
	return m.Path
}

func samePath(a, b string) bool { return path.Clean(a) == path.Clean(b) }

func (m *poolModel) render(ctx context.Context) (*etree.Element, error) {
	pool := &libvirtxml.StoragePool{Type: check.Word(m.Type), Name: m.Name.Get(), Target: &libvirtxml.StoragePoolTarget{}}
	if directory := m.directory().Get(); directory != "" {
		pool.Target.Path = path.Clean(directory)
	}
	if wanted := m.wantedPermissions(); wanted != (libvirtxml.StorageVolumeTargetPermissions{}) {
		pool.Target.Permissions = new(libvirtxml.StoragePoolTargetPermissions(wanted))
	}
	if source := tf.First(m.Source); source != nil {
		pool.Source = &libvirtxml.StoragePoolSource{Name: source.Name.Get()}
		for _, device := range source.Devices.Get() {
			pool.Source.Device = append(pool.Source.Device, libvirtxml.StoragePoolSourceDevice{Path: device.Path.Get()})
		}
	}
	definition, err := xmltree.From(pool)
	if err != nil {
		return nil, err
	}
	return m.transform(ctx, definition)
}

func observePool(definition *etree.Element) *poolModel {
	m := &poolModel{
		ID: attribute(definition, "uuid"), Name: attribute(definition, "name"), Type: attribute(definition, "@type"),
		Target: one(poolTarget{Path: attribute(definition, "target/path")}),
		permissions: permissions{
			Owner: attribute(definition, "target/permissions/owner"), Group: attribute(definition, "target/permissions/group"), Mode: attribute(definition, "target/permissions/mode"),
		},
	}
	var devices []poolDevice
	for _, device := range xmltree.All(definition, "source/device") {
		devices = append(devices, poolDevice{Path: attribute(device, "@path")})
	}
	if name := attribute(definition, "source/name"); name.IsKnown() || devices != nil {
		m.Source = one(poolSource{Name: name, Devices: tf.Known(devices)})
	}
	return m
}
