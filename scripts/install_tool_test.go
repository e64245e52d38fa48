package scripts_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/opentofu/tofudl/mockmirror"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const fakeTofu = "#!/bin/sh\necho released\n"

func TestInstallToolFetchesSignedOpenTofu(t *testing.T) {
	t.Parallel()
	mirror := mockmirror.NewFromBinary(t, []byte(fakeTofu))

	tofu, output, err := installTofu(t, mirror, mirror.GPGKey())
	require.NoError(t, err, output)

	reply, err := exec.CommandContext(t.Context(), tofu).Output()
	require.NoError(t, err)
	assert.Equal(t, "released\n", string(reply))
}

func TestInstallToolRefusesAnotherSigner(t *testing.T) {
	t.Parallel()
	mirror := mockmirror.NewFromBinary(t, []byte(fakeTofu))
	otherKey := mockmirror.NewFromBinary(t, []byte(fakeTofu)).GPGKey()

	tofu, output, err := installTofu(t, mirror, otherKey)
	require.Error(t, err)
	assert.Contains(t, output, "ignature")
	assert.NoFileExists(t, tofu)
}

// installTofu runs the script as on a machine with neither tofu nor micromamba.
func installTofu(t *testing.T, mirror mockmirror.Mirror, trustedKey string) (tofu, output string, err error) {
	t.Helper()
	path, tools := t.TempDir(), t.TempDir()
	for _, name := range []string{"bash", "dirname", "go", "mkdir"} {
		program, err := exec.LookPath(name)
		require.NoError(t, err)
		require.NoError(t, os.Symlink(program, filepath.Join(path, name)))
	}
	keyFile := filepath.Join(t.TempDir(), "key.asc")
	require.NoError(t, os.WriteFile(keyFile, []byte(trustedKey), 0o600))

	cmd := exec.CommandContext(t.Context(), "./install-tool", "tofu")
	cmd.Env = append(os.Environ(),
		"PATH="+path,
		"TOOLS_DIR="+tools,
		"TOFUDL_VERSION=1.0.0", // The one that the mirror has.
		"TOFUDL_API_URL="+mirror.APIURL(),
		"TOFUDL_DOWNLOAD_MIRROR_URL_TEMPLATE="+mirror.DownloadMirrorURLTemplate(),
		"TOFUDL_GPG_KEY_FILE="+keyFile,
	)
	combined, err := cmd.CombinedOutput()
	return filepath.Join(tools, "tofu"), string(combined), err
}
