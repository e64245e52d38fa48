package classic

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/beevik/etree"
	"libvirt.org/go/libvirtxml"

	"holdfast/internal/check"
	"holdfast/internal/disks"
	"holdfast/internal/domain"
	"holdfast/internal/domxml"
	tf "holdfast/internal/tfserver"
	"holdfast/internal/virt"
	"holdfast/internal/xmltree"
)

const (
	cloudInitSerial = "cloudinit"
	ignitionSerial  = "ignition"
	agentChannel    = "org.qemu.guest_agent.0"
	userNamespace   = "urn:holdfast:metadata:1"
)

// renderer turns models of one domain into definitions. It first writes what
// dmacvicar/libvirt 0.8.3 would, since stylesheets match on that shape, and
// makes its own improvements after the stylesheet.
type renderer struct {
	client *virt.Client
	// actual is the domain's persistent definition, if it exists.
	actual *etree.Element
	// sketch saves a refresh the look-ups whose answers it does not compare.
	sketch bool
	// strict makes an error of a missing volume. A plan cannot, for the apply may
	// yet create it.
	strict bool
}

// rendering is a definition, and how the model's devices show in it.
type rendering struct {
	definition *etree.Element
	// sources holds that of each disk block, before the stylesheet.
	sources   []string
	cloudInit string
	anyBus    []string
}

func (r renderer) render(ctx context.Context, m *domainModel) (out rendering, err error) {
	r.sketch = r.sketch && m.stylesheetText() == ""
	shape := m.shape()
	if err := r.addPlatform(ctx, m, shape); err != nil {
		return out, err
	}
	if err := r.addStorage(ctx, m, shape, &out); err != nil {
		return out, err
	}
	if out.definition, err = xmltree.From(shape); err != nil {
		return out, err
	}
	if out.definition, err = m.transform(ctx, out.definition); err != nil {
		return out, err
	}
	if err := disks.PointAtStorage(ctx, r.client, out.definition); err != nil {
		return out, err
	}
	r.improve(m, &out)
	return out, nil
}

// shape renders what needs no look-up.
func (m *domainModel) shape() *libvirtxml.Domain {
	d := &libvirtxml.Domain{
		Type:        cmp.Or(os.Getenv("TERRAFORM_LIBVIRT_TEST_DOMAIN_TYPE"), check.Word(m.Type)),
		Name:        m.Name.Get(),
		Description: strings.ReplaceAll(m.Description.Get(), "\r", ""), // libvirt would not give them back.
		Memory:      &libvirtxml.DomainMemory{Value: uint(m.maxMemory()), Unit: "MiB"},
		VCPU:        &libvirtxml.DomainVCPU{Value: uint(m.maxVCPUs())},
		CPU:         &libvirtxml.DomainCPU{},
		OS: &libvirtxml.DomainOS{
			Type:    &libvirtxml.DomainOSType{Type: "hvm", Arch: check.Word(m.Arch), Machine: m.Machine.Get()},
			Cmdline: commandLine(m.Cmdline.Get()),
		},
		Features: &libvirtxml.DomainFeatureList{PAE: &libvirtxml.DomainFeature{}, ACPI: &libvirtxml.DomainFeature{}, APIC: &libvirtxml.DomainFeatureAPIC{}},
		Devices:  m.shapeDevices(),
	}
	if m.Memory.Get() < m.maxMemory() {
		d.CurrentMemory = &libvirtxml.DomainCurrentMemory{Value: uint(m.Memory.Get()), Unit: "MiB"}
	}
	if m.VCPU.Get() < m.maxVCPUs() {
		d.VCPU.Current = uint(m.VCPU.Get())
	}
	if m.HugePages.Get() {
		d.MemoryBacking = &libvirtxml.DomainMemoryBacking{MemoryHugePages: &libvirtxml.DomainMemoryHugepages{}}
	}
	if cpu := tf.First(m.CPU); cpu != nil {
		d.CPU = &libvirtxml.DomainCPU{Mode: check.Word(cpu.Mode), Topology: cpu.topology(m.maxVCPUs())}
		if cpu.Model.Get() != "" {
			d.CPU.Mode, d.CPU.Model = "custom", &libvirtxml.DomainCPUModel{Value: cpu.Model.Get()}
		}
	}
	if m.Firmware.Get() != "" {
		d.OS.Loader = &libvirtxml.DomainLoader{Path: m.Firmware.Get(), Readonly: "yes", Type: "pflash", Secure: "no"}
		if nvram := tf.First(m.NVRAM); nvram != nil {
			d.OS.NVRam = &libvirtxml.DomainNVRam{NVRam: nvram.File.Get(), Template: nvram.Template.Get()}
		}
	}
	for _, device := range m.bootOrder() {
		d.OS.BootDevices = append(d.OS.BootDevices, libvirtxml.DomainBootDevice{Dev: device})
	}
	if d.OS.Type.Arch == "aarch64" && d.OS.Loader == nil {
		d.OS.Firmware = "efi"
	}
	if !hasPCFirmware(d.OS.Type.Arch) {
		d.Features = nil
	}
	return d
}

