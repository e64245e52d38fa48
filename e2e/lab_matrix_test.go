package e2e

import (
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"holdfast/internal/testhost/workspace"
)

// wholeMatrix is set by the build tag thorough. Without it most tests run with one
// of their CLIs, schemas or machine types, which differs from test to test.
var wholeMatrix bool

// share returns the choices that a test runs with. The length of its name picks one,
// so renaming a test may give it another.
func share[T any](t *testing.T, choices ...T) []T {
	if wholeMatrix {
		return choices
	}
	return choices[len(t.Name())%len(choices):][:1]
}

func installedCLIs(t *testing.T) []workspace.CLI {
	t.Helper()
	clis := slices.DeleteFunc(workspace.CLIs(), func(cli workspace.CLI) bool { return !cli.Installed() })
	require.NotEmpty(t, clis, "no CLI is on PATH")
	if os.Getenv("CI") == "true" {
		require.Equal(t, workspace.CLIs(), clis, "CI must have both on PATH")
	}
	return clis
}

// These all call t.Parallel.

// bothCLIs always runs the test under OpenTofu and under Terraform.
func bothCLIs(t *testing.T, test func(t *testing.T, l *lab)) {
	t.Helper()
	underCLIs(t, installedCLIs(t), test)
}

// eachCLI runs the test under its share of the CLIs.
func eachCLI(t *testing.T, test func(t *testing.T, l *lab)) {
	t.Helper()
	underCLIs(t, share(t, installedCLIs(t)...), test)
}

func underCLIs(t *testing.T, clis []workspace.CLI, test func(t *testing.T, l *lab)) {
	t.Helper()
	t.Parallel()
	for _, cli := range clis {
		t.Run(string(cli), func(t *testing.T) {
			t.Parallel()
			test(t, newLab(t, cli))
		})
	}
}

// oneCLI is for a test whose outcome does not depend on the CLI.
func oneCLI(t *testing.T, test func(t *testing.T, l *lab)) {
	t.Helper()
	t.Parallel()
	test(t, newLab(t, installedCLIs(t)[0]))
}

// eachSchema is oneCLI for its share of the libvirt providers.
func eachSchema(t *testing.T, test func(t *testing.T, l *lab)) {
	t.Helper()
	t.Parallel()
	for _, s := range share(t, classicSchema, xmlSchema) {
		t.Run(string(s), func(t *testing.T) {
			oneCLI(t, func(t *testing.T, l *lab) { test(t, l.useSchema(s)) })
		})
	}
}

// cell is a machine type with a schema.
type cell struct {
	machine string
	schema  schema
}

var cells = []cell{{"pc", xmlSchema}, {"q35", classicSchema}, {"q35", xmlSchema}, {"pc", classicSchema}}

// eachMachine runs a test in its share of the cells.
func eachMachine(t *testing.T, test func(t *testing.T, r *rig)) {
	t.Helper()
	inCells(t, share(t, cells...), test)
}

// bothMachines always has both machine types, and both schemas.
func bothMachines(t *testing.T, test func(t *testing.T, r *rig)) {
	t.Helper()
	inCells(t, cells[:max(2, len(share(t, cells...)))], test)
}

func inCells(t *testing.T, chosen []cell, test func(t *testing.T, r *rig)) {
	t.Helper()
	t.Parallel()
	clis := installedCLIs(t)
	for _, c := range chosen {
		i := slices.Index(cells, c)
		cli := clis[(i+i/2)%len(clis)] // Each schema and machine type meets both.
		t.Run(c.machine+"/"+string(c.schema), func(t *testing.T) {
			t.Parallel()
			test(t, newRig(newLab(t, cli).useSchema(c.schema), c.machine))
		})
	}
}
