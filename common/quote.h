#pragma once

#include <stddef.h>

/* Words as one line that a shell reads back as those words. Quotes only where it must. */
char *quote_words(char *const *words);

/* The same for words that each end in a NUL, as in /proc/PID/cmdline. NULL if there are none. */
char *quote_packed_words(const char *bytes, size_t size);
