package simcuda

import "syscall"

func threadID() int { return syscall.Gettid() }
