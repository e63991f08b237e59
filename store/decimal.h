/* The numbers of packed columns. Those are JSON, so that a view can unpack them, and hold nothing
 * but integers, so that this is all the parser that they need. A store has tens of millions. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Appends the number, and then the character. */
static inline void decimal_append(GString *text, uint64_t number, char separator)
{
    char digits[24];
    char *first = digits + sizeof digits;
    *--first = separator;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    g_string_append_len(text, first, digits + sizeof digits - first);
}

/* Reads the next run of digits, and moves `*at` to its end. False at the end of the text. */
static inline bool decimal_next(const char **at, uint64_t *number)
{
    const char *next = *at;
    while (*next != '\0' && (unsigned)(*next - '0') > 9)
        next++;
    if (*next == '\0')
        return false;
    uint64_t value = 0;
    for (; (unsigned)(*next - '0') <= 9; next++)
        value = value * 10 + (*next - '0');
    *number = value;
    *at = next;
    return true;
}

/* An element of the column location.inlined. */
typedef struct {
    uint64_t function;
    uint64_t file;
    uint64_t line;
    uint64_t own;
} InlinedFrame;

/* `*at` may be NULL. */
static inline bool inlined_frame_next(const char **at, InlinedFrame *frame)
{
    return *at && decimal_next(at, &frame->function) && decimal_next(at, &frame->file) &&
           decimal_next(at, &frame->line) && decimal_next(at, &frame->own);
}
