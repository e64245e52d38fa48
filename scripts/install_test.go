package scripts_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"holdfast/internal/testhost/workspace"
	"holdfast/internal/testhost/workspace/workspacetest"
)

func TestInstallServesAPlainInit(t *testing.T) {
	home := filepath.Join(t.TempDir(), "my home")
	runMake(t, home, "install")

	t.Run("providers", func(t *testing.T) {
		commands, err := filepath.Glob("../cmd/terraform-provider-*")
		require.NoError(t, err)
		require.NotEmpty(t, commands)

		eachCLI(t, func(t *testing.T, _ workspace.CLI, ws *workspace.Workspace) {
			ws.Env["HOME"] = home
			var providers []string
			for _, command := range commands {
				name := strings.TrimPrefix(filepath.Base(command), "terraform-provider-")
				providers = append(providers, fmt.Sprintf(`%s = { source = "terraform.local/holdfast/%[1]s" }`, name))
			}
			require.NoError(t, ws.WriteFile("main.tf", requiring(providers...)))
			assert.Equal(t, len(commands), strings.Count(run(t, ws, "init"), "Installed terraform.local/holdfast/"))
		})
	})

	t.Run("examples", func(t *testing.T) {
		eachCLI(t, func(t *testing.T, cli workspace.CLI, ws *workspace.Workspace) {
			ws.Env["HOME"] = home
			ws.Env["TF_VAR_hosts"] = `{ east = "", west = "" }` // init reads a provider's for_each.
			examples := ws.Dir
			workspacetest.CopyModules(t, "../examples", examples)
			run(t, ws, "fmt", "-check", "-diff", "-recursive")

			for _, example := range examplesFor(t, cli) {
				ws.Dir = filepath.Join(examples, example)
				assertValid(t, ws)
			}
		})
	})

	t.Run("README", func(t *testing.T) {
		readme, err := os.ReadFile("../README.md")
		require.NoError(t, err)
		_, rest, found := strings.Cut(string(readme), "```hcl\n")
		require.True(t, found)
		config, _, _ := strings.Cut(rest, "```")

		eachCLI(t, func(t *testing.T, _ workspace.CLI, ws *workspace.Workspace) {
			ws.Env["HOME"] = home
			require.NoError(t, ws.WriteFile("main.tf", config))
			assertValid(t, ws)
		})
	})
}

// examplesFor lists the modules under examples that the CLI can initialize offline.
func examplesFor(t *testing.T, cli workspace.CLI) (modules []string) {
	t.Helper()
	err := fs.WalkDir(os.DirFS("../examples"), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == ".terraform":
			return fs.SkipDir
		case path == "linode": // It also needs the official provider.
			return fs.SkipDir
		case path == "multi-host/for-each" && cli == workspace.Terraform: // It has no for_each on providers.
			return fs.SkipDir
		case entry.Name() == "main.tf":
			modules = append(modules, filepath.Dir(path))
		}
		return nil
	})
	require.NoError(t, err)
	require.NotEmpty(t, modules)
	return modules
}

func assertValid(t *testing.T, ws *workspace.Workspace) {
	t.Helper()
	run(t, ws, "init")
	assert.NotContains(t, run(t, ws, "validate"), "Warning", ws.Dir)
}
