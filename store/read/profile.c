#include "store/read/profile.h"

#include "common/embed.h"
#include "store/decimal.h"
#include "store/read/key_index.h"
#include "store/read/window.h"

EMBED_TEXT(read_modules_sql, "store/read/modules.sql");
EMBED_TEXT(read_functions_sql, "store/read/functions.sql");
EMBED_TEXT(read_files_sql, "store/read/files.sql");
EMBED_TEXT(read_locations_sql, "store/read/locations.sql");
EMBED_TEXT(read_threads_sql, "store/read/threads.sql");
EMBED_TEXT(read_futexes_sql, "store/read/futexes.sql");

typedef struct ProfileSource {
    Store *store;
    GPtrArray *recordings;
    const Recording *recording; /* the one being read */
    GPtrArray *windows;         /* one for each recording */
    Window *window;
    GStringChunk *strings;
    KeyIndex keys[TABLE_COUNT];
    GArray *functions; /* of ProfileFrame, with only the function's fields */
    GArray *files;     /* of const char * */
} ProfileSource;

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
    for (int table = 0; table < TABLE_COUNT; table++)
        source->keys[table] = key_index_make();

    Profile *profile = g_new(Profile, 1);
    *profile = (Profile){
        .modules = array_with_blank(sizeof(ProfileModule)),
        .frames = array_with_blank(sizeof(ProfileFrame)),
        .locations = array_with_blank(sizeof(ProfileLocation)),
        .threads = array_with_blank(sizeof(ProfileThread)),
        .stacks = array_with_blank(sizeof(ProfileStack)),
        .totals = g_array_new(false, false, sizeof(ProfileTotal)),
        .futexes = g_array_new(false, false, sizeof(ProfileFutex)),
        .covered = {INT64_MAX, INT64_MIN},
        .source = source,
    };
    return profile;
}

void profile_free(Profile *profile)
{
    ProfileSource *source = profile->source;
    GArray *arrays[] = {profile->modules,  profile->frames, profile->locations,
                        profile->threads,  profile->stacks, profile->totals,
                        source->functions, source->files,   profile->futexes};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    for (int table = 0; table < TABLE_COUNT; table++)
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

static uint32_t find(const ProfileSource *source, Table table, uint64_t id)
{
    return id ? key_index_find(&source->keys[table], key_of(source, id)) : 0;
}

uint32_t profile_thread_index(const Profile *profile, int64_t recording_id, int64_t id)
{
    return key_index_find(&profile->source->keys[TABLE_THREAD],
                          (uint64_t)recording_id << STORE_ID_BITS | id);
}

uint32_t profile_location_index(const Profile *profile, int64_t recording_id, int64_t id)
{
    return key_index_find(&profile->source->keys[TABLE_LOCATION],
                          (uint64_t)recording_id << STORE_ID_BITS | id);
}

static void append(Profile *profile, Table table, uint64_t id, GArray *rows, const void *row)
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
    const char *bytes = column_text(row, column);
    if (!bytes || g_utf8_validate(bytes, -1, NULL))
        return intern(profile, bytes);
    g_autofree char *text = g_utf8_make_valid(bytes, -1);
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
        .identity = text_at(profile, row, 8),
    };
    append(profile, TABLE_MODULE, sqlite3_column_int64(row, 0), profile->modules, &module);
}

static void add_function(Profile *profile, sqlite3_stmt *row)
{
    ProfileFrame function = {
        .function = text_at(profile, row, 1),
        .symbol = text_at(profile, row, 2),
        .function_line = sqlite3_column_int64(row, 3),
    };
    append(profile, TABLE_FUNCTION, sqlite3_column_int64(row, 0), profile->source->functions,
           &function);
}

static void add_file(Profile *profile, sqlite3_stmt *row)
{
    const char *path = text_at(profile, row, 1);
    append(profile, TABLE_FILE, sqlite3_column_int64(row, 0), profile->source->files, &path);
}

/* Of the location that is added next. */
static void add_frame(Profile *profile, const InlinedFrame *stored)
{
    const ProfileSource *source = profile->source;
    ProfileFrame frame = g_array_index(source->functions, ProfileFrame,
                                       find(source, TABLE_FUNCTION, stored->function));
    frame.location = profile->locations->len;
    frame.file = g_array_index(source->files, const char *, find(source, TABLE_FILE, stored->file));
    frame.line = stored->line;
    frame.own = stored->own;
    g_array_append_val(profile->frames, frame);
}

static void add_location(Profile *profile, sqlite3_stmt *row)
{
    ProfileLocation location = {
        .module = find(profile->source, TABLE_MODULE, sqlite3_column_int64(row, 1)),
        .function_start = sqlite3_column_int64(row, 2),
        .part = sqlite3_column_int(row, 3),
        .follows_body = sqlite3_column_int(row, 4),
        .unoptimized = sqlite3_column_int(row, 5),
        .address = sqlite3_column_int64(row, 11),
        .role = sqlite3_column_int(row, 12),
        .innermost = profile->frames->len,
    };
    const char *inlined = column_text(row, 10);
    for (InlinedFrame frame; inlined_frame_next(&inlined, &frame);)
        add_frame(profile, &frame);
    location.outermost = profile->frames->len;
    add_frame(profile, &(InlinedFrame){sqlite3_column_int64(row, 6), sqlite3_column_int64(row, 7),
                                       sqlite3_column_int64(row, 8), sqlite3_column_int(row, 9)});
    append(profile, TABLE_LOCATION, sqlite3_column_int64(row, 0), profile->locations, &location);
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
        .process_end_ns = sqlite3_column_int64(row, 9),
        .host = intern(profile, profile->source->recording->host),
    };
    append(profile, TABLE_THREAD, sqlite3_column_int64(row, 0), profile->threads, &thread);
}

