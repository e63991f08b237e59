/* Functions whose first instruction the kernel cannot probe, or has been known to skip. */
#include <stdio.h>

#define FUNCTION(name, code)                                                                     \
	__asm__(".globl " #name "; .type " #name ", @function; " #name ": .cfi_startproc; " code \
		"; ret; .cfi_endproc; .size " #name ", . - " #name)

FUNCTION(locked, "lock incl (%rdi)");
FUNCTION(like_a_jump, "vpor %xmm0, %xmm1, %xmm0");
FUNCTION(port_input, "inb %dx, %al");

void locked(int *number);

/* Ends with its input. */
int main(void)
{
	int calls = 0;
	for (int i = 0; i < 3; i++)
		locked(&calls);
	printf("calls %d\n", calls);
	fflush(stdout);
	return getchar() != EOF;
}
