// Package workspacetest holds what all tests that run a CLI need.
package workspacetest

import (
	"context"
	"errors"
	"io/fs"
	"log"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"holdfast/internal/testhost/workspace"
)

// Thrifty is an environment that halves the CPU time of a short run, most of which
// goes to making keys for each start of a provider, and to collecting garbage.
var Thrifty = map[string]string{"TF_DISABLE_PLUGIN_TLS": "1", "GOGC": "800"}

// Main runs a package's tests, after prepare has been given the providers' folder.
func Main(m *testing.M, prepare func(ctx context.Context, providerDir string) error) {
	if err := run(context.Background(), m, prepare); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, m *testing.M, prepare func(context.Context, string) error) error {
	scratch, err := os.MkdirTemp("", "holdfast-provider-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	providerDir, err := workspace.BuildProvider(ctx, scratch)
	if err != nil {
		return err
	}
	if err := prepare(ctx, providerDir); err != nil {
		return err
	}
	m.Run() // Its result becomes the exit code when TestMain returns.
	return nil
}

// New returns a workspace that lasts as long as the test.
func New(t *testing.T, cli workspace.CLI, providerDir string) *workspace.Workspace {
	t.Helper()
	w, err := workspace.New(ShortTempDir(t), cli, providerDir)
	require.NoError(t, err)
	maps.Copy(w.Env, Thrifty)
	return w
}

// ShortTempDir is t.TempDir for folders that hold sockets, whose paths have no
// room for the name of a test.
func ShortTempDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "holdfast-") //nolint:usetesting // See above.
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(dir)) })
	return dir
}

// CopyModules copies configurations, without what a run of them has left there.
func CopyModules(t *testing.T, from, to string) {
	t.Helper()
	require.NoError(t, fs.WalkDir(os.DirFS(from), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == ".terraform":
			return fs.SkipDir
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(to, path), 0o700)
		case filepath.Ext(path) != ".tf":
			return nil
		}
		text, err := os.ReadFile(filepath.Join(from, path))
		return errors.Join(err, os.WriteFile(filepath.Join(to, path), text, 0o600))
	}))
}

// RequireEmptyPlan fails the test if the workspace has anything left to do.
func RequireEmptyPlan(t *testing.T, w *workspace.Workspace) {
	t.Helper()
	plan, err := w.Plan(t.Context())
	require.NoError(t, err)
	if !plan.Empty() {
		text, err := w.PlanText(t.Context())
		require.NoError(t, err)
		t.Fatalf("the plan is not empty:\n%s", text)
	}
}

// Failure returns the errors of a run that must have failed, and on purpose.
func Failure(t *testing.T, result workspace.Result, err error) string {
	t.Helper()
	require.Error(t, err, "the run should have failed")
	require.NotEmpty(t, result.Errors, "the run failed without a diagnostic: %v", err)
	text := result.Errors.String()
	for _, bug := range []string{"Plugin did not respond", "Provider produced", "Provider returned", "bug in the provider"} {
		require.NotContains(t, text, bug, result.Stderr)
	}
	return text
}
