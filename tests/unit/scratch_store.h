/* A store in a folder of its own, and a second connection that reads it as any SQL user would. */
#pragma once

#include "tests/unit/unit.h"

#include "common/clock.h"
#include "store/recording_writer.h"
#include "store/retention.h"

#include <sqlite3.h>

#define MINUTE_NS (60 * NS_PER_SECOND)
#define HOUR_NS (60 * MINUTE_NS)
#define DAY_NS (24 * HOUR_NS)
/* A midnight in 2024. */
#define SCRATCH_START_NS (20000 * DAY_NS)
#define SCRATCH_PERIOD_NS (10 * NS_PER_MS)

/* Runs a call whose last argument is `&error`, and fails the test with that error. */
#define assert_succeeds(call)                                                                      \
    do {                                                                                           \
        g_autoptr(GError) error = NULL;                                                            \
        if (!(call))                                                                               \
            fail_msg("%s: %s", #call, error ? error->message : "no error was set");                \
    } while (0)

/* The same for one that must fail, with one line that holds `words` and a remedy. */
#define assert_refused(call, words)                                                                \
    do {                                                                                           \
        g_autoptr(GError) error = NULL;                                                            \
        assert_false(call);                                                                        \
        assert_refusal(error, words);                                                              \
    } while (0)

void assert_refusal(const GError *error, const char *words);

typedef struct {
    char *folder;
    char *path;
    Store *store;
} ScratchStore;

ScratchStore *scratch_store_new(void);
/* Only the folder: `store` is NULL. */
ScratchStore *scratch_store_new_folder(void);
/* The database file alone, of a store that is closed. The copy is not opened. */
ScratchStore *scratch_store_copy(const ScratchStore *original);
void scratch_store_free(ScratchStore *scratch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ScratchStore, scratch_store_free)

void scratch_store_close(ScratchStore *scratch);
void scratch_store_reopen(ScratchStore *scratch);

/* Of the file whose name is the store's plus `suffix`; -1 if there is none. */
int64_t scratch_size_bytes(const ScratchStore *scratch, const char *suffix);

/* The result as the sqlite3 shell prints it: a line for each row, with "|" between columns. */
char *scratch_query(const ScratchStore *scratch, const char *format, ...) G_GNUC_PRINTF(2, 3);
int64_t scratch_number(const ScratchStore *scratch, const char *format, ...) G_GNUC_PRINTF(2, 3);
void assert_query(const ScratchStore *scratch, const char *sql, const char *expected);

/* SQLite's own check, then that no row refers to a missing one and that all counts add up. */
void assert_store_is_sound(const ScratchStore *scratch);

/* Writers at SCRATCH_PERIOD_NS. Address N is at once answered as line N of function "fN" in "a.c".
 * Samples for them go through scratch_sample(), or to the one that was made last. */
RecordingWriter *scratch_record(Store *store, const char *name, int64_t start_ns);
RecordingWriter *scratch_record_off_cpu(Store *store); /* from SCRATCH_START_NS */
RecordingWriter *scratch_continue(Store *store, int64_t now_ns);

/* A finished recording of that many samples, each with a stack of its own. Gives its id. */
int64_t scratch_add_recording(Store *store, const char *name, int64_t start_ns, uint64_t samples);

/* Steps until there is nothing more to do. */
void scratch_retain(Retention *retention, int64_t now_ns);

/* One sample of process `pid`, with addresses innermost first, up to a 0. */
void scratch_sample(RecordingWriter *writer, int64_t time_ns, uint32_t pid,
                    const uint64_t *addresses);
#define STACK(...) ((const uint64_t[]){__VA_ARGS__, 0})
