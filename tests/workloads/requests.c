/* Two threads serve requests, which run and then sleep, between other work. A third has none. */
#include "burn.h"
#include <profd.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#define REQUESTS 20

typedef struct {
	long first;
	double cpu, wall;
} Server;

FRAME void warm_up(void) { BURN(0.1); }
FRAME void answer(void) { BURN(0.005); }
FRAME void tidy(void) { BURN(0.002); }
FRAME void *meanwhile(void *unused)
{
	BURN(0.1);
	return unused;
}

static void *serve(void *argument)
{
	Server *server = argument;
	for (long id = server->first; id < server->first + REQUESTS; id++) {
		PROFD_BEGIN("request", "id", id);
		double cpu = cpu_now(), wall = wall_now();
		answer();
		usleep(3000);
		server->cpu += cpu_now() - cpu;
		server->wall += wall_now() - wall;
		PROFD_END("request", "half", id / 2.0);
		tidy();
		usleep(1000);
	}
	return NULL;
}

int main(void)
{
	Server one = {0}, other = {.first = REQUESTS};
	pthread_t threads[3];
	PROFD_PHASE("start");
	warm_up();
	PROFD_PHASE("serve");
	pthread_create(&threads[0], NULL, serve, &one);
	pthread_create(&threads[1], NULL, serve, &other);
	pthread_create(&threads[2], NULL, meanwhile, NULL);
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
	printf("cpu_s %f\nwall_s %f\n", one.cpu + other.cpu, one.wall + other.wall);
}
