package classic

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/beevik/etree"

	"holdfast/internal/check"
	"holdfast/internal/domxml"
	tf "holdfast/internal/tfserver"
	"holdfast/internal/xmltree"
)

const kibPerMiB = 1024

// observeDomain returns the model that a definition stands for, but for its
// disks and interfaces, which are paired by identity.
func observeDomain(d *etree.Element) *domainModel {
	vcpus, memory := domxml.VCPUs(d), domxml.Memory(d)
	m := &domainModel{
		ID: attribute(d, "uuid"), Name: attribute(d, "name"), Description: attribute(d, "description"), Metadata: attribute(d, "metadata/text"),
		VCPU: tf.Known(int64(vcpus.Current)), MaxVCPU: tf.Known(int64(vcpus.Maximum)),
		Memory: tf.Known(int64(memory.Current / kibPerMiB)), MaxMemory: tf.Known(int64(memory.Maximum / kibPerMiB)),
		HugePages: tf.NonZero(xmltree.Find(d, "memoryBacking/hugepages") != nil),
		Type:      attribute(d, "@type"), Arch: attribute(d, "os/type/@arch"), Machine: attribute(d, "os/type/@machine"),
		Emulator: attribute(d, "devices/emulator"), Firmware: attribute(d, "os/loader"),
		Kernel: attribute(d, "os/kernel"), Initrd: attribute(d, "os/initrd"),

		CPU:         observeAll(xmltree.All(d, "cpu"), observeCPU),
		NVRAM:       observeAll(xmltree.All(d, "os/nvram"), observeNVRAM),
		Consoles:    observeAll(xmltree.All(d, "devices/console"), observeConsole),
		Graphics:    observeAll(firstOf(d, "devices/graphics"), observeGraphics),
		Video:       observeAll(firstOf(d, "devices/video"), func(v *etree.Element) videoBlock { return videoBlock{attribute(v, "model/@type")} }),
		Filesystems: observeAll(xmltree.All(d, "devices/filesystem"), observeFilesystem),
		TPM:         observeAll(firstOf(d, "devices/tpm"), observeTPM),
		HostDevices: observeAll(xmltree.All(d, "devices/hostdev"), observeHostDevice),
	}
	if line := xmltree.Get(d, "os/cmdline"); line != "" {
		m.Cmdline = one(tf.Known(map[string]tf.String{"_": tf.Known(line)}))
	}
	if order := xmltree.All(d, "os/boot"); len(order) > 0 {
		m.BootDevices = one(bootBlock{observeAll(order, func(boot *etree.Element) tf.String { return attribute(boot, "@dev") })})
	}
	name, file := fwCfgArgument(d)
	if entry := d.FindElement("sysinfo[@type='fwcfg']/entry[@file]"); entry != nil {
		name, file = xmltree.Get(entry, "@name"), xmltree.Get(entry, "@file")
	}
	m.FwCfgName, m.Ignition = tf.NonZero(name), tf.NonZero(file)
	return m
}

func firstOf(e *etree.Element, path string) []*etree.Element {
	all := xmltree.All(e, path)
	return all[:min(len(all), 1)]
}

func observeCPU(cpu *etree.Element) cpuBlock {
	return cpuBlock{
		Mode: tf.Known(cmp.Or(xmltree.Get(cpu, "@mode"), "custom")), Model: attribute(cpu, "model"),
		Sockets: intAttribute(cpu, "topology/@sockets"), Cores: intAttribute(cpu, "topology/@cores"), Threads: intAttribute(cpu, "topology/@threads"),
	}
}

func observeNVRAM(nvram *etree.Element) nvramBlock {
	return nvramBlock{File: attribute(nvram, ""), Template: attribute(nvram, "@template")}
}

func observeConsole(c *etree.Element) consoleBlock {
	console := consoleBlock{
		Type: tf.Known(cmp.Or(xmltree.Get(c, "@type"), "pty")), TargetType: attribute(c, "target/@type"),
		TargetPort: tf.Known(cmp.Or(xmltree.Get(c, "target/@port"), "0")),
		SourceHost: attribute(c, "source/@host"), SourceService: attribute(c, "source/@service"),
	}
	if console.Type.Get() != "pty" { // libvirt picks a pty's path anew at each start.
		console.SourcePath = attribute(c, "source/@path")
	}
	return console
}

