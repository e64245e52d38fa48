package classic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"libvirt.org/go/libvirtxml"

	"holdfast/internal/check"
	"holdfast/internal/domxml"
	"holdfast/internal/storage"
	tf "holdfast/internal/tfserver"
	"holdfast/internal/virt"
	"holdfast/internal/xmltree"
)

// addStorage renders all that refers to volumes.
func (r renderer) addStorage(ctx context.Context, m *domainModel, d *libvirtxml.Domain, out *rendering) (err error) {
	if d.OS.Kernel, err = r.pathOf(ctx, m.Kernel.Get()); err != nil {
		return tf.At("kernel", err)
	}
	if d.OS.Initrd, err = r.pathOf(ctx, m.Initrd.Get()); err != nil {
		return tf.At("initrd", err)
	}
	if err := r.addIgnition(ctx, m, d); err != nil {
		return tf.At("coreos_ignition", err)
	}
	// An Ignition disk must not come before the boot disk.
	ignition := d.Devices.Disks
	d.Devices.Disks = nil

	onBus := map[string]int{}
	for i, block := range m.Disks.Get() {
		bus := cmp.Or(block.chosenBus(), "ide")
		index := onBus[domxml.TargetPrefix(bus)]
		onBus[domxml.TargetPrefix(bus)]++
		if bus == "virtio" {
			index = i
		}
		disk := block.shape(bus, index)
		source, err := r.addSource(ctx, block, &disk)
		if err != nil {
			return tf.At(tf.Index("disk", i), err)
		}
		d.Devices.Disks, out.sources = append(d.Devices.Disks, disk), append(out.sources, source)
		if block.chosenBus() == "" {
			out.anyBus = append(out.anyBus, source)
		}
		if bus == "scsi" {
			d.Devices.Controllers = []libvirtxml.DomainController{{Type: "scsi", Model: "virtio-scsi"}}
		}
	}
	d.Devices.Disks = append(d.Devices.Disks, ignition...)
	return tf.At("cloudinit", r.addCloudInit(ctx, m, d, out))
}

func (d diskBlock) shape(bus string, index int) libvirtxml.DomainDisk {
	disk := libvirtxml.DomainDisk{
		Device: "disk",
		Driver: &libvirtxml.DomainDiskDriver{Name: "qemu", Type: "raw", Cache: check.Word(d.Cache), Discard: check.Word(d.Discard)},
		Target: &libvirtxml.DomainDiskTarget{Bus: bus, Dev: domxml.TargetName(bus, index)},
		Serial: d.Serial.Get(),
	}
	if domxml.TargetIndex(bus, d.Target.Get()) >= 0 {
		disk.Target.Dev = d.Target.Get()
	}
	if disk.Driver.Cache == "default" {
		disk.Driver.Cache = "" // libvirt does not store it.
	}
	if d.takesWWN() {
		disk.WWN = d.WWN.Get()
	}
	if d.isCDROM() {
		disk.Device = "cdrom"
	} else if d.ReadOnly.Get() {
		disk.ReadOnly = &libvirtxml.DomainDiskReadOnly{}
	}
	if d.Shareable.Get() {
		disk.Shareable = &libvirtxml.DomainDiskShareable{}
	}
	return disk
}

func fileSource(file string) *libvirtxml.DomainDiskSource {
	return &libvirtxml.DomainDiskSource{File: &libvirtxml.DomainDiskSourceFile{File: file}}
}

// addSource sets a disk's source and format, and returns what the engine knows
// it by.
func (r renderer) addSource(ctx context.Context, block diskBlock, disk *libvirtxml.DomainDisk) (string, error) {
	source := block.source()
	if strings.EqualFold(path.Ext(source), ".qcow2") {
		disk.Driver.Type = "qcow2"
	}
	switch {
	case block.BlockDevice.Get() != "":
		disk.Source = &libvirtxml.DomainDiskSource{Block: &libvirtxml.DomainDiskSourceBlock{Dev: source}}
	case block.URL.Get() != "":
		u := block.url()
		disk.Source = &libvirtxml.DomainDiskSource{Network: &libvirtxml.DomainDiskSourceNetwork{
			Protocol: u.Scheme, Name: u.Path, Query: u.RawQuery,
			Hosts: []libvirtxml.DomainDiskSourceHost{{Name: u.Hostname(), Port: u.Port()}},
		}}
		tree, err := xmltree.From(disk)
		return domxml.Paths{}.Source(tree), err
	case block.File.Get() != "":
		disk.Source = fileSource(source)
		if r.strict && !block.isCDROM() && (domxml.Paths{}).Disk(r.actual, source) == nil {
			format, err := storage.ProbeFormat(ctx, r.client, source)
			disk.Driver.Type = domxml.DriverType(cmp.Or(format, disk.Driver.Type))
			return source, err
		}
	default:
		volume, described, err := r.volume(ctx, source)
		if described == nil {
			disk.Source = fileSource(source)
			return source, err
		}
		disk.Source = &libvirtxml.DomainDiskSource{Volume: &libvirtxml.DomainDiskSourceVolume{Pool: volume.Pool(), Volume: volume.Name()}}
		disk.Driver.Type = domxml.DriverType(described.Target.Format.Type)
		return described.Target.Path, nil
	}
	return source, nil
}

