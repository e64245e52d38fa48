package workspace

import (
	"context"
)

const (
	planFile = "last.tfplan"

	// exitChanges is how -detailed-exitcode reports a plan that is not empty.
	exitChanges = 2
)

// Plan is the result of planning.
type Plan struct {
	Result
}

// Empty reports whether the plan changes no resource and no output.
func (p Plan) Empty() bool {
	return p.ExitCode == 0
}

// Plan plans the configuration, and saves the plan for PlanText.
func (w *Workspace) Plan(ctx context.Context, flags ...string) (Plan, error) {
	result, err := w.Run(ctx, append([]string{"plan", "-json", "-detailed-exitcode", "-out=" + planFile}, flags...)...)
	if result.ExitCode == exitChanges {
		err = nil
	}
	return Plan{result}, err
}

// PlanText returns the last plan as a user would read it.
func (w *Workspace) PlanText(ctx context.Context) (string, error) {
	result, err := w.Run(ctx, "show", "-no-color", planFile)
	return result.Stdout, err
}
