/* Usage: stack_shapes SHAPE. Each shape is a stack that breaks some unwinder. */
#include "burn.h"
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

/* A function of libc that is so short that its PLT stub takes a good share of the time. */
int call_me(void) __asm__("__libc_current_sigrtmin");

static FRAME void hot(void) { BURN(0.4); }

static void handler(int signal)
{
	CALL(hot());
	_exit(signal == SIGILL ? 0 : 1);
}

/* Stops at its very first byte, where "return address minus 1" is another function. */
static FRAME void interrupted(void) { __asm__ volatile("ud2"); }

static void in_signal(void)
{
	sigaction(SIGILL, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
	CALL(interrupted());
}

static void on_signal_stack(void)
{
	static char stack[1 << 16];
	sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
	CALL(in_signal());
}

static FRAME _Noreturn void never_returns(void)
{
	hot();
	exit(0);
}

static FRAME void ends_in_call(void) { never_returns(); }

static void through_plt(void)
{
	for (double until = cpu_now() + 0.4; cpu_now() < until;)
		for (int i = 0; i < 100000; i++)
			KEEP(call_me());
}

static void in_vdso(void)
{
	for (double until = cpu_now() + 0.4; cpu_now() < until;)
		for (int i = 0; i < 10000; i++)
			wall_now();
}

static FRAME void recurse(int depth)
{
	if (depth > 1)
		CALL(recurse(depth - 1));
	else
		CALL(hot());
}

static void deep(void) { CALL(recurse(1000)); }
static void too_deep(void) { CALL(recurse(3000)); }

static void large_frame(void)
{
	char bytes[200 << 10];
	KEEP(bytes);
	CALL(hot());
}

static void over_aligned(void)
{
	_Alignas(64) char aligned[64];
	char variable[getpid() % 64 + 10000];
	KEEP(aligned);
	KEEP(variable);
	CALL(hot());
}

static void in_kernel(void)
{
	const size_t size = 1 << 20;
	int zeros = open("/dev/zero", O_RDONLY);
	for (double until = cpu_now() + 0.4; cpu_now() < until;) {
		char *pages =
		    mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
		for (size_t i = 0; i < size; i += 4096)
			pages[i] = 1; /* the page fault */
		KEEP(read(zeros, pages, size));
		munmap(pages, size);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} shapes[] = {
	    {"in_signal", in_signal},	    {"on_signal_stack", on_signal_stack},
	    {"ends_in_call", ends_in_call}, {"through_plt", through_plt},
	    {"in_vdso", in_vdso},	    {"deep", deep},
	    {"too_deep", too_deep},	    {"large_frame", large_frame},
	    {"over_aligned", over_aligned}, {"in_kernel", in_kernel},
	};
	for (size_t i = 0; argc > 1 && i < sizeof shapes / sizeof *shapes; i++)
		if (strcmp(argv[1], shapes[i].name) == 0)
			CALL(shapes[i].run());
}
