package classic

import (
	"net/netip"
	"strconv"

	tf "holdfast/internal/tfserver"
)

// number reads a string that has passed check.Port. An omitted one is 0.
func number(value tf.String) uint {
	parsed, _ := strconv.ParseUint(value.Get(), 10, 16)
	return uint(parsed)
}

// address reads a string that has passed check.Address.
func address(text string) netip.Addr {
	parsed, _ := netip.ParseAddr(text)
	return parsed
}

// canonicalAddress spells an address as libvirt does.
func canonicalAddress(value tf.String) string {
	if parsed := address(value.Get()); parsed.IsValid() {
		return parsed.String()
	}
	return ""
}
