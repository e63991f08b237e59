#include "store/read/profile.h"

#include "common/embed.h"
#include "store/read/column.h"
#include "store/read/key_index.h"
#include "store/read/window.h"

EMBED_TEXT(read_modules_sql, "store/read/modules.sql");
EMBED_TEXT(read_functions_sql, "store/read/functions.sql");
EMBED_TEXT(read_files_sql, "store/read/files.sql");
EMBED_TEXT(read_locations_sql, "store/read/locations.sql");
EMBED_TEXT(read_frames_sql, "store/read/frames.sql");
EMBED_TEXT(read_threads_sql, "store/read/threads.sql");
EMBED_TEXT(read_stacks_sql, "store/read/stacks.sql");
EMBED_TEXT(read_totals_sql, "store/read/totals.sql");

typedef struct ProfileSource {
    Store *store;
    GPtrArray *recordings;
    const Recording *recording; /* the one being read */
    GPtrArray *windows;         /* one for each recording */
    const Window *window;
    GStringChunk *strings;
    KeyIndex keys[READ_TABLE_COUNT];
    GArray *functions; /* of ProfileFrame, with only the function's fields */
    GArray *files;     /* of const char * */
} ProfileSource;

static GArray *array_with_blank(size_t element_size)
{
    return g_array_set_size(g_array_new(false, true, element_size), 1);
}

static Profile *profile_new(Store *store, GPtrArray *recordings)
{
    ProfileSource *source = g_new(ProfileSource, 1);
    *source = (ProfileSource){
        .store = store,
        .recordings = recordings,
        .windows = g_ptr_array_new_with_free_func((GDestroyNotify)window_free),
        .strings = g_string_chunk_new(1 << 16),
        .functions = array_with_blank(sizeof(ProfileFrame)),
        .files = array_with_blank(sizeof(char *)),
    };
    for (int table = 0; table < READ_TABLE_COUNT; table++)
        source->keys[table] = key_index_make();

    Profile *profile = g_new(Profile, 1);
    *profile = (Profile){
        .modules = array_with_blank(sizeof(ProfileModule)),
        .frames = array_with_blank(sizeof(ProfileFrame)),
        .locations = array_with_blank(sizeof(ProfileLocation)),
        .threads = array_with_blank(sizeof(ProfileThread)),
        .stacks = array_with_blank(sizeof(ProfileStack)),
        .totals = g_array_new(false, false, sizeof(ProfileTotal)),
        .covered = {INT64_MAX, INT64_MIN},
        .source = source,
    };
    return profile;
}

void profile_free(Profile *profile)
{
    ProfileSource *source = profile->source;
    GArray *arrays[] = {profile->modules, profile->frames, profile->locations, profile->threads,
                        profile->stacks,  profile->totals, source->functions,  source->files};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    for (int table = 0; table < READ_TABLE_COUNT; table++)
        key_index_clear(&source->keys[table]);
    g_ptr_array_unref(source->windows);
    g_string_chunk_free(source->strings);
    g_free(source);
    g_free(profile);
}

static uint64_t key_of(const ProfileSource *source, uint64_t id)
{
    return (uint64_t)source->recording->id << STORE_ID_BITS | id;
}

static uint32_t find(const ProfileSource *source, TableName table, uint64_t id)
{
    return id ? key_index_find(&source->keys[table], key_of(source, id)) : 0;
}

static void append(Profile *profile, TableName table, uint64_t id, GArray *rows, const void *row)
{
    key_index_add(&profile->source->keys[table], key_of(profile->source, id));
    g_array_append_vals(rows, row, 1);
}

static const char *intern(Profile *profile, const char *text)
{
    return text ? g_string_chunk_insert_const(profile->source->strings, text) : NULL;
}

static const char *text_at(Profile *profile, sqlite3_stmt *row, int column)
{
    g_autofree char *text = column_text(row, column);
    return intern(profile, text);
}

static void add_module(Profile *profile, sqlite3_stmt *row)
{
    ProfileModule module = {
        .path = text_at(profile, row, 1),
        .modified_ns = sqlite3_column_int64(row, 2),
        .level = sqlite3_column_int(row, 3),
        .problem = text_at(profile, row, 4),
        .missing_file = text_at(profile, row, 5),
        .recording_id = sqlite3_column_int64(row, 6),
        .build_id = text_at(profile, row, 7),
    };
    append(profile, MODULES, sqlite3_column_int64(row, 0), profile->modules, &module);
}

