/* profctl delete: removes recordings, and the sources that were kept for them. */
#include "analysis/selection.h"
#include "cli/options.h"
#include "cli/source.h"
#include "cli/store_path.h"
#include "cli/verbs.h"
#include "common/error.h"

#include <inttypes.h>
#include <stdio.h>

static bool check_name_is_unique(GPtrArray *recordings, const Recording *found, const char *word,
                                 GError **error)
{
    for (unsigned i = 0; g_strcmp0(found->name, word) == 0 && i < recordings->len; i++) {
        const Recording *other = recordings->pdata[i];
        if (other != found && g_strcmp0(other->name, word) == 0)
            return fail(error,
                        "recordings %" PRId64 " and %" PRId64 " are both named '%s'; give an id",
                        other->id, found->id, word);
    }
    return true;
}

static bool check_is_ended(const Recording *recording, GError **error)
{
    if (recording->status != RECORDING_UNFINISHED)
        return true;
    const char *remedy =
        recording->continuous
            ? "it is the always-on profile, so stop profd first (systemctl stop profd)"
            : "end its profctl record first (Ctrl-C)";
    return fail(error, "recording %" PRId64 " is still being written; %s", recording->id, remedy);
}

/* Finds them all first, so that one wrong word deletes nothing. */
static GPtrArray *find_all(GPtrArray *recordings, GStrv words, GError **error)
{
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for (; *words; words++) {
        const Recording *recording = recording_find(recordings, *words, error);
        if (!recording || !check_name_is_unique(recordings, recording, *words, error) ||
            !check_is_ended(recording, error))
            return NULL;
        if (!g_ptr_array_find(chosen, recording, NULL))
            g_ptr_array_add(chosen, (void *)recording);
    }
    return g_steal_pointer(&chosen);
}

int verb_delete(int argc G_GNUC_UNUSED, char **argv, GError **error)
{
    static const Usage usage = {
        .operands = "ID|NAME...",
        .summary = "Removes recordings, and the copies of source files that were kept for them.",
        .min_operands = 1,
        .max_operands = G_MAXINT,
    };
    g_auto(StoreOptions) options = {0};
    g_autofree GOptionEntry *entries = store_option_entries(&options);
    g_auto(GStrv) words =
        options_parse(argv, &usage, (const GOptionEntry *[]){entries, NULL}, error);
    if (!words)
        return 2;
    g_autofree char *path = store_path_choose(&options, error);
    g_autoptr(Store) store = path ? store_open(path, STORE_READ, error) : NULL;
    g_autoptr(GPtrArray) recordings = store ? store_read_recordings(store, error) : NULL;
    g_autoptr(GPtrArray) chosen = recordings ? find_all(recordings, words, error) : NULL;
    if (!chosen)
        return 1;

    for (unsigned i = 0; i < chosen->len; i++) {
        const Recording *recording = chosen->pdata[i];
        if (!store_path_delete(path, options.socket, recording->id, error))
            return 1;
        printf("Deleted recording %" PRId64 "\n", recording->id);
        if (!source_forget(recording->uuid, error))
            return 1;
    }
    return 0;
}
