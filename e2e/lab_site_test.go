package e2e

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"holdfast/internal/testhost"
	"holdfast/internal/testhost/pki"
)

const (
	// The PATH of a workstation with OpenSSH, and of one with nothing but a shell.
	pathWithSSH    = "/usr/bin:/bin"
	pathWithoutSSH = "/run/bare"

	// askTheHost is the least that needs a connection.
	askTheHost = `data "libvirt_node_info" "node" {}`
)

// site is a lab whose CLI runs on a workstation. The workstation's default key
// is authorized on the host, and it knows one of the host's keys.
type site struct {
	*lab
	workstation *testhost.Workstation
	address     string
	sshd        testhost.SSHServer
}

func newSite(l *lab) *site {
	l.t.Helper()
	workstation, err := testhost.StartWorkstation(l.t.Context())
	require.NoError(l.t, err)
	l.t.Cleanup(func() { assert.NoError(l.t, workstation.Close()) })
	l.workspace.Launch = workstation.Command
	l.workspace.Env["HOME"], l.workspace.Env["PATH"] = testhost.WorkstationHome, pathWithSSH

	s := &site{lab: l, workstation: workstation}
	s.onWorkstation(`ssh-keygen -q -t ed25519 -N '' -f .ssh/id_ed25519; mkdir /run/bare; ln -s /bin/sh /run/bare/`)
	s.address, s.sshd = s.adopt(l.host)
	return s
}

// adopt makes a host reachable by SSH on the default port.
func (s *site) adopt(host *testhost.Host) (address string, sshd testhost.SSHServer) {
	s.t.Helper()
	address, err := s.workstation.Link(s.t.Context(), host)
	require.NoError(s.t, err)
	sshd, err = host.StartSSH(s.t.Context(), 22)
	require.NoError(s.t, err)
	require.NoError(s.t, os.WriteFile(host.Path(testhost.SSHDir+"/authorized_keys"), []byte(s.onWorkstation("cat .ssh/id_ed25519.pub")+"\n"), 0o644))
	// Hashed, and of a kind that the built-in client's library would not ask for first.
	s.onWorkstation("ssh-keyscan -H -t ed25519 " + address + " >>.ssh/known_hosts")
	return address, sshd
}

// startSSH adds a server on another port, under the same host key.
func (s *site) startSSH(port int, config ...string) testhost.SSHServer {
	s.t.Helper()
	server, err := s.host.StartSSH(s.t.Context(), port, config...)
	require.NoError(s.t, err)
	s.onWorkstation(fmt.Sprintf("echo '[%s]:%d,[127.0.0.1]:%[2]d %s' >>.ssh/known_hosts", s.address, port, s.hostKey()))
	return server
}

func (s *site) hostKey() string {
	return strings.TrimSpace(s.readHostFile(testhost.SSHDir + "/ed25519.pub"))
}

// listen opens TLS and TCP, and gives the workstation the folder pki.
func (s *site) listen() {
	s.t.Helper()
	authority, err := pki.NewAuthority()
	require.NoError(s.t, err)
	require.NoError(s.t, s.host.Listen(s.t.Context(), authority, s.address))
	require.NoError(s.t, authority.WriteClient(s.homePath("pki")))
}

func (s *site) homePath(name string) string {
	return s.workstation.Path(filepath.Join(testhost.WorkstationHome, name))
}

// onWorkstation runs a shell script in the workstation's home folder.
func (s *site) onWorkstation(script string) string {
	s.t.Helper()
	output, err := s.workstation.Run(s.t.Context(), "sh", "-ec", "cd "+testhost.WorkstationHome+"; "+script)
	require.NoError(s.t, err)
	return output
}

func (s *site) writeSSHConfig(config string) {
	s.t.Helper()
	require.NoError(s.t, os.WriteFile(s.homePath(".ssh/config"), []byte(s.fillIn(config)), 0o600))
}

// fillIn replaces HOST with the host's address and PASSWORD with its account's.
func (s *site) fillIn(text string) string {
	return strings.NewReplacer("HOST", s.address, "PASSWORD", strings.ReplaceAll(url.QueryEscape(testhost.SSHPassword), "+", "%20")).Replace(text)
}

func (s *site) useURI(uri string) {
	s.t.Helper()
	s.setProvider(fmt.Sprintf("uri = %q", s.fillIn(uri)))
}

// reaches asserts that the URI leads to a daemon.
func (s *site) reaches(uri string) {
	s.t.Helper()
	s.useURI(uri)
	s.writeFile("main.tf", askTheHost)
	_, err := s.workspace.Plan(s.t.Context())
	assert.NoError(s.t, err, uri)
}

// refuses asserts that the URI fails with each of the phrases, and without a password.
func (s *site) refuses(uri string, phrases ...string) {
	s.t.Helper()
	s.useURI(uri)
	message := s.planFails(askTheHost)
	for _, phrase := range phrases {
		assert.Contains(s.t, message, s.fillIn(phrase), uri)
	}
	assert.NotContains(s.t, message, "secret", uri)
}

// assertLoggedOut waits until nothing of any run is left on either machine.
func (s *site) assertLoggedOut() {
	s.t.Helper()
	const count = `cat /proc/[0-9]*/comm 2>/dev/null | grep -cxE 'ssh|virt-ssh-helper|nc' || true`
	s.eventually("ssh and its remote commands have ended", func() bool { return s.onWorkstation(count)+s.onHost(count) == "00" })
	assert.Empty(s.t, s.onWorkstation("find "+s.workspace.Env["TMPDIR"]+" -path '*holdfast-ssh*' -type s"), "control sockets")
}

// eachSSHClient runs the test with OpenSSH and with the built-in client.
func eachSSHClient(t *testing.T, test func(t *testing.T, s *site)) {
	t.Helper()
	t.Parallel()
	for name, path := range map[string]string{"OpenSSH": pathWithSSH, "built-in": pathWithoutSSH} {
		t.Run(name, func(t *testing.T) {
			oneCLI(t, func(t *testing.T, l *lab) {
				s := newSite(l)
				l.workspace.Env["PATH"] = path
				test(t, s)
			})
		})
	}
}
