// Package workspace runs OpenTofu or Terraform against a local build of the
// provider, with no registry, no init and none of the user's settings.
package workspace

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	tfjson "github.com/hashicorp/terraform-json"
)

const cliConfig = `
provider_installation {
  dev_overrides {
    "terraform.local/holdfast/libvirt"    = %[1]q
    "terraform.local/holdfast/libvirtxml" = %[1]q
    "terraform.local/holdfast/linode"     = %[1]q
    "dmacvicar/libvirt"                   = %[1]q
  }
}
`

// Launcher prepares a command. The Command method of a test host is one.
type Launcher func(ctx context.Context, name string, args ...string) *exec.Cmd

// Workspace is a root module with its state. Its fields may change between runs.
type Workspace struct {
	// Dir holds the configuration and the state.
	Dir string
	// Env is the CLI's whole environment. HOME and TMPDIR start as empty folders.
	Env map[string]string
	// Launch starts the CLI, by default on this machine.
	Launch Launcher
	// Timeout ends a run.
	Timeout time.Duration

	program string
}

// New makes a workspace under the empty folder root, which the caller removes.
// Keep root short: the CLI talks to the provider through a socket below it.
func New(root string, cli CLI, providerDir string) (*Workspace, error) {
	program, err := exec.LookPath(string(cli))
	if err != nil {
		return nil, err
	}
	w := &Workspace{
		Dir: filepath.Join(root, "module"),
		Env: map[string]string{
			"PATH":               os.Getenv("PATH"),
			"HOME":               filepath.Join(root, "home"),
			"TMPDIR":             filepath.Join(root, "tmp"),
			"TF_CLI_CONFIG_FILE": filepath.Join(root, "cli.tfrc"),
			"TF_IN_AUTOMATION":   "1",
			"TF_INPUT":           "0",
			"CHECKPOINT_DISABLE": "1",
		},
		Launch:  exec.CommandContext,
		Timeout: runTimeout,
		program: program,
	}
	for _, dir := range []string{w.Dir, w.Env["HOME"], w.Env["TMPDIR"]} {
		if err := os.Mkdir(dir, 0o700); err != nil {
			return nil, err
		}
	}
	if err := os.WriteFile(w.Env["TF_CLI_CONFIG_FILE"], fmt.Appendf(nil, cliConfig, providerDir), 0o600); err != nil {
		return nil, err
	}
	return w, nil
}

// WriteFile writes a file of the module, such as main.tf or terraform.tfstate.
func (w *Workspace) WriteFile(name, content string) error {
	return os.WriteFile(filepath.Join(w.Dir, name), []byte(content), 0o600)
}

// Apply applies the configuration.
func (w *Workspace) Apply(ctx context.Context, flags ...string) (Result, error) {
	return w.Run(ctx, append([]string{"apply", "-auto-approve", "-json"}, flags...)...)
}

// Destroy destroys all that is in the state.
func (w *Workspace) Destroy(ctx context.Context, flags ...string) (Result, error) {
	return w.Apply(ctx, append([]string{"-destroy"}, flags...)...)
}

// Output decodes the named output into the value that target points to.
func (w *Workspace) Output(ctx context.Context, name string, target any) error {
	return w.decode(ctx, target, "output", "-json", name)
}

// State returns the current state.
func (w *Workspace) State(ctx context.Context) (*tfjson.State, error) {
	var state tfjson.State
	if err := w.decode(ctx, &state, "show", "-json"); err != nil {
		return nil, err
	}
	return &state, nil
}

func (w *Workspace) decode(ctx context.Context, target any, args ...string) error {
	result, err := w.Run(ctx, args...)
	if err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(result.Stdout), target); err != nil {
		return fmt.Errorf("decode the output of %q: %w", args, err)
	}
	return nil
}
