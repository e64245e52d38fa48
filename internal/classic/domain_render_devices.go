package classic

import (
	"cmp"
	"os"
	"strconv"
	"strings"

	"libvirt.org/go/libvirtxml"

	"holdfast/internal/check"
	"holdfast/internal/domxml"
	tf "holdfast/internal/tfserver"
)

func (m *domainModel) shapeDevices() *libvirtxml.DomainDeviceList {
	return &libvirtxml.DomainDeviceList{
		Emulator:    m.Emulator.Get(),
		Interfaces:  shapeAll(m.Interfaces, interfaceBlock.shape),
		Consoles:    shapeAll(m.Consoles, consoleBlock.shape),
		Filesystems: shapeAll(m.Filesystems, filesystemBlock.shape),
		TPMs:        shapeAll(m.TPM, tpmBlock.shape),
		Hostdevs:    shapeAll(m.HostDevices, hostdevBlock.shape),
		Videos: shapeAll(m.Video, func(v videoBlock) libvirtxml.DomainVideo {
			return libvirtxml.DomainVideo{Model: libvirtxml.DomainVideoModel{Type: check.Word(v.Type)}}
		}),
		Channels: []libvirtxml.DomainChannel{{
			Source: &libvirtxml.DomainChardevSource{UNIX: &libvirtxml.DomainChardevSourceUNIX{}},
			Target: &libvirtxml.DomainChannelTarget{VirtIO: &libvirtxml.DomainChannelTargetVirtIO{Name: agentChannel}},
		}},
		RNGs: []libvirtxml.DomainRNG{{
			Model: "virtio",
			Backend: &libvirtxml.DomainRNGBackend{
				Random: &libvirtxml.DomainRNGBackendRandom{Device: cmp.Or(os.Getenv("TF_LIBVIRT_RNG_DEV"), "/dev/urandom")},
			},
		}},
	}
}

func shapeAll[B, X any](blocks tf.List[B], shape func(B) X) (shapes []X) {
	for _, block := range blocks.Get() {
		shapes = append(shapes, shape(block))
	}
	return shapes
}

func (n interfaceBlock) shape() libvirtxml.DomainInterface {
	nic := libvirtxml.DomainInterface{
		MAC:   &libvirtxml.DomainInterfaceMAC{Address: strings.ToUpper(n.MAC.Get())},
		Model: &libvirtxml.DomainInterfaceModel{Type: cmp.Or(check.Word(n.Model), "virtio")},
	}
	direct := func(mode string, device tf.String) *libvirtxml.DomainInterfaceSource {
		return &libvirtxml.DomainInterfaceSource{Direct: &libvirtxml.DomainInterfaceSourceDirect{Dev: device.Get(), Mode: mode}}
	}
	switch {
	case n.onNetwork():
		nic.Source = &libvirtxml.DomainInterfaceSource{Network: &libvirtxml.DomainInterfaceSourceNetwork{Network: n.NetworkName.Get()}}
	case n.Bridge.Get() != "":
		nic.Source = &libvirtxml.DomainInterfaceSource{Bridge: &libvirtxml.DomainInterfaceSourceBridge{Bridge: n.Bridge.Get()}}
	case n.Macvtap.Get() != "":
		nic.Source = direct("bridge", n.Macvtap)
	case n.VEPA.Get() != "":
		nic.Source = direct("vepa", n.VEPA)
	case n.Private.Get() != "":
		nic.Source = direct("private", n.Private)
	case n.Passthrough.Get() != "":
		nic.Source = direct("passthrough", n.Passthrough)
	case n.HostDevice.Get() != "":
		nic.Managed, nic.Model = "yes", nil
		nic.Source = &libvirtxml.DomainInterfaceSource{Hostdev: &libvirtxml.DomainInterfaceSourceHostdev{PCI: pciSource(n.HostDevice)}}
	default:
		nic.Source = &libvirtxml.DomainInterfaceSource{User: &libvirtxml.DomainInterfaceSourceUser{}}
	}
	return nic
}

func (c consoleBlock) shape() libvirtxml.DomainConsole {
	console := libvirtxml.DomainConsole{Target: &libvirtxml.DomainConsoleTarget{Type: check.Word(c.TargetType), Port: new(number(c.TargetPort))}}
	source := &libvirtxml.DomainChardevSource{}
	switch path := c.SourcePath.Get(); {
	case check.Word(c.Type) == "tcp":
		source.TCP = &libvirtxml.DomainChardevSourceTCP{Mode: "bind", Host: c.SourceHost.Get(), Service: c.SourceService.Get()}
		console.Protocol = &libvirtxml.DomainChardevProtocol{Type: "telnet"}
	case path == "":
		return console // libvirt makes it a pty.
	case check.Word(c.Type) == "pty":
		source.Pty = &libvirtxml.DomainChardevSourcePty{Path: path}
	case check.Word(c.Type) == "file":
		source.File = &libvirtxml.DomainChardevSourceFile{Path: path}
	default:
		source.Dev = &libvirtxml.DomainChardevSourceDev{Path: path}
	}
	console.Source = source
	return console
}

