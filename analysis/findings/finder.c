#include "analysis/findings/finder.h"

#include "analysis/names.h"
#include "common/clock.h"

#include <math.h>

#define LEAST_SAMPLES 20
#define LEAST_WAIT_NS (20 * NS_PER_MS)
#define LEAST_SHARE_OF_WHOLE 0.01
#define MOST_PLACES 5
#define MOST_CULPRITS 3
/* A place or a culprit is named if it has this share of its finding. */
#define LEAST_PART 0.05

bool inquiry_is_notable(const Inquiry *inquiry, int64_t weight_ns, double least_share)
{
    double share = (double)weight_ns / inquiry->tree->weight_ns;
    return share >= least_share && share * inquiry->tree->samples >= LEAST_SAMPLES &&
           weight_ns >= LEAST_SHARE_OF_WHOLE * inquiry->whole_ns;
}

bool inquiry_wait_is_notable(const Inquiry *inquiry, int64_t weight_ns, double least_share)
{
    return weight_ns >= LEAST_WAIT_NS && weight_ns >= least_share * inquiry->whole_ns;
}

int inquiry_percent(const Inquiry *inquiry, int64_t weight_ns)
{
    return lround(100.0 * weight_ns / inquiry->whole_ns);
}

char *inquiry_line_text(const Inquiry *inquiry, const ProfileFrame *frame, uint32_t line)
{
    const FindingsRequest *request = inquiry->request;
    return frame->file && line ? g_strdup(request->line_text(frame, line, request->context)) : NULL;
}

char *inquiry_name(const Inquiry *inquiry, uint32_t frame)
{
    const ProfileFrame *named = profile_frame(inquiry->profile, frame);
    if (!named->function)
        return name_of_frame(inquiry->profile, named);
    char *name = g_hash_table_lookup(inquiry->names, named->function);
    if (!name) {
        name = name_short(named->function);
        if (g_str_has_suffix(name, "@plt"))
            *strrchr(name, '@') = '\0';
        g_hash_table_insert(inquiry->names, (char *)named->function, name);
    }
    return g_strdup(name);
}

char *charge_line(const Inquiry *inquiry, const Charge *charge)
{
    const ProfileFrame *frame = profile_frame(inquiry->profile, charge->own);
    if (frame->file && frame->line)
        return g_strdup_printf("%s:%u", frame->file, frame->line);
    return charge->own ? g_strdup(frame->function) ?: inquiry_name(inquiry, charge->own) : NULL;
}

char *charge_via(const Inquiry *inquiry, const Charge *charge)
{
    return charge->via ? inquiry_name(inquiry, charge->via) : NULL;
}

char *charge_culprit(const Inquiry *inquiry, const Charge *charge)
{
    if (!charge->culprit)
        return NULL;
    char *name = inquiry_name(inquiry, charge->culprit);
    /* As in __x64_sys_read, __se_sys_read and ksys_read, any of which may be the first. */
    const char *mark = charge->cause == CAUSE_SYSTEM_CALL ? strstr(name, "sys_") : NULL;
    if (mark)
        memmove(name, mark + strlen("sys_"), strlen(mark) - strlen("sys_") + 1);
    return name;
}

static void group_free(void *pointer)
{
    ChargeGroup *group = pointer;
    g_free(group->key);
    g_ptr_array_unref(group->charges);
    g_free(group);
}

static int compare_groups(const void *left, const void *right)
{
    const ChargeGroup *a = *(ChargeGroup *const *)left, *b = *(ChargeGroup *const *)right;
    return (a->weight_ns < b->weight_ns) - (a->weight_ns > b->weight_ns) ?: strcmp(a->key, b->key);
}

GPtrArray *charges_group(const Inquiry *inquiry, GPtrArray *charges, ChargeKey *key_of)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func(group_free);
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < charges->len; i++) {
        Charge *charge = charges->pdata[i];
        g_autofree char *key = key_of(inquiry, charge);
        if (!key)
            continue;
        ChargeGroup *group = g_hash_table_lookup(by_key, key);
        if (!group) {
            group = g_new(ChargeGroup, 1);
            *group = (ChargeGroup){.key = g_steal_pointer(&key), .charges = g_ptr_array_new()};
            g_hash_table_insert(by_key, group->key, group);
            g_ptr_array_add(groups, group);
        }
        group->weight_ns += charge->weight_ns;
        g_ptr_array_add(group->charges, charge);
    }
    g_ptr_array_sort(groups, compare_groups);
    return groups;
}

int64_t charges_weigh(GPtrArray *charges)
{
    int64_t weight_ns = 0;
    for (unsigned i = 0; i < charges->len; i++)
        weight_ns += ((const Charge *)charges->pdata[i])->weight_ns;
    return weight_ns;
}

