package classic

import (
	"context"
	"slices"
	"strings"

	"github.com/beevik/etree"

	"holdfast/internal/check"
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
	actual, err := domain.Inspect(ctx, r.handle(m))
	if err != nil {
		return frontend.Existence("domain", m.Name, err)
	}
	return true, frontend.About("domain", m.Name, r.refresh(ctx, m, actual))
}

func (r domains) refresh(ctx context.Context, m *domainModel, actual plan.Actual) error {
	autostart, err := r.handle(m).Autostart(ctx)
	if err != nil {
		return err
	}
	stored := observeDomain(actual.Persistent)
	for state, value := range map[*tf.String]tf.String{&m.Arch: stored.Arch, &m.Machine: stored.Machine, &m.Emulator: stored.Emulator} {
		if state.Get() == "" { // Older state lacks them.
			state.Set(value.Get())
		}
	}
	m.mendBridgedNetworks(actual.Persistent)
	rendered, err := renderer{client: r.Client, actual: actual.Persistent, sketch: true}.render(ctx, m)
	if err != nil {
		return err
	}
	m.Autostart.Set(autostart)
	m.Running.Set(actual.Live != nil)
	m.PendingRestart.Set(tf.KnownEach(actual.Pending()))

	effective, err := domain.Effective(ctx, r.handle(m), actual, rendered.definition)
	if err != nil {
		return err
	}
	expected, stored := observeDomain(rendered.definition), observeDomain(effective)
	m.driftSettings(expected, stored)
	m.driftDevices(expected, stored)
	m.refreshDisks(rendered, actual)
	return r.refreshInterfaces(ctx, m, rendered.definition, actual)
}

// mendBridgedNetworks corrects state of dmacvicar/libvirt, which stores the host's
// bridge for an interface that is on a network in bridge mode. Such state has no
// pending_restart.
func (m *domainModel) mendBridgedNetworks(persistent *etree.Element) {
	for i := range m.Interfaces.Get() {
		n := &m.Interfaces.Get()[i]
		if network := domxml.Network(domxml.Interface(persistent, n.MAC.Get())); network != "" && n.Bridge.Get() != "" && m.PendingRestart.IsNull() {
			n.Bridge.Set("")
			n.NetworkName.Set(network)
		}
	}
}

func (m *domainModel) driftSettings(expected, actual *domainModel) {
	drift(&m.Name, expected.Name, actual.Name)
	drift(&m.Description, expected.Description, actual.Description)
	drift(&m.VCPU, expected.VCPU, actual.VCPU)
	drift(&m.MaxVCPU, expected.MaxVCPU, actual.MaxVCPU)
	drift(&m.Memory, expected.Memory, actual.Memory)
	drift(&m.MaxMemory, expected.MaxMemory, actual.MaxMemory)
	drift(&m.HugePages, expected.HugePages, actual.HugePages)
	drift(&m.Type, expected.Type, actual.Type)
	drift(&m.Arch, expected.Arch, actual.Arch)
	drift(&m.Emulator, expected.Emulator, actual.Emulator)
	drift(&m.Firmware, expected.Firmware, actual.Firmware)
	drift(&m.Kernel, expected.Kernel, actual.Kernel)
	drift(&m.Initrd, expected.Initrd, actual.Initrd)
	drift(&m.Ignition, expected.Ignition, actual.Ignition)
	// A stylesheet may name an alias too.
	if !domain.AliasCovers(m.Machine.Get(), actual.Machine.Get()) && !domain.AliasCovers(expected.Machine.Get(), actual.Machine.Get()) {
		m.Machine.Set(actual.Machine.Get())
	}
	if len(m.Cmdline.Get()) > 0 && !sameCommandLine(expected.Cmdline.Get(), actual.Cmdline.Get()) {
		m.Cmdline.Set(actual.Cmdline.Get())
	}
	if len(m.bootOrder()) > 0 && !slices.Equal(expected.bootOrder(), actual.bootOrder()) {
		m.BootDevices.Set(actual.BootDevices.Get())
	}
	driftBlocks(&m.CPU, expected.CPU, actual.CPU, func(m, expected, actual *cpuBlock) {
		drift(&m.Mode, expected.Mode, actual.Mode)
		drift(&m.Model, expected.Model, actual.Model)
		drift(&m.Sockets, expected.Sockets, actual.Sockets)
		drift(&m.Cores, expected.Cores, actual.Cores)
		drift(&m.Threads, expected.Threads, actual.Threads)
	})
	driftBlocks(&m.NVRAM, expected.NVRAM, actual.NVRAM, func(m, expected, actual *nvramBlock) {
		drift(&m.File, expected.File, actual.File)
		drift(&m.Template, expected.Template, actual.Template)
	})
}

