/* Decides what a slice does. Each is one transaction, and only one that commits counts as progress.
 *
 * Past the high-water mark, relief goes through the stages below until the store is under the low
 * mark. Blocks and trees free their room at once, but threads and symbols only after a collection.
 * So relief comes in rounds: give up at most the share of the entries by which the store is too
 * large, collect, and measure again.
 */
#include "store/retention.h"

#include "common/fd.h"
#include "store/collection.h"
#include "store/discard.h"
#include "store/fold.h"
#include "store/upkeep.h"
#include "store/writer_internal.h"

/* In percent of the size limit. The rest is for the log, and for what comes in during relief. */
#define HIGH_WATER 75
#define LOW_WATER 60
#define LARGEST_FILE 85
/* With the log's share. From here on the writer stores no new stacks. */
#define CEILING 95

/* Free pages that may stay in the file, to be used again. */
#define SPARE_BYTES (INT64_C(64) << 20)
/* Room comes back a tree at a time, so a tree takes at most a few percent of the limit. */
#define LIMIT_BYTES_A_NODE 256
#define LEAST_TREE_NODES 1000
/* A slice folds about as much as half a tree has samples. Finding a bin counts as some entries. */
#define TREE_NODES_A_FOLDED_ENTRY 8
#define FOLD_COST_ENTRIES 50
/* Garbage of less than one entry in this many is not worth a collection of its own. */
#define NEGLIGIBLE_ONE_IN 8

/* After the last of these, the oldest is deleted. */
static const struct {
    int folds;
    bool spares_recent;
} stages[] = {{1, true}, {2, true}, {3, true}, {2, false}, {3, false}, {4, false}, {5, false}};

typedef struct {
    Collection collection;
    bool wants_collection;
    bool may_have_unused_trees;
    int64_t garbage_entries; /* entries changed or deleted since the last collection */
    int64_t collected_ns;
    int64_t merged_minute_ns;
    bool relieving;
    size_t stage;
    int64_t owed_entries; /* in this round */
    bool vacuuming;
} Progress;

struct Retention {
    Store *store;
    RetentionLimits limits;
    int wait_ms;
    Catalog *catalog; /* NULL while there is no always-on profile */
    Progress progress;
    Folder folder;
    bool has_folded; /* in this slice */
    bool shrunk;     /* by this slice; the file is cut only when the log is emptied */
    int64_t last_now_ns;
    int64_t trusted_ns; /* the last time that did not follow a leap of the clock */
    int64_t doubt_until_ns;
};

Retention *retention_new(Store *store, const RetentionLimits *limits, GError **error)
{
    if (!store_claim_for_daemon(store, error))
        return NULL;
    Retention *retention = g_new0(Retention, 1);
    retention->store = store;
    retention->wait_ms = STORE_BRIEF_WAIT_MS;
    /* An earlier daemon may have left some. */
    retention->progress.garbage_entries = 1;
    retention->progress.may_have_unused_trees = true;
    retention_set_limits(retention, limits);
    return retention;
}

void retention_free(Retention *retention)
{
    if (retention->catalog) {
        collection_end(retention->catalog);
        catalog_unref(retention->catalog);
    }
    folder_clear(&retention->folder);
    g_free(retention);
}

static int64_t wal_limit_bytes(const Retention *retention)
{
    int64_t share_bytes = retention->limits.max_size_bytes / 32;
    return share_bytes ? MIN(share_bytes, STORE_WAL_BYTES) : STORE_WAL_BYTES;
}

void retention_set_limits(Retention *retention, const RetentionLimits *limits)
{
    retention->limits = *limits;
    retention->progress.relieving = false;
    store_limit_wal(retention->store, wal_limit_bytes(retention));
}

void retention_request_vacuum(Retention *retention)
{
    retention->progress.wants_collection = true;
    retention->progress.vacuuming = true;
}

/* A clock that leaps ahead may be wrong, and what is merged or deleted does not come back. So
 * nothing ages until the new time has held for an hour, or the clock has been put back. */