/* Drops all but the first few groups, and those that are a small part of the whole. */
static void keep_largest(GPtrArray *groups, unsigned most, int64_t whole_ns)
{
    unsigned count = 0;
    while (count < MIN(groups->len, most) &&
           ((ChargeGroup *)groups->pdata[count])->weight_ns >= LEAST_PART * whole_ns)
        count++;
    g_ptr_array_set_size(groups, count);
}

char *inquiry_list_culprits(const Inquiry *inquiry, GPtrArray *charges)
{
    g_autoptr(GPtrArray) groups = charges_group(inquiry, charges, charge_culprit);
    keep_largest(groups, MOST_CULPRITS, charges_weigh(charges));
    if (!groups->len)
        return g_strdup("many functions");
    const ChargeGroup *first = groups->pdata[0];
    if (first->weight_ns >= (1 - LEAST_PART) * charges_weigh(charges))
        return g_strdup(first->key);
    GString *list = g_string_new(NULL);
    for (unsigned i = 0; i < groups->len; i++) {
        const ChargeGroup *group = groups->pdata[i];
        const char *joint = i == 0 ? "" : i + 1 < groups->len ? ", " : " and ";
        g_string_append_printf(list, "%s%s (%d%%)", joint, group->key,
                               MAX(1, inquiry_percent(inquiry, group->weight_ns)));
    }
    return g_string_free(list, false);
}

static void place_clear(void *pointer)
{
    FindingPlace *place = pointer;
    g_free(place->text);
    g_free(place->via);
}

Finding *inquiry_add(Inquiry *inquiry, const char *kind, int64_t weight_ns)
{
    Finding *finding = g_new(Finding, 1);
    *finding = (Finding){
        .kind = kind,
        .weight_ns = weight_ns,
        .whole_ns = inquiry->whole_ns,
        .places = g_array_new(false, false, sizeof(FindingPlace)),
    };
    g_array_set_clear_func(finding->places, place_clear);
    g_ptr_array_add(inquiry->findings, finding);
    return finding;
}

/* Takes `via`. */
static void add_place(const Inquiry *inquiry, Finding *finding, uint32_t own, int64_t weight_ns,
                      char *via)
{
    const ProfileFrame *frame = profile_frame(inquiry->profile, own);
    FindingPlace place = {
        .frame = frame,
        .line = frame->line,
        .weight_ns = weight_ns,
        .text = inquiry_line_text(inquiry, frame, frame->line),
    };
    place.via = via;
    g_array_append_val(finding->places, place);
}

/* The library function that most of the line's charges go through, if one does. */
static char *name_via(const Inquiry *inquiry, const ChargeGroup *line)
{
    g_autoptr(GPtrArray) vias = charges_group(inquiry, line->charges, charge_via);
    const ChargeGroup *most = vias->len ? vias->pdata[0] : NULL;
    if (!most || most->weight_ns <= line->weight_ns / 2)
        return NULL;
    const ProfileFrame *via =
        profile_frame(inquiry->profile, ((const Charge *)most->charges->pdata[0])->via);
    bool is_trap = g_strcmp0(profile_module_of(inquiry->profile, via)->path, "[kernel]") == 0;
    return is_trap ? NULL : g_strdup(most->key);
}

Finding *inquiry_add_charges(Inquiry *inquiry, const char *kind, GPtrArray *charges,
                             double least_share)
{
    int64_t weight_ns = charges_weigh(charges);
    if (!inquiry_is_notable(inquiry, weight_ns, least_share))
        return NULL;
    Finding *finding = inquiry_add(inquiry, kind, weight_ns);
    g_autoptr(GPtrArray) lines = charges_group(inquiry, charges, charge_line);
    keep_largest(lines, MOST_PLACES, weight_ns);
    for (unsigned i = 0; i < lines->len; i++) {
        const ChargeGroup *line = lines->pdata[i];
        const Charge *example = line->charges->pdata[0];
        add_place(inquiry, finding, example->own, line->weight_ns, name_via(inquiry, line));
    }
    return finding;
}

Finding *inquiry_add_waits(Inquiry *inquiry, const char *kind, int64_t weight_ns, GArray *lines)
{
    g_autoptr(GArray) places = wait_lines_new();
    double scale = (double)weight_ns / wait_lines_weigh(lines);
    for (unsigned i = 0; i < lines->len; i++) {
        const WaitLine *line = wait_line(lines, i);
        WaitLine place = {line->frame, line->via, .weight_ns = scale * line->weight_ns};
        if (place.frame)
            g_array_append_val(places, place);
    }
    wait_lines_merge(places, inquiry->profile);

    Finding *finding = inquiry_add(inquiry, kind, weight_ns);
    for (unsigned i = 0; i < MIN(places->len, MOST_PLACES); i++) {
        const WaitLine *line = wait_line(places, i);
        if (line->weight_ns < LEAST_PART * weight_ns)
            break;
        add_place(inquiry, finding, line->frame, line->weight_ns,
                  line->via ? inquiry_name(inquiry, line->via) : NULL);
    }
    return finding;
}
