/* Between catalog.c, which knows rows in general, and catalog_rows.c, which knows each kind. */
#pragma once

#include "store/catalog.h"

#define CATALOG_ROW_VALUES 10

typedef struct {
    Table table;
    /* Those of the table's insert statement, which ends with the id. The first is `lookup`. */
    Values values;
    size_t key_count; /* the first so many tell it from other rows, and go to the find statement */
    bool is_not_stored; /* the store need not be asked */
    bool added;         /* out: it is new */
    bool blank;         /* out: it was found in the store, with nothing known about it */
} CatalogRow;

/* 0 if the recording has no such row. */
int64_t catalog_row_find(Catalog *catalog, CatalogRow *row);

/* Adds the row if need be. */
int64_t catalog_row_id(Catalog *catalog, CatalogRow *row);

void catalog_row_remember(Catalog *catalog, const CatalogRow *row, int64_t id);
