/* main holds a mutex, and joins a thread that wants it. */
#include <pthread.h>
#include <stdio.h>

static pthread_mutex_t stuck_mutex = PTHREAD_MUTEX_INITIALIZER;

static void *want_the_lock(void *unused)
{
	pthread_mutex_lock(&stuck_mutex);
	return unused;
}

int main(void)
{
	pthread_t thread;
	pthread_mutex_lock(&stuck_mutex);
	pthread_create(&thread, NULL, want_the_lock, NULL);
	puts("ready");
	fflush(stdout);
	return pthread_join(thread, NULL);
}
