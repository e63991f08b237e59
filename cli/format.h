/* Numbers and text for people. Each function that gives a string gives a new one. */
#pragma once

#include <stddef.h>
#include <stdint.h>

char *format_duration(int64_t duration_ns);            /* "840 ms", "2.3 s", "14 min" */
char *format_fine_duration(int64_t duration_ns);       /* "414.6 µs", "1.808 ms", "2 ms" */
char *format_small_duration(double duration_ns);       /* the same, down to "12 ns" and "3.4 µs" */
char *format_wait(int64_t duration_ns);                /* the same; "" for nothing */
char *format_count(int64_t count);                     /* "23,140" */
char *format_share(int64_t part, int64_t whole);       /* "61.0%", "<0.1%"; "" for nothing */
char *format_rough_share(int64_t part, int64_t whole); /* "61%", "6.1%"; "100%" only for all */
char *format_frequency(int64_t frequency_hz);          /* "99 Hz", "10 kHz" */
char *format_size(int64_t size_bytes);                 /* "1.5 MiB" */
char *format_instant(int64_t time_ns, const char *form); /* local, as strftime() */

/* A word that a shell reads back as `text`. */
char *format_shell_word(const char *text);

/* One line of source, printable, with spaces for its tabs. */
char *format_source(const char *line);

/* The columns that printable text takes on a terminal. */
int text_width(const char *text);

typedef enum {
    CUT_END,
    CUT_MIDDLE, /* for names and paths, whose ends say the most */
} Cut;

/* Printable text in at most `width` columns, with an ellipsis for what is left out. */
char *text_fit(const char *text, int width, Cut cut);
