/* Two processes hand a byte to and fro through pipes, as often as the argument says. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int there[2], back[2];
    if (argc != 2 || pipe(there) < 0 || pipe(back) < 0)
        return 2;
    pid_t child = fork();
    char byte = 0;
    for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
        if (child && write(there[1], &byte, 1) != 1)
            return 1;
        if (read(child ? back[0] : there[0], &byte, 1) != 1)
            return 1;
        if (!child && write(back[1], &byte, 1) != 1)
            return 1;
    }
    return child && waitpid(child, NULL, 0) != child;
}
