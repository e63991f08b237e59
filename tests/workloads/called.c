/* called SHAPE N: calls tick() from threads and processes of that shape, and prints how often. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static long *calls, count;

__attribute__((noipa)) int tick(int number)
{
	return number + 1; // in tick
}

/* Begins with a push, which the kernel emulates. */
__attribute__((noipa)) int framed(int number) { return tick(number) * number; }

__attribute__((noipa)) void rare(void) { __asm__ volatile(""); }

static void *work(void *unused)
{
	for (long i = 0; i < count; i++)
		tick(i);
	__atomic_fetch_add(calls, count, __ATOMIC_RELAXED);
	return unused;
}

static void *in_threads(void *unused)
{
	pthread_t threads[4];
	for (int i = 0; i < 4; i++)
		pthread_create(&threads[i], NULL, work, NULL);
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
	return unused;
}

static void *finish(void *unused)
{
	printf("calls %ld\n", *calls);
	exit(0);
	return unused;
}

/* On one CPU, a parent and its child switch straight to each other. */
static void in_grandchildren(void)
{
	cpu_set_t one;
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof one, &one);
	if (fork() == 0) {
		for (int i = 0; i < 20; i++, work(NULL)) {
			if (fork() == 0)
				_exit(work(NULL) != NULL);
			wait(NULL);
		}
		_exit(0);
	}
	wait(NULL);
}

static void in_new_programs(char *number)
{
	for (int i = 0; i < 5; i++) {
		if (vfork() == 0) // NOLINT(clang-analyzer-security.insecureAPI.vfork)
			_exit(execl("/proc/self/exe", "called", "silent", number, NULL));
		wait(NULL);
		*calls += count;
	}
}

static void *outlive(void *leader)
{
	pthread_join((pthread_t)leader, NULL);
	work(NULL);
	return finish(in_threads(NULL));
}

/* For each line of its input: in a thread that was there before, in new ones, and in children. */
static void *serve(void *unused)
{
	puts("ready");
	for (char line[8]; fflush(stdout), fgets(line, sizeof line, stdin);) {
		work(NULL);
		in_threads(NULL);
		if (fork() == 0)
			_exit(work(NULL) != NULL);
		wait(NULL);
		printf("calls %ld\n", *calls);
	}
	exit(0);
	return unused;
}

static void flood(void)
{
	for (int round = 0; round < 20; round++, rare())
		for (long i = 0; i < count / 20; i++)
			framed(i);
	*calls = count;
}

int main(int argc, char **argv)
{
	const char *shape = argc == 3 ? argv[1] : "";
	pthread_t thread;
	count = argc == 3 ? atol(argv[2]) : 0;
	calls =
	    mmap(NULL, sizeof *calls, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (!strcmp(shape, "silent"))
		return work(NULL) != NULL;
	if (!strcmp(shape, "threads"))
		in_threads(NULL);
	if (!strcmp(shape, "grandchildren"))
		in_grandchildren();
	if (!strcmp(shape, "programs"))
		in_new_programs(argv[2]);
	if (!strcmp(shape, "flood"))
		flood();
	if (!strcmp(shape, "leaderless")) {
		pthread_create(&thread, NULL, outlive, (void *)pthread_self());
		pthread_exit(NULL);
	}
	if (!strcmp(shape, "server")) {
		pthread_create(&thread, NULL, serve, NULL);
		pthread_join(thread, NULL);
	}
	finish(NULL);
}
