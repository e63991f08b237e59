/* The daemon's settings: the defaults, then the configuration file, then the command line. */
#pragma once

#include "store/retention.h"

typedef struct {
    char *db;
    char *socket;
    uint32_t frequency_hz;
    RetentionLimits limits;
    bool allow_unsafe_kernel;
} Config;

void config_clear(Config *config);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Config, config_clear)

typedef enum {
    SETTING_DB,
    SETTING_SOCKET,
    SETTING_FREQ,
    SETTING_MAX_SIZE,
    SETTING_MAX_AGE,
    SETTING_ALLOW_UNSAFE_KERNEL,
    SETTING_COUNT,
} Setting;

/* The command line, kept for reloads. NULL for what it does not say. */
typedef struct {
    const char *path; /* of a file that must exist; by default the system's, which need not */
    const char *values[SETTING_COUNT];
} ConfigSources;

/* `config` is all zero before, and is to be cleared after a failure too. */
bool config_load(const ConfigSources *sources, Config *config, GError **error);
