/* Runs each shape of stack frame once, briefly enough to be single-stepped. */
#include <alloca.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SEPARATE __attribute__((noinline)) static

static volatile long sink;
static volatile int three = 3;

SEPARATE long leaf(long value)
{
	sink += value;
	return sink;
}

/* The compiler cannot see through it, so it keeps to the calling convention. */
static long (*volatile opaque)(long) = leaf;

SEPARATE long many_registers(long seed)
{
	long a = opaque(seed), b = opaque(a), c = opaque(b), d = opaque(c), e = opaque(d),
	     f = opaque(e);
	return opaque(f) ^ a ^ b ^ c ^ d ^ e ^ f ^ seed;
}

SEPARATE long shrink_wrapped(long value)
{
	if (value == 0)
		return 1;
	return opaque(value) ^ opaque(value + 1) ^ value;
}

SEPARATE long recurse(long depth) // NOLINT(misc-no-recursion)
{
	return depth == 0 ? many_registers(1) : opaque(recurse(depth - 1) & depth);
}

SEPARATE long stack_arguments(long a, long b, long c, long d, long e, long f, long g, long h)
{
	return opaque(a + b + c + d + e + f + g + h);
}

SEPARATE long by_table(int choice)
{
	switch (choice) {
	case 0:
		return opaque(3) + 1;
	case 1:
		return opaque(5) ^ opaque(1);
	case 2:
		return shrink_wrapped(0) - 7;
	case 3:
		return opaque(shrink_wrapped(2) & 1) | 4;
	case 4:
		return stack_arguments(sink, three, three, three, three, three, three, three) & 1;
	case 5:
		return many_registers(2);
	default:
		return 0;
	}
}

#ifndef PLAIN_FRAMES
/* gcc keeps the CFA in r10, and then behind rbp. */
SEPARATE long realigned(int count)
{
	_Alignas(128) char aligned[128];
	char varying[count];
	return opaque((long)aligned & 1) ^ many_registers((long)varying & 1) ^ count;
}

/* -fstack-clash-protection probes it in a loop, with the CFA in r11. */
SEPARATE long huge(void)
{
	char room[200000];
	return opaque((long)room & 1) + 1;
}
#endif

SEPARATE long with_frame_pointer(int count)
{
	char *room = alloca(count);
	sink = (long)room;
#ifndef PLAIN_FRAMES
	sink = realigned(count) ^ huge();
#endif
	return opaque(0) + 1;
}

static sigjmp_buf escape;

static void on_signal(int number)
{
	sink = many_registers(number);
	if (number == SIGILL)
		siglongjmp(escape, 1);
}

/* Faults at its first instruction, where the byte before belongs to something else. */
SEPARATE void fault(void) { __builtin_trap(); }

static void (*volatile opaque_fault)(void) = fault;

SEPARATE void signals(void)
{
	static char other_stack[1 << 16];
	sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, NULL);
	sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
	sigaction(SIGUSR2, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK},
		  NULL);
	raise(SIGUSR1);
	raise(SIGUSR2);
#ifndef PLAIN_FRAMES
	sigaction(SIGILL, &(struct sigaction){.sa_handler = on_signal}, NULL);
	if (sigsetjmp(escape, 1) == 0)
		opaque_fault();
#endif
	sink = (long)opaque_fault;
}

static void *in_thread(void *argument)
{
	sink = recurse(three);
	return argument;
}

static int compare(const void *left, const void *right) { return memcmp(left, right, three); }

/* Its last instruction is a call. */
__attribute__((noreturn)) SEPARATE void finish(void)
{
	opaque(0);
	exit(0);
}

int main(void)
{
	for (int choice = 0; choice < 2 * three + 1; choice++)
		sink = by_table(choice);
	sink = with_frame_pointer(three);

	char words[][4] = {"one", "two", "six"};
	qsort(words, 3, sizeof words[0], compare);
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	signals();

	pthread_t thread;
	pthread_create(&thread, NULL, in_thread, NULL);
	pthread_join(thread, NULL);
	finish();
}
