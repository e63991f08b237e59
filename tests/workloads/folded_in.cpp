// Functions whose bounds the compiler blurs: by a tail call, as lambdas, and by copying a loop.
#include <functional>
#include <unistd.h>
#include <vector>

std::vector<int> numbers(1003, 9);
volatile long overall_outcome;

static void nap() { usleep(3000); }
static void nap_first()
{
	usleep(3000);
	overall_outcome = 1;
}

__attribute__((noinline)) void host()
{
	nap_first();
	nap();
}

static long vectorized()
{
	long total = 0;
	for (int number : numbers)
		total += number % 7;
	return total;
}

static long unrolled()
{
	unsigned long hash = 0;
	for (int number : numbers)
		hash = hash * 31 + number;
	return (long)hash;
}

static void call_lambdas()
{
	std::function<void(int)> wrapped = [](int i) { overall_outcome = i; };
	auto *volatile hidden = &wrapped;
	auto apart = [](int i) __attribute__((noinline)) { overall_outcome = i * 3L; };
	for (int i = 0; i < 100; i++) {
		(*hidden)(i);
		apart(i);
	}
}

int main()
{
	for (int i = 0; i < 20; i++) {
		host();
		overall_outcome = vectorized();
		getppid();
		overall_outcome = unrolled();
	}
	call_lambdas();
}
