/* Usage: single_step loader|entry|trap PROGRAM [ARGUMENT...]
 *
 * Runs a program one instruction at a time, keeps a shadow stack of the calls and signals that it
 * sees, and checks at every instruction that both of profd's walks give exactly that stack: each
 * caller's address and rsp, and every saved register that the walk claims to know.
 *
 * Stepping starts at the loader's entry or the program's, and takes in new threads. With `trap` it
 * covers one thread from an int3 to the next, above the stack that is found at the first.
 * Prints "steps N", and a line for each instruction at which a walk was wrong.
 */
#include "tests/tools/tracee.h"

#include <Zydis/Zydis.h>
#include <elf.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

typedef enum {
    EVENT_OTHER,
    EVENT_CALL,
    EVENT_RETURN,
    EVENT_JUMP,
    EVENT_SYSCALL,
    EVENT_TRAP
} Event;

typedef struct {
    GArray *shadow;     /* of UnwindState, the callers, innermost first */
    UnwindState before; /* the last step, and what kind of step it was */
    Event event;
    bool entering_handler;
    GPtrArray *doubts; /* of Doubt */
} Thread;

/* A walk that differs from the shadow stack. In the last instructions of longjmp, the CFI rightly
 * names the jump's target as the caller, so the verdict waits for the next jump, call or return. */
typedef struct {
    char *report;
    GArray *callers;
} Doubt;

typedef struct {
    Tracee *tracee;
    GHashTable *threads; /* by id */
    GHashTable *reports;
    uint64_t steps;
} Run;

static UnwindState read_state(pid_t id)
{
    struct user_regs_struct r = {0};
    ptrace(PTRACE_GETREGS, id, NULL, &r);
    return (UnwindState){
        .ip = r.rip,
        .value = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8, r.r9, r.r10, r.r11,
                  r.r12, r.r13, r.r14, r.r15},
        .known = (1 << UNWIND_REGISTERS) - 1,
        .ip_is_exact = true,
    };
}

static Event event_at(const Tracee *tracee, uint64_t address)
{
    const uint64_t code[] = {tracee_word(tracee, address), tracee_word(tracee, address + 8)};
    ZydisDecoder decoder;
    ZydisDecodedInstruction instruction;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, code, sizeof code, &instruction)))
        return EVENT_OTHER;
    switch (instruction.mnemonic) {
    case ZYDIS_MNEMONIC_CALL:
        return EVENT_CALL;
    case ZYDIS_MNEMONIC_RET:
        return EVENT_RETURN;
    case ZYDIS_MNEMONIC_JMP:
        return instruction.opcode == 0xff ? EVENT_JUMP : EVENT_OTHER;
    case ZYDIS_MNEMONIC_SYSCALL:
        return EVENT_SYSCALL;
    case ZYDIS_MNEMONIC_INT3:
        return EVENT_TRAP;
    default:
        return EVENT_OTHER;
    }
}

static bool same_frame(const UnwindState *found, const UnwindState *truth)
{
    for (unsigned i = 0; i < UNWIND_REGISTERS; i++)
        if ((found->known & truth->known) >> i & 1 && found->value[i] != truth->value[i])
            return false;
    return found->ip == truth->ip && found->ip_is_exact == truth->ip_is_exact;
}

/* How many frames agree, from the innermost; `found` starts at `skipped`. */
static guint agreeing_frames(const GArray *found, guint skipped, const GArray *truth)
{
    guint count = 0;
    while (count + skipped < found->len && count < truth->len &&
           same_frame(&g_array_index(found, UnwindState, count + skipped),
                      &g_array_index(truth, UnwindState, count)))
        count++;
    return count;
}

static void doubt_free(void *pointer)
{
    Doubt *doubt = pointer;
    g_free(doubt->report);
    g_array_unref(doubt->callers);
    g_free(doubt);
}

