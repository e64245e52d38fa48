package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"holdfast/internal/testhost"
	"holdfast/internal/testhost/workspace"
	"holdfast/internal/testhost/workspace/workspacetest"
)

const (
	mib = 1 << 20
	gib = 1 << 30

	// imagesDir is the default pool's folder, inside the host.
	imagesDir = "/var/lib/libvirt/images"
	// poolsDir is where tests put other pools, so that assertNothingLeft sees them.
	poolsDir = "/var/lib/libvirt/pools"
)

// osVolume declares libvirt_volume.os, which boots the tiny guest.
const osVolume = `
resource "libvirt_volume" "os" {
  name   = "os.qcow2"
  source = local.tiny_image
}
`

const preamble = `
terraform {
  required_providers {
    libvirt = { source = %q }
  }
}

locals {
  mib          = 1024 * 1024
  gib          = 1024 * 1024 * 1024
  tiny_image   = %q
  tiny_kernel  = %q
  tiny_initrd  = %q
  tiny_cmdline = %q
}
`

// lab is a private host and a workspace whose provider points at it. Its
// methods fail the test on any error.
type lab struct {
	t         *testing.T
	host      *testhost.Host
	workspace *workspace.Workspace
	// daemon is the one that the lab inspects: the host's, until useDaemon.
	daemon *testhost.Daemon
	schema schema
}

// schema is one of the libvirt providers, by the last part of its address.
type schema string

const (
	classicSchema schema = "libvirt"
	xmlSchema     schema = "libvirtxml"
)

func (s schema) address() string { return "terraform.local/holdfast/" + string(s) }

// useSchema has the workspace use that provider.
func (l *lab) useSchema(s schema) *lab {
	l.t.Helper()
	l.schema = s
	l.writeFile("preamble.tf", fmt.Sprintf(preamble, s.address(), tinyGuest.Disk, tinyGuest.Kernel, tinyGuest.Initrd, tinyGuest.Cmdline))
	return l
}

func newLab(t *testing.T, cli workspace.CLI) *lab {
	t.Helper()
	host, err := testhost.Start(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			lines := strings.SplitAfter(host.Log(), "\n")
			t.Logf("the end of libvirtd's log:\n%s", strings.Join(lines[max(0, len(lines)-8):], ""))
		}
		assert.NoError(t, host.Close())
	})

	l := &lab{t: t, host: host, workspace: workspacetest.New(t, cli, providerDir)}
	l.useSchema(classicSchema)
	l.useDaemon(host.Daemon)
	return l
}

// useDaemon points the provider and the lab at a daemon.
func (l *lab) useDaemon(daemon *testhost.Daemon) {
	l.t.Helper()
	l.daemon = daemon
	l.setProvider(fmt.Sprintf("uri = %q", daemon.URI()))
}

// setProvider replaces the body of the provider block.
func (l *lab) setProvider(body string) {
	l.t.Helper()
	l.writeFile("provider.tf", fmt.Sprintf("provider \"libvirt\" {\n%s\n}\n", body))
}

// writeFile writes a file beside the configuration.
func (l *lab) writeFile(name, content string) {
	l.t.Helper()
	require.NoError(l.t, l.workspace.WriteFile(name, content))
}

// onHost runs a shell script inside the host and returns its output.
func (l *lab) onHost(script string) string {
	l.t.Helper()
	output, err := l.host.Run(l.t.Context(), "sh", "-ec", script)
	require.NoError(l.t, err)
	return output
}

// writeHostFile writes a file inside the host.
func (l *lab) writeHostFile(path, content string) {
	l.t.Helper()
	require.NoError(l.t, os.MkdirAll(l.host.Path(filepath.Dir(path)), 0o755))
	require.NoError(l.t, os.WriteFile(l.host.Path(path), []byte(content), 0o644))
}

// readHostFile reads a file inside the host.
func (l *lab) readHostFile(path string) string {
	l.t.Helper()
	content, err := os.ReadFile(l.host.Path(path))
	require.NoError(l.t, err)
	return string(content)
}

// eventually waits for a condition. Unlike testify's, it calls the condition on
// the test's goroutine, so the condition may use the lab.
func (l *lab) eventually(what string, condition func() bool) {
	l.t.Helper()
	deadline := time.Now().Add(3 * time.Minute)
	for !condition() {
		require.True(l.t, time.Now().Before(deadline), "gave up waiting until %s", what)
		time.Sleep(250 * time.Millisecond)
	}
}

// changeComputer empties HOME and TMPDIR, which leaves only the state.
func (l *lab) changeComputer() {
	l.t.Helper()
	for _, name := range []string{"HOME", "TMPDIR"} {
		require.NoError(l.t, os.RemoveAll(l.workspace.Env[name]))
		require.NoError(l.t, os.Mkdir(l.workspace.Env[name], 0o700))
	}
}
