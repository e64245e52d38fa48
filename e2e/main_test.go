package e2e

import (
	"context"
	"testing"

	"holdfast/internal/testhost/guestimage"
	"holdfast/internal/testhost/workspace/workspacetest"
)

// What every lab shares, set before the first test starts.
var (
	providerDir string
	tinyGuest   guestimage.Image
)

func TestMain(m *testing.M) {
	workspacetest.Main(m, func(ctx context.Context, dir string) (err error) {
		providerDir = dir
		tinyGuest, err = guestimage.Tiny(ctx)
		return err
	})
}
