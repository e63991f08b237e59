#include "common/cgroup_processes.h"

#include "common/files.h"

static void add_tree(GArray *pids, const char *path)
{
    g_autofree char *text = file_read("%s/cgroup.procs", path);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        /* One outside the reader's PID namespace shows as 0. */
        pid_t pid = text_field_number(*line, "", 0);
        if (pid > 0)
            g_array_append_val(pids, pid);
    }
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *below = g_build_filename(path, name, NULL);
        if (g_file_test(below, G_FILE_TEST_IS_DIR))
            add_tree(pids, below);
    }
}

GArray *cgroup_processes(int fd)
{
    GArray *pids = g_array_new(false, false, sizeof(pid_t));
    g_autofree char *path = fd_link(fd);
    add_tree(pids, path);
    return pids;
}
