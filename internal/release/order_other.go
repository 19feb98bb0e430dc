//go:build !amd64 || race || purego

package release

const storesInOrder = false