static void settle_doubts(Run *run, Thread *thread, uint64_t jump_target)
{
    for (guint i = 0; i < thread->doubts->len; i++) {
        const Doubt *doubt = thread->doubts->pdata[i];
        bool foresaw_jump =
            doubt->callers->len == thread->shadow->len + 1 &&
            g_array_index(doubt->callers, UnwindState, 0).ip == jump_target &&
            agreeing_frames(doubt->callers, 1, thread->shadow) == thread->shadow->len;
        if (!foresaw_jump && g_hash_table_add(run->reports, g_strdup(doubt->report)))
            puts(doubt->report);
    }
    g_ptr_array_set_size(thread->doubts, 0);
}

static void check(Run *run, Thread *thread, const UnwindState *state, WalkKind kind)
{
    g_autoptr(GArray) callers = g_array_new(false, false, sizeof(UnwindState));
    bool complete = tracee_walk(run->tracee, kind, *state, callers);
    guint agreeing = agreeing_frames(callers, 0, thread->shadow);
    if (complete && agreeing == callers->len && agreeing == thread->shadow->len)
        return;

    uint64_t last_right =
        agreeing ? g_array_index(callers, UnwindState, agreeing - 1).ip : state->ip;
    g_autofree char *place = tracee_describe(run->tracee, last_right);
    Doubt doubt = {g_strdup_printf("%s %s %s", agreeing == callers->len ? "short" : "wrong",
                                   kind == WALK_AS_KERNEL ? "kernel" : "daemon", place),
                   g_steal_pointer(&callers)};
    g_ptr_array_add(thread->doubts, g_memdup2(&doubt, sizeof doubt));
}

/* The function that has just been entered will return to the word on top of the stack. */
static void push_caller(const Run *run, Thread *thread, UnwindState state, uint32_t preserved)
{
    state.ip = tracee_word(run->tracee, state.value[UNWIND_RSP]);
    state.ip_is_exact = false;
    state.value[UNWIND_RSP] += 8;
    state.known = preserved | 1 << UNWIND_RSP;
    g_array_prepend_val(thread->shadow, state);
}

static void leave_frames(Thread *thread, uint64_t rsp)
{
    for (guint i = 0; i < thread->shadow->len; i++)
        if (g_array_index(thread->shadow, UnwindState, i).value[UNWIND_RSP] == rsp) {
            g_array_remove_range(thread->shadow, 0, i + 1);
            return;
        }
}

static void update_shadow(Run *run, Thread *thread, const UnwindState *now)
{
    if (thread->entering_handler) {
        g_array_prepend_val(thread->shadow, thread->before);
        push_caller(run, thread, *now, UNWIND_SAVED_MASK);
    } else if (thread->event == EVENT_CALL) {
        push_caller(run, thread, *now, UNWIND_SAVED_MASK);
    } else if (thread->event == EVENT_RETURN || thread->event == EVENT_JUMP) {
        leave_frames(thread, now->value[UNWIND_RSP]);
    } else if (thread->event == EVENT_SYSCALL) {
        tracee_forget_mappings(run->tracee);
        if (thread->before.value[UNWIND_RAX] == SYS_rt_sigreturn)
            g_array_remove_index(thread->shadow, 0);
    }
    if (thread->event != EVENT_OTHER)
        settle_doubts(run, thread, thread->event == EVENT_JUMP ? now->ip : 0);
}

/* Handles a thread's stop, and steps it on. `signal` is one that it is about to receive, or 0. */
static void advance(Run *run, pid_t id, Thread *thread, int signal)
{
    UnwindState now = read_state(id);
    bool has_moved = signal == 0 || now.ip != thread->before.ip;
    if (has_moved)
        update_shadow(run, thread, &now);
    check(run, thread, &now, WALK_AS_KERNEL);
    check(run, thread, &now, WALK_AS_DAEMON);
    run->steps++;

    thread->before = now;
    thread->entering_handler = signal != 0;
    thread->event = signal != 0 ? EVENT_OTHER : event_at(run->tracee, now.ip);
    ptrace(PTRACE_SINGLESTEP, id, NULL, GINT_TO_POINTER(signal));
}

static Thread *find_thread(Run *run, pid_t id)
{
    Thread *thread = g_hash_table_lookup(run->threads, GINT_TO_POINTER(id));
    if (!thread) {
        thread = g_new0(Thread, 1);
        thread->shadow = g_array_new(false, false, sizeof(UnwindState));
        thread->doubts = g_ptr_array_new_with_free_func(doubt_free);
        g_hash_table_insert(run->threads, GINT_TO_POINTER(id), thread);
    }
    return thread;
}

