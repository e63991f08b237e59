#include "cli/caller.h"

#include "common/error.h"

#include <grp.h>
#include <pwd.h>
#include <stdint.h>
#include <unistd.h>

/* What to go back to. */
struct CallerRights {
    bool changed;
    gid_t gid;
    gid_t *groups;
    int group_count;
};

static uint32_t id_from_sudo(const char *variable, uint32_t otherwise)
{
    const char *text = g_getenv(variable);
    guint64 id = otherwise;
    if (getuid() == 0 && text)
        g_ascii_string_to_unsigned(text, 10, 0, UINT32_MAX - 1, &id, NULL);
    return id;
}

uid_t caller_uid(void)
{
    return id_from_sudo("SUDO_UID", getuid());
}

gid_t caller_gid(void)
{
    const struct passwd *account = getpwuid(caller_uid());
    return id_from_sudo("SUDO_GID", account ? account->pw_gid : caller_uid());
}

char *caller_cache_directory(void)
{
    const char *chosen = g_getenv("XDG_CACHE_HOME");
    if (caller_uid() == getuid() || (chosen && *chosen))
        return g_build_filename(g_get_user_cache_dir(), "profd", NULL);
    const struct passwd *account = getpwuid(caller_uid());
    return account ? g_build_filename(account->pw_dir, ".cache", "profd", NULL) : NULL;
}

CallerRights *caller_rights_take(GError **error)
{
    g_autoptr(CallerRights) rights = g_new0(CallerRights, 1);
    if (caller_uid() == geteuid())
        return g_steal_pointer(&rights);

    rights->changed = true;
    rights->gid = getegid();
    rights->group_count = getgroups(0, NULL);
    rights->groups = g_new(gid_t, rights->group_count);
    rights->group_count = getgroups(rights->group_count, rights->groups);

    const struct passwd *account = getpwuid(caller_uid());
    gid_t gid = caller_gid();
    if ((account ? initgroups(account->pw_name, gid) : setgroups(0, NULL)) != 0 ||
        setegid(gid) != 0 || seteuid(caller_uid()) != 0) {
        (void)fail_errno(error, "cannot take the rights of user %u, who ran sudo", caller_uid());
        return NULL;
    }
    return g_steal_pointer(&rights);
}

void caller_rights_give_back(CallerRights *rights)
{
    /* A failure leaves the process with fewer rights, which is safe. */
    if (rights->changed && seteuid(0) == 0 && setegid(rights->gid) == 0)
        setgroups(rights->group_count, rights->groups);
    g_free(rights->groups);
    g_free(rights);
}