func (m *domainModel) driftDevices(expected, actual *domainModel) {
	driftBlocks(&m.Consoles, expected.Consoles, actual.Consoles, func(m, expected, actual *consoleBlock) {
		drift(&m.Type, expected.Type, actual.Type)
		drift(&m.SourcePath, expected.SourcePath, actual.SourcePath)
		drift(&m.SourceHost, expected.SourceHost, actual.SourceHost)
		drift(&m.SourceService, expected.SourceService, actual.SourceService)
	})
	driftBlocks(&m.Graphics, expected.Graphics, actual.Graphics, func(m, expected, actual *graphicsBlock) {
		drift(&m.Type, expected.Type, actual.Type)
		drift(&m.Port, expected.Port, actual.Port)
		if check.Word(m.ListenType) == "address" || expected.ListenType.IsKnown() && actual.ListenType.Get() == "address" {
			drift(&m.ListenType, expected.ListenType, actual.ListenType)
			drift(&m.WebSocket, expected.WebSocket, actual.WebSocket)
			if expected.ListenAddress.IsKnown() && actual.ListenAddress.IsKnown() {
				drift(&m.ListenAddress, expected.ListenAddress, actual.ListenAddress)
			}
		}
	})
	driftBlocks(&m.Video, expected.Video, actual.Video, func(m, expected, actual *videoBlock) { drift(&m.Type, expected.Type, actual.Type) })
	driftBlocks(&m.TPM, expected.TPM, actual.TPM, func(m, expected, actual *tpmBlock) {
		if m.Model.Configured() { // dmacvicar/libvirt stores a model and does not use it.
			drift(&m.Model, expected.Model, actual.Model)
		}
		drift(&m.BackendType, expected.BackendType, actual.BackendType)
		drift(&m.DevicePath, expected.DevicePath, actual.DevicePath)
		drift(&m.Version, expected.Version, actual.Version)
		drift(&m.PersistentState, expected.PersistentState, actual.PersistentState)
	})
	driftEntries(&m.HostDevices, expected.HostDevices, actual.HostDevices, sameHostDevice)
	driftEntries(&m.Filesystems, expected.Filesystems, actual.Filesystems, func(a, b filesystemBlock) bool {
		return samePath(a.Source.Get(), b.Source.Get()) && a.Target.Get() == b.Target.Get() &&
			check.Word(a.AccessMode) == check.Word(b.AccessMode) && a.ReadOnly.Get() == b.ReadOnly.Get()
	})
}

// refreshDisks keeps a missing disk in state, marked as such. Dropping it would
// lose its target and serial, and with the boot disk replace the domain.
func (m *domainModel) refreshDisks(rendered rendering, actual plan.Actual) {
	locate := func(source string) (expected, stored *etree.Element, attached bool) {
		expected, stored = actual.Paths.Disk(rendered.definition, source), actual.Paths.Disk(actual.Persistent, source)
		// What a stylesheet has given another source cannot be told from others' disks.
		return expected, stored, expected == nil || actual.Has(stored, actual.Paths.Disk(actual.Live, source))
	}
	bootIsNamed := slices.ContainsFunc(m.Disks.Get(), func(d diskBlock) bool { return d.Boot.Get() })
	for i := range m.Disks.Get() {
		d := &m.Disks.Get()[i]
		expected, stored, attached := locate(rendered.sources[i])
		d.Attached.Set(attached)
		if !d.Boot.IsKnown() {
			d.Boot.Set(!bootIsNamed && stored != nil && stored == domxml.BootDisk(actual.Persistent))
		}
		if expected != nil && stored != nil {
			d.drift(observeDisk(expected), observeDisk(stored))
		}
	}
	if expected, stored, attached := locate(rendered.cloudInit); !attached {
		m.CloudInit.Set("")
	} else if expected != nil {
		drift(&m.CloudInitBus, observeDisk(expected).Bus, observeDisk(stored).Bus)
	}
}

func (d *diskBlock) drift(expected, actual diskBlock) {
	d.Target.Set(actual.Target.Get())
	if !sameWWN(expected.WWN.Get(), actual.WWN.Get()) || d.WWN.Get() == "" {
		d.WWN.Set(actual.WWN.Get())
	}
	if expected.Serial.Get() != actual.Serial.Get() || d.Serial.Get() == "" {
		d.Serial.Set(actual.Serial.Get())
	}
	drift(&d.SCSI, expected.SCSI, actual.SCSI)
	drift(&d.Bus, expected.Bus, actual.Bus)
	drift(&d.Cache, expected.Cache, actual.Cache)
	drift(&d.Discard, expected.Discard, actual.Discard)
	drift(&d.ReadOnly, expected.ReadOnly, actual.ReadOnly)
	drift(&d.Shareable, expected.Shareable, actual.Shareable)
}

// renderedInterface returns a block's interface in a rendering: by its place, if
// a stylesheet has changed its MAC address.
func renderedInterface(definition *etree.Element, n interfaceBlock, index int) *etree.Element {
	nics := domxml.Interfaces(definition)
	if nic := domxml.Interface(definition, n.MAC.Get()); nic != nil || index >= len(nics) {
		return nic
	}
	return nics[index]
}

func (r domains) refreshInterfaces(ctx context.Context, m *domainModel, definition *etree.Element, actual plan.Actual) error {
	for i := range m.Interfaces.Get() {
		n := &m.Interfaces.Get()[i]
		expected := renderedInterface(definition, *n, i)
		if domxml.MAC(expected) == "" {
			continue
		}
		stored, live := domxml.Interface(actual.Persistent, domxml.MAC(expected)), domxml.Interface(actual.Live, domxml.MAC(expected))
		misplugged := func(nic *etree.Element) bool { return nic != nil && domxml.Uplink(nic) != domxml.Uplink(expected) }
		n.Attached.Set(actual.Has(stored, live) && !misplugged(stored) && !misplugged(live))
		if stored != nil && !strings.EqualFold(xmltree.Get(expected, "model/@type"), xmltree.Get(stored, "model/@type")) && n.Model.Get() != "" {
			n.Model = attribute(stored, "model/@type")
		}
		if err := r.refreshNetwork(ctx, n); err != nil {
			return err
		}
	}
	if actual.Live == nil {
		return nil
	}
	return r.refreshAddresses(ctx, m)
}
