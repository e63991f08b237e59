#include "store/claim.h"

#include "common/fd.h"
#include "store/connection.h"

#include <fcntl.h>
#include <inttypes.h>

static struct flock byte_of(int64_t recording_id, short type)
{
    return (struct flock){
        .l_type = type, .l_whence = SEEK_SET, .l_start = recording_id, .l_len = 1};
}

int store_claim_recording(const Store *store, int64_t recording_id, GError **error)
{
    auto_fd fd = open(store_wal_path(store), O_WRONLY | O_CLOEXEC | O_NOFOLLOW);
    struct flock lock = byte_of(recording_id, F_WRLCK);
    if (fd >= 0 && fcntl(fd, F_OFD_SETLK, &lock) == 0)
        return g_steal_fd(&fd);
    if (errno == EAGAIN)
        (void)fail(error,
                   "another profd is writing recording %" PRId64 " of %s; stop that one first",
                   recording_id, store->path);
    else
        (void)fail_errno(error, "cannot lock %s", store_wal_path(store));
    return -1;
}

bool store_recording_is_live(const Store *store, int64_t recording_id)
{
    auto_fd fd = open(store_wal_path(store), O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    struct flock lock = byte_of(recording_id, F_RDLCK);
    return fd >= 0 && fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}
