#include "symbolizer/places/region.h"

#include "common/error.h"

void region_clear(Region *region)
{
    g_free(region->holds);
    g_free(region->is_above);
}

uint32_t *steps_by_rank(const Graph *graph)
{
    uint32_t *order = g_new0(uint32_t, graph->count);
    for (uint32_t i = 0; i < graph->count; i++)
        order[graph->steps[i].rank] = i;
    return order;
}

bool all_before_passed(const Graph *graph, uint32_t step, const bool *passed)
{
    const Step *here = &graph->steps[step];
    bool has_any = false;
    for (size_t i = 0; i < here->previous->len; i++) {
        uint32_t before = step_at(here->previous, i);
        if (graph->steps[before].rank >= here->rank ||
            graph->steps[before].is_reached != here->is_reached)
            continue;
        if (!passed[before])
            return false;
        has_any = true;
    }
    return has_any;
}

static bool *as_flags(const Graph *graph, const GArray *steps)
{
    bool *flags = g_new0(bool, graph->count);
    for (size_t i = 0; i < steps->len; i++)
        flags[step_at(steps, i)] = true;
    return flags;
}

static bool has_effect(const Step *step)
{
    return step->effect != EFFECT_NONE && !(step->effect == EFFECT_STORE && step->stores_in_frame);
}

/* The head is left out, where the rows of what comes just before the loop may lie too. */
static bool loop_has_line_above(const Region *region, const GArray *loop)
{
    for (size_t i = 1; region->is_above && i < loop->len; i++)
        if (region->is_above[step_at(loop, i)])
            return true;
    return false;
}

/* A line owns the loop that it heads, and an inlined call one in which nothing else happens. */
static bool owns_loop(const Region *region, const GArray *loop)
{
    const Graph *graph = region->routine->graph;
    g_autofree bool *in_loop = as_flags(graph, loop);
    bool ends_it = false;
    for (size_t i = 0; i < loop->len; i++) {
        const Step *step = &graph->steps[step_at(loop, i)];
        bool is_held = region->holds[step_at(loop, i)];
        if (!is_held && !region->is_above && has_effect(step))
            return false;
        /* clang may give a loop's branch to its body's line, but not the comparison before it. */
        if (region->is_above && step_at(loop, i) > 0)
            is_held &= region->holds[step_at(loop, i) - 1];
        for (size_t j = 0; j < step->next->len; j++)
            ends_it |= is_held && !in_loop[step_at(step->next, j)];
    }
    return ends_it && !loop_has_line_above(region, loop);
}

static bool holds_any(const Region *region, const GArray *steps)
{
    for (size_t i = 0; i < steps->len; i++)
        if (region->holds[step_at(steps, i)])
            return true;
    return false;
}

static bool holds_in_block(const Region *region, uint32_t block)
{
    const Graph *graph = region->routine->graph;
    for (uint32_t i = block; i < graph->count && graph->steps[i].block == block; i++)
        if (region->holds[i])
            return true;
    return false;
}

static bool add_ways_in(const Graph *graph, const GArray *loop, GArray *starts, GError **error)
{
    g_autofree bool *in_loop = as_flags(graph, loop);
    const GArray *previous = graph->steps[step_at(loop, 0)].previous;
    bool is_sound = step_at(loop, 0) != graph->entry;
    for (size_t i = 0; i < previous->len; i++) {
        uint32_t step = step_at(previous, i);
        if (in_loop[step])
            continue;
        is_sound &= graph->steps[step].next->len == 1;
        g_array_append_val(starts, step);
    }
    return is_sound ||
           fail(error, "it begins with a loop, and no instruction runs just once before that; "
                       "probe another line, or keep the function from being inlined");
}

static void check_vectors(Region *region, uint32_t start)
{
    const Graph *graph = region->routine->graph;
    for (uint32_t i = start; i < graph->count && graph->steps[i].block == graph->steps[start].block;
         i++) {
        if (!region->holds[i] || !graph->steps[i].is_vector_arithmetic)
            continue;
        g_autoptr(GArray) loop = graph_loop_around(graph, start);
        if (loop)
            region->caveat = "it is vectorized, so one hit may stand for several runs";
        return;
    }
}

/* A marker at the end of one block has the address of the next block's start. */
static bool add_marker(Region *region, uint32_t step, GArray *starts, GError **error)
{
    const Graph *graph = region->routine->graph;
    g_autoptr(GArray) loop = graph_loop(graph, step);
    if (loop && (owns_loop(region, loop) || (region->is_above && !holds_any(region, loop) &&
                                             !loop_has_line_above(region, loop))))
        return add_ways_in(graph, loop, starts, error);
    g_autoptr(GArray) around = region->is_above ? graph_loop_around(graph, step) : NULL;
    if (around && owns_loop(region, around))
        return add_ways_in(graph, around, starts, error);
    const Step *before = &graph->steps[step - (step > 0)];
    if (!loop && step > 0 && graph->steps[step].previous->len > 1 && before->next->len == 1 &&
        step_at(before->next, 0) == step && !holds_in_block(region, step)) {
        if (holds_in_block(region, before->block))
            step--;
        else
            region->caveat =
                "it has no instruction where paths join, so other paths may hit it too";
    }
    check_vectors(region, step);
    g_array_append_val(starts, step);
    return true;
}

