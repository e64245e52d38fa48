package classic

import (
	"time"

	"holdfast/internal/frontend"
	tf "holdfast/internal/tfserver"
)

type domainModel struct {
	ID          tf.String `tf:"id,computed" doc:"The domain's UUID."`
	Name        tf.String `tf:"name,required,replace" doc:"Name of the domain."`
	Description tf.String `tf:"description" doc:"Free text about the domain."`
	Metadata    tf.String `tf:"metadata" doc:"Free text, kept in the definition's metadata."`
	Running     tf.Bool   `tf:"running" default:"true" doc:"Whether the guest runs."`
	Autostart   tf.Bool   `tf:"autostart,filled" doc:"Whether the guest starts with the host."`

	VCPU      tf.Int  `tf:"vcpu" default:"1" doc:"Number of processors."`
	MaxVCPU   tf.Int  `tf:"max_vcpu" doc:"Up to this number, vcpu changes without a restart."`
	Memory    tf.Int  `tf:"memory" default:"512" doc:"Memory in MiB."`
	MaxMemory tf.Int  `tf:"max_memory" doc:"Up to this many MiB, memory changes without a restart."`
	HugePages tf.Bool `tf:"hugepages" doc:"Back the memory with the host's huge pages."`

	Type     tf.String                  `tf:"type,inherit" default:"kvm" doc:"The hypervisor: kvm, or qemu for software emulation."`
	Arch     tf.String                  `tf:"arch,filled" doc:"Architecture. Defaults to the host's."`
	Machine  tf.String                  `tf:"machine,filled" doc:"Machine type, such as pc or q35. Defaults to the architecture's usual one."`
	Emulator tf.String                  `tf:"emulator,filled" doc:"Path of the emulator."`
	Firmware tf.String                  `tf:"firmware" doc:"Path of a UEFI firmware image on the hypervisor."`
	Kernel   tf.String                  `tf:"kernel" doc:"Path or volume id of a kernel to boot directly."`
	Initrd   tf.String                  `tf:"initrd" doc:"Path or volume id of the kernel's initial RAM disk."`
	Cmdline  tf.List[tf.Map[tf.String]] `tf:"cmdline,adopt" doc:"The kernel's arguments, as maps of names to values. The name _ stands for bare words."`

	CloudInit    tf.String `tf:"cloudinit" doc:"Id of a libvirt_cloudinit_disk."`
	CloudInitBus tf.String `tf:"cloudinit_bus" doc:"Bus of the cloud-init drive: ide, sata or scsi. Defaults to ide where the machine has it, else scsi."`
	Ignition     tf.String `tf:"coreos_ignition" doc:"Id of a libvirt_ignition or libvirt_combustion."`
	FwCfgName    tf.String `tf:"fw_cfg_name" default:"opt/com.coreos/config" doc:"Name under which the firmware offers coreos_ignition."`
	QEMUAgent    tf.Bool   `tf:"qemu_agent" default:"false" doc:"Take addresses from the guest agent alone."`

	frontend.Consent
	ShutdownTimeout tf.String               `tf:"shutdown_timeout" doc:"How long the guest has to shut down, such as 90s. Defaults to 2m."`
	GracefulDestroy tf.Bool                 `tf:"graceful_destroy" doc:"Shut the guest down before destroying it."`
	Timeouts        tf.Value[timeoutsBlock] `tf:"timeouts,block" doc:"Limits on waiting."`

	Disks       tf.List[diskBlock]       `tf:"disk,block" doc:"A disk or an ISO, known by its source. The first hard disk of a new domain is its boot disk."`
	Interfaces  tf.List[interfaceBlock]  `tf:"network_interface,block" doc:"A network interface, known by its MAC address or else by what it is plugged into."`
	CPU         tf.List[cpuBlock]        `tf:"cpu,block,max1,inherit" doc:"The processor that the guest sees."`
	NVRAM       tf.List[nvramBlock]      `tf:"nvram,block,max1,inherit" doc:"The store of the UEFI firmware's variables."`
	BootDevices tf.List[bootBlock]       `tf:"boot_device,block,adopt" doc:"The order of booting."`
	Consoles    tf.List[consoleBlock]    `tf:"console,block,adopt" doc:"A console."`
	Graphics    tf.List[graphicsBlock]   `tf:"graphics,block,max1,adopt" doc:"The display server. Defaults to SPICE where the host has it, else VNC."`
	Video       tf.List[videoBlock]      `tf:"video,block,max1,adopt" doc:"The graphics card."`
	Filesystems tf.List[filesystemBlock] `tf:"filesystem,block" doc:"A directory of the host, shared over 9p."`
	TPM         tf.List[tpmBlock]        `tf:"tpm,block,max1" doc:"A trusted platform module."`
	HostDevices tf.List[hostdevBlock]    `tf:"hostdev,block" doc:"A device of the host, passed through."`
	stylesheet
}

