/* Usage: burn SECONDS [COMMAND...]
 * Says "ready", uses that much CPU time in HOT, and then becomes the command. */
#include "burn.h"
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#ifndef HOT
#define HOT hot
#endif

static FRAME void HOT(double seconds) { BURN(seconds); /* the hot line */ }

int main(int argc, char **argv)
{
	const char *name = getenv("THREAD_NAME");
	if (name)
		prctl(PR_SET_NAME, name);
	puts("ready");
	fflush(stdout);
	CALL(HOT(strtod(argv[1], NULL)));
	return argc > 2 ? execvp(argv[2], argv + 2) : 0;
}
