/* Page faults from two functions, in a strict rhythm of three to one. Prints each one's count, and
 * the process's own total. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { PAGE_BYTES = 4096, ROUND_PAGES = 1000 };

/* Weak, so that no compiler inlines or clones them. */
__attribute__((weak)) void pause_briefly(void) {}

__attribute__((weak)) void touch_often(volatile char *page)
{
	*page = 1; // often
}

/* The store is the instruction right after the call. */
__attribute__((weak)) int touch_after_call(volatile char *page)
{
	pause_briefly();
	*page = 1; // after the call
	return 0;
}

int main(int argc, char **argv)
{
	long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 20;
	const size_t size = (size_t)ROUND_PAGES * PAGE_BYTES;
	char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	madvise(pages, size, MADV_NOHUGEPAGE);
	for (long round = 0; round < rounds; round++) {
		for (size_t i = 0; i < ROUND_PAGES; i++) {
			if (i % 4)
				touch_often(pages + i * PAGE_BYTES);
			else
				touch_after_call(pages + i * PAGE_BYTES);
		}
		madvise(pages, size, MADV_DONTNEED);
	}
	struct rusage usage;
	getrusage(RUSAGE_SELF, &usage);
	printf("touch_often %ld\ntouch_after_call %ld\nall %ld\n", rounds * ROUND_PAGES / 4 * 3,
	       rounds * ROUND_PAGES / 4, usage.ru_minflt + usage.ru_majflt);
	return 0;
}