static void add_function(Profile *profile, sqlite3_stmt *row)
{
    ProfileFrame function = {
        .function = text_at(profile, row, 1),
        .symbol = text_at(profile, row, 2),
        .function_line = sqlite3_column_int64(row, 3),
    };
    append(profile, FUNCTIONS, sqlite3_column_int64(row, 0), profile->source->functions, &function);
}

static void add_file(Profile *profile, sqlite3_stmt *row)
{
    const char *path = text_at(profile, row, 1);
    append(profile, FILES, sqlite3_column_int64(row, 0), profile->source->files, &path);
}

static void add_location(Profile *profile, sqlite3_stmt *row)
{
    ProfileLocation location = {
        .module = find(profile->source, MODULES, sqlite3_column_int64(row, 1)),
        .function_start = sqlite3_column_int64(row, 2),
        .part = sqlite3_column_int(row, 3),
        .follows_body = sqlite3_column_int(row, 4),
        .unoptimized = sqlite3_column_int(row, 5),
        .address = sqlite3_column_int64(row, 6),
    };
    append(profile, LOCATIONS, sqlite3_column_int64(row, 0), profile->locations, &location);
}

static void add_frame(Profile *profile, sqlite3_stmt *row)
{
    const ProfileSource *source = profile->source;
    uint32_t function = find(source, FUNCTIONS, sqlite3_column_int64(row, 1));
    uint32_t file = find(source, FILES, sqlite3_column_int64(row, 2));
    ProfileFrame frame = g_array_index(source->functions, ProfileFrame, function);
    frame.location = find(source, LOCATIONS, sqlite3_column_int64(row, 0));
    frame.file = g_array_index(source->files, const char *, file);
    frame.line = sqlite3_column_int64(row, 3);
    frame.own = sqlite3_column_int(row, 4);
    if (!frame.location)
        return;

    ProfileLocation *location = &g_array_index(profile->locations, ProfileLocation, frame.location);
    if (!location->innermost)
        location->innermost = profile->frames->len;
    location->outermost = profile->frames->len;
    g_array_append_val(profile->frames, frame);
}

static void add_thread(Profile *profile, sqlite3_stmt *row)
{
    ProfileThread thread = {
        .tid = sqlite3_column_int64(row, 1),
        .comm = text_at(profile, row, 2),
        .process_id = key_of(profile->source, sqlite3_column_int64(row, 3)),
        .pid = sqlite3_column_int64(row, 4),
        .process_comm = text_at(profile, row, 5),
        .argv = text_at(profile, row, 6),
        .unit = text_at(profile, row, 7),
        .run = sqlite3_column_int64(row, 8),
        .host = intern(profile, profile->source->recording->host),
    };
    append(profile, THREADS, sqlite3_column_int64(row, 0), profile->threads, &thread);
}

static void take_stack(sqlite3_context *context, int count G_GNUC_UNUSED, sqlite3_value **row)
{
    Profile *profile = sqlite3_user_data(context);
    const ProfileSource *source = profile->source;
    uint64_t id = sqlite3_value_int64(row[0]) - key_of(source, 0);
    uint64_t distance = sqlite3_value_int64(row[1]);
    ProfileStack stack = {
        .callers = distance ? find(source, STACKS, id - distance) : 0,
        .location = find(source, LOCATIONS, sqlite3_value_int64(row[2])),
    };
    append(profile, STACKS, id, profile->stacks, &stack);
}

static void take_total(sqlite3_context *context, int count G_GNUC_UNUSED, sqlite3_value **row)
{
    Profile *profile = sqlite3_user_data(context);
    const ProfileSource *source = profile->source;
    const Recording *recording = source->recording;
    TimeRange bin = {recording->start_ns, recording->end_ns};
    if (recording->continuous) {
        int64_t start_ns = sqlite3_value_int64(row[4]);
        int64_t end_ns = start_ns + sqlite3_value_int64(row[5]);
        if (end_ns <= source->window->range.start_ns)
            return;
        bin = (TimeRange){MAX(start_ns, bin.start_ns), MIN(end_ns, bin.end_ns)};
    }
    profile->covered.start_ns = MIN(profile->covered.start_ns, bin.start_ns);
    profile->covered.end_ns = MAX(profile->covered.end_ns, bin.end_ns);

    int64_t samples = sqlite3_value_int64(row[2]);
    ProfileTotal total = {
        .stack = find(source, STACKS, sqlite3_value_int64(row[0])),
        .thread = find(source, THREADS, sqlite3_value_int64(row[1])),
        .samples = samples,
        .weight_ns = samples * recording->period_ns + sqlite3_value_int64(row[3]),
    };
    g_array_append_val(profile->totals, total);
}

