// Inlined calls, clones of functions, and a static function after an exported one.
#include <stdio.h>
#include <stdlib.h>

#define SEPARATE __attribute__((noinline))

static volatile long sink;

static inline long inner(long value)
{
	sink = value ^ 0x5eed; // innermost
	return sink * value;
}

static inline long middle(long value)
{
	long sum = 0;
	for (long i = 0; i < value; i++)
		sum += inner(i); // calls inner
	return sum;
}

SEPARATE long exported(long value)
{
	return middle(value) + 1; // calls middle
}

SEPARATE static long unexported(long value) { return middle(value * 3) - middle(value); }

SEPARATE static long scaled(long value, long factor) { return middle(value) * factor; }

SEPARATE __attribute__((cold)) void complain(long value)
{
	fprintf(stderr, "unlucky %ld\n", value);
}

SEPARATE long checked(long value)
{
	if (unexported(value) == 77)
		complain(value);
	return scaled(value, 12);
}

int main(int argc, char **argv) { printf("%ld\n", exported(argc) + checked(atol(argv[argc - 1]))); }