bool region_starts_by_markers(Region *region, const GArray *marked, GArray *starts, GError **error)
{
    for (size_t i = 0; i < marked->len; i++)
        if (!add_marker(region, step_at(marked, i), starts, error))
            return false;
    return true;
}

/* The best steps that the region has: those with effects before others, and those of the usual flow
 * before an exception's handlers. */
static bool *find_anchors(const Region *region, bool *are_effects)
{
    const Graph *graph = region->routine->graph;
    g_autofree uint8_t *worth = g_new0(uint8_t, graph->count);
    uint8_t best = 1;
    *are_effects = true;
    for (uint32_t i = 0; i < graph->count; i++) {
        const Step *step = &graph->steps[i];
        bool is_padding = step->previous->len == 0 && step->next->len == 0 &&
                          step->exit == EXIT_NEVER && !has_effect(step);
        worth[i] =
            region->holds[i] && !is_padding ? 1 + has_effect(step) + 2 * step->is_reached : 0;
        if (worth[i] >= best) {
            best = worth[i];
            *are_effects = has_effect(step);
        }
    }
    bool *anchors = g_new0(bool, graph->count);
    for (uint32_t i = 0; i < graph->count; i++)
        anchors[i] = worth[i] == best;
    return anchors;
}

static bool is_alike(const Routine *routine, uint32_t a, uint32_t b)
{
    return routine->graph->steps[a].effect == routine->graph->steps[b].effect &&
           routine->origins[a].copy == routine->origins[b].copy &&
           is_same_column(routine->origins[a].place, routine->origins[b].place);
}

/* As in an unrolled loop. One expression may also give two like instructions, but side by side. */
static bool repeats(const Routine *routine, const bool *anchors, uint32_t step, uint32_t first)
{
    const Step *a = &routine->graph->steps[first], *b = &routine->graph->steps[step];
    if (a->signature == b->signature && (a->effect == EFFECT_CALL || a->effect == EFFECT_STORE))
        return true;
    for (uint32_t i = first + 1; i < step && a->signature == b->signature; i++)
        if (anchors[i] && !is_alike(routine, i, step))
            return true;
    return false;
}

static bool is_like_loop_test(const Region *region, uint32_t branch)
{
    const Graph *graph = region->routine->graph;
    for (uint32_t i = 0; i < graph->count; i++) {
        if (!region->holds[i] || !is_alike(region->routine, i, branch))
            continue;
        g_autoptr(GArray) loop = graph_loop_around(graph, i);
        if (loop && owns_loop(region, loop))
            return true;
    }
    return false;
}

/* A vectorized or unrolled loop of an inlined call is followed by a test for its last rounds, which
 * looks like the test before it. Unlike a next call's, it can be passed by, and nothing of the
 * caller's happens before it. */
static bool tests_for_last_rounds(const Region *region, uint32_t step, uint32_t first)
{
    const Graph *graph = region->routine->graph;
    if (region->is_above || graph->steps[step].effect != EFFECT_BRANCH)
        return false;
    g_autoptr(GArray) between = g_array_append_val(steps_new(), first);
    g_autofree bool *is_seen = as_flags(graph, between);
    bool is_passed_by = false;
    for (size_t i = 0; i < between->len; i++) {
        const Step *here = &graph->steps[step_at(between, i)];
        if (!region->holds[step_at(between, i)] && has_effect(here) && here->exit == EXIT_NEVER)
            return false;
        is_passed_by |= here->exit != EXIT_NEVER;
        for (size_t j = 0; j < here->next->len; j++) {
            uint32_t next = step_at(here->next, j);
            is_passed_by |= graph->steps[next].rank > graph->steps[step].rank;
            if (!is_seen[next] && graph->steps[next].rank < graph->steps[step].rank)
                g_array_append_val(between, next);
            is_seen[next] = true;
        }
    }
    return is_passed_by && is_like_loop_test(region, step);
}

static bool any_before_passed(const Graph *graph, uint32_t step, const bool *passed)
{
    const Step *here = &graph->steps[step];
    for (size_t i = 0; i < here->previous->len; i++)
        if (passed[step_at(here->previous, i)])
            return true;
    return false;
}

/* An anchor that follows another on only some paths is shared with other code, unless it is a copy
 * of the first, as in the loop that does an unrolled one's last rounds. */
