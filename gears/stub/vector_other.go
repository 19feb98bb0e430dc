//go:build !amd64 || purego

package stub

func bestLevel() Level { return Portable }
