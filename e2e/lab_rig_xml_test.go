package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	"libvirt.org/go/libvirtxml"

	"holdfast/internal/domxml"
)

// This file says in the XML schema what a rig says in the classic one, so that one
// set of scenarios serves both.

var argumentPattern = regexp.MustCompile(`(\w+) = ("[^"]*"|\[[^]]*]|\S+)`)

// arguments are those of a classic block, by name.
type arguments map[string]string

func argumentsOf(block string) arguments {
	found := arguments{}
	for _, match := range argumentPattern.FindAllStringSubmatch(block, -1) {
		found[match[1]] = match[2]
	}
	return found
}

// take removes an argument, and returns it in the format, or "" if there is none.
func (a arguments) take(name, format string) string {
	value, ok := a[name]
	if delete(a, name); !ok {
		return ""
	}
	return fmt.Sprintf(format, value)
}

// hcl joins the lines, once all the arguments have found a place in them.
func (r *rig) hcl(rest arguments, lines ...string) string {
	require.Empty(r.t, rest, "arguments with no translation")
	return "{\n" + strings.Join(lines, "\n") + "\n}"
}

func (r *rig) xmlConfig() string {
	var text strings.Builder
	for _, address := range slices.Sorted(maps.Keys(r.others)) {
		kind, name, _ := strings.Cut(address, ".")
		fmt.Fprintf(&text, "resource %q %q %s\n", kind, name, r.xmlResource(kind, argumentsOf(r.others[address])))
		if kind == "libvirt_cloudinit_disk" {
			fmt.Fprintf(&text, "resource \"libvirt_volume\" %q %s\n", name,
				r.xmlResource("libvirt_volume", arguments{"name": address + ".name", "source": address + ".path"}))
		}
	}
	return text.String() + `resource "libvirt_domain" "vm" ` + r.xmlDomain() + "\n"
}

func (r *rig) xmlResource(kind string, a arguments) string {
	name := a.take("name", "name = %s")
	switch kind {
	case "libvirt_cloudinit_disk":
		return r.hcl(a, name, a.take("user_data", "user_data = %s"), `meta_data = ""`)
	case "libvirt_pool":
		return r.hcl(a, name, a.take("type", "type = %s"), a.take("path", "target = { path = %s }"))
	case "libvirt_network":
		subnet := netip.MustParsePrefix(strings.Trim(a.take("addresses", "%s"), `["]`))
		gateway := subnet.Addr().Next()
		return r.hcl(a, name, `forward = { mode = "nat" }`, a.take("option_name", "dnsmasq_options = { option = [{ value = %s }] }"),
			fmt.Sprintf(`ips = [{ address = "%s", prefix = %d, dhcp = { ranges = [{ start = "%[1]s00", end = "%[1]s99" }] } }]`, gateway, subnet.Bits()))
	}
	format := a.take("format", "format = %s")
	if format == "" && a["source"] == "" {
		format = `target = { format = { type = "qcow2" } }`
	}
	base := strings.Replace(a.take("base_volume_id", "backing_store = { path = %s }"), ".id", ".path", 1)
	return r.hcl(a, name, format, base, cmp.Or(a.take("pool", "pool = %s"), `pool = "default"`),
		a.take("size", "capacity = %s"), a.take("source", "create = { content = { url = %s } }"))
}

func (r *rig) xmlDomain() string {
	a := arguments(maps.Clone(r.settings))
	// size gives the lines for a number and, if it has one, its maximum.
	size := func(name, current, unit string) string {
		maximum := a.take("max_"+name, "%s")
		if maximum == "" {
			return a.take(name, name+" = %s")
		}
		return fmt.Sprintf("%s = %s\n%s = %s\n%s", name, maximum, current, cmp.Or(a.take(name, "%s"), "1"), unit)
	}
	within := func(name, argument, format string) string {
		return argumentsOf(a.take(name, "%s")).take(argument, format)
	}

	var disks, nics []string
	for _, disk := range r.disks {
		disks = append(disks, r.xmlDisk(disk))
	}
	if a.take("cloudinit", "%s") != "" {
		disks = append(disks, r.xmlDisk(rigDisk{name: "seed.iso"}))
	}
	for _, nic := range r.nics {
		nics = append(nics, r.xmlNIC(argumentsOf(nic)))
	}
	lines := []string{
		size("vcpu", "vcpu_current", ""), size("memory", "current_memory", `current_memory_unit = "MiB"`), `memory_unit = "MiB"`,
		cmp.Or(a.take("running", "running = %s"), "running = true"), "features = { acpi = true }",
		within("cpu", "model", `cpu = { mode = "custom", model = %s }`),
		a.take("graceful_destroy", "destroy = { shutdown = %s ? {} : null }"),
		"os = {", `type = "hvm"`, `type_arch = "x86_64"`, a.take("machine", "type_machine = %s"),
		a.take("firmware", "loader = %s\nloader_type = \"pflash\"\nloader_readonly = \"yes\""),
		within("nvram", "template", `nv_ram = { nv_ram = "", template = %s }`), "}",
		"devices = {", "disks = [" + strings.Join(disks, ",\n") + "]", "interfaces = [" + strings.Join(nics, ",\n") + "]",
		`channels = [{ source = { unix = {} }, target = { virt_io = { name = "org.qemu.guest_agent.0" } } }]`,
		within("video", "type", "videos = [{ model = { type = %s } }]"),
		within("tpm", "backend_version", "tpms = [{ backend = { emulator = { version = %s } } }]"),
		within("filesystem", "source", `filesystems = [{ source = { mount = { dir = %s } }, target = { dir = "share" } }]`), "}",
	}
	for _, name := range []string{"name", "type", "description", "autostart", "allow_restart", "shutdown_timeout"} {
		lines = append(lines, a.take(name, name+" = %s"))
	}
	return r.hcl(a, lines...)
}