static void thread_free(void *pointer)
{
    Thread *thread = pointer;
    g_array_unref(thread->shadow);
    g_ptr_array_unref(thread->doubts);
    g_free(thread);
}

static void run_to_trap(pid_t pid)
{
    for (int status = 0; !WIFSTOPPED(status) || WSTOPSIG(status) != SIGTRAP;) {
        ptrace(PTRACE_CONT, pid, NULL, GINT_TO_POINTER(WSTOPSIG(status)));
        if (waitpid(pid, &status, 0) < 0 || !WIFSTOPPED(status))
            g_error("the program ended before its first step");
    }
}

static void run_to_entry(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/auxv", pid), *bytes = NULL;
    if (!g_file_get_contents(path, &bytes, NULL, NULL))
        g_error("cannot read %s", path);
    const Elf64_auxv_t *item = (const void *)bytes;
    while (item->a_type != AT_ENTRY)
        item++;
    void *entry = GSIZE_TO_POINTER(item->a_un.a_val);
    long code = ptrace(PTRACE_PEEKTEXT, pid, entry, NULL);
    ptrace(PTRACE_POKETEXT, pid, entry, (code & ~0xffL) | 0xcc);
    run_to_trap(pid);
    ptrace(PTRACE_POKETEXT, pid, entry, code);
    ptrace(PTRACE_POKEUSER, pid, offsetof(struct user, regs.rip), entry);
}

static pid_t start(char **command)
{
    /* A step is several times quicker when it wakes no other CPU. */
    cpu_set_t here;
    CPU_ZERO(&here);
    CPU_SET(sched_getcpu(), &here);
    sched_setaffinity(0, sizeof here, &here);

    pid_t pid = fork();
    if (pid == 0) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        execv(command[0], command);
        _exit(127);
    }
    int status = 0;
    if (pid < 0 || waitpid(pid, &status, 0) < 0 || !WIFSTOPPED(status))
        g_error("cannot trace %s", command[0]);
    return pid;
}

/* The program's exit status. */
static int step_to_end(Run *run, pid_t pid)
{
    advance(run, pid, find_thread(run, pid), 0);
    for (int status = 0;;) {
        pid_t id = waitpid(-1, &status, __WALL);
        Thread *thread = find_thread(run, id);
        int signal = WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
        if (!WIFSTOPPED(status) || thread->event == EVENT_TRAP) {
            settle_doubts(run, thread, 0);
            if (id == pid || id < 0)
                return id < 0 || WIFSIGNALED(status) || (WIFEXITED(status) && WEXITSTATUS(status));
        } else if (status >> 16 == PTRACE_EVENT_CLONE) {
            ptrace(PTRACE_SINGLESTEP, id, NULL, NULL);
        } else {
            advance(run, id, thread, signal == SIGTRAP || signal == SIGSTOP ? 0 : signal);
        }
    }
}

int main(int argc, char **argv)
{
    if (argc < 3)
        g_error("usage: single_step loader|entry|trap PROGRAM [ARGUMENT...]");
    bool between_traps = strcmp(argv[1], "trap") == 0;
    pid_t pid = start(argv + 2);
    ptrace(PTRACE_SETOPTIONS, pid, NULL,
           PTRACE_O_EXITKILL | (between_traps ? 0 : PTRACE_O_TRACECLONE));
    g_autoptr(Tracee) tracee = tracee_new(pid);
    g_autoptr(GHashTable) threads = g_hash_table_new_full(NULL, NULL, NULL, thread_free);
    g_autoptr(GHashTable) reports = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Run run = {tracee, threads, reports, 0};

    if (strcmp(argv[1], "entry") == 0)
        run_to_entry(pid);
    if (between_traps) {
        run_to_trap(pid);
        tracee_walk(tracee, WALK_AS_KERNEL, read_state(pid), find_thread(&run, pid)->shadow);
    }
    int status = step_to_end(&run, pid);
    printf("steps %" PRIu64 "\n", run.steps);
    return status;
}
