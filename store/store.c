/* Opening and closing. A file is judged by its header before SQLite runs a statement on it, since
 * the first statement may create files beside it, or recover another program's journal. */
#include "common/fd.h"
#include "store/claim.h"
#include "store/connection.h"
#include "store/migrate.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The start of every SQLite file. Numbers are big-endian. */
typedef struct {
    char magic[16];
    uint8_t before_version[44];
    uint32_t user_version;
    uint32_t incremental_vacuum;
    uint32_t application_id;
} FileHeader;

static bool may(const char *path, int mode)
{
    return faccessat(AT_FDCWD, path, mode, AT_EACCESS) == 0;
}

static bool may_create_beside(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    return may(folder, W_OK | X_OK);
}

static bool check_path(const char *path, StoreAccess access, GError **error)
{
    struct stat status;
    int failure = stat(path, &status) == 0 ? 0 : errno;
    if (failure == EACCES || (failure == 0 && !may(path, R_OK)))
        return fail(error,
                    "no permission to read %s; use sudo, or join its group (for the "
                    "system's store, profd) and log in again",
                    path);
    if (failure != 0) {
        if (errno == EACCES)
            return fail(error, "no permission to reach %s; join its group, or use sudo", path);
        if (errno != ENOENT)
            return fail(error,
                        "cannot open %s: %s; check the path, or name another store with --db", path,
                        g_strerror(errno));
        if (access != STORE_CREATE)
            return fail(error, "no store at %s; run profctl record first, or name one with --db",
                        path);
        return may_create_beside(path) ||
               fail(error, "cannot create %s: %s; choose another place with --db", path,
                    g_strerror(errno));
    }
    if (!S_ISREG(status.st_mode))
        return fail(error, "%s is %s; name a store's file with --db", path,
                    S_ISDIR(status.st_mode) ? "a directory" : "not a regular file");
    /* Root could write to a file without write permission, which its owner has asked it not to. */
    if (access != STORE_READ && (!may(path, W_OK) || !(status.st_mode & 0222)))
        return fail(error, "%s is read-only; make it writable, or name another store with --db",
                    path);
    return true;
}

