//go:build !race && !purego

package release

// Neither the processor nor the compiler moves a store ahead of an earlier load or store.
const storesInOrder = true
