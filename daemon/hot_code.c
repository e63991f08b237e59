#include "daemon/hot_code.h"

#include "common/clock.h"
#include "daemon/binary.h"

enum {
    COUNTED_FRAMES = 12,
    FIRST_SAMPLES = 1000, /* of a round; after them, callers are counted in one sample */
    CALLER_STRIDE = 16,   /* of this many */
    LEAF_SCORE = 64,      /* a caller scores 1: calls gather on far fewer addresses */
    LEAST_SHARE = 10000,  /* an address needs one sample in this many, or as a caller its worth */
    FIRST_ROOM_BYTES = 32 << 10,
    ROOM_BYTES_A_SAMPLE = 2,
    MOST_ROOM_BYTES = 128 << 10,
    ROW_BYTES = 48,
};
static const int64_t round_every_ns = 10 * NS_PER_SECOND;
static const int64_t round_patience_ns = 3 * NS_PER_SECOND;

typedef struct {
    Binary *binary; /* a reference, in all but a key for looking up */
    uint64_t address;
    uint64_t score;
} Spot;

struct HotCode {
    bool only_public;
    GHashTable *spots; /* counted since the last round began */
    uint64_t samples;  /* likewise */
    int64_t room_bytes;
    GHashTable *kept; /* by a module's key: an array of CodeExtent */
    RecordingWriter *writer;
    GPtrArray *round; /* of Spot, the hottest last; NULL between rounds */
    int64_t round_began_ns;
};

static guint spot_hash(const void *pointer)
{
    const Spot *spot = pointer;
    return spot->address ^ g_direct_hash(spot->binary);
}

static gboolean spot_equal(const void *one, const void *other)
{
    const Spot *first = one, *second = other;
    return first->address == second->address && first->binary == second->binary;
}

static void spot_free(void *spot)
{
    binary_unref(((Spot *)spot)->binary);
    g_free(spot);
}

HotCode *hot_code_new(bool only_public)
{
    HotCode *hot = g_new(HotCode, 1);
    *hot = (HotCode){
        .only_public = only_public,
        .spots = g_hash_table_new_full(spot_hash, spot_equal, spot_free, NULL),
        .room_bytes = FIRST_ROOM_BYTES,
        .kept = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        .round_began_ns = clock_now_ns(CLOCK_MONOTONIC),
    };
    return hot;
}

void hot_code_free(HotCode *hot)
{
    g_assert(!hot->round);
    g_hash_table_unref(hot->spots);
    g_hash_table_unref(hot->kept);
    g_free(hot);
}

static void add_score(HotCode *hot, Spot wanted)
{
    Spot *spot = g_hash_table_lookup(hot->spots, &wanted);
    if (spot) {
        spot->score += wanted.score;
        return;
    }
    binary_ref(wanted.binary);
    g_hash_table_add(hot->spots, g_memdup2(&wanted, sizeof wanted));
}

void hot_code_count(HotCode *hot, const StackEntry *entries, size_t count)
{
    uint64_t stride = hot->samples < FIRST_SAMPLES ? 1 : CALLER_STRIDE;
    size_t most = hot->samples++ % stride == 0 ? COUNTED_FRAMES : 1;
    for (size_t i = 0, counted = 0; i < count && counted < most; i++) {
        Binary *binary = binary_of_module(entries[i].module);
        if (!binary || !binary_has_code(binary))
            continue;
        uint64_t address = entries[i].address - (entries[i].role == ROLE_CALLER);
        if (!hot->only_public || binary_is_public(binary))
            add_score(hot, (Spot){binary, address, counted == 0 ? LEAF_SCORE : stride});
        counted++;
    }
}

static GArray *kept_of(HotCode *hot, const Binary *binary)
{
    void *key = GSIZE_TO_POINTER(binary_module(binary)->key);
    GArray *extents = g_hash_table_lookup(hot->kept, key);
    if (!extents) {
        extents = g_array_new(false, false, sizeof(CodeExtent));
        g_hash_table_insert(hot->kept, key, extents);
    }
    return extents;
}

static bool is_wanted(HotCode *hot, const Spot *spot)
{
    const GArray *extents = kept_of(hot, spot->binary);
    for (unsigned i = 0; i < extents->len; i++)
        if (code_extent_holds(g_array_index(extents, CodeExtent, i), spot->address))
            return false;
    return binary_has_code(spot->binary);
}

static void on_code(GBytes *packed, void *context);

/* The spot stays in the round until its answer has come. */
static void ask_for_next(HotCode *hot)
{
    GPtrArray *round = hot->round;
    bool may_go_on = hot->room_bytes > 0 &&
                     clock_now_ns(CLOCK_MONOTONIC) < hot->round_began_ns + round_patience_ns;
    for (; may_go_on && round->len > 0; g_ptr_array_remove_index(round, round->len - 1)) {
        const Spot *spot = round->pdata[round->len - 1];
        if (is_wanted(hot, spot)) {
            binary_read_code(spot->binary, spot->address, on_code, hot);
            return;
        }
    }
    g_clear_pointer(&hot->round, g_ptr_array_unref);
}

/* A failure costs room too, which bounds how often code without functions is asked about. */
static void on_code(GBytes *packed, void *context)
{
    HotCode *hot = context;
    Spot *spot = g_ptr_array_steal_index(hot->round, hot->round->len - 1);
    hot->room_bytes -= ROW_BYTES;
    if (packed) {
        CodeExtent extent = function_code_extent(packed);
        g_array_append_val(kept_of(hot, spot->binary), extent);
        hot->room_bytes -= (int64_t)g_bytes_get_size(packed);
        recording_writer_add_code(hot->writer, binary_module(spot->binary), extent.address,
                                  extent.size_bytes, packed);
    }
    spot_free(spot);
    ask_for_next(hot);
}

static int compare_scores(const void *one, const void *other)
{
    const Spot *first = *(Spot *const *)one, *second = *(Spot *const *)other;
    return (first->score > second->score) - (first->score < second->score);
}

static GPtrArray *take_hottest(HotCode *hot)
{
    GPtrArray *hottest = g_ptr_array_new_with_free_func(spot_free);
    GHashTableIter spots;
    g_hash_table_iter_init(&spots, hot->spots);
    for (void *spot; g_hash_table_iter_next(&spots, &spot, NULL);) {
        if (((Spot *)spot)->score * LEAST_SHARE >= hot->samples * LEAF_SCORE) {
            g_ptr_array_add(hottest, spot);
            g_hash_table_iter_steal(&spots);
        }
    }
    g_hash_table_remove_all(hot->spots);
    g_ptr_array_sort(hottest, compare_scores);
    return hottest;
}

void hot_code_keep(HotCode *hot, RecordingWriter *writer, bool last)
{
    int64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
    if (hot->round || hot->samples == 0 || (!last && now_ns < hot->round_began_ns + round_every_ns))
        return;
    hot->writer = writer;
    hot->round_began_ns = now_ns;
    hot->round = take_hottest(hot);
    hot->room_bytes =
        MIN(hot->room_bytes + (int64_t)hot->samples * ROOM_BYTES_A_SAMPLE, MOST_ROOM_BYTES);
    hot->samples = 0;
    ask_for_next(hot);
}

bool hot_code_is_idle(const HotCode *hot)
{
    return !hot->round;
}
