#include "store/claim.h"

#include "common/fd.h"

#include <fcntl.h>
#include <inttypes.h>

static struct flock byte_at(int64_t offset, short type)
{
    return (struct flock){.l_type = type, .l_whence = SEEK_SET, .l_start = offset, .l_len = 1};
}

int store_claim_recording(const Store *store, int64_t recording_id, GError **error)
{
    auto_fd fd = open(store_wal_path(store), O_WRONLY | O_CLOEXEC | O_NOFOLLOW);
    struct flock lock = byte_at(recording_id, F_WRLCK);
    if (fd >= 0 && fcntl(fd, F_OFD_SETLK, &lock) == 0)
        return g_steal_fd(&fd);
    if (errno == EAGAIN)
        (void)fail(error, "another profd is using %s; stop it, or name another store with --db",
                   store->path);
    else
        (void)fail_errno(error, "cannot lock %s", store_wal_path(store));
    return -1;
}

bool store_claim_for_daemon(Store *store, GError **error)
{
    if (store->daemon_claim < 0)
        store->daemon_claim = store_claim_recording(store, 0, error);
    return store->daemon_claim >= 0;
}

bool store_recording_is_live(const Store *store, int64_t recording_id)
{
    auto_fd fd = open(store_wal_path(store), O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    struct flock lock = byte_at(recording_id, F_RDLCK);
    return fd >= 0 && fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

void session_require_ended(Session *session)
{
    int64_t id = session->recording_id;
    if (!session_value(session, "recording_exists", NO_VALUES) && !session->error)
        (void)fail(&session->error, "no recording %" PRId64 " in %s; profctl list shows them all",
                   id, session->store->path);
    if (!session->error && store_recording_is_live(session->store, id))
        (void)fail(&session->error, "recording %" PRId64 " is still being written; stop it first",
                   id);
}

/* A writer claims its recording before it commits the row, so under the write lock an unfinished
 * row without a claim has no writer. */
void store_mark_interrupted(Store *store)
{
    Session session = session_begin(store, 0, STORE_BRIEF_WAIT_MS);
    while ((session.recording_id = session_value(&session, "next_unfinished", NO_VALUES)) != 0)
        if (!store_recording_is_live(store, session.recording_id))
            session_run(&session, "mark_interrupted", NO_VALUES);
    session_end(&session, NULL);
}
