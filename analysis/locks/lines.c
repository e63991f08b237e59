#include "analysis/locks/lines.h"

GArray *wait_lines_new(void)
{
    return g_array_new(false, false, sizeof(WaitLine));
}

WaitLine wait_line_of(const Steps *steps, const Step *step, int64_t weight_ns)
{
    return (WaitLine){
        .frame = steps->sites[step->stack].own,
        .via = steps->sites[step->stack].via,
        .state = step->state,
        .kind = step->state == STATE_BLOCKED ? step->kind : WAIT_OTHER,
        .weight_ns = weight_ns,
    };
}

/* Equal strings of a profile are the same pointer. */
static int compare_strings(const char *a, const char *b)
{
    return a == b ? 0 : g_strcmp0(a, b);
}

static int compare_functions(const Profile *profile, uint32_t left, uint32_t right)
{
    const ProfileFrame *a = profile_frame(profile, left), *b = profile_frame(profile, right);
    return compare_strings(a->function, b->function)
               ?: compare_strings(profile_module_of(profile, a)->path,
                                  profile_module_of(profile, b)->path);
}

int wait_lines_compare_frames(const Profile *profile, uint32_t left, uint32_t right)
{
    const ProfileFrame *a = profile_frame(profile, left), *b = profile_frame(profile, right);
    return left == right ? 0
                         : ORDER(a->line, b->line)
                               ?: compare_strings(a->file, b->file)
                                      ?: compare_functions(profile, left, right);
}

static int compare_lines(const void *left, const void *right, void *profile)
{
    const WaitLine *a = left, *b = right;
    int order = a->state - b->state ?: a->kind - b->kind ?: ORDER(a->tid, b->tid);
    order = order ?: !a->caller - !b->caller;
    if (order)
        return order;
    return a->caller ? compare_functions(profile, a->frame, b->frame)
                     : wait_lines_compare_frames(profile, a->frame, b->frame);
}

static int compare_weights(const void *left, const void *right)
{
    return ORDER(((const WaitLine *)right)->weight_ns, ((const WaitLine *)left)->weight_ns);
}

static void absorb(WaitLine *sum, const WaitLine *line, const Profile *profile)
{
    sum->weight_ns += line->weight_ns;
    if (compare_functions(profile, sum->via, line->via))
        sum->via = 0;
    if (wait_lines_compare_frames(profile, sum->caller, line->caller))
        sum->caller = sum->frame;
}

void wait_lines_merge(GArray *lines, const Profile *profile)
{
    g_array_sort_with_data(lines, compare_lines, (void *)profile);
    WaitLine *all = (WaitLine *)lines->data;
    unsigned kept = 0;
    for (unsigned i = 0; i < lines->len; i++) {
        if (all[i].weight_ns <= 0)
            continue;
        if (kept && !compare_lines(&all[kept - 1], &all[i], (void *)profile))
            absorb(&all[kept - 1], &all[i], profile);
        else
            all[kept++] = all[i];
    }
    g_array_set_size(lines, kept);
    g_array_sort(lines, compare_weights);
}

int64_t wait_lines_weigh(GArray *lines)
{
    int64_t weight_ns = 0;
    for (unsigned i = 0; i < lines->len; i++)
        weight_ns += wait_line(lines, i)->weight_ns;
    return weight_ns;
}
