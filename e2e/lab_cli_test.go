package e2e

import (
	"encoding/json"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/stretchr/testify/require"

	"holdfast/internal/testhost/workspace"
	"holdfast/internal/testhost/workspace/workspacetest"
)

// apply applies the configuration, and asserts that the next plan is empty.
func (l *lab) apply(config string, flags ...string) workspace.Result {
	l.t.Helper()
	l.writeFile("main.tf", config)
	result, err := l.workspace.Apply(l.t.Context(), flags...)
	require.NoError(l.t, err)
	l.assertEmptyPlan()
	return result
}

// applyFails asserts that applying the configuration fails, and returns the errors.
func (l *lab) applyFails(config string, flags ...string) string {
	l.t.Helper()
	l.writeFile("main.tf", config)
	result, err := l.workspace.Apply(l.t.Context(), flags...)
	return workspacetest.Failure(l.t, result, err)
}

// plan plans the configuration.
func (l *lab) plan(config string, flags ...string) workspace.Plan {
	l.t.Helper()
	l.writeFile("main.tf", config)
	plan, err := l.workspace.Plan(l.t.Context(), flags...)
	require.NoError(l.t, err)
	return plan
}

// planFails asserts that planning the configuration fails, and returns the errors.
func (l *lab) planFails(config string, flags ...string) string {
	l.t.Helper()
	l.writeFile("main.tf", config)
	plan, err := l.workspace.Plan(l.t.Context(), flags...)
	return workspacetest.Failure(l.t, plan.Result, err)
}

// assertEmptyPlan asserts that the last configuration has nothing left to do.
func (l *lab) assertEmptyPlan() {
	l.t.Helper()
	workspacetest.RequireEmptyPlan(l.t, l.workspace)
}

// destroy destroys all that is in the state.
func (l *lab) destroy() workspace.Result {
	l.t.Helper()
	result, err := l.workspace.Destroy(l.t.Context())
	require.NoError(l.t, err)
	return result
}

// output returns an output that is a string.
func (l *lab) output(name string) string {
	l.t.Helper()
	var value string
	require.NoError(l.t, l.workspace.Output(l.t.Context(), name, &value))
	return value
}

// resources returns what the state holds in its root module.
func (l *lab) resources() []*tfjson.StateResource {
	l.t.Helper()
	state, err := l.workspace.State(l.t.Context())
	require.NoError(l.t, err)
	if state.Values == nil {
		return nil
	}
	return state.Values.RootModule.Resources
}

// stateOf decodes the attributes of a resource in the state into a T.
func stateOf[T any](l *lab, address string) T {
	l.t.Helper()
	resources := l.resources()
	i := slices.IndexFunc(resources, func(r *tfjson.StateResource) bool { return r.Address == address })
	require.NotEqual(l.t, -1, i, "%s is not in the state", address)

	encoded, err := json.Marshal(resources[i].AttributeValues)
	require.NoError(l.t, err)
	var attributes T
	require.NoError(l.t, json.Unmarshal(encoded, &attributes))
	return attributes
}

// domainState is the part of a libvirt_domain's state that tests look at.
type domainState struct {
	ID      string `json:"id"`
	Running bool   `json:"running"`
	Disks   []struct {
		WWN string `json:"wwn"`
	} `json:"disk"`
	NICs []struct {
		MAC       string   `json:"mac"`
		Addresses []string `json:"addresses"`
	} `json:"network_interface"`
}

// volumeState is the part of a libvirt_volume's state that tests look at.
type volumeState struct {
	ID     string `json:"id"`
	Format string `json:"format"`
	Size   int64  `json:"size"`
}
