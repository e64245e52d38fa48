package classic

import (
	"cmp"
	"math"
	"regexp"

	"holdfast/internal/check"
	tf "holdfast/internal/tfserver"
)

var (
	pciPattern = regexp.MustCompile(`^(?i)(?:([0-9a-f]{4}):)?([0-9a-f]{2}):([01][0-9a-f])\.([0-7])$`)
	usbPattern = regexp.MustCompile(`^(?i)([0-9a-f]{4}):([0-9a-f]{4})$`)
)

func checkPCI(value tf.String) error {
	return check.Pattern(value, pciPattern, "a PCI address such as 0000:01:00.0")
}

func (domains) Validate(m *domainModel, problems *tf.Problems) {
	problems.Check("name", check.Name(m.Name, check.LongestName))
	problems.Check("shutdown_timeout", check.Duration(m.ShutdownTimeout))
	problems.Check("timeouts.create", check.Duration(m.Timeouts.Get().Create))
	problems.Check("cloudinit_bus", check.Choice(m.CloudInitBus, "ide", "sata", "scsi"))
	problems.Check("firmware", check.Absolute(m.Firmware))
	m.validateSize(problems)
	validateDisks(m.Disks.Get(), problems)
	validateInterfaces(m.Interfaces.Get(), problems)
	m.validateDevices(problems)
}

func (m *domainModel) validateSize(problems *tf.Problems) {
	problems.Check("vcpu", check.Range(m.VCPU, 1, mostVCPUs))
	problems.Check("max_vcpu", check.Range(m.MaxVCPU, 0, mostVCPUs))
	problems.Check("memory", check.Range(m.Memory, 1, mostMemory))
	problems.Check("max_memory", check.Range(m.MaxMemory, 0, mostMemory))
	if limit := m.MaxVCPU.Get(); limit > 0 && m.VCPU.Get() > limit {
		problems.Addf("vcpu", "%d is more than max_vcpu, %d; raise that too", m.VCPU.Get(), limit)
	}
	if limit := m.MaxMemory.Get(); limit > 0 && !m.Memory.IsUnknown() && m.Memory.Or(512) > limit {
		problems.Addf("memory", "%d is more than max_memory, %d; raise that too", m.Memory.Or(512), limit)
	}

	cpu := tf.First(m.CPU)
	if cpu == nil {
		return
	}
	problems.Check("cpu[0].mode", check.Choice(cpu.Mode, "custom", "host-model", "host-passthrough", "maximum"))
	problems.Check("cpu[0]", cmp.Or(check.Range(cpu.Sockets, 0, mostVCPUs), check.Range(cpu.Cores, 0, mostVCPUs), check.Range(cpu.Threads, 0, mostVCPUs)))
	if cpu.Model.Get() != "" && cmp.Or(check.Word(cpu.Mode), "custom") != "custom" {
		problems.Addf("cpu[0].model", `model conflicts with mode %q; use mode "custom", or leave one out`, cpu.Mode.Get())
	}
	count := max(m.maxVCPUs(), 1)
	if t := cpu.topology(count); t != nil && !tf.HasUnknown(cpu) && !m.VCPU.IsUnknown() && !m.MaxVCPU.IsUnknown() && int64(t.Sockets*t.Cores*t.Threads) != count {
		problems.Addf("cpu[0]", "%d sockets of %d cores of %d threads are not the domain's %d vCPUs (max_vcpu, or else vcpu)", t.Sockets, t.Cores, t.Threads, count)
	}
}

func (m *domainModel) validateDevices(problems *tf.Problems) {
	for i, boot := range m.BootDevices.Get() {
		for _, device := range boot.Devices.Get() {
			problems.Check(tf.Index("boot_device", i)+".dev", check.Choice(device, "hd", "cdrom", "network", "fd"))
		}
	}
	for i, console := range m.Consoles.Get() {
		problems.Check(tf.Index("console", i)+".target_port", cmp.Or(check.Given(console.TargetPort), check.Port(console.TargetPort)))
	}
	if graphics := tf.First(m.Graphics); graphics != nil {
		problems.Check("graphics[0].type", check.Choice(graphics.Type, "spice", "vnc"))
		problems.Check("graphics[0].listen_type", check.Choice(graphics.ListenType, "address", "socket", "network", "none"))
		problems.Check("graphics[0].port", check.Range(graphics.Port, 0, math.MaxUint16))
		if graphics.Port.Get() != 0 && !graphics.ListenType.IsUnknown() && check.Word(graphics.ListenType) != "address" {
			problems.Addf("graphics[0].port", `a port needs listen_type = "address"`)
		}
	}
	for i, shared := range m.Filesystems.Get() {
		at := tf.Index("filesystem", i)
		problems.Check(at+".source", cmp.Or(check.Given(shared.Source), check.Absolute(shared.Source)))
		problems.Check(at+".target", check.Given(shared.Target))
		problems.Check(at+".accessmode", check.Choice(shared.AccessMode, "mapped", "passthrough", "squash"))
	}
	if tpm := tf.First(m.TPM); tpm != nil {
		problems.Check("tpm[0].backend_type", check.Choice(tpm.BackendType, "emulator", "passthrough"))
		problems.Check("tpm[0].backend_version", check.Choice(tpm.Version, "1.2", "2.0", "2"))
	}
	for i, device := range m.HostDevices.Get() {
		problems.Check(tf.Index("hostdev", i), cmp.Or(check.ExactlyOne(check.Either("pci", device.PCI), check.Either("usb", device.USB)),
			checkPCI(device.PCI), check.Pattern(device.USB, usbPattern, "a vendor and product such as 046d:c52b")))
	}
}