// shape renders the default display for a nil block.
func (g *graphicsBlock) shape(kind string) libvirtxml.DomainGraphic {
	var listeners []libvirtxml.DomainGraphicListener
	if g == nil {
		g = &graphicsBlock{}
	} else {
		listeners = []libvirtxml.DomainGraphicListener{g.listener()}
	}
	port := int(g.Port.Get())
	autoPort := domxml.YesNo(g.AutoPort.Or(true) && port == 0)
	if kind == "vnc" {
		return libvirtxml.DomainGraphic{VNC: &libvirtxml.DomainGraphicVNC{AutoPort: autoPort, Port: port, Listeners: listeners, WebSocket: int(g.WebSocket.Get())}}
	}
	return libvirtxml.DomainGraphic{Spice: &libvirtxml.DomainGraphicSpice{AutoPort: autoPort, Port: port, Listeners: listeners}}
}

func (g *graphicsBlock) listener() (listener libvirtxml.DomainGraphicListener) {
	switch check.Word(g.ListenType) {
	case "address":
		listener.Address = &libvirtxml.DomainGraphicListenerAddress{Address: g.ListenAddress.Get()}
	case "network":
		listener.Network = &libvirtxml.DomainGraphicListenerNetwork{}
	case "socket":
		listener.Socket = &libvirtxml.DomainGraphicListenerSocket{}
	}
	return listener
}

func (f filesystemBlock) shape() libvirtxml.DomainFilesystem {
	shared := libvirtxml.DomainFilesystem{
		AccessMode: check.Word(f.AccessMode),
		Source:     &libvirtxml.DomainFilesystemSource{Mount: &libvirtxml.DomainFilesystemSourceMount{Dir: f.Source.Get()}},
		Target:     &libvirtxml.DomainFilesystemTarget{Dir: f.Target.Get()},
	}
	if f.ReadOnly.Get() {
		shared.ReadOnly = &libvirtxml.DomainFilesystemReadOnly{}
	}
	return shared
}

func (t tpmBlock) shape() libvirtxml.DomainTPM {
	tpm := libvirtxml.DomainTPM{Model: check.Word(t.Model), Backend: &libvirtxml.DomainTPMBackend{}}
	if check.Word(t.BackendType) == "passthrough" {
		tpm.Backend.Passthrough = &libvirtxml.DomainTPMBackendPassthrough{}
		if t.DevicePath.Get() != "" {
			tpm.Backend.Passthrough.Device = &libvirtxml.DomainTPMBackendDevice{Path: t.DevicePath.Get()}
		}
		return tpm
	}
	emulator := &libvirtxml.DomainTPMBackendEmulator{Version: t.Version.Get()}
	if emulator.Version == "2" {
		emulator.Version = "2.0" // An unquoted 2.0 arrives so.
	}
	if t.EncryptionSecret.Get() != "" {
		emulator.Encryption = &libvirtxml.DomainTPMBackendEncryption{Secret: check.Word(t.EncryptionSecret)}
	}
	if t.PersistentState.Get() {
		emulator.PersistentState = "yes"
	}
	tpm.Backend.Emulator = emulator
	return tpm
}

func (h hostdevBlock) shape() libvirtxml.DomainHostdev {
	device := libvirtxml.DomainHostdev{Managed: "yes"}
	if ids := usbPattern.FindStringSubmatch(check.Word(h.USB)); ids != nil {
		device.SubsysUSB = &libvirtxml.DomainHostdevSubsysUSB{Source: &libvirtxml.DomainHostdevSubsysUSBSource{
			Vendor:  &libvirtxml.DomainHostDevProductVendorID{ID: "0x" + ids[1]},
			Product: &libvirtxml.DomainHostDevProductVendorID{ID: "0x" + ids[2]},
		}}
	} else {
		device.SubsysPCI = &libvirtxml.DomainHostdevSubsysPCI{Source: pciSource(h.PCI)}
	}
	return device
}

func pciSource(address tf.String) *libvirtxml.DomainHostdevSubsysPCISource {
	source := &libvirtxml.DomainHostdevSubsysPCISource{}
	if parts := pciPattern.FindStringSubmatch(address.Get()); parts != nil {
		source.Address = &libvirtxml.DomainAddressPCI{
			Domain: hexNumber(parts[1]), Bus: hexNumber(parts[2]), Slot: hexNumber(parts[3]), Function: hexNumber(parts[4]),
		}
	}
	return source
}

func hexNumber(digits string) *uint {
	value, _ := strconv.ParseUint(digits, 16, 16)
	return new(uint(value))
}
