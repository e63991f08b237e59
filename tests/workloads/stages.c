/* Two phases with a mark between them. In the second, two threads serve 20 requests each, of which
 * one is slow. It prints the lengths that its own clock gives. */
#include "../../include/profd.h"
#include "truth.h"
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

__attribute__((noinline)) static void load(void) { SPIN_FOR(0.5); }

typedef struct {
	double total, longest;
} Lengths;

static void *serve(void *pointer)
{
	Lengths *lengths = pointer;
	for (int i = 0; i < 20; i++) {
		PROFD_BEGIN("<request>");
		double start = wall_now();
		SPIN_FOR(0.005);
		usleep(i == 10 ? 200000 : 10000);
		double length = wall_now() - start;
		PROFD_END("<request>");
		lengths->total += length;
		lengths->longest = length > lengths->longest ? length : lengths->longest;
		usleep(5000);
	}
	return NULL;
}

int main(void)
{
	PROFD_PHASE("loading");
	double start = wall_now();
	load();
	printf("loading %f\n", wall_now() - start);
	PROFD_PHASE("serving");
	PROFD_MARK("ready");
	pthread_t other;
	Lengths first = {0}, second = {0};
	pthread_create(&other, NULL, serve, &second);
	serve(&first);
	pthread_join(other, NULL);
	printf("total %f\nlongest %f\n", first.total + second.total,
	       first.longest > second.longest ? first.longest : second.longest);
}
