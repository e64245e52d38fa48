package linode

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"holdfast/internal/check"
	"holdfast/internal/linode/executor"
	"holdfast/internal/linode/plan"
	tf "holdfast/internal/tfserver"
)

// instances is the resource linode_instance.
type instances struct {
	// client is nil in a plan whose provider arguments are not known until the apply.
	client       *executor.Client
	allowRestart bool
}

func (r *instances) inspect(ctx context.Context, id int) (plan.Instance, error) {
	if r.client == nil {
		return plan.Instance{}, errUnconfigured
	}
	return r.client.Inspect(ctx, id)
}

// Create makes the instance, then its disks and configs, and boots it.
func (r *instances) Create(ctx context.Context, c *tf.Change[instanceModel]) (*instanceModel, error) {
	want, err := r.want(ctx, c, plan.Instance{})
	if err != nil {
		return nil, locate(c, err)
	}
	origin := executor.Origin{Region: check.Word(c.Planned.Region), Source: c.Config.source(c.Config.Image)}
	if c.Config.hasSwapSize() {
		origin.SwapSize = new(int(c.Config.SwapSize.Get()))
	}
	result, err := r.client.Create(ctx, origin, want, limit(c.Planned.Timeouts.Get().Create, createTimeout))
	return outcome(c, result, withTimeoutAdvice(err, "create"))
}

// Read brings the state up to date.
func (r *instances) Read(ctx context.Context, state *instanceModel) (bool, error) {
	actual, err := r.inspect(ctx, state.id())
	if errors.Is(err, executor.ErrNotFound) {
		return false, nil
	}
	if err != nil {
		return true, state.about(err)
	}
	state.observe(actual)
	return true, nil
}

// Update deletes only the disks that the plan showed it would.
func (r *instances) Update(ctx context.Context, c *tf.Change[instanceModel]) (*instanceModel, error) {
	wanted := func(actual plan.Instance) (plan.Want, error) { return r.want(ctx, c, actual) }
	result, err := r.client.Update(ctx, c.Prior.id(), wanted, limit(c.Planned.Timeouts.Get().Update, updateTimeout))
	return outcome(c, result, withTimeoutAdvice(err, "update"))
}

func outcome(c *tf.Change[instanceModel], result executor.Result, err error) (*instanceModel, error) {
	switch {
	case err == nil:
		return settled(c, result), nil
	case result.ID == 0:
		return nil, locate(c, err)
	default:
		return salvaged(c, result), locate(c, err)
	}
}

// Delete removes the instance with all its disks.
func (r *instances) Delete(ctx context.Context, state *instanceModel) error {
	err := r.client.Delete(ctx, state.id(), limit(state.Timeouts.Get().Delete, deleteTimeout))
	return state.about(withTimeoutAdvice(err, "delete"))
}

func withTimeoutAdvice(err error, operation string) error {
	if errors.Is(err, executor.ErrTimeout) {
		return fmt.Errorf("%w; apply again, or raise timeouts.%s", err, operation)
	}
	return err
}

// Import takes an instance's id or its label.
func (r *instances) Import(ctx context.Context, name string) (*instanceModel, error) {
	actual, err := r.lookUp(ctx, strings.TrimSpace(name))
	if errors.Is(err, executor.ErrNotFound) {
		return nil, fmt.Errorf("the account has no instance with the id or label %q", name)
	}
	if err != nil {
		return nil, err
	}
	state := &instanceModel{deployment: unrecordedDeployment()}
	if actual.Image != "" {
		state.Image.Set(actual.Image)
	}
	for _, disk := range actual.Disks {
		state.Disks.Set(append(state.Disks.Get(), foundDisk(disk)))
	}
	for _, config := range actual.Configs {
		state.Configs.Set(append(state.Configs.Get(), foundConfig(config, state.Disks.Get())))
	}
	state.observe(actual)
	return state, state.about(errors.Join(checkImportable("disk", state.Disks.Get()), checkImportable("config", state.Configs.Get())))
}

func (r *instances) lookUp(ctx context.Context, name string) (plan.Instance, error) {
	id, err := strconv.Atoi(name)
	if err != nil && r.client != nil {
		if id, err = r.client.Find(ctx, name); err != nil {
			return plan.Instance{}, err
		}
	}
	return r.inspect(ctx, id)
}

func checkImportable[B block](kind string, blocks []B) error {
	labels := labelsOf(blocks)
	if i, err := checkDistinct(kind, labels); err != nil {
		return fmt.Errorf("several of its %ss are labelled %q; rename them apart in Cloud Manager, then import again", kind, labels[i])
	}
	return nil
}
