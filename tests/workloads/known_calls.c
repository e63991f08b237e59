/* Makes the calls that the comments state. With an argument, only the ones that take no time. */
#include "burn.h"

#define APART __attribute__((noipa))

static volatile int sink;

APART void work(double seconds) { BURN(seconds); }

/* As many calls of work() as costly() makes, for a ninth of its time. */
APART void cheap(void)
{
	for (int i = 0; i < 50; i++)
		CALL(work(0.0005));
}

APART void costly(void)
{
	for (int i = 0; i < 50; i++)
		CALL(work(0.0045));
}

/* Once from main(), and 9 times from itself. */
APART void nest(int depth)
{
	if (depth > 0)
		CALL(nest(depth - 1));
	sink++;
}

void pong(int turns);

/* Once from main(), and 3 times from pong(), which it calls 3 times. */
APART void ping(int turns)
{
	if (turns > 0)
		CALL(pong(turns));
}

APART void pong(int turns) { CALL(ping(turns - 1)); }

APART void never(void) { sink++; }

int main(int argc, char **argv)
{
	(void)argv;
	if (argc == 1) {
		cheap();
		costly();
	}
	nest(9);
	ping(3);
	if (argc > 9)
		never();
}
