#include "daemon/config.h"

#include "common/clock.h"
#include "common/control.h"
#include "common/error.h"
#include "common/kernel_check.h"
#include "common/quantity.h"

#include <ini.h>
#include <sys/stat.h>

enum {
    MAX_FILE_BYTES = 64 << 10,
    MIN_STORE_BYTES = 16 << 20,
};

static const struct {
    const char *key;
    const char *default_value;
} settings[SETTING_COUNT] = {
    [SETTING_DB] = {"db", DEFAULT_STORE_PATH},
    [SETTING_SOCKET] = {"socket", DEFAULT_SOCKET_PATH},
    [SETTING_FREQ] = {"freq", "99"},
    [SETTING_MAX_SIZE] = {"max-size", "1G"},
    [SETTING_MAX_AGE] = {"max-age", "30d"},
    [SETTING_ALLOW_UNSAFE_KERNEL] = {"allow-unsafe-kernel", "no"},
};

void config_clear(Config *config)
{
    g_clear_pointer(&config->db, g_free);
    g_clear_pointer(&config->socket, g_free);
}

static bool set_path(char **path, const char *text, GError **error)
{
    if (!*text)
        return fail_usage(error, "the path is empty; give one, or leave the setting out");
    g_free(*path);
    *path = g_canonicalize_filename(text, NULL);
    return true;
}

static bool set_flag(bool *flag, const char *text, GError **error)
{
    g_autofree char *word = g_ascii_strdown(text, -1);
    *flag = g_strv_contains((const char *[]){"yes", "true", "on", "1", NULL}, word);
    return *flag || g_strv_contains((const char *[]){"no", "false", "off", "0", NULL}, word) ||
           fail_usage(error, "'%s' is neither yes nor no", text);
}

/* A slip such as "1000" or "30" would throw the history away. */
static bool set_limit(RetentionLimits *limits, Setting setting, const char *text, GError **error)
{
    if (setting == SETTING_MAX_SIZE)
        return size_parse(text, &limits->max_size_bytes, error) &&
               (limits->max_size_bytes == 0 || limits->max_size_bytes >= MIN_STORE_BYTES ||
                fail_usage(error, "'%s' is too small; give at least 16M, or 0 for no limit", text));
    if (g_regex_match_simple("[\\d ]m$", text, G_REGEX_RAW, 0))
        return fail_usage(error, "'%s' could be minutes or months; write min or months", text);
    return duration_parse(text, &limits->max_age_ns, error) &&
           (limits->max_age_ns == 0 || !g_ascii_isdigit(text[strlen(text) - 1]) ||
            fail_usage(error, "'%s' has no unit; write it as 12h or 30d, or 0 for no limit", text));
}

static bool set(Config *config, Setting setting, const char *text, GError **error)
{
    switch (setting) {
    case SETTING_DB:
        return set_path(&config->db, text, error);
    case SETTING_SOCKET:
        return set_path(&config->socket, text, error);
    case SETTING_FREQ:
        return frequency_parse(text, &config->frequency_hz, error) &&
               (config->frequency_hz == 0 || kernel_check_frequency(config->frequency_hz, error));
    case SETTING_ALLOW_UNSAFE_KERNEL:
        return set_flag(&config->allow_unsafe_kernel, text, error);
    default:
        return set_limit(&config->limits, setting, text, error);
    }
}

typedef struct {
    Config *config;
    bool seen[SETTING_COUNT];
    GError **error;
} Parser;

static bool set_from_file(Parser *parser, const char *section, const char *key, const char *value)
{
    g_autofree char *name = g_strdelimit(g_ascii_strdown(key, -1), "_", '-');
    Setting setting = 0;
    while (setting < SETTING_COUNT && !g_str_equal(name, settings[setting].key))
        setting++;

    GError **error = parser->error;
    if (g_ascii_strcasecmp(section, "profd") != 0)
        return fail(error, "it is not under [profd]; put that line above it");
    if (setting == SETTING_COUNT)
        return fail(error, "no such key; there are db, socket, freq, max-size, max-age and "
                           "allow-unsafe-kernel");
    if (parser->seen[setting])
        return fail(error, "it is set twice; remove one");
    parser->seen[setting] = true;
    if ((setting == SETTING_DB || setting == SETTING_SOCKET) && !g_path_is_absolute(value))
        return fail(error, "'%s' is not a full path; start it with /, without quotes", value);
    return set(parser->config, setting, value, error);
}

static int on_entry(void *context, const char *section, const char *key, const char *value)
{
    Parser *parser = context;
    if (set_from_file(parser, section, key, value))
        return true;
    g_prefix_error(parser->error, "%s: ", key);
    return false;
}

static bool read_file(const char *path, bool required, Config *config, GError **error)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return (errno == ENOENT && !required) || fail_errno(error, "cannot read %s", path);
    bool is_null = S_ISCHR(status.st_mode) && g_str_equal(path, "/dev/null");
    if (!(S_ISREG(status.st_mode) || is_null) || status.st_size > MAX_FILE_BYTES)
        return fail(error, "%s is not a file of at most 64 KB; give --config an INI file", path);

    g_autofree char *text = NULL;
    size_t size;
    if (!g_file_get_contents(path, &text, &size, error))
        return false;
    if (strlen(text) != size)
        return fail(error, "%s is UTF-16 or not text; save it as UTF-8", path);
    /* inih would read such a file as one line, and often as one comment. */
    if (!strchr(text, '\n'))
        g_strdelimit(text, "\r", '\n');

    ini_allow_multiline = false;
    ini_stop_on_first_error = true;
    ini_inline_comment_prefixes = ";#";
    ini_max_line = MAX_FILE_BYTES + 3;
    g_autoptr(GError) cause = NULL;
    int line = ini_parse_string(text, on_entry, &(Parser){.config = config, .error = &cause});
    return line == 0 || fail(error, "%s:%d: %s", path, line,
                             cause ? cause->message : "expected [profd] or KEY = VALUE");
}

bool config_load(const ConfigSources *sources, Config *config, GError **error)
{
    for (Setting setting = 0; setting < SETTING_COUNT; setting++)
        set(config, setting, settings[setting].default_value, NULL);
    if (!read_file(sources->path ? sources->path : DEFAULT_CONFIG_PATH, sources->path, config,
                   error))
        return false;
    for (Setting setting = 0; setting < SETTING_COUNT; setting++) {
        if (sources->values[setting] && !set(config, setting, sources->values[setting], error)) {
            g_prefix_error(error, "--%s: ", settings[setting].key);
            return false;
        }
    }
    return true;
}
