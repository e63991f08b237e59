// Runs each shape of Go frame between two breakpoints, to be single-stepped. Nothing there checks
// for preemption, which would move the thread to the scheduler's stack.
package main

import (
	"runtime"
	"syscall"
	_ "unsafe"
)

//go:linkname nanotime runtime.nanotime
func nanotime() int64

var sink int64

func init() { runtime.LockOSThread() }

func scramble(value int64) int64 {
	return (value>>3 ^ value) * 0x12345 // in scramble
}

func inlined(value int64) int64 {
	return scramble(value) + 1 // in inlined
}

//go:noinline
//go:nosplit
func leaf(value int64) int64 {
	return inlined(value) // in leaf
}

//go:noinline
//go:nosplit
func zeroed(index int) int64 {
	var room [40]int64 // cleared by a call into the middle of runtime.duffzero
	room[index] = leaf(sink)
	return room[sink&31]
}

//go:noinline
//go:nosplit
func stepped(pid, tid uintptr) {
	runtime.Breakpoint()
	sink = zeroed(3)
	sink += nanotime()
	syscall.RawSyscall(syscall.SYS_TGKILL, pid, tid, uintptr(syscall.SIGURG))
	runtime.Breakpoint()
}

func main() {
	stepped(uintptr(syscall.Getpid()), uintptr(syscall.Gettid()))
}