type timeoutsBlock struct {
	Create tf.String `tf:"create" doc:"How long to wait for addresses, such as 10m. Defaults to 5m."`
}

const (
	defaultAddressTimeout = 5 * time.Minute

	mostVCPUs  = 4096
	mostMemory = 1 << 26 // MiB
)

func (m *domainModel) maxVCPUs() int64  { return max(m.VCPU.Get(), m.MaxVCPU.Get()) }
func (m *domainModel) maxMemory() int64 { return max(m.Memory.Get(), m.MaxMemory.Get()) }

type cpuBlock struct {
	Mode    tf.String `tf:"mode,filled" doc:"custom, host-model, host-passthrough or maximum."`
	Model   tf.String `tf:"model" doc:"A named model, such as Haswell, in custom mode."`
	Sockets tf.Int    `tf:"sockets" doc:"Number of sockets. Defaults to as many as the vCPUs fill."`
	Cores   tf.Int    `tf:"cores" doc:"Cores in each socket."`
	Threads tf.Int    `tf:"threads" doc:"Threads in each core."`
}

type nvramBlock struct {
	File     tf.String `tf:"file,filled" doc:"Path of the store. libvirt picks one by default."`
	Template tf.String `tf:"template,filled" doc:"Path of the file that it starts as a copy of."`
}

type bootBlock struct {
	Devices tf.List[tf.String] `tf:"dev" doc:"Kinds of device: hd, cdrom, network or fd."`
}

type consoleBlock struct {
	Type          tf.String `tf:"type,required" doc:"pty, tcp, file or dev."`
	TargetPort    tf.String `tf:"target_port,required" doc:"Number of the port in the guest."`
	TargetType    tf.String `tf:"target_type" doc:"serial or virtio."`
	SourcePath    tf.String `tf:"source_path" doc:"Path of the file or device on the hypervisor."`
	SourceHost    tf.String `tf:"source_host" default:"127.0.0.1" doc:"Address that a tcp console listens on."`
	SourceService tf.String `tf:"source_service" default:"0" doc:"Port that a tcp console listens on."`
}

type graphicsBlock struct {
	Type          tf.String `tf:"type,inherit" default:"spice" doc:"spice or vnc."`
	AutoPort      tf.Bool   `tf:"autoport" default:"true" doc:"Let libvirt pick the port, unless port is set."`
	Port          tf.Int    `tf:"port" doc:"A fixed port."`
	ListenType    tf.String `tf:"listen_type" default:"none" doc:"address, socket, network or none."`
	ListenAddress tf.String `tf:"listen_address" default:"127.0.0.1" doc:"Address to listen on, with listen_type address."`
	WebSocket     tf.Int    `tf:"websocket" doc:"Port for VNC over WebSocket, or -1 to have one picked."`
}

type videoBlock struct {
	Type tf.String `tf:"type" default:"cirrus" doc:"Model, such as virtio, vga or qxl."`
}

type filesystemBlock struct {
	Source     tf.String `tf:"source,required" doc:"The directory on the hypervisor."`
	Target     tf.String `tf:"target,required" doc:"The tag by which the guest mounts it."`
	AccessMode tf.String `tf:"accessmode" default:"mapped" doc:"mapped, passthrough or squash."`
	ReadOnly   tf.Bool   `tf:"readonly" default:"true" doc:"Whether the guest may only read it."`
}

type tpmBlock struct {
	Model            tf.String `tf:"model,inherit" doc:"Model, such as tpm-crb or tpm-tis."`
	BackendType      tf.String `tf:"backend_type" default:"emulator" doc:"emulator or passthrough."`
	DevicePath       tf.String `tf:"backend_device_path" doc:"The host's device, for passthrough."`
	EncryptionSecret tf.String `tf:"backend_encryption_secret" doc:"UUID of the libvirt secret that encrypts the emulator's state."`
	Version          tf.String `tf:"backend_version" doc:"1.2 or 2.0."`
	PersistentState  tf.Bool   `tf:"backend_persistent_state" doc:"Keep the emulator's state when the domain is destroyed."`
}

type hostdevBlock struct {
	PCI tf.String `tf:"pci" doc:"Address of a PCI device, such as 0000:01:00.0."`
	USB tf.String `tf:"usb" doc:"Vendor and product of a USB device, such as 046d:c52b."`
}
