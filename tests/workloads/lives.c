/* Processes whose work outlasts the thread or the process that began it. */
#include "burn.h"
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static FRAME void *survivor(void *unused)
{
	printf("%d\n", getpid());
	fflush(stdout);
	BURN(1.5);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	if (argc > 1 && strcmp(argv[1], "orphan") == 0) {
		if (fork() == 0)
			CALL(survivor(NULL));
		return 0;
	}
	pthread_create(&thread, NULL, survivor, NULL);
	pthread_exit(NULL);
}