static int64_t trusted_time_ns(Retention *retention, int64_t now_ns)
{
    if (retention->last_now_ns != 0 && now_ns - retention->last_now_ns > NS_PER_HOUR)
        retention->doubt_until_ns = now_ns + NS_PER_HOUR;
    if (now_ns >= retention->doubt_until_ns || now_ns - retention->trusted_ns <= NS_PER_HOUR) {
        retention->trusted_ns = now_ns;
        retention->doubt_until_ns = 0;
    }
    retention->last_now_ns = now_ns;
    return retention->trusted_ns;
}

static int64_t percent_of_limit(const Retention *retention, int percent)
{
    int64_t limit_bytes = retention->limits.max_size_bytes;
    return limit_bytes ? limit_bytes / 100 * percent : INT64_MAX;
}

static int64_t pages_bytes(Session *session, const char *statement)
{
    return session_value(session, statement, NO_VALUES) * STORE_PAGE_BYTES;
}

static int64_t read_used_bytes(Session *session)
{
    return pages_bytes(session, "file_pages") - pages_bytes(session, "free_pages");
}

/* In a small store, one transaction can write more to the log than its limit. */
static int64_t wal_share_bytes(const Retention *retention)
{
    return MAX(3 * wal_limit_bytes(retention),
               MIN(retention->limits.max_size_bytes / 6, STORE_WAL_BYTES));
}

static uint32_t tree_nodes(const Retention *retention)
{
    return CLAMP(percent_of_limit(retention, 100) / LIMIT_BYTES_A_NODE, LEAST_TREE_NODES,
                 TREE_CONTINUOUS_NODES);
}

static void tell_writer_its_room(const Retention *retention)
{
    Store *store = retention->store;
    Session session = session_read(store, 0);
    int64_t room_bytes = percent_of_limit(retention, CEILING) - wal_share_bytes(retention) -
                         read_used_bytes(&session);
    if (session_end(&session, NULL) && store->continuous_writer)
        recording_writer_set_room(store->continuous_writer, room_bytes, tree_nodes(retention));
}

static int64_t count_entries(Session *session)
{
    return session_value(session, "count_entries", NO_VALUES);
}

static void note_garbage(Progress *progress, int64_t entries)
{
    progress->may_have_unused_trees |= entries > 0;
    progress->garbage_entries += entries;
    progress->owed_entries -= entries;
    if (progress->relieving && progress->owed_entries <= 0 && entries > 0)
        progress->wants_collection = true;
}

/* The oldest bin or unnamed recording, if it ends by `limit_ns`. */
static bool delete_oldest(Progress *progress, Session *session, int64_t limit_ns)
{
    struct {
        int64_t id;
        int64_t end_ns;
    } oldest = {0, limit_ns};
    sqlite3_stmt *query =
        session_query(session, "unnamed_recordings", VALUES(sql_number(limit_ns)));
    while (session_next(session, query)) {
        int64_t id = sqlite3_column_int64(query, 0);
        if (oldest.id == 0 && !store_recording_is_live(session->store, id)) {
            oldest.id = id;
            oldest.end_ns = sqlite3_column_int64(query, 1);
        }
    }
    int64_t entries = bins_delete_slice(session, oldest.end_ns);
    note_garbage(progress, entries);
    if (entries != 0 || oldest.id == 0)
        return entries != 0;
    session->recording_id = oldest.id;
    progress->owed_entries = 0;
    return discard_recording(session);
}

static bool delete_unused_tree(Retention *retention, Session *session)
{
    RecordingWriter *writer = retention->store->continuous_writer;
    Progress *progress = &retention->progress;
    int64_t id =
        progress->may_have_unused_trees ? session_value(session, "unused_tree", NO_VALUES) : 0;
    progress->may_have_unused_trees = id != 0;
    if (id == 0 || (writer && !recording_writer_leave_tree(writer, id)))
        return false;
    folder_leave_tree(&retention->folder, id);
    stack_tree_delete_slice(session, id);
    return true;
}

static bool find_block_to_fold(const Progress *progress, Session *session, int64_t now_ns,
                               BlockHead *head)
{
    int64_t recent_ns = stages[progress->stage].spares_recent ? RECENT_NS : 0;
    return bins_find(session, "block_to_fold",
                     VALUES(sql_number(stages[progress->stage].folds),
                            sql_number(now_ns - recent_ns), sql_number(now_ns + recent_ns)),
                     head);
}

