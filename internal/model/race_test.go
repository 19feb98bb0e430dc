//go:build race

package model_test

// The race detector makes each program several times slower.
func init() { checks = "60" }
