/* Uses as many seconds of CPU time as its argument says, and prints what it used. */
#include "truth.h"
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) void consume(void)
{
	for (int i = 0; i < 1000000; i++)
		__asm__ volatile("");
}

int main(int argc, char **argv)
{
	double wanted = argc > 1 ? strtod(argv[1], NULL) : 1e9;
	while (cpu_now() < wanted)
		consume();
	printf("cpu_seconds %.4f\n", cpu_now());
}