static void bind(sqlite3_stmt *statement, const char *name, int64_t value)
{
    int index = sqlite3_bind_parameter_index(statement, name);
    if (index)
        sqlite3_bind_int64(statement, index, value);
}

static bool step_rows(Profile *profile, sqlite3_stmt *rows, void (*add)(Profile *, sqlite3_stmt *),
                      GError **error)
{
    int result;
    while ((result = store_step(profile->source->store, rows, error)) > 0)
        if (add)
            add(profile, rows);
    sqlite3_reset(rows);
    return result == 0;
}

/* The window's rows of that table. */
static bool read_rows(Profile *profile, TableName table, const char *sql,
                      void (*add)(Profile *, sqlite3_stmt *), GError **error)
{
    const ProfileSource *source = profile->source;
    g_autoptr(sqlite3_stmt) rows = store_prepare(source->store, sql, error);
    if (!rows)
        return false;
    bind(rows, ":recording", source->recording->id);
    const GArray *ranges = source->window->ids[table];
    for (guint i = 0; i < ranges->len; i++) {
        bind(rows, ":first", g_array_index(ranges, IdRange, i).first);
        bind(rows, ":last", g_array_index(ranges, IdRange, i).last);
        if (!step_rows(profile, rows, add, error))
            return false;
    }
    return true;
}

static bool read_totals(Profile *profile, GError **error)
{
    const ProfileSource *source = profile->source;
    g_autoptr(sqlite3_stmt) rows = store_prepare(source->store, read_totals_sql, error);
    if (!rows)
        return false;
    bind(rows, ":recording", source->recording->id);
    bind(rows, ":since", source->window->range.start_ns);
    bind(rows, ":until", source->window->range.end_ns);
    return step_rows(profile, rows, NULL, error);
}

/* The long tables go through an aggregate function, take(), which costs half of what stepping
 * through their rows does. */
static bool define_take(Profile *profile, void (*take)(sqlite3_context *, int, sqlite3_value **),
                        GError **error)
{
    Store *store = profile->source->store;
    return sqlite3_create_function(store_database(store), "take", -1,
                                   SQLITE_UTF8 | SQLITE_DIRECTONLY, profile, NULL, take,
                                   sqlite3_result_null) == SQLITE_OK ||
           store_fail(store, error);
}

Profile *profile_read_names(Store *store, GPtrArray *recordings, TimeRange range, GError **error)
{
    g_autoptr(Profile) profile = profile_new(store, recordings);
    ProfileSource *source = profile->source;
    for (unsigned i = 0; i < recordings->len; i++) {
        source->recording = recordings->pdata[i];
        Window *window = window_find(store, source->recording, range, error);
        if (!window)
            return NULL;
        g_ptr_array_add(source->windows, window);
        source->window = window;
        if (!read_rows(profile, MODULES, read_modules_sql, add_module, error) ||
            !read_rows(profile, FUNCTIONS, read_functions_sql, add_function, error) ||
            !read_rows(profile, FILES, read_files_sql, add_file, error) ||
            !read_rows(profile, LOCATIONS, read_locations_sql, add_location, error) ||
            !read_rows(profile, LOCATIONS, read_frames_sql, add_frame, error) ||
            !read_rows(profile, THREADS, read_threads_sql, add_thread, error))
            return NULL;
    }
    return g_steal_pointer(&profile);
}

bool profile_read_totals(Profile *profile, GError **error)
{
    ProfileSource *source = profile->source;
    for (unsigned i = 0; i < source->recordings->len; i++) {
        source->recording = source->recordings->pdata[i];
        source->window = source->windows->pdata[i];
        if (!define_take(profile, take_stack, error) ||
            !read_rows(profile, STACKS, read_stacks_sql, NULL, error) ||
            !define_take(profile, take_total, error) || !read_totals(profile, error))
            return false;
    }
    return true;
}
