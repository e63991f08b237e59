/* measures N: calls strlen and memset N times each. */
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
	static char buffer[4096];
	for (int left = atoi(argv[argc - 1]); left > 0; left--)
		memset(buffer, 'x', strlen(argv[0]) % sizeof buffer);
}
