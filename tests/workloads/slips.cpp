// Usage: slips MODE...
// Each mode runs for a moment under its own name. They come in pairs: one makes a slip that
// `explain` must find, and the next does much the same without it.
#include "truth.h"
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <fstream>
#include <linux/futex.h>
#include <map>
#include <mutex>
#include <stdexcept>
#include <string>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <thread>
#include <unistd.h>
#include <vector>

#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")
#define APART __attribute__((noinline))

struct Block {
	char bytes[1 << 15];
};

static Block first, second;
static volatile size_t block_size = sizeof(Block);
static const size_t pool_size = 1 << 21;

APART static void compute(int steps)
{
	unsigned long state = steps;
	for (int i = 0; i < steps; i++)
		state = (state ^ (state >> 29)) * 0x9e3779b97f4a7c15UL;
	KEEP(state);
}

APART static void assign()
{
	first = second;
	KEEP(&first);
}

APART static void call_memcpy()
{
	memcpy(&first, &second, block_size);
	KEEP(&first);
}

APART static void copy_little()
{
	memcpy(&second, &first, block_size / 512);
	compute(2000);
}

APART static void allocate()
{
	char *buffer = new char[2000];
	KEEP(buffer);
	delete[] buffer;
}

APART static void allocate_rarely()
{
	allocate();
	compute(5000);
}

APART static void touch(char *pool)
{
	for (size_t i = 0; i < pool_size; i += 4096)
		pool[i] = 1;
	KEEP(pool);
}

static char *map_pool()
{
	void *pool = mmap(nullptr, pool_size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	madvise(pool, pool_size, MADV_NOHUGEPAGE);
	return static_cast<char *>(pool);
}

static void touch_fresh()
{
	char *pool = map_pool();
	touch(pool);
	munmap(pool, pool_size);
}

static void touch_again()
{
	static char *pool = map_pool();
	touch(pool);
}

APART static void write_byte()
{
	static int sink = open("/dev/null", O_WRONLY);
	KEEP(write(sink, "x", 1));
}

APART static void write_rarely()
{
	write_byte();
	compute(100000);
}

APART static void read_much()
{
	static int source = open("/dev/urandom", O_RDONLY);
	KEEP(read(source, &first, sizeof first));
}

APART static void wake() { KEEP(syscall(SYS_futex, &first, FUTEX_WAKE_PRIVATE, 1)); }

static std::ofstream nowhere("/dev/null");

APART static void end_line() { KEEP((nowhere << "x" << std::endl).good()); }

APART static void put_newline() { nowhere << "x" << '\n'; }

APART static void lock()
{
	static std::mutex mutex;
	std::lock_guard<std::mutex> guard(mutex);
}

static std::vector<int> numbers(8000);

APART static void erase_first()
{
	numbers.erase(numbers.begin());
	numbers.push_back(0);
}

APART static void insert_last()
{
	static std::vector<int> copy;
	copy.clear();
	copy.insert(copy.end(), numbers.begin(), numbers.end());
}

APART static void search() { KEEP(std::find(numbers.begin(), numbers.end(), 1) == numbers.end()); }

static std::string phrase(20000, 'x');

APART static void join()
{
	phrase = phrase + "x";
	phrase.pop_back();
}

APART static void append()
{
	phrase += "x";
	phrase.pop_back();
}

APART static void check(bool valid)
{
	if (!valid)
		throw std::range_error("invalid");
	compute(100);
}

template <bool valid> static void try_check()
{
	try {
		check(valid == (block_size != 0));
	} catch (const std::range_error &error) {
		KEEP(&error);
	}
}

APART static void parse() { KEEP(strtod("1.2345678901234567e-100", nullptr) > 0); }

APART static void look_up()
{
	static std::map<std::string, int> counts = {{"ant", 0}, {"bee", 0}, {"cat", 0}, {"dog", 0}};
	static const std::string word = "cat";
	KEEP(counts[word]++);
}

static void use_inline_library()
{
	static std::string text(4096, 'x');
	char most = 0;
	for (size_t i = 0; i < text.size(); i += 1 + most % 2)
		most = std::max(most, text[i]);
	KEEP(most);
}

static void run(const char *name, void (*step)())
{
	step();
	prctl(PR_SET_NAME, name);
	// The clock is a system call, so it is read ever less often.
	double start = cpu_now();
	for (long steps = 1; cpu_now() - start < 0.15; steps += steps / 4 + 1)
		for (long j = 0; j < steps; j++)
			step();
}

int main(int argc, char **argv)
{
	const std::map<std::string, void (*)()> modes = {
	    {"assign", assign},
	    {"call_memcpy", call_memcpy},
	    {"copy_little", copy_little},
	    {"allocate", allocate},
	    {"allocate_rarely", allocate_rarely},
	    {"touch_fresh", touch_fresh},
	    {"touch_again", touch_again},
	    {"write_byte", write_byte},
	    {"write_rarely", write_rarely},
	    {"read_much", read_much},
	    {"wake", wake},
	    {"end_line", end_line},
	    {"put_newline", put_newline},
	    {"lock", lock},
	    {"erase_first", erase_first},
	    {"insert_last", insert_last},
	    {"search", search},
	    {"join", join},
	    {"append", append},
	    {"throw", try_check<false>},
	    {"try", try_check<true>},
	    {"parse", parse},
	    {"look_up", look_up},
	    {"inline_library", use_inline_library},
	};
	// A process goes by its first thread's name, and --comm with that name would select all
	// modes.
	for (int i = 1; i < argc; i++)
		std::thread(run, argv[i], modes.at(argv[i])).join();
}
