package main

import "golang.org/x/sys/unix"

func hostMemory() (bytes uint64) {
	bytes, _ = unix.SysctlUint64("hw.memsize") // 0 stands for unknown
	return bytes
}