static bool connect_database(Store *store, int flags, const char *parameters, GError **error)
{
    g_autofree char *escaped = g_uri_escape_string(store->path, NULL, false);
    const char *start = g_path_is_absolute(store->path) ? "" : "./";
    g_autofree char *uri = g_strdup_printf("file:%s%s?%s", start, escaped, parameters);
    sqlite3_close(store->database);
    flags |= SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(uri, &store->database, flags, NULL) != SQLITE_OK)
        return store_fail(store, error);

    /* Without these two files, a user who cannot create them cannot read the store. */
    int persist = 1;
    sqlite3_file_control(store->database, "main", SQLITE_FCNTL_PERSIST_WAL, &persist);
    sqlite3_db_config(store->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sqlite3_db_config(store->database, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_busy_timeout(store->database, STORE_PATIENCE_MS);
    return true;
}

static bool check_not_newer(const Store *store, int64_t version, GError **error)
{
    int known = schema_current()->version;
    return version <= known ||
           fail(error,
                "%s is from a newer release of profd (format %" PRId64
                ", and this one knows %d); upgrade profd, or name another store with --db",
                store->path, version, known);
}

sqlite3_file *store_database_file(const Store *store)
{
    sqlite3_file *file = NULL;
    sqlite3_file_control(store_file_connection(store), "main", SQLITE_FCNTL_FILE_POINTER, &file);
    return file;
}

/* Reads through SQLite's descriptor: closing one of our own would drop this process's locks. */
static bool check_header(const Store *store, StoreAccess access, GError **error)
{
    sqlite3_file *file = store_database_file(store);
    struct stat status;
    FileHeader header = {0};
    /* SQLite would call a file of one byte empty. */
    if (stat(store->path, &status) == 0 && status.st_size == 0)
        return access == STORE_CREATE ||
               fail(error, "%s is empty; run profctl record first, or name another store with --db",
                    store->path);
    if (file->pMethods->xRead(file, &header, sizeof header, 0) != SQLITE_OK ||
        memcmp(header.magic, "SQLite format 3", sizeof header.magic) != 0)
        return fail(error, "%s is not a database; name a profd store with --db", store->path);
    if (GUINT32_FROM_BE(header.application_id) != STORE_APPLICATION_ID)
        return fail(error, "%s is another program's database; name a profd store with --db",
                    store->path);
    return check_not_newer(store, GUINT32_FROM_BE(header.user_version), error);
}

static bool has_side_files(const Store *store)
{
    g_autofree char *index =
        g_strconcat(sqlite3_db_filename(store->database, "main"), "-shm", NULL);
    return may(store_wal_path(store), F_OK) && may(index, F_OK);
}

/* A database without a name is private, and spills into an unlinked temporary file. */
static bool read_upgraded_copy(Store *store, GError **error)
{
    store->original = g_steal_pointer(&store->database);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2("", &store->database, flags, NULL) != SQLITE_OK)
        return store_fail(store, error);
    sqlite3_db_config(store->database, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_backup *backup = sqlite3_backup_init(store->database, "main", store->original, "main");
    int result = backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(store->database);
    sqlite3_backup_finish(backup);
    if (result != SQLITE_DONE)
        return fail(error,
                    "%s has an older format, and no temporary copy could be made to read it: %s; "
                    "upgrade it with profctl vacuum, or set TMPDIR",
                    store->path, sqlite3_errstr(result));
    return schema_migrate(schema_current(), store, error) &&
           store_execute(store, "PRAGMA query_only = ON", error);
}

static bool start_reading(Store *store, GError **error)
{
    /* Nobody has a lone file open. Side files that a stranger made would lock its owner out. */
    bool writable = may(store->path, W_OK) && may_create_beside(store->path);
    if (!writable && !has_side_files(store) && store_wal_size_bytes(store) == 0 &&
        !connect_database(store, SQLITE_OPEN_READONLY, "immutable=1", error))
        return false;

    int64_t version = 0;
    if (!store_read_integer(store, "PRAGMA user_version", &version, error) ||
        !check_not_newer(store, version, error))
        return false;
    return version == schema_current()->version || read_upgraded_copy(store, error);
}

static bool check_side_files(const Store *store, GError **error)
{
    if (has_side_files(store))
        return may(store_wal_path(store), W_OK) ||
               fail(error, "%s is read-only; give it and the -shm file the permissions of %s",
                    store_wal_path(store), store->path);
    return may_create_beside(sqlite3_db_filename(store->database, "main")) ||
           fail(error, "the folder of %s is read-only; make it writable, or move the store",
                store->path);
}

/* SQLite does not wait for the lock that this needs, which a second creator may hold. */
static bool enter_wal_mode(Store *store, GError **error)
{
    for (int waited_ms = 0;; waited_ms += sqlite3_sleep(5)) {
        int result = sqlite3_exec(store->database, "PRAGMA journal_mode = WAL", NULL, NULL, NULL);
        if (result != SQLITE_BUSY || waited_ms > STORE_PATIENCE_MS)
            return result == SQLITE_OK || store_fail(store, error);
    }
}

/* A new store gets its tables before it enters WAL mode, so its header says what it is at once. */
static bool start_writing(Store *store, GError **error)
{
    static const char settings[] = "PRAGMA secure_delete = FAST;"
                                   "PRAGMA temp_store = MEMORY; PRAGMA cache_size = -4096";
    int64_t version = 0;
    if (!check_side_files(store, error) ||
        !store_read_integer(store, "PRAGMA user_version", &version, error) ||
        !check_not_newer(store, version, error) || !store_execute(store, settings, error))
        return false;
    /* A new store has nothing to lose, so one sync at the end does for all its steps. */
    bool is_new = version == 0;
    if (is_new && !store_execute(store, "PRAGMA synchronous = OFF", error))
        return false;
    if (version < schema_current()->version && !schema_migrate(schema_current(), store, error))
        return false;
    /* The read opens the log. */
    if (!enter_wal_mode(store, error) ||
        !store_execute(store, "PRAGMA synchronous = NORMAL; PRAGMA user_version", error))
        return false;
    sqlite3_file *file = store_database_file(store);
    if (is_new && file->pMethods->xSync(file, SQLITE_SYNC_NORMAL) != SQLITE_OK)
        return fail(error, "cannot write %s out; check the disk", store->path);
    sqlite3_db_config(store->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    store->accepted = true;
    store_limit_wal(store, STORE_WAL_BYTES);
    store_mark_interrupted(store);
    return true;
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

static Store *open_store(const char *path, StoreAccess access, GError **error)
{
    static const int flags[] = {
        [STORE_READ] = SQLITE_OPEN_READONLY,
        [STORE_WRITE] = SQLITE_OPEN_READWRITE,
        [STORE_CREATE] = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE,
    };
    g_autoptr(Store) store = g_new0(Store, 1);
    store->path = g_strdup(path);
    store->daemon_claim = -1;
    sqlite3_randomness(sizeof store->key_salt, &store->key_salt);
    store->statements = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, finalize);
    if (!check_path(path, access, error) || !connect_database(store, flags[access], "", error) ||
        !check_header(store, access, error))
        return NULL;
    bool started = access == STORE_READ ? start_reading(store, error) : start_writing(store, error);
    return started ? g_steal_pointer(&store) : NULL;
}

Store *store_open(const char *path, StoreAccess access, GError **error)
{
    struct stat status;
    bool creating = access == STORE_CREATE && lstat(path, &status) != 0;
    Store *store = open_store(path, access, error);
    if (!store && creating && lstat(path, &status) == 0 && status.st_size == 0)
        unlink(path);
    return store;
}

void store_close(Store *store)
{
    g_hash_table_unref(store->statements);
    /* Closing empties the log only if no other connection is open. This also does when others are
     * open but idle. */
    if (store->accepted)
        store_finish_wal(store);
    fd_clear(&store->daemon_claim);
    sqlite3_close_v2(store->database);
    sqlite3_close_v2(store->original);
    g_free(store->path);
    g_free(store);
}

const char *store_path(const Store *store)
{
    return store->path;
}

sqlite3 *store_database(const Store *store)
{
    return store->database;
}
