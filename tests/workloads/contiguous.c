// A unit whose code is all in one piece, so that its ranges count from the unit's own address.
static volatile long drain;

static inline long step(long value, long limit)
{
	if (value > limit)
		drain = value / (limit | 1);
	return drain + value * limit;
}

long walk(long count, long limit)
{
	long sum = 0;
	for (long i = 0; i < count; i++)
		sum += step(i, limit) ^ step(sum, count);
	return sum;
}
