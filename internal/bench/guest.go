package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"holdfast/internal/domxml"
)

const leaseFile = "/var/lib/libvirt/dnsmasq/virbr0.status"

func (l *lab) applyGuest(ctx context.Context, disks int, flags ...string) (began, ended time.Time, err error) {
	l.workspace.Env["TF_VAR_disks"] = strconv.Itoa(disks)
	_, result, err := l.apply(ctx, flags...)
	for line := range strings.Lines(result.Stdout) {
		var message struct {
			Type string    `json:"type"`
			Time time.Time `json:"@timestamp"`
		}
		if json.Unmarshal([]byte(line), &message) == nil && strings.Contains(line, `"addr":"libvirt_domain.vm"`) {
			if message.Type == "apply_start" && began.IsZero() {
				began = message.Time
			} else if message.Type == "apply_complete" {
				ended = message.Time
			}
		}
	}
	return began, ended, err
}

// awaitLease returns when dnsmasq wrote one lease more. It writes the file again
// whenever a reservation changes, so a look afterwards would not do.
func (l *lab) awaitLease(ctx context.Context) time.Time {
	file := l.host.Path(leaseFile)
	count := func() int {
		leases, _ := os.ReadFile(file) // There is none before the first lease.
		return bytes.Count(leases, []byte("mac-address"))
	}
	for before := count(); count() <= before && ctx.Err() == nil; {
		time.Sleep(2 * time.Millisecond)
	}
	return time.Now()
}

// runningGuest goes by the times that the CLI logs for the domain, which leave
// out the CLI's own start and plan.
func runningGuest(ctx context.Context, l *lab) error {
	config, err := configs.ReadFile("guest/" + l.subject.schema + ".tf")
	if err != nil {
		return err
	}
	if err := l.workspace.WriteFile("main.tf", l.preamble()+string(config)); err != nil {
		return err
	}
	l.workspace.Env["TF_VAR_volumes"] = strconv.Itoa(2 * l.runs)
	if err := l.repeat("From DHCP lease to the end of create", l.runs, func() (sample, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		leased := make(chan time.Time, 1)
		go func() { leased <- l.awaitLease(ctx) }()
		_, ended, err := l.applyGuest(ctx, 0, "-replace=libvirt_domain.vm")
		cancel()
		return sample{wall: ended.Sub(<-leased)}, err
	}); err != nil || !l.subject.ours {
		return err // Others stop the guest to add a disk.
	}
	if err := l.host.Guest("vm").Wait(ctx); err != nil {
		return err
	}

	disks := 0
	if err := l.repeat("Hot-adding a disk", l.runs, func() (sample, error) {
		disks++
		began, ended, err := l.applyGuest(ctx, disks)
		return sample{wall: ended.Sub(began)}, err
	}); err != nil || l.subject.schema != "classic" {
		return err
	}
	return l.guestFloors(ctx, disks)
}

// guestFloors does with virsh what the classic schema asks of libvirt.
func (l *lab) guestFloors(ctx context.Context, disks int) error {
	l.subject = virsh
	if err := l.repeat("Reserving an address", l.runs, func() (sample, error) {
		const edit = `net-update default %s ip-dhcp-host '<host name="floor" ip="192.168.122.255"/>' --live` // No guest can have it.
		s, err := l.virsh(ctx, fmt.Sprintf(edit, "add"))
		_, undoErr := l.virsh(ctx, fmt.Sprintf(edit, "delete"))
		return s, errors.Join(err, undoErr)
	}); err != nil {
		return err
	}
	return l.repeat("Hot-adding a disk", l.runs, func() (sample, error) {
		disks++
		return l.virsh(ctx, fmt.Sprintf("attach-disk vm %s/data%d %s --subdriver qcow2 --persistent", imagesDir, disks-1, domxml.TargetName("virtio", disks)))
	})
}
