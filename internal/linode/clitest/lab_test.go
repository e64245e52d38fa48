package clitest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/linode/linodego"
	"github.com/stretchr/testify/require"

	"holdfast/internal/linode/fake"
	"holdfast/internal/linode/live"
	"holdfast/internal/testhost/workspace"
	"holdfast/internal/testhost/workspace/workspacetest"
)

const address = "linode_instance.vm"

var providerDir string

func TestMain(m *testing.M) {
	workspacetest.Main(m, func(_ context.Context, dir string) error {
		providerDir = dir
		return nil
	})
}

// lab is a workspace with one instance, and the API behind it.
type lab struct {
	t         *testing.T
	workspace *workspace.Workspace
	// fake is nil in a live run.
	fake   *fake.API
	client *linodego.Client

	label string
	// provider holds the provider's arguments, and rest what follows the instance.
	provider, rest string
	lastEvent      int
}

// eachCLI runs a test under every CLI that is installed.
func eachCLI(t *testing.T, test func(*testing.T, workspace.CLI)) {
	t.Parallel()
	preferredCLI(t)
	for _, cli := range slices.DeleteFunc(workspace.CLIs(), func(cli workspace.CLI) bool { return !cli.Installed() }) {
		t.Run(string(cli), func(t *testing.T) { test(t, cli) })
	}
}

func preferredCLI(t *testing.T) workspace.CLI {
	cli, err := workspace.PreferredCLI()
	require.NoError(t, err)
	return cli
}

// newScenario returns a lab on Linode if that is allowed, and else on the fake.
func newScenario(t *testing.T, cli workspace.CLI) *lab {
	account, allowed := live.FromEnv(os.Getenv)
	if !allowed {
		api := fake.New()
		return onFake(t, cli, api, api)
	}
	l := onAccount(t, cli, account)
	l.workspace.Timeout = 90 * time.Minute // An update may take an hour.
	t.Cleanup(func() {
		_, err := l.workspace.Destroy(context.WithoutCancel(t.Context()))
		require.NoError(t, err, "run the sweeper")
	})
	return l
}

// newLab returns a lab that is always on the fake.
func newLab(t *testing.T) *lab {
	api := fake.New()
	return onFake(t, preferredCLI(t), api, api)
}

func onFake(t *testing.T, cli workspace.CLI, api *fake.API, handler http.Handler) *lab {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	l := onAccount(t, cli, live.Account{URL: server.URL, Token: fake.Token})
	l.fake = api
	l.client.SetRetryWaitTime(time.Millisecond).SetRetryMaxWaitTime(time.Millisecond)
	l.provider = "min_retry_delay_ms = 1\nmax_retry_delay_ms = 2\n"
	l.workspace.Env["LINODE_EVENT_POLL_MS"] = "1"
	// A provider that fell back to Linode's own address would get no further than this.
	l.workspace.Env["HTTPS_PROXY"] = server.URL
	return l
}

func onAccount(t *testing.T, cli workspace.CLI, account live.Account) *lab {
	t.Parallel()
	w := workspacetest.New(t, cli, providerDir)
	w.Env["LINODE_URL"], w.Env["LINODE_TOKEN"] = account.URL, account.Token
	return &lab{t: t, workspace: w, client: account.Client(), label: live.LabelPrefix + strings.ToLower(rand.Text()[:10])}
}

const module = `
terraform {
  required_providers {
    linode = { source = "terraform.local/holdfast/linode" }
  }
}
provider "linode" {
%s
}
%s
`

func (l *lab) writeModule(resources string) {
	l.t.Helper()
	require.NoError(l.t, l.workspace.WriteFile("main.tf", fmt.Sprintf(module, l.provider, resources)))
}

// write gives the instance its arguments, and those that it must have.
func (l *lab) write(arguments []string) {
	l.t.Helper()
	arguments = slices.Clone(arguments)
	for name, value := range map[string]string{"label": l.label, "region": "us-east", "type": "g6-nanode-1"} {
		if !slices.ContainsFunc(arguments, func(a string) bool { return strings.HasPrefix(a, name+" =") }) {
			arguments = append(arguments, fmt.Sprintf("%s = %q", name, value))
		}
	}
	l.writeModule("resource \"linode_instance\" \"vm\" {\n" + strings.Join(arguments, "\n") + "\n}\n" + l.rest)
}

// apply applies the arguments, and asserts that the next plan is empty.
func (l *lab) apply(arguments ...string) workspace.Result {
	l.t.Helper()
	l.write(arguments)
	result, err := l.workspace.Apply(l.t.Context())
	require.NoError(l.t, err)
	workspacetest.RequireEmptyPlan(l.t, l.workspace)
	return result
}

// update is an apply that must change the instance in place. It returns the warnings.
func (l *lab) update(arguments ...string) string {
	l.t.Helper()
	result := l.apply(arguments...)
	require.Equal(l.t, workspace.Update, result.Actions[address])
	return result.Warnings.String()
}

// updateStateOnly is an update that must not touch the instance.
func (l *lab) updateStateOnly(arguments ...string) string {
	l.t.Helper()
	l.jobs()
	before := l.mutations()
	warnings := l.update(arguments...)
	require.Empty(l.t, l.jobs())
	require.Equal(l.t, before, l.mutations())
	return warnings
}

func (l *lab) mutations() []string {
	if l.fake == nil {
		return nil
	}
	return l.fake.Mutations()
}

func (l *lab) plan(arguments ...string) workspace.Plan {
	l.t.Helper()
	l.write(arguments)
	plan, err := l.workspace.Plan(l.t.Context())
	require.NoError(l.t, err)
	return plan
}

// planFails returns the errors of a plan that must fail.
func (l *lab) planFails(arguments ...string) string {
	l.t.Helper()
	l.write(arguments)
	plan, err := l.workspace.Plan(l.t.Context())
	return workspacetest.Failure(l.t, plan.Result, err)
}

// applyFails returns the errors of an apply that must fail.
func (l *lab) applyFails(arguments ...string) string {
	l.t.Helper()
	l.write(arguments)
	result, err := l.workspace.Apply(l.t.Context())
	return workspacetest.Failure(l.t, result, err)
}

// instanceState is the part of the instance's state that tests look at.
type instanceState struct {
	ID               int `json:"id,string"`
	Type, Status     string
	Booted           bool
	Tags             []string
	Disks            []blockState   `json:"disk"`
	Configs          []blockState   `json:"config"`
	DiskIDs          map[string]int `json:"disk_ids"`
	ConfigIDs        map[string]int `json:"config_ids"`
	PendingRestart   []string       `json:"pending_restart"`
	SwapSize         int            `json:"swap_size"`
	IPAddress        string         `json:"ip_address"`
	PrivateIPAddress string         `json:"private_ip_address"`
	IPv4             []string
	IPv6             string
}

type blockState struct {
	ID, Size int
	Label    string
}

// state reads the file, which saves a run of the CLI.
func (l *lab) state() instanceState {
	l.t.Helper()
	content, err := os.ReadFile(filepath.Join(l.workspace.Dir, "terraform.tfstate"))
	require.NoError(l.t, err)
	var state struct {
		Resources []struct {
			Type      string
			Instances []struct{ Attributes json.RawMessage }
		}
	}
	require.NoError(l.t, json.Unmarshal(content, &state))
	var attributes instanceState
	for _, resource := range state.Resources {
		if resource.Type == "linode_instance" {
			require.NoError(l.t, json.Unmarshal(resource.Instances[0].Attributes, &attributes))
		}
	}
	require.NotZero(l.t, attributes.ID, "the instance is not in the state")
	return attributes
}
