#include "analysis/stack_chart.h"

#include "common/clock.h"

#define STRETCHES 256
#define LENGTH_CLASSES 64

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* The stacks by function, as a tree whose root is path 0. */
typedef struct {
    uint32_t parent;
    uint32_t function;
    uint32_t depth; /* the root's is 0 */
    uint32_t rank;  /* in preorder */
    uint32_t size;  /* of its subtree */
} Path;

typedef struct {
    const Profile *profile;
    GArray *paths;
    uint32_t *path_of_stack;
    GArray *starts;                  /* of the open slices, by depth */
    uint64_t counts[LENGTH_CLASSES]; /* of slices, by the bits of their length */
    GArray *slices;                  /* NULL while they are only counted */
    int64_t shortest_ns;
} Drawing;

static Path *path_at(const Drawing *drawing, uint32_t index)
{
    return &g_array_index(drawing->paths, Path, index);
}

static uint32_t extend_path(Drawing *drawing, GHashTable *known, uint32_t parent, uint32_t function)
{
    void *key = GSIZE_TO_POINTER((uint64_t)parent << 32 | (uint32_t)(function + parent * 40503));
    uint32_t index = GPOINTER_TO_UINT(g_hash_table_lookup(known, key));
    if (index)
        return index;
    Path path = {parent, function, path_at(drawing, parent)->depth + 1, .size = 1};
    g_hash_table_insert(known, key, GUINT_TO_POINTER(drawing->paths->len));
    return g_array_append_val(drawing->paths, path)->len - 1;
}

static void rank_paths(const Drawing *drawing)
{
    for (uint32_t i = drawing->paths->len - 1; i > 0; i--) {
        Path *path = path_at(drawing, i), *parent = path_at(drawing, path->parent);
        path->rank = parent->size; /* within its parent, for now */
        parent->size += path->size;
    }
    for (uint32_t i = 1; i < drawing->paths->len; i++)
        path_at(drawing, i)->rank += path_at(drawing, path_at(drawing, i)->parent)->rank;
}

static void find_paths(Drawing *drawing, const FunctionTable *table)
{
    const Profile *profile = drawing->profile;
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    g_array_append_vals(drawing->paths, &(Path){.size = 1}, 1);
    for (uint32_t i = 1; i < profile->stacks->len; i++) {
        ProfileStack stack = g_array_index(profile->stacks, ProfileStack, i);
        const ProfileLocation *location = profile_location(profile, stack.location);
        uint32_t path = drawing->path_of_stack[stack.callers];
        for (uint32_t frame = location->outermost + 1; frame-- > location->innermost;)
            path = extend_path(drawing, known, path, table->of_frame[frame]);
        drawing->path_of_stack[i] = path;
    }
    rank_paths(drawing);
}

static int compare_threads(const Profile *profile, const ProfileTotal *a, const ProfileTotal *b)
{
    const ProfileThread *one = profile_thread(profile, a->thread);
    const ProfileThread *other = profile_thread(profile, b->thread);
    return ORDER(one->pid, other->pid) ?: ORDER(one->tid, other->tid);
}

static int compare_times(const void *one, const void *other, void *profile)
{
    const ProfileTotal *a = one, *b = other;
    return compare_threads(profile, a, b) ?: ORDER(a->time_ns, b->time_ns);
}

static int compare_stacks(const void *one, const void *other, void *context)
{
    const Drawing *drawing = context;
    const ProfileTotal *a = one, *b = other;
    return ORDER(path_at(drawing, drawing->path_of_stack[a->stack])->rank,
                 path_at(drawing, drawing->path_of_stack[b->stack])->rank);
}

/* Puts them end to end from the first one's time, in order of their stacks. */
static void regroup(Drawing *drawing, ProfileTotal *totals, size_t count, double scale)
{
    int64_t time_ns = totals[0].time_ns;
    qsort_r(totals, count, sizeof *totals, compare_stacks, drawing);
    for (size_t i = 0; i < count; time_ns += totals[i++].weight_ns) {
        totals[i].time_ns = time_ns;
        totals[i].weight_ns = (int64_t)((double)totals[i].weight_ns * scale);
    }
}

/* A thread that stands for many, and a count of events, may weigh more than the bin is wide. Gives
 * how many totals the first one's bin has. */
static size_t lay_out_bin(Drawing *drawing, ProfileTotal *totals, size_t most)
{
    size_t count = 0;
    int64_t weight_ns = 0, width_ns = totals[0].span_s * NS_PER_SECOND;
    for (; count < most && !compare_times(totals, &totals[count], (void *)drawing->profile);
         count++)
        weight_ns += totals[count].weight_ns;
    if (count < most && !compare_threads(drawing->profile, totals, &totals[count]))
        width_ns = MIN(width_ns, totals[count].time_ns - totals[0].time_ns);
    regroup(drawing, totals, count, (double)width_ns / (double)MAX(weight_ns, width_ns));
    return count;
}

/* A timer is not exact, so a sample reaches a little further to meet the next. */
static void lay_out_sample(ProfileTotal *total, const ProfileTotal *next, bool counts_time)
{
    bool is_sampled = total->state == STATE_CPU;
    if (is_sampled && !counts_time)
        total->weight_ns = NS_PER_MS;
    int64_t reach_ns = total->weight_ns + (is_sampled && counts_time ? total->weight_ns / 4 : 0);
    if (next && next->time_ns - total->time_ns <= reach_ns)
        total->weight_ns = next->time_ns - total->time_ns;
}

