package frontend

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-log/tflog"
	"libvirt.org/go/libvirtxml"

	"holdfast/internal/domain"
	"holdfast/internal/image"
	"holdfast/internal/storage"
	tf "holdfast/internal/tfserver"
	"holdfast/internal/virt"
)

// CreateVolume is [storage.Create] with its progress logged. The definition is
// nil unless the volume may exist.
func (h *Host) CreateVolume(ctx context.Context, spec storage.Spec) (*libvirtxml.StorageVolume, error) {
	spec.Progress = func(done, total int64) {
		whole := "so far"
		if total >= 0 {
			whole = fmt.Sprintf("of %d MiB", total>>20)
		}
		tflog.Info(ctx, fmt.Sprintf("Uploading volume %q: %d MiB %s", spec.Name, done>>20, whole))
	}
	created, err := storage.Create(ctx, h.Client, spec)
	if created.Unrestored != nil {
		tf.Warn(ctx, "A new volume is not attached yet", fmt.Sprintf("Volume %q is made, but: %s", spec.Name, created.Unrestored))
	}
	return created.StorageVolume, err
}

// ImageLocation prefers the configuration's spelling, which has today's credentials,
// unless that names another image, as it may under ignore_changes.
func ImageLocation(planned, configured tf.String) string {
	if planned.Get() == "" || image.SameLocation(planned.Get(), configured.Get()) {
		return configured.Get()
	}
	return planned.Get()
}

// RefreshVolume describes a volume that state has at a path. It gives no
// definition while the pool is stopped, or if the volume is lost.
//
// A base that has vanished from under its overlays is lost, not gone: it stays in
// state, for a new id would have them replaced, and is made again in place.
func RefreshVolume(ctx context.Context, volume virt.Volume, path string) (described *libvirtxml.StorageVolume, lost bool, err error) {
	described, err = storage.Recheck(ctx, volume)
	if !errors.Is(err, virt.ErrNotFound) {
		return described, false, virt.Ignore(err, virt.ErrWrongState)
	}
	if overlays, searchErr := storage.Overlays(ctx, volume.Client(), path); searchErr != nil || len(overlays) > 0 {
		return nil, true, searchErr
	}
	return nil, false, err
}

// WarnOfLostBase tells what a plan does about a lost volume.
func WarnOfLostBase(ctx context.Context, name tf.String) {
	tf.Warn(ctx, "A base volume is missing", fmt.Sprintf("Volume %q is gone, but its overlays are not. It will be made again in place, "+
		"and they are kept. They are sound only if its content is the same as before.", name.Get()))
}

// CheckGrowth refuses to shrink a volume. It goes by libvirt's size where it can,
// which may be more than state's.
func (h *Host) CheckGrowth(ctx context.Context, pool, name tf.String, size, wanted uint64) error {
	if h.Client != nil {
		described, err := h.Client.Volume(pool.Get(), name.Get()).Describe(ctx)
		if err != nil && !virt.Refused(err) {
			return err
		}
		if err == nil && !storage.Satisfies(described.Capacity.Value, wanted, described.Type == "file") {
			size = described.Capacity.Value
		}
	}
	return storage.CheckGrowth(size, wanted)
}

// NoteLeaving spares a domain that is to be destroyed the warnings of its volumes,
// which a destroy plans after it.
func (h *Host) NoteLeaving(id tf.String) { h.leaving.Store(UUID(id), true) }

// WarnOfUsers tells which domains lose a volume that is to be deleted. It leaves
// out boot disks: those go with their domain, or not at all.
func (h *Host) WarnOfUsers(ctx context.Context, name, path string) error {
	if h.Client == nil {
		return nil
	}
	users, err := domain.Users(ctx, h.Client, path, virt.News)
	for _, user := range users {
		if _, leaves := h.leaving.Load(user.Domain.UUID()); !user.Boots && !user.Beneath && !leaves {
			tf.Warn(ctx, "A volume in use will be deleted", fmt.Sprintf(
				"Domain %q has volume %q. Unless the domain is destroyed first, the volume is detached from it; then its data is deleted.",
				user.Domain.Name(), name))
		}
	}
	return err
}

// FindVolume takes a key, a path, pool/name, or a name in the default pool.
func (h *Host) FindVolume(ctx context.Context, id string) (virt.Volume, *libvirtxml.StorageVolume, error) {
	if h.Client == nil {
		return virt.Volume{}, nil, errUnknownURI
	}
	volume, err := storage.Find(ctx, h.Client, id)
	if virt.Refused(err) && !strings.HasPrefix(id, "/") {
		pool, name, qualified := strings.Cut(id, "/")
		if !qualified {
			pool, name = "default", id
		}
		volume, err = storage.FindByName(ctx, h.Client, pool, name)
	}
	if err != nil {
		return volume, nil, fmt.Errorf("there is no volume with the key, path or pool/name %q: %w", id, err)
	}
	described, err := storage.Describe(ctx, volume)
	return volume, described, err
}

// UnknownPath stands in, during a preview, for the source of the disk at an index.
func UnknownPath(index int) string { return fmt.Sprint("/unknown/", index) }
