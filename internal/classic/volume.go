package classic

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/beevik/etree"
	"libvirt.org/go/libvirtxml"

	"holdfast/internal/check"
	"holdfast/internal/frontend"
	"holdfast/internal/image"
	"holdfast/internal/storage"
	tf "holdfast/internal/tfserver"
	"holdfast/internal/virt"
)

type volumeModel struct {
	ID       tf.String `tf:"id,computed" doc:"The volume's key, which in a dir pool is its path."`
	Path     tf.String `tf:"path,computed" doc:"The volume's path on the hypervisor."`
	Name     tf.String `tf:"name,required,replace" doc:"Name of the volume."`
	Pool     tf.String `tf:"pool,replace" default:"default" doc:"Name of the pool."`
	Size     tf.Int    `tf:"size,filled" doc:"Size in bytes. It grows in place, and cannot shrink. Defaults to that of the source or the base."`
	Format   tf.String `tf:"format,filled,replace" doc:"Format, such as qcow2 or raw. Defaults to that of the source, or else to qcow2."`
	Source   tf.String `tf:"source,adopt,replace" doc:"Path or HTTP(S) URL of an image to copy. It may be compressed."`
	Checksum tf.String `tf:"source_checksum" doc:"SHA-256 or SHA-512 of the source as it is published, such as sha256:3a7b..."`
	BaseID   tf.String `tf:"base_volume_id,replace" doc:"Id of the volume that this one is an overlay on."`
	BaseName tf.String `tf:"base_volume_name,replace" doc:"Name of the volume that this one is an overlay on."`
	BasePool tf.String `tf:"base_volume_pool,replace" doc:"Pool of base_volume_name. Defaults to this volume's pool."`
	permissions
	stylesheet
}

// isLost is explained at [frontend.RefreshVolume].
func (m *volumeModel) isLost() bool { return m.Path.IsKnown() && m.Path.Get() == "" }

type volumes struct{ *host }

func (r volumes) handle(m *volumeModel) virt.Volume {
	return r.Client.Volume(m.Pool.Get(), m.Name.Get())
}

func (volumes) Validate(m *volumeModel, problems *tf.Problems) {
	problems.Check("name", check.Name(m.Name, check.LongestVolumeName))
	problems.Check("size", check.Range(m.Size, 0, math.MaxInt64/2))
	problems.Check("format", check.Choice(m.Format, "qcow2", "raw", "iso", "qcow", "qed", "vmdk", "vdi", "vpc"))
	problems.Check("source", check.AtMostOne(
		check.Either("source", m.Source), check.Either("base_volume_id", m.BaseID), check.Either("base_volume_name", m.BaseName)))
	if m.Source.Get() != "" {
		problems.Check("source", image.CheckLocation(m.Source.Get()))
	}
	problems.Check("source_checksum", image.CheckChecksum(m.Checksum.Get()))
	if m.Checksum.Get() != "" && check.Omitted(m.Source) {
		problems.Addf("source_checksum", "there is no source to check; set source, or leave this out")
	}
	m.validatePermissions(problems)
}

func (r volumes) Create(ctx context.Context, c *tf.Change[volumeModel]) (*volumeModel, error) {
	m := c.Planned
	spec := storage.Spec{
		Pool: m.Pool.Get(), Name: m.Name.Get(), Format: check.Word(m.Format), Size: uint64(m.Size.Get()),
		Permissions: m.wantedPermissions(),
		Edit:        func(definition *etree.Element) (*etree.Element, error) { return m.transform(ctx, definition) },
	}
	if location := frontend.ImageLocation(m.Source, c.Config.Source); location != "" {
		spec.Source = &image.Source{Location: location, Checksum: m.Checksum.Get()}
	}
	var err error
	if spec.Base, err = r.base(ctx, m); err != nil {
		return nil, frontend.About("volume", m.Name, err)
	}
	created, err := r.CreateVolume(ctx, spec)
	if created == nil {
		return nil, frontend.About("volume", m.Name, err)
	}
	m.ID.Settle(created.Key)
	m.Path.Settle(created.Target.Path)
	m.Size.Settle(int64(created.Capacity.Value))
	m.Format.Settle(created.Target.Format.Type)
	return m, frontend.About("volume", m.Name, err)
}

