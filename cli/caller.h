/* The person behind this process: under sudo, the one who ran sudo. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

uid_t caller_uid(void);
gid_t caller_gid(void);

/* The caller's folder for profd's cache, which may not exist yet. NULL if they have no home. */
char *caller_cache_directory(void);

/* While one of these lives, the process opens and creates files as the caller. */
typedef struct CallerRights CallerRights;

CallerRights *caller_rights_take(GError **error);
void caller_rights_give_back(CallerRights *rights);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallerRights, caller_rights_give_back)
