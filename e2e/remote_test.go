package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"holdfast/internal/testhost"
	"holdfast/internal/testhost/pki"
	"holdfast/internal/testhost/workspace"
	"holdfast/internal/testhost/workspace/workspacetest"
)

// remoteStack is a guest whose data disk and seed belong to one round, beside a
// domain that lives for that round only. Its sources exist only on the workstation.
const remoteStack = `
locals { round = %d }

resource "libvirt_volume" "os" {
  name   = "os.qcow2"
  source = "/run/home/os.qcow2"
}

resource "libvirt_volume" "data" {
  for_each = toset([tostring(local.round)])
  name     = "data-${each.key}.img"
  source   = "/run/home/data-${each.key}.img"
}

resource "libvirt_cloudinit_disk" "seed" {
  name      = "seed.iso"
  user_data = "round ${local.round}"
}

resource "libvirt_domain" "vm" {
  name      = "vm"
  type      = "qemu"
  memory    = 192
  cloudinit = libvirt_cloudinit_disk.seed.id
  disk { volume_id = libvirt_volume.os.id }
  disk { volume_id = libvirt_volume.data[local.round].id }
  disk { file = "/var/lib/libvirt/only-on-the-host.img" }
  network_interface {
    network_name   = "default"
    wait_for_lease = true
  }
}

resource "libvirt_domain" "passing" {
  name   = "passing-${local.round}"
  type   = "qemu"
  memory = 32
}
`

func TestRemoteGuestChangesLiveOverEachTransport(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		s := newSite(l)
		s.listen()
		inner := s.startSSH(2222, "ListenAddress 127.0.0.1")
		s.writeSSHConfig("Host inner\n HostName 127.0.0.1\n Port 2222\n User virt\n ProxyJump virt@HOST\n")
		s.onWorkstation("cp " + tinyGuest.Disk + " os.qcow2")
		l.onHost("truncate --size 1M /var/lib/libvirt/only-on-the-host.img")

		var bootID string
		for round, way := range []struct{ uri, path string }{
			{"qemu+ssh://virt@HOST/system", pathWithSSH},
			{"qemu+ssh://virt@HOST/system", pathWithoutSSH},
			{"qemu+ssh://virt:PASSWORD@HOST/system?sshauth=ssh-password", pathWithSSH},
			{"qemu+sshcmd://inner/system", pathWithSSH},
			{"qemu+ssh://inner/system", pathWithoutSSH},
			{"qemu+tls://HOST/system?pkipath=~/pki", pathWithoutSSH},
			{"qemu+tcp://HOST/system", pathWithoutSSH},
		} {
			t.Logf("over %s with the PATH %s", way.uri, way.path)
			size := int64(round+3) * mib
			sum := s.onWorkstation(fmt.Sprintf("head -c %d /dev/urandom | tee data-%d.img | md5sum", size, round))
			s.useURI(way.uri)
			l.workspace.Env["PATH"] = way.path
			l.apply(fmt.Sprintf(remoteStack, round))

			vm := l.guest("vm")
			assert.Equal(t, sum, vm.run("md5sum </dev/"+vm.diskOfSize(size).Name))
			report := vm.report()
			if round == 0 {
				bootID = report.BootID
			}
			assert.Equal(t, bootID, report.BootID)
			assert.Len(t, report.Disks, 3)
			assert.ElementsMatch(t, []string{"vm", fmt.Sprint("passing-", round)}, l.names("list", "--all"))
			assert.Equal(t, fmt.Sprintf("data-%d.img", round), l.onHost("cd "+imagesDir+"; ls data-*"))
		}
		assert.Contains(t, s.sshd.Log(), "Accepted password")
		assert.Equal(t, 6, inner.Logins(), "one each for the plan, the apply and the next plan, in two rounds")

		s.useURI(overSSH)
		l.workspace.Env["PATH"] = pathWithSSH
		l.destroy()
		l.onHost("ip link delete uplink")
		l.assertNothingLeft()
	})
}

const manyUploads = `
resource "libvirt_cloudinit_disk" "seed" {
  count     = %d
  name      = "seed-${count.index}.iso"
  user_data = "seed number ${count.index}."
}
`

