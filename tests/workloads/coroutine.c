/* Makes a call on a stack of its own, between two breakpoints. */
#include <ucontext.h>
#include <unistd.h>

static void in_coroutine(void)
{
	__asm__ volatile("int3");
	getppid();
	__asm__ volatile("int3");
}

int main(void)
{
	static char stack[1 << 16];
	ucontext_t context;
	getcontext(&context);
	context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
	context.uc_link = NULL;
	makecontext(&context, in_coroutine, 0);
	return setcontext(&context);
}
