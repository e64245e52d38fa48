package tfserver

import (
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
)

// quietLibrary keeps the protocol library from formatting a dozen lines for each
// call, which the CLI would parse and throw away.
func quietLibrary() error {
	if slices.ContainsFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "TF_LOG") }) {
		return nil
	}
	return os.Setenv("TF_LOG_SDK", "off")
}

// spareTheRuntime suits a process that validates or plans: it has a small heap and
// mostly waits, so idle threads and frequent collections are a good part of its cost.
// An apply may decompress several images at once, and calls restore.
func spareTheRuntime() (restore func()) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMAXPROCS") != "" {
		return func() {} // The user has chosen.
	}
	const gcPercent = 300
	threads, percent := runtime.GOMAXPROCS(1), debug.SetGCPercent(gcPercent)
	return sync.OnceFunc(func() {
		runtime.GOMAXPROCS(threads)
		debug.SetGCPercent(percent)
	})
}