/* All its blocks take the same step: a later one would not find the threads that this one adds. */
static bool fold_slice(Retention *retention, Session *session, int64_t now_ns)
{
    Progress *progress = &retention->progress;
    int folds = stages[progress->stage].folds;
    BlockHead head;
    if (!retention->catalog || !find_block_to_fold(progress, session, now_ns, &head))
        return false;
    const int64_t folds_before = head.folds;
    int64_t entries = 0;
    int64_t left = tree_nodes(retention) / TREE_NODES_A_FOLDED_ENTRY;
    do {
        entries += fold_blocks(&retention->folder, &head, folds, tree_nodes(retention),
                               retention->catalog, session);
        left -= FOLD_COST_ENTRIES;
    } while (entries < left && find_block_to_fold(progress, session, now_ns, &head) &&
             head.folds == folds_before);
    retention->has_folded = true;
    /* The first fold leaves only threads behind, which are not worth a collection. */
    note_garbage(progress, folds > 1 ? entries : progress->garbage_entries == 0);
    return true;
}

static bool want_collection(Progress *progress, int64_t negligible_entries)
{
    progress->wants_collection = progress->garbage_entries > negligible_entries;
    return progress->wants_collection;
}

static bool relieve(Retention *retention, Session *session, int64_t now_ns)
{
    Progress *progress = &retention->progress;
    int64_t used_bytes = read_used_bytes(session);
    int64_t low_bytes = percent_of_limit(retention, LOW_WATER);
    if (!progress->relieving)
        progress->stage = progress->owed_entries = 0;
    bool was_relieving = progress->relieving;
    progress->relieving =
        used_bytes > (was_relieving ? low_bytes : percent_of_limit(retention, HIGH_WATER));
    if (!progress->relieving)
        return was_relieving &&
               want_collection(progress, count_entries(session) / NEGLIGIBLE_ONE_IN);

    if (progress->owed_entries <= 0)
        progress->owed_entries =
            1 + (int64_t)(count_entries(session) *
                          MAX(1 - (double)low_bytes / used_bytes, 1.0 / NEGLIGIBLE_ONE_IN));
    while (progress->stage < G_N_ELEMENTS(stages)) {
        if (fold_slice(retention, session, now_ns))
            return true;
        bool last = ++progress->stage == G_N_ELEMENTS(stages);
        if (want_collection(progress, last ? 0 : count_entries(session) / NEGLIGIBLE_ONE_IN))
            return true;
    }
    if (delete_oldest(progress, session, now_ns - RECENT_NS))
        return true;
    /* What remains is recent, has a name, or is being written. */
    progress->relieving = false;
    return false;
}

static bool shrink(Retention *retention, Session *session)
{
    int64_t free_bytes = pages_bytes(session, "free_pages");
    int64_t file_bytes = pages_bytes(session, "file_pages");
    int64_t spare_bytes = retention->limits.max_size_bytes / 4 ?: SPARE_BYTES;
    bool wanted = retention->progress.vacuuming || free_bytes > spare_bytes ||
                  file_bytes > percent_of_limit(retention, LARGEST_FILE);
    retention->shrunk = wanted && shrink_slice(session);
    return retention->shrunk;
}

/* Without pressure, what expired bins leave behind goes within a day, or the age limit. */
static bool collection_is_due(Retention *retention, int64_t now_ns)
{
    Progress *progress = &retention->progress;
    int64_t interval_ns = MIN(retention->limits.max_age_ns ?: INT64_MAX, NS_PER_DAY);
    progress->wants_collection =
        progress->garbage_entries > 0 && ABS(now_ns - progress->collected_ns) >= interval_ns;
    return progress->wants_collection;
}

/* Bins come due on the minute. */
static bool merge(Progress *progress, Session *session, int64_t now_ns)
{
    int64_t minute_ns = bin_start_ns(now_ns, 60 * NS_PER_SECOND);
    if (minute_ns != progress->merged_minute_ns && bins_merge_slice(session, now_ns))
        return true;
    progress->merged_minute_ns = minute_ns;
    return false;
}

