// One exception passes a destructor, is caught, thrown again and caught again, between two traps.
static volatile int sink;

struct Guard {
	~Guard() { sink++; }
};

__attribute__((noinline)) static void thrower()
{
	Guard guard;
	if (sink >= 0)
		throw 1;
}

__attribute__((noinline)) static void rethrower()
{
	try {
		thrower();
	} catch (int) {
		throw;
	}
}

__attribute__((noinline)) static void catcher()
{
	try {
		rethrower();
	} catch (int) {
		sink++;
	}
}

int main()
{
	catcher(); // binds the library's functions
	__asm__ volatile("int3");
	catcher();
	__asm__ volatile("int3");
}
