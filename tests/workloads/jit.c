/* Usage: jit early|late|none [MAP_OWNER]
 * Runs generated code that keeps a frame pointer and calls back into native code. Names it in a
 * perf map before the work, after it, or never, and prints the map's path. */
#include "burn.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret */
static const unsigned char code[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};

static FRAME void hot(void) { BURN(0.5); }

static int write_map(void *page, const char *owner)
{
	char path[64];
	snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
	puts(path);
	FILE *map = fopen(path, "w");
	fprintf(map, "%p 100 replaced\nnot a line\n%lx %zx LazyCompile:*generated file.js:7\n",
		page, (unsigned long)page, sizeof code);
	fclose(map);
	return owner ? chown(path, strtol(owner, NULL, 10), -1) : 0;
}

int main(int argc, char **argv)
{
	void *page =
	    mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANON, -1, 0);
	void (*generated)(void (*)(void)) = memcpy(page, code, sizeof code);
	if (argc < 2 || (strcmp(argv[1], "early") == 0 && write_map(page, argv[2]) != 0))
		return 1;
	CALL(generated(hot));
	return strcmp(argv[1], "late") == 0 ? write_map(page, argv[2]) : 0;
}