// base returns nil for a volume that is no overlay.
func (r volumes) base(ctx context.Context, m *volumeModel) (*virt.Volume, error) {
	var found virt.Volume
	var err error
	switch {
	case m.BaseID.Get() != "":
		found, err = storage.Find(ctx, r.Client, m.BaseID.Get())
		err = tf.At("base_volume_id", err)
	case m.BaseName.Get() != "":
		found, err = storage.FindByName(ctx, r.Client, cmp.Or(m.BasePool.Get(), m.Pool.Get()), m.BaseName.Get())
		err = tf.At("base_volume_name", err)
	default:
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return &found, nil
}

// Read leaves the format alone. libvirt guesses it from the content, which in a
// raw volume is the guest's to write.
func (r volumes) Read(ctx context.Context, m *volumeModel) (bool, error) {
	if r.Client == nil {
		return true, nil
	}
	described, lost, err := frontend.RefreshVolume(ctx, r.handle(m), cmp.Or(m.Path.Get(), m.ID.Get()))
	if lost {
		m.Path.Set("")
	}
	if described == nil {
		return frontend.Existence("volume", m.Name, err)
	}
	m.Path.Set(described.Target.Path)
	m.driftSize(ctx, described)
	if has := described.Target.Permissions; has != nil && m.Mode.Configured() && !storage.SameMode(has.Mode, m.Mode.Get()) {
		tf.Warn(ctx, "A volume's mode has changed", fmt.Sprintf(
			"%s has the mode %s, not %s. libvirt cannot change it; use chmod on the hypervisor.", described.Target.Path, has.Mode, m.Mode.Get()))
	}
	return true, nil
}

// driftSize only warns of a volume that someone has grown past its configured
// size. As a change it would be a shrink, whose refusal blocks even a destroy.
func (m *volumeModel) driftSize(ctx context.Context, described *libvirtxml.StorageVolume) {
	switch size := described.Capacity.Value; {
	case storage.Satisfies(size, uint64(m.Size.Get()), described.Type == "file"):
	case m.Size.Configured() && size > uint64(m.Size.Get()):
		tf.Warn(ctx, "A volume is larger than configured", fmt.Sprintf(
			"Volume %q has been grown to %d bytes, and cannot shrink. Set size to that.", m.Name.Get(), size))
	default:
		m.Size.Set(int64(size))
	}
}

func (r volumes) Update(ctx context.Context, c *tf.Change[volumeModel]) (*volumeModel, error) {
	m := c.Planned
	if c.Prior.isLost() {
		return r.Create(ctx, c)
	}
	if m.Size.Get() != c.Prior.Size.Get() {
		if err := storage.Grow(ctx, r.handle(m), uint64(m.Size.Get())); err != nil {
			return nil, frontend.About("volume", m.Name, tf.At("size", err))
		}
	}
	return m, nil
}

func (r volumes) PlanDelete(ctx context.Context, m *volumeModel) error {
	return frontend.About("volume", m.Name, r.WarnOfUsers(ctx, m.Name.Get(), cmp.Or(m.Path.Get(), m.ID.Get())))
}

func (r volumes) Delete(ctx context.Context, m *volumeModel) error {
	return frontend.About("volume", m.Name, storage.Delete(ctx, r.handle(m)))
}

func (r volumes) Import(ctx context.Context, id string) (*volumeModel, error) {
	volume, described, err := r.FindVolume(ctx, id)
	if err != nil {
		return nil, err
	}
	m := &volumeModel{
		ID: tf.Known(described.Key), Name: tf.Known(volume.Name()), Pool: tf.Known(volume.Pool()),
		Size: tf.Known(int64(described.Capacity.Value)), Format: tf.Known(described.Target.Format.Type),
	}
	if described.BackingStore != nil {
		m.BaseID.Set(described.BackingStore.Path)
	}
	if has := described.Target.Permissions; has != nil {
		m.permissions = permissions{Owner: tf.NonZero(has.Owner), Group: tf.NonZero(has.Group), Mode: tf.NonZero(has.Mode)}
	}
	return m, nil
}
