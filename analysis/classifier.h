/* Sorts functions into classes by their whole names. Each name is matched once. */
#pragma once

#include <glib.h>

typedef struct {
    GPtrArray *regexes;
    GHashTable *known; /* a function's name to its class */
} Classifier;

/* A class is an index of `patterns`, which may have gaps. Class 0 is for all other names. */
Classifier classifier_make(const char *const *patterns, unsigned count);
void classifier_clear(Classifier *classifier);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Classifier, classifier_clear)

/* The first class that fits. `function` is a profile's string, or NULL. */
unsigned classifier_find(Classifier *classifier, const char *function);
