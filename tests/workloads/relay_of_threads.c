/* Beside the leader, each thread starts the next and ends. With "leader", the leader alone has
 * no_new_privs and they run at full speed. Otherwise all have it, and each lives a millisecond. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static int all;

static void *pass_on(void *nothing)
{
	pthread_t next;
	pthread_detach(pthread_self());
	if (all)
		usleep(1000);
	while (pthread_create(&next, NULL, pass_on, NULL) != 0)
		continue;
	return nothing;
}

int main(int argc, char **argv)
{
	pthread_t first;
	all = argc < 2 || strcmp(argv[1], "leader") != 0;
	prctl(PR_SET_NO_NEW_PRIVS, all, 0, 0, 0);
	pthread_create(&first, NULL, pass_on, NULL);
	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	puts("ready");
	fflush(stdout);
	sleep(600);
}
