/* Usage: random_stacks SECONDS
 * Nearly every sample has a stack of its own, 300 calls deep, that ends in leaf(). */
#include "burn.h"
#include <stdlib.h>

static void left(int depth), right(int depth);

static FRAME void leaf(void)
{
	for (int i = 0; i < 100000; i++)
		__asm__ volatile("");
}

static inline __attribute__((always_inline)) void descend(int depth)
{
	if (!depth)
		CALL(leaf());
	else if (random() & 1)
		CALL(left(depth - 1));
	else
		CALL(right(depth - 1));
}

static FRAME void left(int depth) { descend(depth); }

static FRAME void right(int depth)
{
	__asm__ volatile("nop");
	descend(depth);
}

int main(int argc, char **argv)
{
	while (argc > 1 && cpu_now() < strtod(argv[1], NULL))
		left(300);
}
