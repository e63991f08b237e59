/* Loads, runs and unloads two libraries in turn. Fails unless they land at the same address. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stddef.h>

int main(int argc, char **argv)
{
	void *first_base = NULL;
	for (int round = 0; argc == 3 && round < 40; round++) {
		void *library = dlopen(argv[1 + round % 2], RTLD_NOW);
		void (*run)(double) = dlsym(library, "run");
		Dl_info place;
		dladdr(run, &place);
		first_base = first_base ? first_base : place.dli_fbase;
		if (place.dli_fbase != first_base)
			return 1;
		run(0.02);
		dlclose(library);
	}
	return 0;
}
