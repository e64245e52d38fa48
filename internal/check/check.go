// Package check holds the checks of single arguments that the providers share.
// Each passes a value that is omitted or not yet known.
package check

import (
	"errors"
	"fmt"
	"math"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	tf "holdfast/internal/tfserver"
)

// Name checks the name of a libvirt object.
func Name(name tf.String, longest int) error {
	text := name.Get()
	switch {
	case !name.IsKnown():
		return nil
	case strings.TrimSpace(text) == "" || text == "." || text == "..":
		return fmt.Errorf("%q is not a name", text)
	case strings.ContainsFunc(text, func(r rune) bool { return r == '/' || unicode.IsControl(r) }):
		return fmt.Errorf("%q has a slash or a control character, which libvirt does not take in a name", text)
	case len(text) > longest:
		return fmt.Errorf("the name has %d bytes, and the limit is %d", len(text), longest)
	default:
		return nil
	}
}

// libvirt stores objects in files of their name, and with suffixes.
const (
	LongestName       = 240
	LongestVolumeName = 255
)

// Choice checks that a value is one of the choices, in any letter case.
func Choice(value tf.String, choices ...string) error {
	if value.Get() == "" || slices.Contains(choices, Word(value)) {
		return nil
	}
	return fmt.Errorf("%q is not one of %s", value.Get(), strings.Join(choices, ", "))
}

// Pattern checks a value against a pattern, which expected describes.
func Pattern(value tf.String, pattern *regexp.Regexp, expected string) error {
	if value.Get() == "" || pattern.MatchString(value.Get()) {
		return nil
	}
	return fmt.Errorf("%q is not %s", value.Get(), expected)
}

// Range checks the bounds of a number.
func Range(value tf.Int, least, most int64) error {
	if !value.IsKnown() || value.Get() >= least && value.Get() <= most {
		return nil
	}
	return fmt.Errorf("%d is not between %d and %d", value.Get(), least, most)
}

// Absolute checks a path on the hypervisor.
func Absolute(path tf.String) error {
	if path.Get() == "" || strings.HasPrefix(path.Get(), "/") {
		return nil
	}
	return fmt.Errorf("%q is a path on the hypervisor, and must be absolute; abspath() makes it so", path.Get())
}

// Address checks an IP address.
func Address(address tf.String) error {
	if _, err := netip.ParseAddr(address.Get()); address.Get() != "" && err != nil {
		return fmt.Errorf("%q is not an IP address such as 10.0.0.5", address.Get())
	}
	return nil
}

// CIDR checks a subnet.
func CIDR(cidr tf.String) error {
	if _, err := netip.ParsePrefix(cidr.Get()); cidr.IsKnown() && err != nil {
		return fmt.Errorf("%q is not in CIDR notation, such as 10.0.0.0/24", cidr.Get())
	}
	return nil
}

// Port checks a port number that is given as a string.
func Port(port tf.String) error {
	if _, err := strconv.ParseUint(port.Get(), 10, 16); port.Get() != "" && err != nil {
		return fmt.Errorf("%q is not a number between 0 and %d", port.Get(), math.MaxUint16)
	}
	return nil
}

var macPattern = regexp.MustCompile(`^(?i)[0-9a-f]{2}(:[0-9a-f]{2}){5}$`)

// MAC checks an interface's MAC address.
func MAC(mac tf.String) error {
	if err := Pattern(mac, macPattern, "a MAC address such as 52:54:00:12:ab:cd"); err != nil || mac.Get() == "" {
		return err
	}
	if first, _ := strconv.ParseUint(mac.Get()[:2], 16, 8); first%2 == 1 {
		return fmt.Errorf("%q is a multicast MAC address; its first byte must be even, as in 52:54:00:12:ab:cd", mac.Get())
	}
	return nil
}

// Duration checks what [ParseDuration] is to read.
func Duration(text tf.String) error {
	if text.Get() != "" && ParseDuration(text, 0) <= 0 {
		return fmt.Errorf(`%q is not a positive duration such as "90s" or "5m"`, text.Get())
	}
	return nil
}

// ParseDuration takes a bare number for seconds.
func ParseDuration(text tf.String, fallback time.Duration) time.Duration {
	for _, unit := range []string{"", "s"} {
		if parsed, err := time.ParseDuration(Word(text) + unit); err == nil {
			return parsed
		}
	}
	return fallback
}

// Omitted is true of null and "".
func Omitted(value tf.String) bool { return !value.IsUnknown() && value.Get() == "" }

// Given refuses an omitted value.
func Given(value tf.String) error {
	if Omitted(value) {
		return errors.New("it must be set")
	}
	return nil
}

// Alternative is one of several arguments that exclude each other.
type Alternative struct {
	name  string
	Value tf.String
}

// Either names an [Alternative].
func Either(name string, value tf.String) Alternative { return Alternative{name, value} }

// AtMostOne refuses alternatives that are set together.
func AtMostOne(alternatives ...Alternative) error {
	var given []string
	for _, a := range alternatives {
		if a.Value.Get() != "" {
			given = append(given, a.name)
		}
	}
	if len(given) > 1 {
		return fmt.Errorf("%s conflict; set only one of them", strings.Join(given, " and "))
	}
	return nil
}

// ExactlyOne is [AtMostOne], and needs one of them too.
func ExactlyOne(alternatives ...Alternative) error {
	var names []string
	for _, a := range alternatives {
		if !Omitted(a.Value) {
			return AtMostOne(alternatives...)
		}
		names = append(names, a.name)
	}
	return fmt.Errorf("set one of %s", strings.Join(names, ", "))
}

// Word returns a keyword in lower case, without the space around it.
func Word(value tf.String) string { return strings.ToLower(strings.TrimSpace(value.Get())) }