static bool do_next(Retention *retention, Session *session, int64_t now_ns)
{
    int64_t aged_ns = trusted_time_ns(retention, now_ns);
    int64_t max_age_ns = retention->limits.max_age_ns;
    return discard_slice(session) ||
           (max_age_ns && delete_oldest(&retention->progress, session, aged_ns - max_age_ns)) ||
           merge(&retention->progress, session, aged_ns) || relieve(retention, session, now_ns) ||
           collection_is_due(retention, aged_ns) || shrink(retention, session);
}

/* Ends the session, with all that the catalog holds. */
static bool commit_catalog(Retention *retention, Session *session, GError **error)
{
    catalog_write(retention->catalog, session);
    if (!session_end(session, error))
        return false;
    catalog_committed(retention->catalog);
    return true;
}

static bool start_collection(Retention *retention, Session *session, int64_t now_ns, GError **error)
{
    RecordingWriter *writer = retention->store->continuous_writer;
    if (!(writer ? recording_writer_commit(writer, session, now_ns, error)
                 : commit_catalog(retention, session, error)))
        return false;
    Progress *progress = &retention->progress;
    progress->collection = collection_start(retention->catalog);
    progress->wants_collection = false;
    progress->garbage_entries = progress->owed_entries = 0;
    progress->collected_ns = now_ns;
    return true;
}

static bool run_slice(Retention *retention, Session *session, int64_t now_ns, bool *more,
                      GError **error)
{
    Progress *progress = &retention->progress;
    *more = true;
    retention->has_folded = false;
    if (progress->collection.phase != COLLECTION_IDLE) {
        collection_slice(&progress->collection, retention->catalog, session);
        return session_end(session, error);
    }
    /* First, as a tree keeps its symbols. */
    if (delete_unused_tree(retention, session))
        return session_end(session, error);
    if (progress->wants_collection && retention->catalog)
        return start_collection(retention, session, now_ns, error);
    *more = do_next(retention, session, now_ns);
    return retention->has_folded ? commit_catalog(retention, session, error)
                                 : session_end(session, error);
}

bool retention_step(Retention *retention, int64_t now_ns, bool *more, GError **error)
{
    Store *store = retention->store;
    *more = false;
    Session session = session_begin(store, 0, retention->wait_ms);
    if (session.busy && retention->wait_ms == STORE_BRIEF_WAIT_MS) {
        session_end(&session, NULL);
        return true;
    }
    session.recording_id = session_value(&session, "find_continuous", NO_VALUES);
    if (!retention->catalog && session.recording_id > 0)
        retention->catalog = catalog_open(&session, true);

    Progress before = retention->progress;
    bool done = run_slice(retention, &session, now_ns, more, error);
    if (!done) {
        retention->progress = before;
        folder_clear(&retention->folder);
        *more = false;
    }
    if (retention->catalog && retention->progress.collection.phase == COLLECTION_IDLE)
        collection_end(retention->catalog);
    bool vacuumed = done && !*more && retention->progress.vacuuming;
    if (vacuumed)
        retention->progress.vacuuming = false;
    bool outgrown = store_wal_size_bytes(store) > 2 * wal_limit_bytes(retention);
    if (!done || vacuumed || outgrown || retention->shrunk)
        store_empty_wal(store);
    retention->shrunk = false;
    tell_writer_its_room(retention);
    return done;
}

bool store_vacuum(Store *store, GError **error)
{
    bool is_daemon = store->daemon_claim >= 0;
    g_autoptr(Retention) retention =
        is_daemon ? NULL : retention_new(store, &(RetentionLimits){0}, NULL);
    if (!retention)
        return reclaim_all(store, error);
    retention->wait_ms = STORE_PATIENCE_MS;
    retention_request_vacuum(retention);
    /* As of the epoch, nothing is old enough to be merged. */
    bool done = true;
    for (bool more = true; more;)
        done = retention_step(retention, 0, &more, error);
    fd_clear(&store->daemon_claim);
    return done;
}
