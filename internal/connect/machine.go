package connect

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"time"

	"holdfast/internal/home"
)

// machine is what libvirt's client knows from its build and its process.
type machine struct {
	systemSocketDirs []string
	// programDirs are searched after PATH, which for most users lacks sbin.
	programDirs []string
	root        bool
	// patience bounds the wait for a daemon that is busy or starting.
	patience time.Duration
	// remotePatience bounds the way to a remote daemon, with every login on it.
	remotePatience time.Duration
	// etc holds the machine's certificates and known hosts.
	etc string
	// accountHome is where OpenSSH looks for .ssh, whatever HOME says. It is empty
	// if unknown.
	accountHome func() string
}

func thisMachine() machine {
	m := machine{
		systemSocketDirs: []string{"/var/run/libvirt"},
		programDirs:      []string{"/usr/sbin", "/usr/local/sbin"},
		root:             os.Geteuid() == 0,
		patience:         20 * time.Second,
		remotePatience:   time.Minute,
		etc:              "/etc",
		accountHome:      accountHome,
	}
	if runtime.GOOS == "darwin" {
		// Homebrew's prefixes on Apple silicon and on Intel.
		m.systemSocketDirs = append(m.systemSocketDirs, "/opt/homebrew/var/run/libvirt", "/usr/local/var/run/libvirt")
		m.programDirs = append(m.programDirs, "/opt/homebrew/sbin")
	}
	return m
}

// findProgram returns the path of the first of the programs that is installed.
func (m machine) findProgram(names []string) (string, bool) {
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path, true
		}
		for _, dir := range m.programDirs {
			if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
				return path, true
			}
		}
	}
	return "", false
}

// sessionSocketDir follows GLib, which libvirt asks. It differs from
// os.UserCacheDir on macOS.
func sessionSocketDir() (string, error) {
	if dir := cmp.Or(os.Getenv("XDG_RUNTIME_DIR"), os.Getenv("XDG_CACHE_HOME")); dir != "" {
		return filepath.Join(dir, "libvirt"), nil
	}
	folder, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("finding the session daemon's socket: %w; set XDG_RUNTIME_DIR, or add ?socket=PATH to the URI", err)
	}
	return filepath.Join(folder, ".cache", "libvirt"), nil
}

func accountHome() string {
	account, err := user.LookupId(strconv.Itoa(os.Getuid()))
	if err != nil {
		return ""
	}
	return account.HomeDir
}

// expandPath reads a path of a URI as dmacvicar/libvirt does.
func expandPath(path string) string { return home.Expand(os.ExpandEnv(path)) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
