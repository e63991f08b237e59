// Recurses in fresh goroutines, whose stacks are moved as they grow, while the collector scans them.
package main

import (
	"fmt"
	"runtime"
)

//go:noinline
func descend(depth int) int {
	var ballast [64]int
	ballast[depth%64] = 1
	if depth == 1 {
		runtime.GC()
		return 1
	}
	return descend(depth-1) + ballast[depth%64]
}

func main() {
	calls := 0
	for round := 0; round < 10; round++ {
		done := make(chan int)
		go func() { done <- descend(100) }()
		calls += <-done
	}
	fmt.Println("calls", calls)
}
