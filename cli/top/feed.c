#include "cli/top/feed.h"

#include "cli/cost_cells.h"
#include "cli/daemon_link.h"
#include "common/clock.h"
#include "common/error.h"

#include <inttypes.h>

#define RECENT_PAST "-1min"
#define LEAST_INTERVAL_NS NS_PER_SECOND
/* A large profile is read less often, so that the view does not become its own hottest process. */
#define INTERVALS_PER_READ 20

static bool can_grow(const Selection *selection)
{
    return selection_recording(selection)->status == RECORDING_UNFINISHED ||
           selection_recording(selection)->continuous;
}

void feed_refresh(Feed *feed)
{
    feed_clear(feed);
    int64_t start_ns = clock_now_ns(CLOCK_THREAD_CPUTIME_ID);
    feed->selection = read_with_waits(feed->options, NULL, &feed->problem);
    int64_t cost_ns = clock_now_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
    int64_t interval_ns = MAX(LEAST_INTERVAL_NS, cost_ns * INTERVALS_PER_READ);
    feed->due_ns = feed->selection && !can_grow(feed->selection)
                       ? INT64_MAX
                       : clock_now_ns(CLOCK_MONOTONIC) + interval_ns;
}

static bool daemon_is_sampling(const StoreOptions *store)
{
    const char *given = store_path_given(store->db);
    g_auto(DaemonStatus) status = {0};
    return (!given || daemon_has_store(store->socket, given)) &&
           daemon_read_status(store->socket, &status, NULL) && status.figures.frequency_hz;
}

bool feed_open(Feed *feed, SelectionOptions *options, GError **error)
{
    bool chosen = options->recording || options->since || options->until;
    bool follows_daemon = !chosen && daemon_is_sampling(&options->store);
    if (follows_daemon)
        options->since = g_strdup(RECENT_PAST);
    feed->options = options;
    feed_refresh(feed);

    if (feed->selection) {
        const Recording *recording = selection_recording(feed->selection);
        if (!recording->continuous) {
            g_free(options->recording);
            options->recording = g_strdup_printf("%" PRId64, recording->id);
        }
        return true;
    }
    bool is_wrong_call = feed->problem->code == PROFD_ERROR_USAGE;
    if (follows_daemon && !is_wrong_call)
        return true;
    if (!chosen && !is_wrong_call && !store_path_given(options->store.db))
        g_prefix_error(&feed->problem,
                       "no always-on profile to watch (sudo systemctl start profd starts one): ");
    g_propagate_error(error, g_steal_pointer(&feed->problem));
    return false;
}

void feed_clear(Feed *feed)
{
    g_clear_pointer(&feed->selection, selection_free);
    g_clear_error(&feed->problem);
}
