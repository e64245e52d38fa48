// Package guestimage builds the guests that tests boot, from the packages of
// the machine's own distribution, and keeps them in the user's cache folder.
package guestimage

import (
	"context"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

const buildTimeout = 10 * time.Minute

//go:embed recipes
var recipes embed.FS

// Image is an x86-64 guest that runs the QEMU guest agent. Its files are
// shared, so copy Disk or put an overlay on it.
type Image struct {
	// Disk is a qcow2 file that boots on pc and q35, from virtio or virtio-scsi.
	Disk string

	// Kernel, Initrd and Cmdline are what Disk boots, for direct kernel boot.
	Kernel  string
	Initrd  string
	Cmdline string
}

// Tiny returns a busybox guest that boots in seconds with 192 MiB and never
// mounts its disk. It asks for a lease on every NIC, brings new CPUs online,
// and powers off on the ACPI button for as long as its acpid runs.
func Tiny(ctx context.Context) (Image, error) {
	return load(ctx, "tiny")
}

// CloudInit returns a guest with cloud-init, which needs 512 MiB.
// Building it takes root and about a minute.
func CloudInit(ctx context.Context) (Image, error) {
	return load(ctx, "cloudinit")
}

func load(ctx context.Context, recipe string) (Image, error) {
	dir, err := cacheDir(recipe)
	if err != nil {
		return Image{}, fmt.Errorf("locate the %s guest: %w", recipe, err)
	}
	if err := buildOnce(ctx, recipe, dir); err != nil {
		return Image{}, fmt.Errorf("build the %s guest: %w", recipe, err)
	}
	cmdline, err := os.ReadFile(filepath.Join(dir, "cmdline"))
	if err != nil {
		return Image{}, err
	}
	return Image{
		Disk:    filepath.Join(dir, "disk.qcow2"),
		Kernel:  filepath.Join(dir, "vmlinuz"),
		Initrd:  filepath.Join(dir, "initrd"),
		Cmdline: strings.TrimSpace(string(cmdline)),
	}, nil
}

// cacheDir names a folder after the recipe's content, so an edit rebuilds.
func cacheDir(recipe string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	digest := sha256.New()
	addFile := func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := recipes.ReadFile(name)
		digest.Write(fmt.Appendf(nil, "%s %q\n", name, content))
		return err
	}
	for _, part := range []string{"lib.sh", recipe} {
		if err := fs.WalkDir(recipes, path.Join("recipes", part), addFile); err != nil {
			return "", err
		}
	}
	return filepath.Join(cache, "holdfast", fmt.Sprintf("%s-%.8x", recipe, digest.Sum(nil))), nil
}

// buildOnce makes dir appear complete or not at all. Of several callers, in any
// process, one builds while the others wait.
func buildOnce(ctx context.Context, recipe, dir string) error {
	ctx, cancel := context.WithTimeout(ctx, buildTimeout)
	defer cancel()

	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	defer lock.Close()

	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	return build(ctx, recipe, dir)
}

func build(ctx context.Context, recipe, dir string) error {
	// The name is fixed so that each build clears what a killed one left.
	scratch := dir + ".build"
	if err := os.RemoveAll(scratch); err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	if err := os.CopyFS(scratch, recipes); err != nil {
		return err
	}
	out := filepath.Join(scratch, "out")
	if err := os.Mkdir(out, 0o755); err != nil {
		return err
	}

	cmd := exec.CommandContext(ctx, "bash", filepath.Join(scratch, "recipes", recipe, "build.sh"), out)
	cmd.Dir = scratch
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 5 * time.Second
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w (has `make setup` run?)\n%s", err, output)
	}
	return os.Rename(out, dir)
}
