// Package home reads the ~ that people begin paths with.
package home

import (
	"os"
	"path/filepath"
	"strings"
)

// Expand replaces the ~ that a path starts with. Without a home folder the path stays
// as it is, and so shows in the error of whoever opens it.
func Expand(path string) string {
	if folder, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/")) {
		return filepath.Join(folder, path[1:])
	}
	return path
}