// xmlDisk names no format, and names volumes in the usual way: by pool and name.
func (r *rig) xmlDisk(disk rigDisk) string {
	a := argumentsOf(disk.options)
	name, isISO := strings.CutSuffix(disk.name, ".iso")
	source := fmt.Sprintf("source = { volume = { pool = libvirt_volume.%s.pool, volume = libvirt_volume.%[1]s.name } }", name)
	if path.IsAbs(name) {
		source = fmt.Sprintf("source = { file = { file = %q } }", disk.name)
	}
	device, bus := "disk", "virtio"
	if isISO {
		device = "cdrom"
	}
	if a.take("scsi", "%s") != "" || isISO {
		bus = "scsi"
	}
	bus = cmp.Or(strings.Trim(a.take("bus", "%s"), `"`), bus)

	key := path.Base(disk.name)
	if !strings.HasPrefix(r.targets[key], domxml.TargetPrefix(bus)) {
		index := 0
		for slices.Contains(slices.Collect(maps.Values(r.targets)), domxml.TargetName(bus, index)) {
			index++
		}
		r.targets[key] = domxml.TargetName(bus, index)
	}
	return r.hcl(a, source, fmt.Sprintf("device = %q\ntarget = { dev = %q, bus = %q }", device, r.targets[key], bus),
		a.take("wwn", "wwn = %s"), a.take("cache", "driver = { cache = %s }"))
}

func (r *rig) xmlNIC(a arguments) string {
	const onNetwork = "source = { network = { network = %s } }"
	return r.hcl(a, a.take("network_name", onNetwork), strings.Replace(a.take("network_id", onNetwork), ".id", ".name", 1),
		a.take("bridge", "source = { bridge = { bridge = %s } }"), a.take("mac", "mac = { address = %s }"),
		cmp.Or(a.take("model", "model = { type = %s }"), `model = { type = "virtio" }`), a.take("wait_for_lease", "wait_for_ip = %s ? {} : null"))
}

// xmlState takes from libvirt what the XML schema does not keep in state.
func (r *rig) xmlState() rigState {
	r.t.Helper()
	stored := stateOf[struct {
		UUID           string   `json:"uuid"`
		Running        bool     `json:"running"`
		PendingRestart []string `json:"pending_restart"`
		Devices        struct {
			Disks []struct {
				Source struct {
					Volume struct{ Volume string }
					File   struct{ File string }
				}
				Target struct{ Dev string }
			}
			Interfaces []struct {
				MAC    struct{ Address string }
				Source struct{ Network struct{ Network string } }
			}
		}
	}](r.lab, rigDomain)

	state := rigState{ID: stored.UUID, Running: stored.Running, PendingRestart: stored.PendingRestart}
	for _, disk := range stored.Devices.Disks {
		state.Disks = append(state.Disks, rigDiskState{cmp.Or(disk.Source.Volume.Volume, disk.Source.File.File), disk.Target.Dev})
	}
	nics := r.persistentDomain("vm").Devices.Interfaces
	for _, wanted := range stored.Devices.Interfaces {
		i := slices.IndexFunc(nics, func(nic libvirtxml.DomainInterface) bool {
			return nic.Source.Network.Network == wanted.Source.Network.Network && strings.EqualFold(cmp.Or(wanted.MAC.Address, nic.MAC.Address), nic.MAC.Address)
		})
		require.NotEqual(r.t, -1, i, "libvirt lacks the interface %v", wanted)
		nic := rigNICState{MAC: nics[i].MAC.Address}
		for _, lease := range regexp.MustCompile(nic.MAC+`\s+ipv4\s+([\d.]+)`).FindAllStringSubmatch(r.virsh("net-dhcp-leases", wanted.Source.Network.Network), -1) {
			nic.Addresses = append(nic.Addresses, lease[1])
		}
		state.NICs, nics = append(state.NICs, nic), slices.Delete(nics, i, i+1)
	}
	return state
}
