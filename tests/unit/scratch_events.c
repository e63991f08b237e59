#include "tests/unit/scratch_events.h"

ProbeSite scratch_site(ProbeRole role, const char *name, uint32_t line)
{
    g_autofree char *function = g_strdup_printf("f%u", line);
    return (ProbeSite){.offset = line,
                       .role = role,
                       .name = (char *)name,
                       .function = (char *)g_intern_string(function),
                       .file = "a.c",
                       .line = line};
}

uint32_t scratch_probe(RecordingWriter *writer, ProbeRole role, const char *name, uint32_t line)
{
    ProbeSite site = scratch_site(role, name, line);
    return recording_writer_add_probe(writer, &site, "/bin/a");
}

static const ProcessInfo *process_of(uint32_t tid)
{
    static ProcessInfo processes[10];
    uint32_t pid = tid / 100 * 100;
    assert_in_range(pid, 100, 900);
    processes[pid / 100] = (ProcessInfo){.key = pid, .pid = pid, .comm = "a", .unit = "a.service"};
    return &processes[pid / 100];
}

ProbeEvent scratch_event_at(int64_t after_ns, uint32_t tid, uint32_t probe)
{
    return (ProbeEvent){.time_ns = SCRATCH_START_NS + after_ns,
                        .probe = probe,
                        .process = process_of(tid),
                        .tid = tid,
                        .comm = "a",
                        .cpu = tid % 4};
}

void scratch_event(RecordingWriter *writer, int64_t after_ns, uint32_t tid, uint32_t probe)
{
    ProbeEvent event = scratch_event_at(after_ns, tid, probe);
    recording_writer_add_event(writer, &event);
}

void scratch_state(RecordingWriter *writer, int64_t after_ns, uint32_t tid, ThreadState state,
                   int64_t weight_ns, uint64_t address)
{
    static const ModuleInfo module = {.key = 1, .path = "/bin/a", .identity = "a"};
    const StackEntry entries[] = {{&module, address, ROLE_LEAF}, {&module, 1, ROLE_CALLER}};
    Sample sample = {.time_ns = SCRATCH_START_NS + after_ns,
                     .weight_ns = weight_ns,
                     .process = process_of(tid),
                     .tid = tid,
                     .comm = "a",
                     .entries = entries,
                     .entry_count = G_N_ELEMENTS(entries),
                     .state = state};
    recording_writer_add_sample(writer, &sample);
}

void scratch_finish(RecordingWriter *writer, int64_t after_ns)
{
    assert_succeeds(recording_writer_finish(writer, SCRATCH_START_NS + after_ns, 0, &error));
}

Selection *scratch_select_events(const ScratchStore *scratch, SelectionRequest request)
{
    Selection *selection = NULL;
    request.events = true;
    assert_succeeds(selection = selection_new(scratch->path, &request, &error));
    return selection;
}
