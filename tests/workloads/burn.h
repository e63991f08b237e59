#pragma once
#include "truth.h"

/* Uses this much of the thread's CPU time, however busy the machine is. */
#define BURN(duration)                                                    \
	for (double until_ = cpu_now() + (duration); cpu_now() < until_;) \
		for (int i_ = 0; i_ < 100000; i_++)                       \
	__asm__ volatile("")

/* A function that keeps its frame, and a call to it that is no tail call. */
#define FRAME __attribute__((noinline))
#define CALL(call)                    \
	do {                          \
		call;                 \
		__asm__ volatile(""); \
	} while (0)
