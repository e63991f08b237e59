// Direct and mutual recursion, an inlined call, a leaf with several callers, long names, and a
// second thread. Every function takes CPU time of its own.
#include "burn.h"
#include <pthread.h>

#define APART extern "C" __attribute__((noinline))

APART void leaf() { BURN(0.004); }

APART void nest(int depth)
{
	BURN(0.002);
	if (depth)
		CALL(nest(depth - 1));
	else
		CALL(leaf());
}

APART void pong(int depth);

APART void ping(int depth)
{
	BURN(0.002);
	CALL(pong(depth));
}

APART void pong(int depth)
{
	BURN(0.001);
	if (depth)
		CALL(ping(depth - 1));
	else
		CALL(leaf());
}

static inline __attribute__((always_inline)) void tucked_in()
{
	BURN(0.004);
	CALL(leaf());
}

namespace a_namespace_whose_name_alone_takes_most_of_a_line_of_eighty_columns
{
template <int depth> struct AndAClassThatTakesTheRestOfIt {
	__attribute__((noinline)) static void forks_at_every_level()
	{
		BURN(0.001);
		CALL(AndAClassThatTakesTheRestOfIt<depth - 1>::forks_at_every_level());
		CALL(leaf());
	}
};
template <> struct AndAClassThatTakesTheRestOfIt<0> {
	static void forks_at_every_level() {}
};
} // namespace a_namespace_whose_name_alone_takes_most_of_a_line_of_eighty_columns

APART void *worker(void *)
{
	using namespace a_namespace_whose_name_alone_takes_most_of_a_line_of_eighty_columns;
	pthread_setname_np(pthread_self(), "worker");
	CALL(AndAClassThatTakesTheRestOfIt<16>::forks_at_every_level());
	CALL(nest(8));
	return nullptr;
}

int main()
{
	pthread_t thread;
	pthread_create(&thread, nullptr, worker, nullptr);
	pthread_join(thread, nullptr);
	for (int i = 0; i < 5; i++) {
		nest(5);
		ping(3);
		pong(2);
		tucked_in();
	}
}
