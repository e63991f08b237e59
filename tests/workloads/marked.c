/* Uses profd.h with each kind of value. It is also C++. */
#include <profd.h>

#include <stdio.h>

static int evaluations;
static struct {
	unsigned flag : 3;
} bits = {5};

static int next(void) { return ++evaluations; }

static inline void request(int number)
{
	PROFD_BEGIN("request", "number", number); /* begin */
	if (number % 2)
		PROFD_MARK("odd one", "half", number / 2.0, "negative", (short)-number);
	PROFD_END("request");
}

#ifdef __cplusplus
static void scoped(bool throws)
{
	PROFD_SCOPE("scope", "throws", throws);
	if (throws)
		throw 1;
}

// clang-format off
static void crowded() { PROFD_SCOPE("outer"); PROFD_SCOPE("inner", "nothing", nullptr); }
// clang-format on
#endif

int main(int argc, char **argv)
{
	PROFD_PHASE("first");
	for (int i = 0; i < 4 * argc; i++)
		request(i);
	PROFD_PHASE("second", "step", next());
	PROFD_MARK("kinds", "huge", ~0UL - 1, "constant", -7, "real", 0.25f, "flag", bits.flag,
		   "wide", 1L << 40, "pointer", argv);
#ifdef __cplusplus
	crowded();
	scoped(false);
	try {
		scoped(true);
	} catch (int) {
	}
#endif
	printf("evaluations %d\npointer %lu\n", evaluations, (unsigned long)argv);
	return 0;
}