func observeGraphics(g *etree.Element) graphicsBlock {
	webSocket, _ := strconv.ParseInt(xmltree.Get(g, "@websocket"), 10, 64)
	graphics := graphicsBlock{
		Type: attribute(g, "@type"), Port: intAttribute(g, "@port"), WebSocket: tf.NonZero(webSocket),
		ListenType: attribute(g, "listen/@type"), ListenAddress: attribute(g, "listen/@address"),
	}
	if graphics.ListenType.Get() == "address" && graphics.Port.IsNull() {
		graphics.AutoPort.Set(xmltree.Get(g, "@autoport") == "yes")
	}
	return graphics
}

func observeFilesystem(f *etree.Element) filesystemBlock {
	return filesystemBlock{
		Source: attribute(f, "source/@dir"), Target: attribute(f, "target/@dir"),
		AccessMode: tf.Known(cmp.Or(xmltree.Get(f, "@accessmode"), "passthrough")), ReadOnly: tf.Known(xmltree.Find(f, "readonly") != nil),
	}
}

func observeTPM(t *etree.Element) tpmBlock {
	return tpmBlock{
		Model: attribute(t, "@model"), BackendType: attribute(t, "backend/@type"), DevicePath: attribute(t, "backend/device/@path"),
		EncryptionSecret: attribute(t, "backend/encryption/@secret"), Version: attribute(t, "backend/@version"),
		PersistentState: tf.NonZero(xmltree.Get(t, "backend/@persistent_state") == "yes"),
	}
}

func observeHostDevice(h *etree.Element) hostdevBlock {
	if xmltree.Find(h, "source/vendor") != nil {
		return hostdevBlock{USB: tf.Known(fmt.Sprintf("%04x:%04x", hexAttribute(h, "source/vendor/@id"), hexAttribute(h, "source/product/@id")))}
	}
	if xmltree.Get(h, "@type") == "pci" {
		return hostdevBlock{PCI: observePCI(h)}
	}
	return hostdevBlock{}
}

func observePCI(device *etree.Element) tf.String {
	part := func(name string) uint64 { return hexAttribute(device, "source/address/@"+name) }
	return tf.Known(fmt.Sprintf("%04x:%02x:%02x.%x", part("domain"), part("bus"), part("slot"), part("function")))
}

func hexAttribute(e *etree.Element, path string) uint64 {
	value, _ := strconv.ParseUint(xmltree.Get(e, path), 0, 32)
	return value
}

func sameHostDevice(a, b hostdevBlock) bool {
	pci := func(h hostdevBlock) string { return strings.TrimPrefix(check.Word(h.PCI), "0000:") }
	return pci(a) == pci(b) && check.Word(a.USB) == check.Word(b.USB)
}

func sameCommandLine(a, b []tf.Map[tf.String]) bool { return commandLine(a) == commandLine(b) }

func sameWords(a, b []tf.Map[tf.String]) bool {
	return slices.Equal(slices.Sorted(strings.FieldsSeq(commandLine(a))), slices.Sorted(strings.FieldsSeq(commandLine(b))))
}

// observeDisk leaves out the source.
func observeDisk(disk *etree.Element) diskBlock {
	return diskBlock{
		SCSI: tf.Known(domxml.Bus(disk) == "scsi"), Bus: tf.NonZero(domxml.Bus(disk)), Target: tf.NonZero(domxml.Target(disk)),
		WWN: attribute(disk, "wwn"), Serial: attribute(disk, "serial"),
		Cache: attribute(disk, "driver/@cache"), Discard: attribute(disk, "driver/@discard"),
		ReadOnly:  tf.NonZero(xmltree.Find(disk, "readonly") != nil && !domxml.IsCDROM(disk)),
		Shareable: tf.NonZero(xmltree.Find(disk, "shareable") != nil),
	}
}

func observeInterface(nic *etree.Element) interfaceBlock {
	n := interfaceBlock{MAC: tf.NonZero(strings.ToUpper(domxml.MAC(nic))), Model: attribute(nic, "model/@type"), NetworkName: tf.NonZero(domxml.Network(nic))}
	switch kind := xmltree.Get(nic, "@type"); {
	case n.onNetwork():
	case kind == "bridge":
		n.Bridge = attribute(nic, "source/@bridge")
	case kind == "hostdev":
		n.HostDevice = observePCI(nic)
	case kind == "direct":
		modes := map[string]*tf.String{"bridge": &n.Macvtap, "private": &n.Private, "passthrough": &n.Passthrough}
		*cmp.Or(modes[xmltree.Get(nic, "source/@mode")], &n.VEPA) = attribute(nic, "source/@dev")
	}
	return n
}