// volume gives a nil definition where the key must stand in for the path. So it
// must for a disk that the domain already has, if its pool is stopped.
func (r renderer) volume(ctx context.Context, key string) (virt.Volume, *libvirtxml.StorageVolume, error) {
	if r.sketch && strings.HasPrefix(key, "/") {
		return virt.Volume{}, nil, nil
	}
	volume, err := storage.Find(ctx, r.client, key)
	if err == nil {
		var described *libvirtxml.StorageVolume
		if described, err = volume.Describe(ctx); err == nil {
			return volume, described, nil
		}
	}
	switch {
	case !errors.Is(err, virt.ErrNotFound):
		return volume, nil, err
	case r.strict && (domxml.Paths{}).Disk(r.actual, key) == nil:
		return volume, nil, fmt.Errorf("there is no volume with the id %q: %w", key, err)
	default:
		return volume, nil, nil
	}
}

// pathOf returns the path of a volume whose key is not one, as in LVM.
func (r renderer) pathOf(ctx context.Context, key string) (string, error) {
	if key == "" || strings.HasPrefix(key, "/") {
		return key, nil
	}
	_, described, err := r.volume(ctx, key)
	if described == nil {
		return key, err
	}
	return described.Target.Path, nil
}

func (r renderer) addCloudInit(ctx context.Context, m *domainModel, d *libvirtxml.Domain, out *rendering) (err error) {
	if out.cloudInit, err = r.pathOf(ctx, mediumKey(m.CloudInit.Get())); err != nil || out.cloudInit == "" {
		return err
	}
	const customaryDrive = 3
	bus := cmp.Or(check.Word(m.CloudInitBus), "ide")
	drive := libvirtxml.DomainDisk{
		Device: "cdrom",
		Driver: &libvirtxml.DomainDiskDriver{Name: "qemu", Type: "raw"},
		Source: fileSource(out.cloudInit),
		Target: &libvirtxml.DomainDiskTarget{Bus: bus, Dev: domxml.TargetName(bus, customaryDrive)},
		Serial: cloudInitSerial,
	}
	if strings.HasPrefix(out.cloudInit, "/dev/") {
		drive.Source = &libvirtxml.DomainDiskSource{Block: &libvirtxml.DomainDiskSourceBlock{Dev: out.cloudInit}}
	}
	d.Devices.Disks = append(d.Devices.Disks, drive)
	if m.CloudInitBus.Get() == "" {
		out.anyBus = append(out.anyBus, out.cloudInit)
	}
	return nil
}

// addIgnition passes the file through the firmware, or on a disk where the
// architecture has no fw_cfg.
func (r renderer) addIgnition(ctx context.Context, m *domainModel, d *libvirtxml.Domain) error {
	file, err := r.pathOf(ctx, mediumKey(m.Ignition.Get()))
	if err != nil || file == "" {
		return err
	}
	if !hasPCFirmware(d.OS.Type.Arch) {
		disk := diskBlock{Serial: tf.Known(ignitionSerial), ReadOnly: tf.Known(true)}.shape("virtio", len(m.Disks.Get()))
		disk.Source = fileSource(file)
		d.Devices.Disks = append(d.Devices.Disks, disk)
		return nil
	}
	escape := strings.NewReplacer(",", ",,").Replace
	d.QEMUCommandline = &libvirtxml.DomainQEMUCommandline{Args: []libvirtxml.DomainQEMUCommandlineArg{
		{Value: "-fw_cfg"}, {Value: "name=" + escape(m.FwCfgName.Get()) + ",file=" + escape(file)},
	}}
	return nil
}
