// Functions whose names are hard to get right, both inlined and on their own.
#include <algorithm>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

#define SEPARATE __attribute__((noinline))
#define INLINED __attribute__((always_inline))

static volatile long sink;

namespace
{
struct Hidden {
	INLINED static long scramble(long value)
	{
		sink = value;
		return value * sink;
	}
};

SEPARATE long unseen(long value) { return Hidden::scramble(value) + 1; }
} // namespace

namespace shop
{
struct Order {
	std::string customer;
	std::vector<int> items;
};

template <typename Number> struct Ledger {
	SEPARATE Number total(const std::vector<Number> &amounts) const
	{
		Number sum = 0;
		for (Number amount : amounts)
			sum += amount;
		return sum;
	}
};

SEPARATE std::string label(const Order &order)
{
	Order copy = order; // the compiler writes this copy
	sink = (long)copy.items.data();
	return copy.customer;
}
} // namespace shop

int main(int argc, char **argv)
{
	std::vector<int> amounts(argc + 20, argc);
	std::map<std::string, long> counts;
	auto descending = [](int a, int b) INLINED { return a * sink > b; };
	auto count = [&counts](const char *word) SEPARATE { return ++counts[word]; };
	std::sort(amounts.begin(), amounts.end(), descending);
	long sum = shop::Ledger<int>().total(amounts) + unseen(argc) + count(argv[0]);
	printf("%ld %s\n", sum, shop::label({argv[0], amounts}).c_str());
}
