#include "cli/lock_json.h"

#include "analysis/names.h"

#include <inttypes.h>

typedef struct {
    const Profile *profile;
    LineTexts *texts;
} Names;

typedef json_t *LineJson(const Names *names, const WaitLine *line);

static json_t *name_json(const Profile *profile, uint32_t frame)
{
    g_autofree char *name = frame ? name_of_frame(profile, profile_frame(profile, frame)) : NULL;
    return json_text(name);
}

static json_t *place_json(const Names *names, const WaitLine *line)
{
    const ProfileFrame *frame = profile_frame(names->profile, line->frame);
    uint32_t number = line->caller ? 0 : frame->line;
    return json_pack(
        "{so so so so so so sI}", "file", json_text(frame->file), "line", json_known(number),
        "function", json_text(frame->function), "name", name_json(names->profile, line->frame),
        "text", json_text(number ? line_texts_get(frame, number, names->texts) : NULL), "via",
        name_json(names->profile, line->via), "weight_ns", (json_int_t)line->weight_ns);
}

static json_t *holder_json(const Names *names, const WaitLine *line)
{
    json_t *object = place_json(names, line);
    json_object_update_new(object, json_pack("{sb sb so}", "unlocked", !line->tid, "tail_call",
                                             line->caller != 0, "tid", json_known(line->tid)));
    return object;
}

static json_t *doing_json(const Names *names, const WaitLine *line)
{
    json_t *object = place_json(names, line);
    const char *kind = line->state == STATE_BLOCKED ? wait_kind_name(line->kind) : NULL;
    json_object_update_new(
        object, json_pack("{ss ss?}", "state", thread_state_name(line->state), "kind", kind));
    return object;
}

static json_t *lines_json(const Names *names, GArray *lines, LineJson *line_json)
{
    json_t *list = json_array();
    for (unsigned i = 0; i < lines->len; i++)
        json_array_append_new(list, line_json(names, wait_line(lines, i)));
    return list;
}

static json_t *identity_json(const Lock *lock)
{
    g_autofree char *address = g_strdup_printf("0x%" PRIx64, lock->address);
    return json_pack("{so so ss sI ss?}", "name", json_text(lock->name), "offset",
                     lock->name ? json_integer(lock->offset) : json_null(), "kind",
                     wait_kind_name(lock->kind), "pid", (json_int_t)lock->pid, "address",
                     lock->address ? address : NULL);
}

static json_t *lock_json(const Names *names, const Lock *lock)
{
    const struct {
        const char *key;
        int64_t value;
    } numbers[] = {
        {"count", lock->count},
        {"waited_ns", lock->waited_ns},
        {"busiest_ns", lock->busiest_ns},
        {"waits", lock->waits},
        {"longest_ns", lock->longest_ns},
        {"handover_ns", lock->handover_ns},
        {"unknown_ns", lock_unknown_ns(lock)},
        {"asleep_ns", lock_asleep_ns(lock)},
    };
    json_t *object = identity_json(lock);
    for (const typeof(*numbers) *number = numbers; number < numbers + G_N_ELEMENTS(numbers);
         number++)
        json_object_set_new(object, number->key, json_integer(number->value));
    json_object_update_new(object,
                           json_pack("{sb so so so}", "estimated", lock->is_thinned, "waiters",
                                     lines_json(names, lock->waiters, place_json), "holders",
                                     lines_json(names, lock->holders, holder_json), "meanwhile",
                                     lines_json(names, lock->meanwhile, doing_json)));
    return object;
}

static json_t *deadlock_json(const Names *names, GArray *circle)
{
    json_t *list = json_array();
    for (unsigned i = 0; i < circle->len; i++) {
        const StuckThread *stuck = &g_array_index(circle, StuckThread, i);
        json_t *object = place_json(names, &stuck->line);
        json_object_update_new(
            object, json_pack("{sI so so}", "tid", (json_int_t)stuck->thread->tid, "comm",
                              json_text(stuck->thread->comm), "lock", identity_json(stuck->lock)));
        json_array_append_new(list, object);
    }
    return list;
}

json_t *locks_json(const Locks *locks, LineTexts *texts)
{
    Names names = {locks->steps->names, texts};
    json_t *list = json_array(), *deadlocks = json_array();
    for (unsigned i = 0; i < locks->locks->len; i++)
        json_array_append_new(list, lock_json(&names, locks->locks->pdata[i]));
    for (unsigned i = 0; i < locks->deadlocks->len; i++)
        json_array_append_new(deadlocks, deadlock_json(&names, locks->deadlocks->pdata[i]));
    return json_pack("{sI so so so}", "waited_ns", (json_int_t)locks->waited_ns, "locks", list,
                     "deadlocks", deadlocks, "idle", lines_json(&names, locks->idle, doing_json));
}
