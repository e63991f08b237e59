/* Usage: brief_thread LIBRARY
 * A thread loads the library, deletes it, runs generated code and ends. Main prints the path of the
 * perf map, and runs both after a line of input. It ends with the input. */
#include "burn.h"
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret */
static const unsigned char code[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
static void (*generated)(void (*)(void));

static FRAME void early(void) { BURN(0.02); }
static FRAME void hot(void) { BURN(0.3); }

static void *load(void *path)
{
	void *library = dlopen(path, RTLD_NOW);
	unlink(path);
	generated(early);
	return dlsym(library, "run");
}

int main(int argc, char **argv)
{
	void *page =
	    mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANON, -1, 0);
	generated = memcpy(page, code, sizeof code);
	char path[64];
	snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "w");
	fprintf(map, "%lx %zx generated\n", (unsigned long)page, sizeof code);
	fclose(map);

	pthread_t thread;
	void (*run)(double);
	pthread_create(&thread, NULL, load, argv[argc - 1]);
	pthread_join(thread, (void **)&run);
	puts(path);
	fflush(stdout);
	getchar();
	CALL(run(0.3));
	CALL(generated(hot));
	return getchar() != EOF;
}
