#pragma once

/* Words as one line that a shell reads back as those words. Quotes only where it must. */
char *quote_words(char *const *words);