func TestRemoteConnectsOnlyWhenNeeded(t *testing.T) {
	eachCLI(t, func(t *testing.T, l *lab) {
		s := newSite(l)
		before := s.sshd.Log()
		s.useURI(overSSH)
		l.apply(`
			resource "libvirt_volume" "none" {
			  count = 0
			  name  = "none"
			}
			data "libvirt_network_dnsmasq_options_template" "local" { option_name = "no-hosts" }`)
		assert.Equal(t, strings.Count(before, "\n"), strings.Count(s.sshd.Log(), "\n"), s.sshd.Log())

		l.setProvider(`uri = "qemu+ssh://virt@${terraform_data.host.output}/system"`)
		config := s.fillIn(`resource "terraform_data" "host" { input = "HOST" }`) + blankVolume + `
			resource "libvirt_domain" "vm" {
			  name    = "vm"
			  type    = "qemu"
			  running = false
			  disk { volume_id = libvirt_volume.blank.id }
			}`
		assert.Equal(t, workspace.Create, l.plan(config).Actions["libvirt_domain.vm"])
		assert.Zero(t, s.sshd.Logins())
		l.apply(config)
		assert.Equal(t, []string{"vm"}, l.names("list", "--all"))
	})
}

func TestRemoteTLSVerifiesBothEnds(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		s := newSite(l)
		s.listen()
		stranger, err := pki.NewAuthority()
		require.NoError(t, err)
		require.NoError(t, stranger.WriteClient(s.homePath("stranger")))
		s.onWorkstation(`mkdir wrong-ca wrong-client no-client
			cp pki/client* stranger/cacert.pem wrong-ca; cp stranger/client* pki/cacert.pem wrong-client; cp pki/cacert.pem no-client`)

		s.reaches("qemu://HOST/system?pkipath=$HOME/pki")
		s.refuses("qemu+tls://HOST/system?pkipath=~/wrong-ca", "unknown authority", "wrong-ca/cacert.pem")
		s.reaches("qemu+tls://HOST/system?pkipath=~/wrong-ca&no_verify=1")
		s.refuses("qemu+tls://HOST/system?pkipath=~/wrong-client", "refused the client certificate /run/home/wrong-client/clientcert.pem")
		s.refuses("qemu+tls://HOST/system?pkipath=~/no-client", "wants a client certificate")
		s.refuses("qemu+tls://HOST/system?pkipath=~/absent", "absent/cacert.pem", "set pkipath")
		s.refuses("qemu+tls://HOST:1/system?pkipath=~/pki", "connection refused", "libvirtd-tls.socket")
		s.refuses("qemu+tcp://HOST:22/system", "port")
		assert.Zero(t, s.sshd.Logins(), "no failure led to another transport")

		l.onHost(`sed -i '/auth_tcp/s/none/sasl/' /etc/libvirt/libvirtd.conf`)
		require.NoError(t, l.host.RestartDaemon(t.Context()))
		s.refuses("qemu+tcp://HOST/system", "SASL", "qemu+ssh")
	})
}

// multiHostExample sets up two hosts for one root module of examples/multi-host,
// and returns that module's text and a list of the second host's domains.
func multiHostExample(l *lab, root, image string) (config string, west func() []string) {
	t := l.t
	t.Helper()
	s := newSite(l)
	second, err := testhost.Start(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, second.Close()) })
	address, _ := s.adopt(second)

	examples := filepath.Join(l.workspace.Dir, "examples")
	workspacetest.CopyModules(t, "../examples/multi-host", examples)
	l.workspace.Dir = filepath.Join(examples, root)
	l.writeFile("terraform.tfvars", fmt.Sprintf(`
		image = %q
		type  = "qemu"
		hosts = { east = "qemu+ssh://virt@%s/system", west = "qemu+ssh://virt@%s/system" }`, image, s.address, address))
	_, err = l.workspace.Run(t.Context(), "get")
	require.NoError(t, err)
	text, err := os.ReadFile(filepath.Join(l.workspace.Dir, "main.tf"))
	require.NoError(t, err)

	return string(text), func() []string {
		names, err := second.Virsh(t.Context(), "list", "--all", "--name")
		require.NoError(t, err)
		return strings.Fields(names)
	}
}
