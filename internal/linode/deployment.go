package linode

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"holdfast/internal/check"
	"holdfast/internal/linode/plan"
	tf "holdfast/internal/tfserver"
)

// deployment is what Linode puts into an image as it writes it to a disk. The
// API never returns it, so state holds what the disk was made with: null for
// nothing, and the empty value where the provider did not make the disk.
type deployment struct {
	RootPass        tf.String          `tf:"root_pass,sensitive" doc:"With image: root's password. Defaults to a random one that is not kept. Used once, when the disk is made."`
	AuthorizedKeys  tf.List[tf.String] `tf:"authorized_keys,sensitive" doc:"With image: root's public SSH keys. Used once, when the disk is made."`
	AuthorizedUsers tf.List[tf.String] `tf:"authorized_users" doc:"With image: Linode users whose SSH keys root gets. Used once, when the disk is made."`
	StackScriptID   tf.Int             `tf:"stackscript_id" doc:"With image: StackScript to run at the first boot. Used once, when the disk is made."`
	StackScriptData tf.Map[tf.String]  `tf:"stackscript_data,sensitive" doc:"With image: values for the StackScript's fields. Used once, when the disk is made."`
}

func unrecordedDeployment() deployment {
	return deployment{
		RootPass: tf.Known(""), AuthorizedKeys: tf.Known([]tf.String{}), AuthorizedUsers: tf.Known([]tf.String{}),
		StackScriptID: tf.Known[int64](0), StackScriptData: tf.Known(map[string]tf.String{}),
	}
}

// source returns what fills a disk. Modules give every disk the same password,
// so without an image the rest is dropped, not refused.
func (d deployment) source(image tf.String) plan.Source {
	if check.Word(image) == "" {
		return plan.Source{}
	}
	source := plan.Source{
		Image: check.Word(image), RootPass: d.RootPass.Get(), AuthorizedKeys: d.keys(), AuthorizedUsers: trimmed(d.AuthorizedUsers),
		StackScriptID: int(d.StackScriptID.Get()), StackScriptData: map[string]string{},
	}
	for name, value := range d.StackScriptData.Get() {
		if value.IsKnown() {
			source.StackScriptData[name] = value.Get()
		}
	}
	return source
}

// keys takes each element for a file of keys, as file() gives it. Linode
// refuses a key with a line break.
func (d deployment) keys() []string {
	var keys []string
	for _, text := range tf.Elements(d.AuthorizedKeys) {
		for line := range strings.Lines(text) {
			if key := strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")); key != "" && !strings.HasPrefix(key, "#") {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// deploymentPart is one argument of a deployment.
type deploymentPart struct {
	name  string
	value interface {
		IsKnown() bool
		SetUnknown()
	}
	isEmpty bool
	forget  func()
}

func partOf[T any](name string, value *tf.Value[T], isEmpty bool) deploymentPart {
	return deploymentPart{name, value, isEmpty && !value.IsUnknown(), func() { *value = tf.Value[T]{} }}
}

func (d *deployment) parts() []deploymentPart {
	return []deploymentPart{
		partOf("root_pass", &d.RootPass, d.RootPass.Get() == ""),
		partOf("authorized_keys", &d.AuthorizedKeys, len(d.AuthorizedKeys.Get()) == 0),
		partOf("authorized_users", &d.AuthorizedUsers, len(d.AuthorizedUsers.Get()) == 0),
		partOf("stackscript_id", &d.StackScriptID, d.StackScriptID.Get() == 0),
		partOf("stackscript_data", &d.StackScriptData, len(d.StackScriptData.Get()) == 0),
	}
}

// recorded returns a configuration's deployment as state holds it.
func (d deployment) recorded() deployment {
	for _, part := range d.parts() {
		if part.isEmpty {
			part.forget()
		}
	}
	return d
}

// undecided is for a disk that may prove to be a new one or an old one.
func (d deployment) undecided() deployment {
	for _, part := range d.parts() {
		part.value.SetUnknown()
	}
	return d
}

// warnIfChanged says that a new password or key has no effect. Acting on one
// would cost the disk's data.
func (d deployment) warnIfChanged(ctx context.Context, subject string, made deployment, image tf.String) {
	if tf.HasUnknown(&d) {
		return
	}
	now, then := d.source(image), made.source(image)
	same := map[string]bool{
		"root_pass":        now.RootPass == then.RootPass,
		"authorized_keys":  sameSet(now.AuthorizedKeys, then.AuthorizedKeys),
		"authorized_users": sameSet(now.AuthorizedUsers, then.AuthorizedUsers),
		"stackscript_id":   now.StackScriptID == then.StackScriptID,
		"stackscript_data": maps.Equal(now.StackScriptData, then.StackScriptData),
	}
	var changed []string
	for _, part := range made.parts() {
		if unrecorded := part.isEmpty && part.value.IsKnown(); !same[part.name] && !unrecorded {
			changed = append(changed, part.name)
		}
	}
	if len(changed) > 0 {
		tf.Warn(ctx, fmt.Sprintf("The new %s of %s has no effect", strings.Join(changed, " and "), subject),
			"Linode uses it only when it writes an image to a disk, so the guest keeps what it was made with. Make the change inside the guest; the new value is used when the disk is next made.")
	}
}

func sameSet(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

// validate never repeats a value. The prefix leads to the block, if any.
func (d deployment) validate(prefix string, problems *tf.Problems) {
	switch password := d.RootPass.Get(); {
	case password == "":
	case strings.ContainsAny(password, "\r\n"):
		problems.Addf(prefix+"root_pass", "it holds a line break, which nobody could type at a login; wrap it in chomp()")
	case utf8.RuneCountInString(password) < 7 || utf8.RuneCountInString(password) > 128:
		problems.Addf(prefix+"root_pass", "Linode wants a password of 7 to 128 characters")
	}
	for _, key := range d.keys() {
		if strings.HasPrefix(key, "-----BEGIN") || len(strings.Fields(key)) < 2 {
			problems.Addf(prefix+"authorized_keys", `one is not a public key such as "ssh-ed25519 AAAA..."; give the content of the .pub file`)
			break
		}
	}
	problems.Check(prefix+"authorized_users", checkElements(d.AuthorizedUsers))
	problems.Check(prefix+"stackscript_id", checkAtLeast(d.StackScriptID, 0))
}
