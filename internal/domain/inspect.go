// Package domain creates, changes and deletes domains. It carries out what
// package plan decides, and confirms it.
package domain

import (
	"context"
	"fmt"
	"path"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/beevik/etree"

	"holdfast/internal/domxml"
	"holdfast/internal/plan"
	"holdfast/internal/virt"
)

// Inspect returns a domain as libvirt holds it. Its Paths also cover the volumes
// that the other definitions name.
func Inspect(ctx context.Context, d virt.Domain, others ...*etree.Element) (plan.Actual, error) {
	persistent, live, err := d.Definitions(ctx)
	if err != nil {
		return plan.Actual{}, err
	}
	paths, err := resolvePaths(ctx, d.Client(), append(others, persistent, live)...)
	return plan.Actual{Persistent: persistent, Live: live, Paths: paths}, err
}

func resolvePaths(ctx context.Context, client *virt.Client, definitions ...*etree.Element) (domxml.Paths, error) {
	paths := domxml.Paths{}
	for _, definition := range definitions {
		for _, disk := range domxml.Disks(definition) {
			volume, named := domxml.VolumeOf(disk)
			if _, resolved := paths[volume]; !named || resolved {
				continue
			}
			found, err := volumePath(ctx, client, volume)
			if virt.Ignore(err, virt.ErrNotFound) != nil {
				return nil, fmt.Errorf("finding volume %s/%s: %w", volume.Pool, volume.Name, err)
			}
			paths[volume] = found
		}
	}
	return paths, nil
}

// volumePath also answers for a volume that is gone or whose pool is stopped,
// since a guest may have it open still.
func volumePath(ctx context.Context, client *virt.Client, volume domxml.Volume) (string, error) {
	described, err := client.Volume(volume.Pool, volume.Name).Describe(ctx)
	if err == nil {
		return described.Target.Path, nil
	}
	if !virt.Refused(err) {
		return "", err
	}
	pool, err := client.LookUpPool(ctx, volume.Pool)
	if err != nil {
		return "", err
	}
	definition, err := pool.Describe(ctx)
	if err != nil || definition.Target == nil {
		return "", err
	}
	return path.Join(definition.Target.Path, volume.Name), nil
}

// eachDomain inspects the host's domains, or those that run.
func eachDomain(ctx context.Context, client *virt.Client, onlyRunning bool, visit func(virt.Domain, plan.Actual)) error {
	domains, err := client.Domains(ctx, onlyRunning)
	if err != nil {
		return err
	}
	return inspectEach(ctx, domains, visit)
}

// inspectEach visits the domains one at a time, in no order, and passes over any that
// vanish meanwhile.
func inspectEach(ctx context.Context, domains []virt.Domain, visit func(virt.Domain, plan.Actual)) error {
	var turn sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(virt.ConcurrentCalls)
	for _, d := range domains {
		group.Go(func() error {
			actual, err := Inspect(ctx, d)
			if err != nil {
				return virt.Ignore(fmt.Errorf("reading domain %q: %w", d.Name(), err), virt.ErrNotFound)
			}
			turn.Lock()
			defer turn.Unlock()
			visit(d, actual)
			return nil
		})
	}
	return group.Wait()
}
