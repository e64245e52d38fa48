package domain

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"holdfast/internal/domxml"
	"holdfast/internal/plan"
	"holdfast/internal/virt"
	"holdfast/internal/xmltree"
)

// User is a domain that has a volume, or had it until the volume was deleted.
type User struct {
	Domain virt.Domain
	// Target names the disk while the running guest has it open.
	Target string
	// Boots is set if it is the domain's boot disk.
	Boots bool
	// Medium is set if it is in a CD-ROM drive.
	Medium bool
	// Beneath is set if the volume is the base of one of the domain's disks.
	Beneath bool
	// Leftover is set if the domain's create was never finished.
	Leftover bool

	attached bool
}

// Users returns the domains that have the volume at a path.
func Users(ctx context.Context, client *virt.Client, path string, depth virt.Depth) ([]User, error) {
	users, err := usersAndWaiters(ctx, client, path, depth)
	return slices.DeleteFunc(users, func(u User) bool { return !u.attached && !u.Beneath }), err
}

// IsAwaited reports whether [Restore] may have something to do for a path.
func IsAwaited(ctx context.Context, client *virt.Client, path string) (bool, error) {
	users, err := usersAndWaiters(ctx, client, path, virt.News)
	return len(users) > 0, err
}

// uses is what a domain is to each path that it has or waits for.
type uses map[string]User

// usersAndWaiters adds the domains that lost the volume when it was deleted.
func usersAndWaiters(ctx context.Context, client *virt.Client, path string, depth virt.Depth) (users []User, err error) {
	survey := virt.Survey[uuid.UUID, uses]{Name: "uses of volumes", Search: func(ctx context.Context, known map[uuid.UUID]uses) (map[uuid.UUID]uses, error) {
		domains, err := client.Domains(ctx, false)
		if err != nil {
			return nil, err
		}
		found := make(map[uuid.UUID]uses, len(domains))
		var unread []virt.Domain
		for _, d := range domains {
			if byPath, ok := known[d.UUID()]; ok {
				found[d.UUID()] = byPath
			} else {
				unread = append(unread, d)
			}
		}
		return found, inspectEach(ctx, unread, func(d virt.Domain, actual plan.Actual) { found[d.UUID()] = usesOf(d, actual) })
	}}
	err = survey.Visit(ctx, client, depth, func(_ uuid.UUID, byPath uses) {
		if user, ok := byPath[path]; ok {
			users = append(users, user)
		}
	})
	slices.SortFunc(users, func(a, b User) int { return strings.Compare(a.Domain.Name(), b.Domain.Name()) })
	return users, err
}

func usesOf(d virt.Domain, actual plan.Actual) uses {
	notes := domxml.ReadNotes(actual.Persistent)
	paths := slices.Collect(maps.Keys(notes.Detached))
	for _, disk := range slices.Concat(domxml.Disks(actual.Persistent), domxml.Disks(actual.Live)) {
		for layer := disk; actual.Paths.Source(layer) != ""; layer = xmltree.Find(layer, "backingStore") {
			paths = append(paths, actual.Paths.Source(layer))
		}
	}
	byPath := uses{}
	for _, path := range paths {
		stored, open := actual.Paths.DiskAt(actual.Persistent, path), actual.Paths.DiskAt(actual.Live, path)
		byPath[path] = User{
			Domain:   d,
			Target:   domxml.Target(open),
			Boots:    stored != nil && stored == domxml.BootDisk(actual.Persistent),
			Medium:   domxml.IsCDROM(cmp.Or(stored, open)),
			Beneath:  actual.Paths.DiskOver(actual.Persistent, path) != nil || actual.Paths.DiskOver(actual.Live, path) != nil,
			Leftover: notes.Unfinished != "",
			attached: stored != nil || open != nil,
		}
	}
	return byPath
}
