// A function for each way in which compilers build and undo a frame. It is only disassembled.
// What stands between body_begins() and body_ends() is neither prologue nor epilogue.
#define SEPARATE __attribute__((noinline))

struct Block {
	long words[4];
};

extern long last_product;

void body_begins(void);
void body_ends(void);
long take_one(long value);
long take_memory(void *memory);
long take_nine(long a, long b, long c, long d, long e, long f, long g, long h, long i);
long take_block(struct Block block);
__attribute__((cold)) void complain(long value);

SEPARATE long leaf(long a, long b) { return a * b + 3; }

SEPARATE long keeps_registers(long a, long b, long c, long d)
{
	long first = take_one(a);
	long second = take_one(b + first);
	return take_one(c) * first + second * d + a;
}

SEPARATE long has_buffer(long index)
{
	char buffer[200];
	return take_memory(buffer) + index;
}

SEPARATE long has_large_buffer(void)
{
	char buffer[200000];
	return take_memory(buffer) + 1;
}

SEPARATE void shrink_wrapped(long cached, long key)
{
	if (cached != key)
		last_product = take_one(1) * take_one(0);
}

SEPARATE long calls_last(long a) { return take_one(take_one(a) + a); }

SEPARATE long calls_last_by_pointer(long (*callee)(long), long a) { return callee(a + 1); }

SEPARATE long passes_on_stack(long a, long b)
{
	body_begins();
	long sum = take_nine(1, 2, 3, 4, 5, 6, a, b, 9);
	sum += take_block((struct Block){{a, b, sum, 4}});
	body_ends();
	return sum + a;
}

SEPARATE long has_variable_array(long size)
{
	body_begins();
	long sum;
	{
		char buffer[size];
		sum = take_memory(buffer);
	}
	body_ends();
	return sum + size;
}

SEPARATE long is_over_aligned(long a)
{
	_Alignas(64) char buffer[64];
	return take_memory(buffer) + a;
}

SEPARATE long joins_after_call(long a)
{
	if (__builtin_expect(a > 5, 1))
		body_ends();
	return a * 7;
}

SEPARATE long has_cold_part(long a)
{
	long value = take_one(a);
	if (value < 0)
		complain(value);
	return value * a;
}

SEPARATE long switches(long choice, long a, long b)
{
	switch (choice) {
	case 0:
		return a + b;
	case 1:
		return a * b;
	case 2:
		return a ^ b;
	case 3:
		return a << b;
	case 4:
		return a - b;
	case 5:
		return a / b;
	default:
		return 0;
	}
}
