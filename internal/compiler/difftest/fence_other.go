//go:build !linux

package difftest

import (
	"slices"
	"testing"
)

// fence only copies here.
func fence[T any](_ *testing.T, values []T, _ bool) []T { return slices.Clone(values) }
