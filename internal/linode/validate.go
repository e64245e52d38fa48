package linode

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"holdfast/internal/check"
	tf "holdfast/internal/tfserver"
)

const maxDisks = 50

var instanceLabelPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{1,62}[A-Za-z0-9]$`)

// Validate checks all that needs no request.
func (*instances) Validate(m *instanceModel, problems *tf.Problems) {
	problems.Check("label", checkInstanceLabel(m.Label))
	if m.Region.IsKnown() && check.Word(m.Region) == "" {
		problems.Addf("region", "it is empty; name a region, such as us-east")
	}
	problems.Check("tags", checkElements(m.Tags))
	problems.Check("image", checkImage(m.Image))
	problems.Check("swap_size", checkAtLeast(m.SwapSize, 0))
	m.validate("", problems)
	m.validateMode(problems)

	timeouts := m.Timeouts.Get()
	problems.Check("timeouts.create", checkDuration(timeouts.Create))
	problems.Check("timeouts.update", checkDuration(timeouts.Update))
	problems.Check("timeouts.delete", checkDuration(timeouts.Delete))

	for i, disk := range m.Disks.Get() {
		disk.validate(tf.Index("disk", i), problems)
	}
	if count := len(m.Disks.Get()); count > maxDisks {
		problems.Addf(tf.Index("disk", maxDisks), "there are %d disks, and an instance can have %d; use volumes for the rest", count, maxDisks)
	}
	for i, config := range m.Configs.Get() {
		config.validate(tf.Index("config", i), m.Disks, problems)
	}
	i, err := checkDistinct("disk", labelsOf(m.Disks.Get()))
	problems.Check(tf.Index("disk", i)+".label", err)
	i, err = checkDistinct("config", labelsOf(m.Configs.Get()))
	problems.Check(tf.Index("config", i)+".label", err)
}

// validateMode keeps the two ways of describing an instance apart.
func (m *instanceModel) validateMode(problems *tf.Problems) {
	if check.Word(m.Image) != "" {
		// One unknown block stands for any number, none included.
		if slices.ContainsFunc(slices.Concat(labelsOf(m.Disks.Get()), labelsOf(m.Configs.Get())), func(label string) bool { return label != "" }) {
			problems.Addf("image", "it makes its own disks and config, so it conflicts with disk and config blocks; move it into a disk block, or remove the blocks")
		}
		if m.BootConfigLabel.Get() != "" {
			problems.Addf("boot_config_label", "with image, Linode makes and names the config; leave this out, or use disk and config blocks")
		}
	}
	if m.fromImage() {
		return
	}
	for _, part := range m.parts() {
		if part.value.IsKnown() && !part.isEmpty {
			problems.Addf(part.name, "it has no effect without image; move it into the disk block that has the image")
		}
	}
	if m.SwapSize.Get() != 0 {
		problems.Addf("swap_size", `it has no effect without image; add a disk block with filesystem = "swap"`)
	}
	if m.ResizeDisk.Get() {
		problems.Addf("resize_disk", "it has no effect without image; set each disk block's size")
	}
}

func checkInstanceLabel(value tf.String) error {
	label := value.Get()
	doubled := strings.Contains(label, "--") || strings.Contains(label, "__") || strings.Contains(label, "..")
	if label == "" || instanceLabelPattern.MatchString(label) && !doubled {
		return nil
	}
	return fmt.Errorf("Linode does not take %q; use 3 to 64 unaccented letters, digits and -_. with a letter or digit at each end, and no mark doubled", label) //nolint:staticcheck // It is a name.
}

func checkBlockLabel(value tf.String) error {
	switch label := value.Get(); {
	case !value.IsKnown():
		return nil
	case label == "" || utf8.RuneCountInString(label) > 48:
		return fmt.Errorf("%q has %d characters; use 1 to 48", label, utf8.RuneCountInString(label))
	case label != strings.TrimSpace(label):
		return fmt.Errorf("%q has space around it, which would make it another label; remove that", label)
	default:
		return nil
	}
}

func checkImage(value tf.String) error {
	if value.Get() != "" && !strings.Contains(value.Get(), "/") {
		return fmt.Errorf("%q is not the id of an image; write it as linode/debian12 or private/12345", value.Get())
	}
	return nil
}

func checkAtLeast(value tf.Int, least int64) error {
	if value.IsKnown() && (value.Get() < least || value.Get() > math.MaxInt32) {
		return fmt.Errorf("%d is out of range; use a number from %d to %d", value.Get(), least, math.MaxInt32)
	}
	return nil
}

func checkElements(list tf.List[tf.String]) error {
	if slices.ContainsFunc(list.Get(), func(element tf.String) bool { return !element.IsUnknown() && check.Word(element) == "" }) {
		return errors.New("one element is empty or null; remove it, for example with compact()")
	}
	return nil
}

func checkDuration(value tf.String) error {
	if parsed, err := time.ParseDuration(check.Word(value)); value.Get() != "" && (err != nil || parsed <= 0) {
		return fmt.Errorf("%q is not a length of time; write it as 90s, 30m or 2h", value.Get())
	}
	return nil
}
