#include "analysis/classifier.h"

Classifier classifier_make(const char *const *patterns, unsigned count)
{
    Classifier classifier = {
        .regexes = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref),
        .known = g_hash_table_new(NULL, NULL),
    };
    for (unsigned i = 0; i < count; i++) {
        g_autofree char *whole = g_strdup_printf("^(%s)(@.*|\\.\\w.*)?$", patterns[i] ?: "(*FAIL)");
        g_ptr_array_add(classifier.regexes, g_regex_new(whole, G_REGEX_RAW, 0, NULL));
    }
    return classifier;
}

void classifier_clear(Classifier *classifier)
{
    g_ptr_array_unref(classifier->regexes);
    g_hash_table_unref(classifier->known);
}

unsigned classifier_find(Classifier *classifier, const char *function)
{
    void *known = NULL;
    if (!function || g_hash_table_lookup_extended(classifier->known, function, NULL, &known))
        return GPOINTER_TO_UINT(known);
    unsigned found = 0;
    for (unsigned i = 1; i < classifier->regexes->len && !found; i++)
        if (g_regex_match(classifier->regexes->pdata[i], function, 0, NULL))
            found = i;
    g_hash_table_insert(classifier->known, (char *)function, GUINT_TO_POINTER(found));
    return found;
}