static void add_futex(Profile *profile, sqlite3_stmt *row)
{
    int64_t time_ns = sqlite3_column_int64(row, 0);
    ProfileFutex futex = {
        .time_ns = time_ns,
        .thread = find(profile->source, TABLE_THREAD, sqlite3_column_int64(row, 1)),
        .variable = find(profile->source, TABLE_LOCATION, sqlite3_column_int64(row, 2)),
        .call = {.address = sqlite3_column_int64(row, 3),
                 .operation = sqlite3_column_int64(row, 4),
                 .expected = sqlite3_column_int64(row, 5),
                 .owner_tid = sqlite3_column_int64(row, 6),
                 .since_ns = time_ns - sqlite3_column_int64(row, 7),
                 .stands_for = sqlite3_column_int64(row, 8)},
    };
    g_array_append_val(profile->futexes, futex);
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
        add(profile, rows);
    sqlite3_reset(rows);
    return result == 0;
}

/* The window's rows of that table. */
static bool read_rows(Profile *profile, Table table, const char *sql,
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

static bool read_futexes(Profile *profile, GError **error)
{
    g_autoptr(sqlite3_stmt) rows = store_prepare(profile->source->store, read_futexes_sql, error);
    if (rows)
        bind(rows, ":recording", profile->source->recording->id);
    return rows && step_rows(profile, rows, add_futex, error);
}

/* For each id, the index of its row. */
static uint32_t *indices_of(const ProfileSource *source, Table table, const GArray *ids)
{
    uint32_t *indices = g_new(uint32_t, ids->len);
    for (guint i = 0; i < ids->len; i++)
        indices[i] = find(source, table, g_array_index(ids, int64_t, i));
    return indices;
}

/* Moves the elements past the blank, if there is one. The first recording's need no copy. */
static void move_elements(GArray **to, GArray **from, guint blanks)
{
    GArray *source = *from;
    if ((*to)->len > blanks) {
        g_array_append_vals(*to, source->data + (size_t)blanks * g_array_get_element_size(source),
                            source->len - blanks);
        return;
    }
    *from = *to;
    *to = source;
}

static void add_totals(Profile *profile, StoredTotals *stored)
{
    const ProfileSource *source = profile->source;
    g_autofree uint32_t *locations = indices_of(source, TABLE_LOCATION, stored->location_ids);
    g_autofree uint32_t *threads = indices_of(source, TABLE_THREAD, stored->thread_ids);
    uint32_t shift = profile->stacks->len - 1;
    for (guint i = 1; i < stored->stacks->len; i++) {
        ProfileStack *stack = &g_array_index(stored->stacks, ProfileStack, i);
        stack->callers += stack->callers ? shift : 0;
        stack->location = locations[stack->location];
    }
    for (guint i = 0; i < stored->totals->len; i++) {
        ProfileTotal *total = &g_array_index(stored->totals, ProfileTotal, i);
        total->stack += total->stack ? shift : 0;
        total->thread = threads[total->thread];
    }
    move_elements(&profile->stacks, &stored->stacks, 1);
    move_elements(&profile->totals, &stored->totals, 0);
    profile->covered.start_ns = MIN(profile->covered.start_ns, stored->covered.start_ns);
    profile->covered.end_ns = MAX(profile->covered.end_ns, stored->covered.end_ns);
}

Profile *profile_read_names(Store *store, GPtrArray *recordings, ProfileQuery query, GError **error)
{
    g_autoptr(Profile) profile = profile_new(store, recordings);
    ProfileSource *source = profile->source;
    for (unsigned i = 0; i < recordings->len; i++) {
        source->recording = recordings->pdata[i];
        Window *window = window_find(store, source->recording, query, error);
        if (!window)
            return NULL;
        g_ptr_array_add(source->windows, window);
        source->window = window;
        if (!read_rows(profile, TABLE_MODULE, read_modules_sql, add_module, error) ||
            !read_rows(profile, TABLE_FUNCTION, read_functions_sql, add_function, error) ||
            !read_rows(profile, TABLE_FILE, read_files_sql, add_file, error) ||
            !read_rows(profile, TABLE_LOCATION, read_locations_sql, add_location, error) ||
            !read_rows(profile, TABLE_THREAD, read_threads_sql, add_thread, error))
            return NULL;
    }
    return g_steal_pointer(&profile);
}

bool profile_read_totals(Profile *profile, GError **error)
{
    ProfileSource *source = profile->source;
    for (unsigned i = 0; i < source->recordings->len; i++) {
        source->recording = source->recordings->pdata[i];
        Window *window = source->windows->pdata[i];
        Session session = session_read(source->store, source->recording->id);
        if (!window->stored)
            window->stored = stored_totals_read(&session, source->recording, window->query);
        if (!session_end(&session, error))
            return false;
        add_totals(profile, window->stored);
        g_clear_pointer(&window->stored, stored_totals_free);
        if (window->query.states >> STATE_WAKING && !read_futexes(profile, error))
            return false;
    }
    return true;
}
