// Keeps Go's runtime busy: collection, preemption, growing stacks, the vDSO, and calls to C and back.
package main

/*
#include <stdlib.h>
extern int compareInGo(void *, void *);
static __attribute__((noinline)) void sort_in_c(void) {
    int values[64];
    for (volatile int i = 0; i < 200000; i++)
        values[i % 64] = i * 7919 % 101;
    qsort(values, 64, sizeof *values, (int (*)(const void *, const void *))compareInGo);
}
*/
import "C"

import (
	"sync"
	"time"
	"unsafe"
)

var garbage [][]byte
var sink int

//export compareInGo
func compareInGo(left, right unsafe.Pointer) C.int {
	return *(*C.int)(left) - *(*C.int)(right)
}

//go:noinline
func recurse(depth int) int {
	if depth == 0 {
		return 0
	}
	return recurse(depth-1) + 1
}

//go:noinline
func spin() {
	for i := 0; i < 20000000; i++ {
		sink += i
	}
}

func allocate() {
	garbage = nil
	for i := 0; i < 10000; i++ {
		garbage = append(garbage, make([]byte, 200))
	}
}

func growStack() {
	done := make(chan int)
	go func() { done <- recurse(300) }()
	<-done
}

func main() {
	var group sync.WaitGroup
	end := time.Now().Add(2 * time.Second)
	for _, job := range []func(){spin, allocate, growStack, func() { C.sort_in_c() }, func() {}} {
		group.Add(1)
		go func(job func()) {
			defer group.Done()
			for time.Now().Before(end) {
				job()
			}
		}(job)
	}
	group.Wait()
}
