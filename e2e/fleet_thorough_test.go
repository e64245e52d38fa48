//go:build thorough

package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFleetOfAHundred(t *testing.T) {
	oneCLI(t, func(t *testing.T, l *lab) {
		config, err := os.ReadFile("../internal/bench/fleet/classic.tf")
		require.NoError(t, err)
		_, fleet, found := strings.Cut(string(config), `provider "libvirt" { uri = var.uri }`)
		require.True(t, found)
		l.workspace.Env["TF_VAR_n"], l.workspace.Env["TF_VAR_image"] = "100", tinyGuest.Disk

		l.apply("variable \"n\" {}\nvariable \"image\" {}\n" + fleet)
		assert.Len(t, l.names("list", "--all"), 100)
		for range 10 {
			l.assertEmptyPlan()
		}
		assert.Empty(t, l.destroy().Warnings)
		l.assertNothingLeft()
	})
}