static void lay_out(Drawing *drawing, GArray *array, bool counts_time)
{
    g_array_sort_with_data(array, compare_times, (void *)drawing->profile);
    ProfileTotal *total = (ProfileTotal *)array->data, *end = total + array->len;
    while (total < end) {
        if (total->span_s) {
            total += lay_out_bin(drawing, total, end - total);
            continue;
        }
        bool has_next = total + 1 < end && !compare_threads(drawing->profile, total, total + 1);
        lay_out_sample(total, has_next ? total + 1 : NULL, counts_time);
        total++;
    }
}

/* A long wait stays where it is. */
static void regroup_stretches(Drawing *drawing, GArray *array, int64_t stretch_ns)
{
    ProfileTotal *first = (ProfileTotal *)array->data, *end = first + array->len;
    for (ProfileTotal *next; first < end; first = next) {
        for (next = first + 1; next < end && !compare_threads(drawing->profile, first, next) &&
                               next->time_ns + next->weight_ns - first->time_ns <= stretch_ns;)
            next++;
        regroup(drawing, first, next - first, 1);
    }
}

/* Ends the open slices that `path` does not lie under, and gives the innermost that stays. */
static uint32_t close_slices(Drawing *drawing, uint32_t open, uint32_t path,
                             const ProfileTotal *last)
{
    uint32_t rank = path_at(drawing, path)->rank;
    for (const Path *at; at = path_at(drawing, open), rank - at->rank >= at->size;
         open = at->parent) {
        TimeRange range = {g_array_index(drawing->starts, int64_t, at->depth - 1),
                           last->time_ns + last->weight_ns};
        int64_t length_ns = range.end_ns - range.start_ns;
        drawing->counts[g_bit_storage(length_ns) - 1]++;
        if (drawing->slices && length_ns >= drawing->shortest_ns)
            g_array_append_vals(drawing->slices,
                                &(ChartSlice){range, last->thread, at->function, at->depth - 1}, 1);
    }
    return open;
}

/* Gives the number of slices, with those that are too short. */
static uint64_t draw(Drawing *drawing, const GArray *totals)
{
    memset(drawing->counts, 0, sizeof drawing->counts);
    uint32_t open = 0;
    const ProfileTotal *last = NULL;
    for (guint i = 0; i < totals->len; i++) {
        const ProfileTotal *total = &g_array_index(totals, ProfileTotal, i);
        if (total->weight_ns <= 0)
            continue;
        uint32_t path = drawing->path_of_stack[total->stack];
        bool goes_on = last && !compare_threads(drawing->profile, last, total) &&
                       last->time_ns + last->weight_ns == total->time_ns;
        if (last)
            open = close_slices(drawing, open, goes_on ? path : 0, last);
        g_array_set_size(drawing->starts, path_at(drawing, open)->depth);
        while (drawing->starts->len < path_at(drawing, path)->depth)
            g_array_append_val(drawing->starts, total->time_ns);
        open = path;
        last = total;
    }
    if (last)
        close_slices(drawing, open, 0, last);
    uint64_t count = 0;
    for (int bits = 0; bits < LENGTH_CLASSES; bits++)
        count += drawing->counts[bits];
    return count;
}

static bool has_bins(const GArray *totals)
{
    return totals->len && g_array_index(totals, ProfileTotal, 0).span_s;
}

StackChart *stack_chart_new(const FunctionTable *table, bool counts_time, uint32_t most_slices)
{
    const Profile *profile = table->calls->profile;
    g_autoptr(GArray) paths = g_array_new(false, false, sizeof(Path));
    g_autoptr(GArray) starts = g_array_new(false, false, sizeof(int64_t));
    g_autofree uint32_t *path_of_stack = g_new0(uint32_t, profile->stacks->len);
    Drawing drawing = {profile, paths, path_of_stack, .starts = starts};
    find_paths(&drawing, table);

    StackChart *chart = g_new0(StackChart, 1);
    chart->totals = g_array_copy(profile->totals);
    lay_out(&drawing, chart->totals, counts_time);
    g_autoptr(GArray) totals = g_array_copy(chart->totals);
    uint64_t count = draw(&drawing, totals);
    if (count > most_slices && !has_bins(totals)) {
        chart->stretch_ns = (profile->covered.end_ns - profile->covered.start_ns) / STRETCHES;
        regroup_stretches(&drawing, totals, chart->stretch_ns);
        count = draw(&drawing, totals);
    }
    for (int bits = 0; count > most_slices && bits < LENGTH_CLASSES - 2; bits++) {
        count -= drawing.counts[bits];
        chart->shortest_ns = drawing.shortest_ns = INT64_C(2) << bits;
    }
    chart->slices = drawing.slices = g_array_new(false, false, sizeof(ChartSlice));
    draw(&drawing, totals);
    return chart;
}

void stack_chart_free(StackChart *chart)
{
    g_array_unref(chart->slices);
    g_array_unref(chart->totals);
    g_free(chart);
}