func (m *domainModel) bootOrder() (order []string) {
	for _, block := range m.BootDevices.Get() {
		for _, device := range block.Devices.Get() {
			order = append(order, check.Word(device))
		}
	}
	return order
}

func (c *cpuBlock) topology(vcpus int64) *libvirtxml.DomainCPUTopology {
	if c.Sockets.Get() == 0 && c.Cores.Get() == 0 && c.Threads.Get() == 0 {
		return nil
	}
	threads := max(c.Threads.Get(), 1)
	cores := cmp.Or(c.Cores.Get(), 1)
	if c.Cores.Get() == 0 && c.Sockets.Get() > 0 {
		cores = max(vcpus/c.Sockets.Get()/threads, 1)
	}
	return &libvirtxml.DomainCPUTopology{Sockets: int(cmp.Or(c.Sockets.Get(), vcpus/cores/threads, 1)), Cores: int(cores), Threads: int(threads)}
}

// commandLine sorts the kernel's arguments, as maps have no order.
func commandLine(maps []tf.Map[tf.String]) string {
	var arguments []string
	for _, group := range maps {
		for name, value := range group.Get() {
			arguments = append(arguments, strings.TrimPrefix(name+"="+value.Get(), "_="))
		}
	}
	slices.Sort(arguments)
	return strings.Join(arguments, " ")
}

func isX86(arch string) bool { return arch == "x86_64" || arch == "i686" }

// hasPCFirmware is false where there is neither ACPI nor QEMU's fw_cfg.
func hasPCFirmware(arch string) bool {
	return !strings.HasPrefix(arch, "s390") && !strings.HasPrefix(arch, "ppc")
}

func hasIDE(definition *etree.Element) bool {
	return isX86(xmltree.Get(definition, "os/type/@arch")) && !domxml.IsPCIExpress(domxml.Machine(definition))
}

// addPlatform fits the definition to what the host and the architecture offer.
func (r renderer) addPlatform(ctx context.Context, m *domainModel, d *libvirtxml.Domain) error {
	arch := d.OS.Type.Arch
	platform, err := domain.PlatformOf(ctx, r.client, arch)
	if err != nil {
		return tf.At("arch", err)
	}
	if d.Type == "kvm" && !m.Type.Configured() && !platform.Offers("kvm") && platform.Offers("hvf") {
		d.Type = "hvf"
	}
	d.OS.Type.Machine = platform.Canonical(d.OS.Type.Machine)
	if arch == "aarch64" && d.CPU.Mode == "" { // QEMU's own default is a 32-bit processor.
		d.CPU.Mode = "host-passthrough"
		if d.Type == "qemu" {
			d.CPU.Mode, d.CPU.Model = "custom", &libvirtxml.DomainCPUModel{Value: "cortex-a57"}
		}
	}
	return r.addGraphics(ctx, m, d)
}

