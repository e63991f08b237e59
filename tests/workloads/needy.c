/* As a library with -DLIBRARY, and as the program that needs it. Given a path, it loads that
 * instead. */
#include <dlfcn.h>
#include <stdio.h>

#ifdef LIBRARY
int supply(int number) { return number + LIBRARY; }
#else
int supply(int number) __attribute__((weak));

int main(int argc, char **argv)
{
	int (*function)(int) = supply;
	if (argc > 1)
		function = dlsym(dlopen(argv[1], RTLD_NOW), "supply");
	puts("ready");
	fflush(stdout);
	getchar();
	int sum = 0;
	for (int i = 0; i < 10; i++)
		sum = function(sum);
	printf("sum %d\n", sum);
}
#endif
