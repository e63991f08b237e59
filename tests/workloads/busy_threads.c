/* Two busy threads, and a log of "WALL CPU" seconds that the kernel counted for the process. With
 * an argument, the threads keep starting short ones that do the work. Runs until its input ends. */
#include "burn.h"
#include <poll.h>
#include <pthread.h>
#include <stdio.h>

static void *work(void *unused)
{
	BURN(0.02);
	return unused;
}

static void *run(void *churns)
{
	for (pthread_t thread;;) {
		if (!churns)
			work(NULL);
		else if (pthread_create(&thread, NULL, work, NULL) == 0)
			pthread_join(thread, NULL);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	for (int i = 0; i < 2; i++)
		pthread_create(&thread, NULL, run, argv[argc > 1 ? 1 : argc]);
	do {
		printf("%f %f\n", seconds(CLOCK_REALTIME), seconds(CLOCK_PROCESS_CPUTIME_ID));
		fflush(stdout);
	} while (poll(&(struct pollfd){.events = POLLIN}, 1, 20) == 0);
}
