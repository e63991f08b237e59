/* Threads that wait in the ways named on the command line, each for about a second. Each prints
 * "NAME TID LIFE CPU RUNNABLE" in seconds, the last two from the kernel's schedstat. */
#define _GNU_SOURCE
#include "truth.h"
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define APART __attribute__((noinline))

typedef struct {
	const char *name;
	void (*work)(void);
	double born;
} Way;

static int there[2], back[2];
static volatile int sink;

APART static void sleeper(void)
{
	for (double end = wall_now() + 1; wall_now() < end;) {
		usleep(30000); // long nap
		usleep(10000); // short nap
	}
}

/* It also prints how often it has left the CPU. */
APART static void napper(void)
{
	struct rusage usage;
	for (int i = 0; i < 3000; i++)
		usleep(1000);
	getrusage(RUSAGE_THREAD, &usage);
	printf("switches %d %ld 0 0\n", gettid(), usage.ru_nvcsw + usage.ru_nivcsw);
}

APART static void spinner(void) { SPIN_FOR(1); }

APART static void mixer(void)
{
	for (double end = wall_now() + 1; wall_now() < end; usleep(3000))
		SPIN_FOR(0.002);
}

APART static void descend(int depth)
{
	if (depth > 0)
		descend(depth - 1);
	else
		sleeper();
	sink++;
}

APART static void diver(void) { descend(300); }

APART static void ask(char word)
{
	if (write(there[1], &word, 1) != 1 || read(back[0], &word, 1) != 1)
		exit(1);
}

/* It also prints how long it was in each of its two kinds of wait. */
APART static void pinger(void)
{
	double quick = 0, slow = 0;
	for (double now = wall_now(), end = now + 2; now < end;) {
		for (int i = 0; i < 2000; i++)
			ask('p'); // quick
		double between = wall_now();
		usleep(5000); // slow
		quick += between - now;
		now = wall_now();
		slow += now - between;
	}
	ask('q');
	printf("pinger_parts %d %f %f 0\n", gettid(), quick, slow);
}

APART static void ponger(void)
{
	for (char word = 0; word != 'q';)
		if (read(there[0], &word, 1) != 1 || write(back[1], &word, 1) != 1)
			exit(1);
}

static void *live(void *pointer)
{
	const Way *way = pointer;
	way->work();
	double cpu = cpu_now();
	char text[100] = "", *runnable = NULL;
	FILE *schedstat = fopen("/proc/thread-self/schedstat", "r");
	if (!schedstat || !fgets(text, sizeof text, schedstat) || !(runnable = strchr(text, ' ')))
		exit(1);
	printf("%s %d %f %f %f\n", way->name, gettid(), wall_now() - way->born, cpu,
	       strtod(runnable, NULL) / 1e9);
	fclose(schedstat);
	return NULL;
}

int main(int argc, char **argv)
{
	static const Way known[] = {{"sleeper", sleeper, 0}, {"spinner", spinner, 0},
				    {"mixer", mixer, 0},     {"diver", diver, 0},
				    {"pinger", pinger, 0},   {"ponger", ponger, 0},
				    {"napper", napper, 0}};
	Way ways[16];
	pthread_t threads[16];
	if (argc > 16 || pipe(there) || pipe(back))
		return 1;
	for (int i = 1; i < argc; i++) {
		size_t kind = 0;
		while (strcmp(known[kind].name, argv[i]) != 0)
			if (++kind == sizeof known / sizeof *known)
				exit(2);
		ways[i] = (Way){argv[i], known[kind].work, wall_now()};
		pthread_create(&threads[i], NULL, live, &ways[i]);
	}
	for (int i = 1; i < argc; i++)
		pthread_join(threads[i], NULL);
}
