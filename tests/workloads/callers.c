/* Calls with known callers: see the counts in main(). */
static volatile int sink;

__attribute__((noipa)) void leaf(void) { sink++; }

static inline __attribute__((always_inline)) void inlined(int times)
{
	for (int i = 0; i < times; i++)
		leaf();
	sink++;
}

__attribute__((noipa)) void often(int times)
{
	sink++;
	inlined(times);
}

__attribute__((noipa)) void seldom(int times)
{
	leaf();
	inlined(times);
}

__attribute__((noipa)) void recursive(int depth)
{
	if (depth > 0)
		recursive(depth - 1);
	sink++;
}

int main(void)
{
	for (int i = 0; i < 30; i++)
		often(10);
	for (int i = 0; i < 7; i++)
		seldom(2);
	recursive(5);
	for (int i = 0; i < 20000000; i++)
		sink++;
	return 0;
}
