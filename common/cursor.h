/* A bounds-checked reader of little-endian binary input.
 *
 * A read past the end gives 0 and fails the cursor for good, leaving it empty. So a parser reads a
 * whole record and checks `failed` once, and a loop on cursor_left() always ends.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const uint8_t *at;
    const uint8_t *end;
    bool failed;
} Cursor;

static inline Cursor cursor_over(const void *bytes, size_t size_bytes)
{
    const uint8_t *start = bytes;
    return start ? (Cursor){start, start + size_bytes, false} : (Cursor){.failed = true};
}

static inline size_t cursor_left(const Cursor *cursor)
{
    return cursor->end - cursor->at;
}

static inline void cursor_fail(Cursor *cursor)
{
    cursor->at = cursor->end;
    cursor->failed = true;
}

/* Passes over the next bytes and returns them, or NULL. */
static inline const uint8_t *cursor_bytes(Cursor *cursor, uint64_t size_bytes)
{
    if (cursor->failed || size_bytes > cursor_left(cursor)) {
        cursor_fail(cursor);
        return NULL;
    }
    cursor->at += size_bytes;
    return cursor->at - size_bytes;
}

/* Passes over the next bytes, and returns a cursor over just those. */
static inline Cursor cursor_take(Cursor *cursor, uint64_t size_bytes)
{
    return cursor_over(cursor_bytes(cursor, size_bytes), size_bytes);
}

/* A copy that is further on. */
static inline Cursor cursor_after(Cursor cursor, uint64_t size_bytes)
{
    cursor_bytes(&cursor, size_bytes);
    return cursor;
}

static inline bool cursor_copy(Cursor *cursor, void *target, size_t size_bytes)
{
    const uint8_t *bytes = cursor_bytes(cursor, size_bytes);
    if (bytes)
        memcpy(target, bytes, size_bytes);
    return bytes != NULL;
}

/* Passes over these bytes if they come next. Never fails the cursor. */
static inline bool cursor_accept(Cursor *cursor, const void *bytes, size_t size_bytes)
{
    if (cursor->failed || size_bytes > cursor_left(cursor) ||
        memcmp(cursor->at, bytes, size_bytes) != 0)
        return false;
    cursor->at += size_bytes;
    return true;
}

#define cursor_accept_literal(cursor, literal) cursor_accept(cursor, literal, sizeof(literal) - 1)

/* Of 1 to 8 bytes. */
static inline uint64_t cursor_unsigned(Cursor *cursor, size_t size_bytes)
{
    uint64_t value = 0;
    cursor_copy(cursor, &value, size_bytes);
    return value;
}

static inline int64_t cursor_signed(Cursor *cursor, size_t size_bytes)
{
    unsigned spare_bits = 64 - 8 * size_bytes;
    return (int64_t)(cursor_unsigned(cursor, size_bytes) << spare_bits) >> spare_bits;
}

static inline uint8_t cursor_u8(Cursor *cursor)
{
    return cursor_unsigned(cursor, 1);
}

static inline uint32_t cursor_u32(Cursor *cursor)
{
    return cursor_unsigned(cursor, 4);
}

static inline uint64_t cursor_u64(Cursor *cursor)
{
    return cursor_unsigned(cursor, 8);
}

static inline uint64_t cursor_leb128(Cursor *cursor, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = cursor_u8(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte & 0x80)
            continue;
        bool negative = is_signed && (byte & 0x40) && shift < 57;
        return negative ? value | UINT64_MAX << (shift + 7) : value;
    }
    cursor_fail(cursor);
    return 0;
}

static inline uint64_t cursor_uleb128(Cursor *cursor)
{
    return cursor_leb128(cursor, false);
}

static inline int64_t cursor_sleb128(Cursor *cursor)
{
    return (int64_t)cursor_leb128(cursor, true);
}

/* A string of at most `limit_bytes`, with its NUL, or NULL. */
static inline const char *cursor_string(Cursor *cursor, size_t limit_bytes)
{
    size_t size_bytes = cursor_left(cursor) < limit_bytes ? cursor_left(cursor) : limit_bytes;
    const uint8_t *nul = size_bytes > 0 ? memchr(cursor->at, 0, size_bytes) : NULL;
    return (const char *)cursor_bytes(cursor, nul ? (uint64_t)(nul - cursor->at) + 1 : UINT64_MAX);
}
