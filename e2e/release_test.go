package e2e

import (
	"archive/zip"
	"bytes"
	"debug/elf"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"holdfast/internal/testhost/workspace/workspacetest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// packedMirror returns what `make test` packed for this platform, as `make dist` does for all.
func packedMirror(t *testing.T) string {
	t.Helper()
	mirror := filepath.Join(providerDir, "dist")
	if _, err := os.Stat(mirror); err != nil {
		require.NotEqual(t, "true", os.Getenv("CI"), "CI must pack the providers: %v", err)
		t.Skip("nothing is packed: use `make test`, with goreleaser on PATH")
	}
	return mirror
}

func TestReleaseHasTheRegistryLayout(t *testing.T) {
	t.Parallel()
	mirror := packedMirror(t)
	commands, err := filepath.Glob("../cmd/*")
	require.NoError(t, err)
	require.NotEmpty(t, commands)

	for _, command := range commands {
		binary := filepath.Base(command)
		dir := filepath.Join(mirror, "terraform.local/holdfast", strings.TrimPrefix(binary, "terraform-provider-"))
		sums, err := filepath.Glob(filepath.Join(dir, binary+"_*_SHA256SUMS"))
		require.NoError(t, err)
		require.Len(t, sums, 1, binary)
		release := strings.TrimSuffix(filepath.Base(sums[0]), "_SHA256SUMS")
		archive := release + "_" + runtime.GOOS + "_" + runtime.GOARCH + ".zip"

		check := exec.CommandContext(t.Context(), "sha256sum", "--check", sums[0])
		check.Dir, check.Env = dir, []string{"LC_ALL=C"}
		checked, err := check.CombinedOutput()
		require.NoError(t, err, "%s", checked)
		assert.Equal(t, archive+": OK\n"+release+"_manifest.json: OK\n", string(checked))

		assertHoldsOnlyAStaticProgram(t, filepath.Join(dir, archive), strings.Replace(release, "_", "_v", 1))
	}
}

func assertHoldsOnlyAStaticProgram(t *testing.T, archive, name string) {
	t.Helper()
	packed, err := zip.OpenReader(archive)
	require.NoError(t, err)
	defer packed.Close()
	require.Len(t, packed.File, 1)

	content, err := fs.ReadFile(packed, name)
	require.NoError(t, err)
	program, err := elf.NewFile(bytes.NewReader(content))
	require.NoError(t, err)
	libraries, err := program.ImportedLibraries()
	require.NoError(t, err)
	assert.Empty(t, libraries)
}

func TestReleaseArchiveAddsADiskToARunningGuest(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		require.NoError(t, os.CopyFS(filepath.Join(l.workspace.Env["HOME"], ".terraform.d/plugins"), os.DirFS(packedMirror(t))))
		delete(l.workspace.Env, "TF_CLI_CONFIG_FILE")
		maps.DeleteFunc(l.workspace.Env, func(name, _ string) bool { return workspacetest.Thrifty[name] != "" })
		l.workspace.Launch = l.host.Command // From there, no registry is in reach.

		config := l.useExample("demo")
		l.writeFile("main.tf", config)
		_, err := l.workspace.Run(t.Context(), "init")
		require.NoError(t, err)
		l.apply(config)
		vm := l.guest("demo")
		bootID := vm.report().BootID

		l.setVariable("data_disks", "{ data = 1 }")
		l.apply(config)
		vm.diskOfSize(gib)
		assert.Equal(t, bootID, vm.report().BootID)
	})
}
