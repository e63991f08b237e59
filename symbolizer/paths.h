/* Paths as text. Nothing here looks at the file system, which may be another machine's. */
#pragma once

#include <stdbool.h>

/* `name` as seen from `directory`, which may be NULL. */
char *path_join(const char *directory, const char *name);

/* Without "." and without the ".." that can be resolved. A relative path stays relative. */
char *path_normalize(const char *path);

bool path_is_system_library(const char *path);

/* Whether this source file comes with the system or with a compiler. */
bool path_is_system_source(const char *path);
