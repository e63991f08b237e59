// Functions and lines in the shapes that an optimizer gives them. Prints how often each ran: a
// function by its name, and a line by the word in its comment.
#include <cstdio>
#include <stdexcept>

#define APART __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))
#define TWICE(statement)          \
	do {                      \
		statement;        \
		if (sink > -1)    \
			sink = 2; \
	} while (0)

enum { ROUNDS = 60 };
static volatile long sink;
static long spins, laps;

APART void touch(long value) { sink = value & 0xffff; }

INLINED void plain(int number)
{
	touch(number); // in_plain
	touch(number + 1);
}

INLINED int branching(int number)
{
	if (number % 3 == 0)
		return 7;
	touch(number); // in_branch
	return number;
}

INLINED void looping(int count)
{
	for (int i = 0; i < count; i++) // loop_head
		touch(i);		// loop_body
}

INLINED void spinning(int count)
{
	do
		touch(count); // spin_body
	while (--count > 0);
}

INLINED void unrolled(int number) { touch(number * 3); }

static APART long cloned(long number, long factor)
{
	touch(number);
	return number * factor + sink;
}

static void split(int number)
{
	if (__builtin_expect(number % 10 != 0, 1))
		return;
	for (int i = 0; i < 3; i++) {
		touch(i), touch(number), touch(i + number), touch(i - number), touch(i * number);
		touch(sink), touch(sink + 1), touch(sink + 2), touch(sink + 3), touch(sink + 4);
	}
	sink = 0; // in_split
}

APART long recursive(int depth)
{
	touch(depth);
	return depth == 0 ? 0 : recursive(depth - 1) ^ sink;
}

APART int switched(int number)
{
	switch (number % 6) {
	case 0:
		touch(3);
		return 1;
	case 1:
		sink = 9; // in_case
		return 5;
	case 2:
		touch(sink);
		return 8;
	case 3:
		sink = sink + 2;
		return 2;
	case 4:
		touch(number);
		touch(1);
		return 4;
	}
	return 0;
}

APART void throwing(int number)
{
	if (number % 20 == 0)
		throw std::runtime_error("now");
}

namespace shapes
{
struct Base {
	APART virtual ~Base() { touch(0); }
};
struct Square : Base {
	APART Square() { touch(1); }
	APART ~Square() override { touch(2); }
};
template <typename A, typename B> APART A larger(A a, B b) { return touch(a), a > b ? a : b; }
APART void overloaded(int number) { sink = number; }
APART void overloaded(const char *text) { sink = *text != 0; }
} // namespace shapes

APART void round_of(int number)
{
	plain(number);
	if (number % 2)
		plain(-number); // odd
	sink = branching(number);
	looping(number % 4);
	laps += number % 4;
	spinning(number % 5 + 1);
	spins += number % 5 + 1;
#pragma GCC unroll 4
	for (int i = 0; i < 4; i++)
		unrolled(i + number); // in_unrolled
	sink = cloned(number, 3);
	split(number);
	split(number + 5);
	TWICE(touch(number)); // macro
	sink = recursive(3) + switched(number);
	try {
		throwing(number);
	} catch (const std::exception &) {
		touch(5); // handler
	}
	shapes::Base *volatile shape = new shapes::Square;
	delete shape;
	sink = shapes::larger(number, 2) + shapes::larger(long(number), 3L);
	shapes::overloaded(number);
	shapes::overloaded("text");
}

int main()
{
	for (int number = 0; number < ROUNDS; number++)
		round_of(number);
	const struct {
		const char *name;
		long runs;
	} truth[] = {
	    {"plain", ROUNDS * 3 / 2},
	    {"branching", ROUNDS},
	    {"looping", ROUNDS},
	    {"spinning", ROUNDS},
	    {"unrolled", 4 * ROUNDS},
	    {"cloned", ROUNDS},
	    {"split", 2 * ROUNDS},
	    {"recursive", 4 * ROUNDS},
	    {"switched", ROUNDS},
	    {"Square::Square", ROUNDS},
	    {"~Square", ROUNDS},
	    {"shapes::larger", 2 * ROUNDS},
	    {"overloaded", 2 * ROUNDS},
	    {"in_plain", ROUNDS * 3 / 2},
	    {"in_branch", ROUNDS * 2 / 3},
	    {"loop_head", ROUNDS},
	    {"loop_body", laps},
	    {"spin_body", spins},
	    {"in_split", ROUNDS / 5},
	    {"in_case", ROUNDS / 6},
	    {"odd", ROUNDS / 2},
	    {"in_unrolled", 4 * ROUNDS},
	    {"macro", ROUNDS},
	    {"handler", ROUNDS / 20},
	};
	for (const auto &entry : truth)
		printf("%s %ld\n", entry.name, entry.runs);
}
