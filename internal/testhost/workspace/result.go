package workspace

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	tfjson "github.com/hashicorp/terraform-json"
)

// Result is the outcome of one run of the CLI.
type Result struct {
	ExitCode       int
	Stdout, Stderr string
	// CPU is the time of the CLI and its providers.
	CPU time.Duration

	// The rest is filled in only by runs with -json.

	Errors   Diagnostics
	Warnings Diagnostics
	// Actions holds what was planned, by resource address. Resources that stay
	// as they are have no entry.
	Actions Actions
}

// Actions maps resource addresses to what happens to them.
type Actions map[string]Action

// Action is what a plan does to one resource.
type Action string

// The actions that tests look for.
const (
	Create  Action = "create"
	Update  Action = "update"
	Replace Action = "replace"
)

// Diagnostics is a list of errors or of warnings.
type Diagnostics []tfjson.Diagnostic

// String returns each summary and detail, without line wrapping. It leaves out
// the quoted configuration, so whatever it names, the message itself named.
func (ds Diagnostics) String() string {
	var text strings.Builder
	for _, d := range ds {
		fmt.Fprintf(&text, "%s: %s\n", d.Summary, d.Detail)
	}
	return text.String()
}

// message is one line of the CLI's machine-readable output.
type message struct {
	Type       string            `json:"type"`
	Diagnostic tfjson.Diagnostic `json:"diagnostic"`
	Change     struct {
		Action   Action `json:"action"`
		Resource struct {
			Address string `json:"addr"`
		} `json:"resource"`
	} `json:"change"`
}

func newResult(exitCode int, stdout, stderr string) Result {
	r := Result{ExitCode: exitCode, Stdout: stdout, Stderr: stderr, Actions: Actions{}}
	for line := range strings.Lines(stdout) {
		var m message
		if json.Unmarshal([]byte(line), &m) != nil {
			continue
		}
		switch m.Type {
		case "planned_change":
			r.Actions[m.Change.Resource.Address] = m.Change.Action
		case "diagnostic":
			r.addDiagnostic(m.Diagnostic)
		}
	}
	return r
}

func (r *Result) addDiagnostic(d tfjson.Diagnostic) {
	switch {
	case d.Severity == tfjson.DiagnosticSeverityError:
		r.Errors = append(r.Errors, d)
	case !strings.Contains(d.Summary, "development overrides"): // Every run warns of these.
		r.Warnings = append(r.Warnings, d)
	}
}
