/* A place as the user wrote it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    PLACE_FUNCTION,
    PLACE_LINE,
    PLACE_USDT,
} PlaceKind;

typedef struct {
    PlaceKind kind;
    char *written;
    char *subject; /* the function or glob, the file, or "provider:name" */
    uint32_t line;
    char *binary; /* the only one to look in, or NULL */
} Place;

typedef enum {
    WISH_COUNT,
    WISH_PROBE,
    WISH_SPAN,
} WishKind;

/* One --count, --probe or --span. */
typedef struct {
    WishKind kind;
    char *name;
    Place places[2];
    size_t place_count;
} Wish;

GArray *wishes_new(void);

/* Appends a Wish for each of `texts`, which may be NULL. */
bool wishes_parse(GArray *wishes, WishKind kind, char *const *texts, GError **error);
