/* Usage: copied_text move|fixed SECONDS
 * Puts anonymous memory with the same bytes in place of its own text, as programs do to get huge
 * pages, says "ready" and runs on. The copying is done by libc, which is not being replaced. */
#define _GNU_SOURCE
#include "burn.h"
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 4096 };

__attribute__((aligned(PAGE), section("copied"))) static FRAME void hot(double duration)
{
	BURN(duration);
}

extern char _init[], __stop_copied[];

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	int moves = strcmp(argv[1], "move") == 0;
	char *start = moves ? (char *)((uintptr_t)_init & -PAGE) : (char *)hot;
	size_t size = __stop_copied + PAGE - 1 - start;
	size -= size % PAGE;

	const int all = PROT_READ | PROT_WRITE | PROT_EXEC, anonymous = MAP_PRIVATE | MAP_ANON;
	char *copy = memcpy(mmap(NULL, size, all, anonymous, -1, 0), start, size);
	if (moves)
		mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start);
	else
		memcpy(mmap(start, size, all, anonymous | MAP_FIXED, -1, 0), copy, size);
	mprotect(start, size, PROT_READ | PROT_EXEC);
	puts("ready");
	fflush(stdout);
	CALL(hot(strtod(argv[2], NULL)));
}
