package domain

import (
	"context"
	"errors"
	"fmt"

	"github.com/beevik/etree"

	"holdfast/internal/domxml"
	"holdfast/internal/plan"
	"holdfast/internal/virt"
	"holdfast/internal/xmltree"
)

// Core deletes a volume before it updates the domain that used it, and does not
// update a domain at all when a volume returns under its old path. So it falls
// to the volume to take itself out of domains, and to put itself back.

// Release takes the volume at a path out of a domain, confirms that the guest
// has closed it, and notes how to put it back. A drive stays, and is emptied.
func Release(ctx context.Context, d virt.Domain, path string) error {
	return virt.Ignore(changeVolume(ctx, d, func(actual plan.Actual) (last, desired *etree.Element) {
		disk := actual.Paths.DiskAt(actual.Persistent, path)
		if disk == nil {
			disk = actual.Paths.DiskAt(actual.Live, path)
		}
		if domxml.IsCDROM(disk) {
			desired = xmltree.Remove(domxml.AtRest(disk), "source")
			xmltree.Set(desired, "@type", "file")
		}
		return disk, desired
	}), virt.ErrNotFound)
}

// Restore gives a volume that has just been made to the domains that were
// waiting for its path. A guest that still has the deleted file open gets the
// new one in its place.
func Restore(ctx context.Context, client *virt.Client, path, format string) error {
	users, err := usersAndWaiters(ctx, client, path, virt.Everything)
	problems := []error{err}
	for _, user := range users {
		if err := restore(ctx, user, path, format); virt.Ignore(err, virt.ErrNotFound) != nil {
			problems = append(problems, fmt.Errorf("domain %q: %w", user.Domain.Name(), err))
		}
	}
	return errors.Join(problems...)
}

func restore(ctx context.Context, user User, path, format string) error {
	if user.Target != "" && user.Boots {
		return errors.New("it still runs on the deleted boot disk, and gets the new one when it next starts")
	}
	if user.Target != "" {
		if err := Release(ctx, user.Domain, path); err != nil {
			return err
		}
	}
	return changeVolume(ctx, user.Domain, func(actual plan.Actual) (last, desired *etree.Element) {
		noted, err := xmltree.Parse(domxml.ReadNotes(actual.Persistent).Detached[path])
		if err != nil {
			return nil, nil // The domain has since been told to do without it.
		}
		xmltree.Set(noted, "driver/@type", domxml.DriverType(format))
		return nil, noted
	})
}

// changeVolume turns one disk into another, where either may be nil.
func changeVolume(ctx context.Context, d virt.Domain, decide func(plan.Actual) (last, desired *etree.Element)) error {
	unlock, err := d.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	actual, err := Inspect(ctx, d)
	if err != nil {
		return err
	}
	last, desired := decide(actual)
	if last == nil && desired == nil {
		return nil
	}
	if saved, err := d.IsSaved(ctx); err != nil {
		return err
	} else if saved {
		return errors.New("it is suspended to disk and could not resume without the volume; start it first")
	}

	u := &update{domain: d, spec: Spec{Request: plan.Request{Last: onlyDisk(last), Desired: onlyDisk(desired)}}}
	if err := u.prepare(ctx); err != nil {
		return err
	}
	if last != nil {
		path := actual.Paths.Source(last)
		if open := actual.Paths.DiskAt(actual.Live, path); open != nil && len(u.plan.Steps) == 0 {
			return fmt.Errorf("disk %s is on the %s bus, which a running guest cannot give up; "+
				"remove the disk from the domain and restart it first", domxml.Target(open), domxml.Bus(open))
		}
		domxml.EditNotes(u.plan.Definition, func(notes *domxml.Notes) { notes.Detached[path] = xmltree.String(domxml.AtRest(last)) })
	}
	return u.apply(ctx)
}

func onlyDisk(disk *etree.Element) *etree.Element {
	definition := etree.NewElement("domain")
	if disk != nil {
		xmltree.Ensure(definition, "devices").AddChild(disk.Copy())
	}
	return definition
}
