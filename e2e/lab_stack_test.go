package e2e

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/stretchr/testify/require"

	"holdfast/internal/testhost/workspace"
)

// faultStack has one of each resource. Each depends on the one before, so that
// the calls come in the same order every time. The machine has no system to boot.
const faultStack = `
locals { grown = %t }

resource "libvirt_pool" "p" {
  name = "p"
  type = "dir"
  target { path = "` + poolsDir + `/p" }
}

resource "libvirt_volume" "base" {
  name   = "base"
  pool   = libvirt_pool.p.name
  source = "base.img"
}

resource "libvirt_volume" "os" {
  name           = "os"
  pool           = libvirt_pool.p.name
  base_volume_id = libvirt_volume.base.id
  size           = (local.grown ? 16 : 8) * local.mib
}

resource "libvirt_volume" "data" {
  count      = local.grown ? 1 : 0
  name       = "data"
  pool       = libvirt_pool.p.name
  size       = local.mib
  depends_on = [libvirt_volume.os]
}

resource "libvirt_cloudinit_disk" "seed" {
  name       = "seed.iso"
  pool       = libvirt_pool.p.name
  user_data  = "#cloud-config\nhostname: grown-${local.grown}\n"
  depends_on = [libvirt_volume.os, libvirt_volume.data]
}

resource "libvirt_network" "n" {
  name      = "n"
  addresses = ["10.77.0.0/24"]
  autostart = true
  dns {
    enabled = true
    hosts {
      hostname = local.grown ? "new" : "old"
      ip       = "10.77.0.9"
    }
  }
  depends_on = [libvirt_cloudinit_disk.seed]
}

resource "libvirt_domain" "vm" {
  name      = "vm"
  type      = "qemu"
  memory    = 64
  autostart = true
  cloudinit = libvirt_cloudinit_disk.seed.id

  disk { volume_id = libvirt_volume.os.id }
  dynamic "disk" {
    for_each = libvirt_volume.data
    content { volume_id = disk.value.id }
  }

  network_interface {
    network_name = "default"
    addresses    = ["192.168.122.10"]
  }
  dynamic "network_interface" {
    for_each = libvirt_volume.data
    content {
      network_id = libvirt_network.n.id
      addresses  = ["10.77.0.10"]
    }
  }
  depends_on = [libvirt_network.n]
}
`

// stackPhase is one of the three applies of the stack's life.
type stackPhase int

const (
	stackCreate stackPhase = iota
	stackUpdate
	stackDestroy
)

var stackPhases = []stackPhase{stackCreate, stackUpdate, stackDestroy}

func (p stackPhase) String() string { return [...]string{"create", "update", "destroy"}[p] }

func (p stackPhase) config() string {
	if p == stackDestroy {
		return ""
	}
	return fmt.Sprintf(faultStack, p == stackUpdate)
}

// stackLab applies the stack with faults, and holds the outcome against that of
// a run without any.
type stackLab struct {
	*lab
	relay *rpcRelay
	// calls and sound hold each phase's calls, and the host after it.
	calls [3][]uint32
	sound [3]string
}

func newStackLab(l *lab) *stackLab {
	l.t.Helper()
	s := &stackLab{lab: l, relay: l.relay()}
	l.writeFile("base.img", string(randomImage(2*mib)))
	for _, phase := range stackPhases {
		s.calls[phase] = s.pass(phase)
		s.sound[phase] = s.inventory()
	}
	l.assertNothingLeft()
	return s
}

// start skips the refresh, which changes nothing, so that the calls are the change's.
func (s *stackLab) start(phase stackPhase) *workspace.Process {
	s.t.Helper()
	s.writeFile("main.tf", phase.config())
	process, err := s.workspace.Start(s.t.Context(), "apply", "-auto-approve", "-json", "-refresh=false", "-parallelism=1")
	require.NoError(s.t, err)
	return process
}

// pass applies a phase without a fault, and returns its calls.
func (s *stackLab) pass(phase stackPhase) []uint32 {
	s.t.Helper()
	s.relay.mend()
	_, err := s.start(phase).Wait()
	require.NoError(s.t, err)
	_, calls := s.relay.mend()
	return calls
}

// survive applies a phase under a fault, and asserts that one plain apply from
// another computer gives the sound host. It reports whether the fault struck.
func (s *stackLab) survive(phase stackPhase, trigger rpcTrigger, strike func(*workspace.Process, rpcPacket)) bool {
	s.t.Helper()
	guest := func() string { return s.virsh("domid vm; domuuid vm") + s.onHost("stat -c %w "+poolsDir+"/p/os") }
	var before string
	if phase == stackUpdate {
		before = guest()
	}

	var process *workspace.Process
	var striking sync.Mutex // Held until there is a process, and during a strike.
	s.relay.arm(trigger, func(p rpcPacket) {
		striking.Lock()
		defer striking.Unlock()
		strike(process, p)
	})
	striking.Lock()
	process = s.start(phase)
	striking.Unlock()
	result, err := process.Wait()
	striking.Lock()
	struck, _ := s.relay.mend()
	striking.Unlock()
	require.NotEqual(s.t, -1, result.ExitCode, "the apply hung")
	require.NotContains(s.t, result.Errors.String()+result.Stderr, "panic")
	require.NotContains(s.t, result.Errors.String(), "bug in the provider")

	s.changeComputer()
	if err != nil {
		s.t.Logf("the %s failed with: %s", phase, result.Errors)
		s.apply(phase.config())
	} else {
		s.assertEmptyPlan()
	}
	require.Equal(s.t, s.sound[phase], s.inventory(), "the host after the %s", phase)
	if phase == stackUpdate {
		require.Equal(s.t, before, guest(), "the guest was restarted, or its disk made anew")
	}
	return struck
}

var inventoryFact = regexp.MustCompile(`<(source (file|network)='[^']*'|target dev='[hsv]d.'|hostname>\w+)|ip='[^']*'|holdfast:(unfinished|detached)`)

// inventory describes the host, less what differs between two sound runs.
func (s *stackLab) inventory() string {
	s.t.Helper()
	sections := strings.Split(s.onHost(`
		ls /sys/class/net | tr -d 0-9
		find `+poolsDir+` `+imagesDir+` -mindepth 1 | sort
		if [ -d `+poolsDir+`/p ]; then
			cd `+poolsDir+`/p
			sha256sum base seed.iso
			qemu-img info -U os | grep -E '^(virtual size|backing file)'
		fi
		virsh -q '
			list --all --name --autostart; list --name; list --inactive --name; net-list --all; pool-list --all
			echo @; dumpxml vm;          echo @; dumpxml --inactive vm
			echo @; net-dumpxml n;       echo @; net-dumpxml --inactive n
			echo @; net-dumpxml default; echo @; net-dumpxml --inactive default'`), "@")
	require.Len(s.t, sections, 7)
	for i, definition := range sections[1:] {
		facts := inventoryFact.FindAllString(definition, -1)
		slices.Sort(facts)
		sections[1+i] = fmt.Sprint(facts)
	}
	return strings.Join(sections, "\n")
}

// randomImage returns a raw image with no runs of zeros, the same every time.
func randomImage(size int) []byte {
	image := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(image)
	return image
}