static GArray *find_first_anchors(Region *region, const bool *anchors)
{
    const Routine *routine = region->routine;
    const Graph *graph = routine->graph;
    g_autofree uint32_t *order = steps_by_rank(graph);
    g_autofree bool *always = g_new0(bool, graph->count), *sometimes = g_new0(bool, graph->count);
    GArray *firsts = steps_new();
    unsigned passed_tests = 0;
    for (uint32_t rank = 0; rank < graph->count; rank++) {
        uint32_t step = order[rank];
        bool follows = all_before_passed(graph, step, always);
        bool may_follow = any_before_passed(graph, step, sometimes);
        always[step] = follows || anchors[step];
        sometimes[step] = may_follow || anchors[step];
        if (!anchors[step])
            continue;
        uint32_t latest = may_follow ? step_at(firsts, firsts->len - 1) : step;
        if (!is_alike(routine, latest, step))
            continue;
        bool is_repeat = follows && repeats(routine, anchors, step, latest);
        if (is_repeat && tests_for_last_rounds(region, step, latest)) {
            if (++passed_tests > 1)
                region->caveat = "its loop has many copies, so one hit may stand for several runs";
        } else if (!follows || is_repeat) {
            g_array_append_val(firsts, step);
        } else if (graph->steps[step].effect == EFFECT_STORE) {
            g_autoptr(GArray) loop = graph_loop_around(graph, step);
            if (loop)
                region->caveat = "its loop may be unrolled, so one hit may stand for several runs";
        }
    }
    return firsts;
}

bool region_starts_by_effects(Region *region, GArray *starts, GError **error)
{
    const Graph *graph = region->routine->graph;
    bool are_effects;
    g_autofree bool *anchors = find_anchors(region, &are_effects);
    g_autoptr(GArray) firsts = find_first_anchors(region, anchors);
    g_autoptr(GHashTable) entered = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < firsts->len; i++) {
        uint32_t step = step_at(firsts, i);
        g_autoptr(GArray) loop = graph_loop_around(graph, step);
        if (loop && owns_loop(region, loop)) {
            if (g_hash_table_add(entered, GUINT_TO_POINTER(step_at(loop, 0))) &&
                !add_ways_in(graph, loop, starts, error))
                return false;
            continue;
        }
        while (step > graph->steps[step].block && region->holds[step - 1] && !anchors[step - 1])
            step--;
        if (!are_effects && !graph->steps[step].moves_stack)
            region->caveat = "it only computes, so the compiler may have moved or merged its runs";
        check_vectors(region, step);
        g_array_append_val(starts, step);
    }
    return true;
}

/* The steps from which an anchor is still to come in the same run. */
static bool *find_unfinished(const Region *region, const bool *is_start)
{
    const Graph *graph = region->routine->graph;
    bool are_effects;
    bool *unfinished = find_anchors(region, &are_effects);
    g_autoptr(GArray) pending = steps_new();
    for (uint32_t i = 0; i < graph->count; i++)
        if (unfinished[i])
            g_array_append_val(pending, i);
    for (size_t i = 0; i < pending->len; i++) {
        const GArray *previous = graph->steps[step_at(pending, i)].previous;
        for (size_t j = 0; !is_start[step_at(pending, i)] && j < previous->len; j++) {
            uint32_t step = step_at(previous, j);
            if (!unfinished[step]) {
                unfinished[step] = true;
                g_array_append_val(pending, step);
            }
        }
    }
    return unfinished;
}

static bool is_entered_only_from(const Graph *graph, uint32_t step, const bool *inside)
{
    const GArray *previous = graph->steps[step].previous;
    for (size_t i = 0; i < previous->len; i++)
        if (!inside[step_at(previous, i)])
            return false;
    return step != graph->entry;
}

void region_find_ends(Region *region, const GArray *starts, GArray *after, GArray *last)
{
    const Graph *graph = region->routine->graph;
    g_autofree bool *is_start = as_flags(graph, starts), *inside = as_flags(graph, starts);
    g_autofree bool *unfinished = find_unfinished(region, is_start);
    g_autofree bool *is_after = g_new0(bool, graph->count);
    g_autoptr(GArray) run = g_array_copy((GArray *)starts);
    for (size_t i = 0; i < run->len; i++) {
        const GArray *next = graph->steps[step_at(run, i)].next;
        for (size_t j = 0; j < next->len; j++) {
            uint32_t step = step_at(next, j);
            if (unfinished[step] && !inside[step]) {
                inside[step] = true;
                g_array_append_val(run, step);
            }
        }
    }
    for (size_t i = 0; i < run->len; i++) {
        uint32_t index = step_at(run, i);
        const Step *step = &graph->steps[index];
        if (step->exit == EXIT_ALWAYS)
            g_array_append_val(last, index);
        for (size_t j = 0; j < step->next->len; j++) {
            uint32_t next = step_at(step->next, j);
            if (inside[next] && !is_start[next])
                continue;
            bool is_exact = is_entered_only_from(graph, next, inside);
            if (!is_exact && step->next->len == 1 && step->effect != EFFECT_CALL &&
                !is_after[next]) {
                g_array_append_val(last, index);
            } else if (!is_after[next]) {
                is_after[next] = true;
                g_array_append_val(after, next);
                if (!is_exact)
                    region->caveat =
                        "other code also passes where it ends, which may give unpaired ends";
            }
        }
    }
}
