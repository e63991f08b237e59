// Spends its time on the system stack, from which only rbp leads back to the goroutine.
package main

import _ "unsafe"

//go:linkname systemstack runtime.systemstack
func systemstack(job func())

var sink int

//go:noinline
func spin() {
	for i := 0; i < 1000000; i++ {
		sink += i
	}
}

// Its frame holds nothing but rbp, which takes an instruction of another form to save.
//
//go:noinline
func smallestFrame() { spin() }

//go:noinline
func repeat() {
	for i := 0; i < 1500; i++ {
		systemstack(smallestFrame)
	}
}

func main() { repeat() }
