package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

const rigDomain = "libvirt_domain.vm"

// rig is a lab with one domain, "vm", whose configuration a test edits between
// applies. The values are HCL in the classic schema, and are translated if the lab
// uses the other.
type rig struct {
	*lab
	// settings holds the domain's arguments, and its blocks where the value is in braces.
	settings map[string]string
	// disks holds the domain's disk blocks in order.
	disks []rigDisk
	// nics holds the bodies of its network_interface blocks.
	nics []string
	// others holds the bodies of the other resources, by address.
	others map[string]string
	// targets holds the target that each disk has been given in the XML schema.
	targets map[string]string
}

// rigDisk is a disk block for a volume of the configuration, or for a file if
// the name is a path. A volume whose name ends in .iso is given as a file too,
// which gets it a CD-ROM drive.
type rigDisk struct{ name, options string }

const onSCSI = "scsi = true"

// newRig describes a tiny guest with a boot disk and a NIC.
func newRig(l *lab, machine string) *rig {
	return &rig{
		lab:      l,
		targets:  map[string]string{},
		settings: map[string]string{"name": `"vm"`, "type": `"qemu"`, "machine": fmt.Sprintf("%q", machine), "memory": "192"},
		disks:    []rigDisk{{name: "os"}},
		nics:     []string{`network_name = "default"`},
		others:   map[string]string{"libvirt_volume.os": "name = \"os\"\nsource = local.tiny_image"},
	}
}

// newEmptyRig describes a machine with no disks, and so no guest to answer
// requests. It costs next to nothing to start.
func newEmptyRig(l *lab, machine string) *rig {
	r := newRig(l, machine)
	r.disks, r.nics = nil, nil
	clear(r.others)
	return r
}

// step runs one part of a story. Each builds on the last, so a failure ends it.
func (r *rig) step(name string, run func(t *testing.T)) {
	story := r.t
	story.Helper()
	passed := story.Run(name, func(t *testing.T) {
		r.t = t
		defer func() { r.t = story }()
		run(t)
	})
	if !passed {
		story.FailNow()
	}
}

func (r *rig) config() string {
	if r.schema == xmlSchema {
		return r.xmlConfig()
	}
	var text strings.Builder
	for _, address := range slices.Sorted(maps.Keys(r.others)) {
		kind, name, _ := strings.Cut(address, ".")
		fmt.Fprintf(&text, "resource %q %q {\n%s\n}\n", kind, name, r.others[address])
	}
	text.WriteString("resource \"libvirt_domain\" \"vm\" {\n")
	for _, name := range slices.Sorted(maps.Keys(r.settings)) {
		if value := r.settings[name]; strings.HasPrefix(value, "{") {
			fmt.Fprintf(&text, "%s %s\n", name, value)
		} else {
			fmt.Fprintf(&text, "%s = %s\n", name, value)
		}
	}
	for _, disk := range r.disks {
		source := fmt.Sprintf("volume_id = libvirt_volume.%s.id", disk.name)
		if strings.HasPrefix(disk.name, "/") {
			source = fmt.Sprintf("file = %q", disk.name)
		} else if volume, isISO := strings.CutSuffix(disk.name, ".iso"); isISO {
			source = fmt.Sprintf("file = libvirt_volume.%s.id", volume)
		}
		fmt.Fprintf(&text, "disk {\n%s\n%s\n}\n", source, disk.options)
	}
	for _, nic := range r.nics {
		fmt.Fprintf(&text, "network_interface {\n%s\n}\n", nic)
	}
	return text.String() + "}\n"
}

// setVolume declares a blank volume, or changes it.
func (r *rig) setVolume(name string, mebibytes int, options ...string) {
	r.others["libvirt_volume."+name] = fmt.Sprintf("name = %q\nsize = %d\n%s", name, mebibytes*mib, strings.Join(options, "\n"))
}

// addDisk declares a volume of 8 MiB, and puts its disk block at a position.
func (r *rig) addDisk(position int, name, options string) {
	r.setVolume(name, 8)
	r.disks = slices.Insert(r.disks, position, rigDisk{name, options})
}

// dropDisks removes disk blocks, and leaves their volumes.
func (r *rig) dropDisks(names ...string) {
	r.disks = slices.DeleteFunc(r.disks, func(disk rigDisk) bool { return slices.Contains(names, disk.name) })
}

// deleteDisks removes disk blocks along with their volumes.
func (r *rig) deleteDisks(names ...string) {
	r.dropDisks(names...)
	for _, name := range names {
		delete(r.others, "libvirt_volume."+name)
	}
}

// setDisk replaces the options in a disk block.
func (r *rig) setDisk(name, options string) {
	r.disks[slices.IndexFunc(r.disks, func(disk rigDisk) bool { return disk.name == name })].options = options
}

// setSeed gives the domain a cloud-init disk with the user data.
func (r *rig) setSeed(userData string) {
	r.others["libvirt_cloudinit_disk.seed"] = fmt.Sprintf("name = \"seed.iso\"\nuser_data = %q", userData)
	r.settings["cloudinit"] = "libvirt_cloudinit_disk.seed.id"
}

// setStylesheet gives the domain a stylesheet that copies all but what the
// templates match.
func (r *rig) setStylesheet(templates string) {
	r.settings["xml"] = fmt.Sprintf("{ xslt = %q }", stylesheet(templates))
}

// rigState is the part of the domain's state that changes in place show in.
type rigState struct {
	ID             string         `json:"id"`
	Running        bool           `json:"running"`
	PendingRestart []string       `json:"pending_restart"`
	Disks          []rigDiskState `json:"disk"`
	NICs           []rigNICState  `json:"network_interface"`
}

type rigDiskState struct {
	VolumeID string `json:"volume_id"`
	Target   string `json:"target"`
}

type rigNICState struct {
	MAC       string   `json:"mac"`
	Addresses []string `json:"addresses"`
}

func (r *rig) state() rigState {
	r.t.Helper()
	if r.schema == xmlSchema {
		return r.xmlState()
	}
	return stateOf[rigState](r.lab, rigDomain)
}

// macs returns the MAC address of each network_interface block, in lower case.
func (r *rig) macs() (macs []string) {
	r.t.Helper()
	for _, nic := range r.state().NICs {
		macs = append(macs, strings.ToLower(nic.MAC))
	}
	return macs
}
