//go:build thorough

package e2e

func init() { wholeMatrix = true }
