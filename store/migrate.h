/* Format versions. A store's `user_version` is the number of migrations that it has been through.
 */
#pragma once

#include "store/store.h"

/* "prfd" */
#define STORE_APPLICATION_ID 0x70726664

typedef struct {
    const char *const *migrations; /* SQL; the first makes format 1 of an empty database */
    int version;                   /* how many there are */
    const char *views;             /* SQL that creates every view */
} Schema;

const Schema *schema_current(void);

/* Brings the store to the schema's version in one transaction, and makes the views anew. */
bool schema_migrate(const Schema *schema, Store *store, GError **error);
