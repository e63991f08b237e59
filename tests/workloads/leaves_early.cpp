// Two functions that are left in each odd round by an exception or a longjmp, and else return.
#include <csetjmp>
#include <cstdio>

static jmp_buf landing;
static volatile int destroyed, returned;

struct Guard {
	~Guard() { destroyed++; }
};

__attribute__((noipa)) void leave(int round, bool by_jump)
{
	if (round % 2 && by_jump)
		longjmp(landing, 1);
	if (round % 2)
		throw round;
}

__attribute__((noipa)) void thrown_through(int round)
{
	Guard guard;
	leave(round, false);
	returned++;
}

__attribute__((noipa)) void jumped_over(int round)
{
	leave(round, true);
	returned++;
}

int main() // NOLINT(bugprone-exception-escape): leave() throws only where it is caught
{
	volatile int caught = 0, landed = 0;
	for (volatile int round = 0; round < 100; round++) {
		try {
			thrown_through(round);
		} catch (int) {
			caught++;
		}
		if (setjmp(landing) == 0)
			jumped_over(round);
		else
			landed++;
	}
	printf("caught %d\nlanded %d\ndestroyed %d\nreturned %d\n", caught, landed, destroyed,
	       returned);
}