func (r renderer) addGraphics(ctx context.Context, m *domainModel, d *libvirtxml.Domain) error {
	block := tf.First(m.Graphics)
	// dmacvicar/libvirt gives other architectures no display, whatever its state says.
	if !isX86(d.OS.Type.Arch) && !m.Graphics.Configured() && !m.Graphics.Imported() {
		return nil
	}
	kind := "spice"
	if block != nil {
		kind = check.Word(block.Type)
	}
	if kind == "spice" && (block == nil && !r.sketch || block != nil && !block.Type.Configured()) {
		capabilities, err := r.client.DomainCapabilities(ctx, d.Devices.Emulator, d.OS.Type.Arch, d.OS.Type.Machine, d.Type)
		if err != nil && !virt.Refused(err) { // What it refuses is better explained later.
			return err
		}
		if err == nil {
			kind = defaultDisplay(capabilities)
		}
	}
	if kind != "" {
		d.Devices.Graphics = []libvirtxml.DomainGraphic{block.shape(kind)}
	}
	return nil
}

func defaultDisplay(capabilities *libvirtxml.DomainCaps) string {
	var offered []string
	if capabilities.Devices != nil && capabilities.Devices.Graphics != nil {
		for _, enum := range capabilities.Devices.Graphics.Enums {
			offered = append(offered, enum.Values...)
		}
	}
	for _, kind := range []string{"spice", "vnc"} {
		if slices.Contains(offered, kind) {
			return kind
		}
	}
	return ""
}

// improve departs from the shape that stylesheets see.
func (r renderer) improve(m *domainModel, out *rendering) {
	definition := out.definition
	out.anyBus = slices.DeleteFunc(out.anyBus, func(source string) bool { return domxml.Bus(domxml.Paths{}.Disk(definition, source)) != "ide" })
	for _, source := range out.anyBus {
		if !hasIDE(definition) {
			xmltree.Set(domxml.Paths{}.Disk(definition, source), "target/@bus", "scsi")
		}
	}
	if m.MaxVCPU.Get() > 1 && xmltree.Find(definition, "vcpus") == nil {
		domxml.DeclareRemovableVCPUs(definition)
	}
	if m.Metadata.Get() != "" {
		text := xmltree.Ensure(definition, "metadata").CreateElement("user:text")
		text.CreateAttr("xmlns:user", userNamespace)
		text.SetText(m.Metadata.Get())
	}
	if name, file := fwCfgArgument(definition); file != "" && strings.HasPrefix(name, "opt/") && !strings.Contains(name+file, ",") {
		if _, inUse := fwCfgArgument(r.actual); inUse == "" {
			declareFwCfg(definition, name, file)
		}
	}
}

// fwCfgArgument returns the firmware file that QEMU's command line starts with.
func fwCfgArgument(definition *etree.Element) (name, file string) {
	arguments := xmltree.All(definition, "commandline/arg")
	if len(arguments) < 2 || xmltree.Get(arguments[0], "@value") != "-fw_cfg" {
		return "", ""
	}
	name, file, _ = strings.Cut(strings.TrimPrefix(xmltree.Get(arguments[1], "@value"), "name="), ",file=")
	return strings.ReplaceAll(name, ",,", ","), strings.ReplaceAll(file, ",,", ",")
}

// declareFwCfg tells libvirt of the file, so that AppArmor and SELinux let QEMU
// read it. It stays an argument in a domain that already has it so, and where
// libvirt would refuse the name or fail to escape a comma.
func declareFwCfg(definition *etree.Element, name, file string) {
	line := xmltree.Find(definition, "commandline")
	for _, argument := range xmltree.All(line, "arg")[:2] {
		argument.Remove()
	}
	if len(line.ChildElements()) == 0 {
		line.Remove()
	}
	info := definition.CreateElement("sysinfo")
	xmltree.Set(info, "@type", "fwcfg")
	xmltree.Set(info, "entry/@name", name)
	xmltree.Set(info, "entry/@file", file)
}
