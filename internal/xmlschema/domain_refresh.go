package xmlschema

import (
	"context"
	"maps"

	"github.com/beevik/etree"

	"holdfast/internal/domain"
	"holdfast/internal/domxml"
	"holdfast/internal/frontend"
	"holdfast/internal/plan"
	tf "holdfast/internal/tfserver"
	"holdfast/internal/xmltree"
)

func (r domains) Read(ctx context.Context, m *domainModel) (bool, error) {
	if r.Client == nil {
		return true, nil
	}
	return frontend.Existence("domain", m.Name, r.refresh(ctx, m))
}

// inspect returns the definition that a model stands for, and the domain.
func (r domains) inspect(ctx context.Context, m *domainModel) (expected *etree.Element, actual plan.Actual, err error) {
	if expected, err = domainXML.render(m.Name, m.Definition.Get()); err == nil {
		actual, err = domain.Inspect(ctx, r.handle(m), expected)
	}
	return expected, actual, err
}

func (r domains) refresh(ctx context.Context, m *domainModel) error {
	expected, actual, err := r.inspect(ctx, m)
	if err != nil {
		return err
	}
	if !m.Autostart.IsNull() {
		autostart, err := r.handle(m).Autostart(ctx)
		if err != nil {
			return err
		}
		m.Autostart.Set(autostart)
	}
	if !m.Running.IsNull() {
		m.Running.Set(actual.Live != nil)
	}
	m.Name.Set(xmltree.Get(actual.Persistent, "name"))
	m.PendingRestart.Set(tf.KnownEach(actual.Pending()))

	effective, err := domain.Effective(ctx, r.handle(m), actual, expected)
	if err != nil {
		return err
	}
	if err := domainXML.refresh(&m.mirror, actual.Aligned(effective, expected)); err != nil {
		return err
	}
	m.Definition.Set(withCurrentSizes(m.Definition.Get(), effective))
	return nil
}

// withCurrentSizes shows that a guest has less than its maximum, where the
// configuration gives one number for both.
func withCurrentSizes(attributes tf.Object, effective *etree.Element) tf.Object {
	attributes = maps.Clone(attributes)
	if size := domxml.VCPUs(effective); size.Current < size.Maximum && attributes["vcpu"] != nil && attributes["vcpu_current"] == nil {
		attributes["vcpu_current"] = int64(size.Current)
	}
	if size := domxml.Memory(effective); size.Current < size.Maximum && attributes["memory"] != nil && attributes["current_memory"] == nil {
		attributes["current_memory"], attributes["current_memory_unit"] = int64(size.Current), "KiB"
	}
	return attributes
}
