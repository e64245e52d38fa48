package xmlschema

import (
	"errors"
	"slices"
	"strings"

	"holdfast/internal/check"
	tf "holdfast/internal/tfserver"
)

func (domains) Validate(m *domainModel, problems *tf.Problems) {
	checkName(m.Name, problems)
	domainXML.validate(m.mirror, problems)
	problems.Check("shutdown_timeout", check.Duration(m.ShutdownTimeout))
	problems.Check("update.shutdown.timeout", check.Range(m.Update.Get().Shutdown.Get().Timeout, 0, longestTimeout))
	problems.Check("destroy.shutdown.timeout", check.Range(m.Destroy.Get().Shutdown.Get().Timeout, 0, longestTimeout))

	definition := m.Definition.Get()
	if definition.Text("os", "nv_ram", "nv_ram") != "" && definition.Object("os", "nv_ram", "source") != nil {
		problems.Addf("os.nv_ram", `nv_ram and source both say where the NVRAM is; remove source, or set nv_ram = ""`)
	}
	taken := map[string]bool{}
	claim := func(path, kind, name string) {
		if name != "" && taken[name] {
			problems.Addf(path, "another %s has %s too", kind, name)
		}
		taken[name] = true
	}
	for i, disk := range definition.Objects("devices", "disks") {
		at := tf.Index("devices.disks", i)
		problems.Check(at+".source", checkDiskSource(disk))
		if disk != nil && disk["target"] == nil {
			problems.Addf(at, `it needs a target, such as target = { dev = "vdb", bus = "virtio" }`)
		}
		claim(at+".target.dev", "disk", disk.Text("target", "dev"))
	}
	for i, nic := range definition.Objects("devices", "interfaces") {
		at := tf.Index("devices.interfaces", i)
		if nic != nil && !namesAny(nic["source"]) {
			problems.Addf(at+".source", `it says nothing that the schema knows, and the CLI drops other keys without a word. `+
				`Write source = { network = { network = "default" } }, { bridge = { bridge = "br0" } } or { user = {} }`)
		}
		problems.Check(at+".mac.address", check.MAC(text(nic, "mac", "address")))
		claim(at+".mac.address", "interface", strings.ToLower(nic.Text("mac", "address")))
		validateWait(nic.Object("wait_for_ip"), at+".wait_for_ip", problems)
	}
}

// namesAny is true of an object that has an attribute, or may yet.
func namesAny(value any) bool {
	object, isObject := value.(tf.Object)
	return value != nil && (!isObject || len(object) > 0)
}

func checkDiskSource(disk tf.Object) error {
	source, device := disk.Object("source"), text(disk, "device")
	mayBeEmpty := device.IsUnknown() || slices.Contains([]string{"cdrom", "floppy"}, device.Get())
	switch {
	case disk == nil || source == nil && (disk["source"] != nil || mayBeEmpty):
		return nil
	case source["volume"] != nil && (check.Omitted(text(source, "volume", "pool")) || check.Omitted(text(source, "volume", "volume"))):
	case source["block"] != nil && check.Omitted(text(source, "block", "dev")) && !mayBeEmpty:
	case source["file"] != nil && check.Omitted(text(source, "file", "file")) && !mayBeEmpty:
	case len(source) > 0:
		return nil
	}
	return errors.New(`it names nothing, and the CLI drops keys that the schema lacks without a word. ` +
		`Write source = { volume = { pool = "default", volume = "disk.qcow2" } } or { file = { file = "/path" } }`)
}
