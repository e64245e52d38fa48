package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"libvirt.org/go/libvirtxml"
)

// virsh runs virsh and returns its output.
func (l *lab) virsh(args ...string) string {
	l.t.Helper()
	output, err := l.daemon.Virsh(l.t.Context(), args...)
	require.NoError(l.t, err)
	return output
}

// names runs one of virsh's list commands and returns the names that it lists.
func (l *lab) names(args ...string) []string {
	l.t.Helper()
	return strings.Fields(l.virsh(append(args, "--name")...))
}

// running reports whether the domain is running.
func (l *lab) running(domain string) bool {
	l.t.Helper()
	return slices.Contains(l.names("list", "--state-running"), domain)
}

// liveDomain returns the definition that the domain is running with.
func (l *lab) liveDomain(name string) libvirtxml.Domain {
	l.t.Helper()
	var domain libvirtxml.Domain
	l.dumpXML(&domain, "dumpxml", name)
	require.NotNil(l.t, domain.ID, "domain %q is not active", name)
	return domain
}

// persistentDomain returns the definition that the domain will next start with.
func (l *lab) persistentDomain(name string) libvirtxml.Domain {
	l.t.Helper()
	var domain libvirtxml.Domain
	l.dumpXML(&domain, "dumpxml", "--inactive", name)
	return domain
}

// network returns the definition that the network is running with.
func (l *lab) network(name string) libvirtxml.Network {
	l.t.Helper()
	var network libvirtxml.Network
	l.dumpXML(&network, "net-dumpxml", name)
	return network
}

// volume returns the definition of a volume.
func (l *lab) volume(pool, name string) libvirtxml.StorageVolume {
	l.t.Helper()
	var volume libvirtxml.StorageVolume
	l.dumpXML(&volume, "vol-dumpxml", "--pool", pool, name)
	return volume
}

func (l *lab) dumpXML(document libvirtxml.Document, args ...string) {
	l.t.Helper()
	require.NoError(l.t, document.Unmarshal(l.virsh(args...)))
}

// assertNothingLeft asserts that the host, the state, HOME and TMPDIR are as
// the lab began with them.
func (l *lab) assertNothingLeft() {
	l.t.Helper()
	assert.Empty(l.t, l.resources(), "resources in the state")
	assert.Empty(l.t, l.names("list", "--all"), "domains")
	assert.Equal(l.t, []string{"default"}, l.names("pool-list", "--all"), "pools")
	assert.Equal(l.t, []string{"default"}, l.names("net-list", "--all"), "networks")
	assert.Empty(l.t, l.virsh("vol-list", "default"), "volumes")
	assert.NotContains(l.t, l.virsh("net-dumpxml", "default"), "<host ", "hosts of the default network")
	assert.Equal(l.t, []string{"lo", "virbr0"}, strings.Fields(l.onHost("ls /sys/class/net")), "network links")

	for _, dir := range []string{
		imagesDir, poolsDir, "/var/lib/libvirt/qemu/nvram", "/var/lib/libvirt/swtpm",
		l.workspace.Env["HOME"], l.workspace.Env["TMPDIR"],
	} {
		assert.Empty(l.t, l.onHost("[ ! -d "+dir+" ] || find "+dir+" -type f"), "files")
	}
}

// withXML runs a virsh command that takes a definition.
func (l *lab) withXML(definition string, args ...string) {
	l.t.Helper()
	path := filepath.Join(l.t.TempDir(), "definition.xml")
	require.NoError(l.t, os.WriteFile(path, []byte(definition), 0o600))
	l.virsh(append(args, "--file", path)...)
}

// defineForeignDomain defines a domain as another tool would.
func (l *lab) defineForeignDomain(name, devices string) {
	l.t.Helper()
	l.writeHostFile("/run/foreign.xml", fmt.Sprintf(
		`<domain type="qemu"><name>%s</name><memory>65536</memory><os><type>hvm</type></os><devices>%s</devices></domain>`, name, devices))
	l.virsh("define", "/run/foreign.xml")
}
