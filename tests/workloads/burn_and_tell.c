/* Usage: burn_and_tell SECONDS
 * Uses that much CPU time, and prints it and how long it held a CPU for that. The second is longer
 * by what a hypervisor took. */
#include "burn.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A clock that stops while this thread waits for a CPU. */
static double held_now(void)
{
	char line[100];
	FILE *file = fopen("/proc/thread-self/schedstat", "r");
	if (!file || !fgets(line, sizeof line, file))
		abort();
	fclose(file);
	return wall_now() - strtod(strchr(line, ' '), NULL) * 1e-9;
}

int main(int argc, char **argv)
{
	double cpu = cpu_now();
	double held = held_now();
	BURN(strtod(argv[argc - 1], NULL)); /* the hot line */
	printf("cpu %f\nheld %f\n", cpu_now() - cpu, held_now() - held);
}
