#include "analysis/findings/causes.h"

#include "analysis/classifier.h"
#include "analysis/names.h"

#include <inttypes.h>

/* By a library function's whole name. */
static const char *const user_patterns[CAUSE_COUNT] = {
    [CAUSE_COPY] = "_*(GI_+)?(mem(cpy|move|set|pcpy)|bzero)(_\\w+)?|runtime\\.mem(move|clrNo\\w+)",
    [CAUSE_ALLOCATION] =
        "(__GI_)?(__libc_|_int_|je_|tc_|mi_)?(malloc|calloc|realloc|c?free|(posix_)?memalign|"
        "aligned_alloc)|operator (new|delete)(\\[\\])?|runtime\\.(mallocgc|gcBgMarkWorker)",
    [CAUSE_EXCEPTION] = "(__cxxabiv1::)?__cxa_((re)?throw|(allocate|free)_exception|"
                        "(begin|end)_catch)|_Unwind_(RaiseException|Resume)\\w*|std::__throw_\\w+",
    [CAUSE_GPROF] = "_?mcount|__mcount_internal|__fentry__",
    [CAUSE_LINKING] = "_dl_runtime_resolve\\w*|_dl_fixup",
    [CAUSE_LOCKING] = "_*(GI_+)?pthread_((mutex|spin|rwlock)_\\w*lock|cond_(\\w*wait|signal|"
                      "broadcast))\\w*|std::(lock_guard<|(unique|scoped|shared)_lock<|"
                      "\\w*mutex::|condition_variable::).*",
    [CAUSE_FLUSHING] =
        "std::(endl|flush)<.*|std::(ostream|basic_ostream<.*>)::flush|(__GI_)?(_IO_)?fflush",
    [CAUSE_CONCATENATION] = "std::operator\\+ ?<char, ?std::char_traits<.*",
    [CAUSE_SHIFTING] = "std::move(_backward)?<.*",
};

/* The kernel's entry points. The first that fits counts. */
static const char *const kernel_patterns[CAUSE_COUNT] = {
    [CAUSE_PAGE_FAULT] = "asm_exc_page_fault",
    [CAUSE_SYSTEM_CALL] =
        "entry_SYSCALL_64\\w*|do_syscall_64|x64_sys_call|syscall_(enter|exit)_\\w+",
    [CAUSE_INTERRUPT] = "asm_(sysvec|common|exc)_\\w+",
};

/* What the pass needs of a frame, in few bytes. */
typedef struct {
    uint8_t cause;
    bool own;
    bool in_kernel;
    bool in_loader;
    bool is_standard; /* of C++'s library */
    bool edits_vector;
    bool has_scope; /* as C++'s and Rust's containers have */
} Sign;

static Sign *read_signs(const Profile *profile)
{
    g_auto(Classifier) user = classifier_make(user_patterns, CAUSE_COUNT);
    g_auto(Classifier) kernel = classifier_make(kernel_patterns, CAUSE_COUNT);
    Sign *signs = g_new0(Sign, profile->frames->len);
    for (uint32_t i = 1; i < profile->frames->len; i++) {
        const ProfileFrame *frame = profile_frame(profile, i);
        const char *module = profile_module_of(profile, frame)->path ?: "";
        Sign *sign = &signs[i];
        sign->own = frame->own;
        if (frame->own)
            continue;
        sign->in_kernel = g_str_equal(module, "[kernel]");
        sign->in_loader = g_str_has_prefix(name_base(module), "ld-linux");
        sign->cause = classifier_find(sign->in_kernel ? &kernel : &user, frame->function);
        const char *name = frame->function ?: "";
        sign->has_scope = strstr(name, "::");
        sign->is_standard = g_str_has_prefix(name, "std::");
        sign->edits_vector = g_str_has_prefix(name, "std::vector<") &&
                             (strstr(name, ">::erase") || strstr(name, ">::insert"));
    }
    return signs;
}

/* How far a stack has come. */
typedef struct {
    uint32_t own;
    uint32_t via;
    uint32_t culprit;
    uint8_t cause;
    bool starting; /* all frames so far are the loader's or the kernel's */
} Descent;

static bool takes_over(Cause outer, Cause inner)
{
    if (inner == CAUSE_INTERRUPT)
        return true;
    if (inner == CAUSE_PAGE_FAULT && (outer == CAUSE_COPY || outer == CAUSE_ALLOCATION))
        return true;
    return inner && outer <= CAUSE_LIBRARY;
}

/* The copies and locks inside a function like strtod or qsort are not the caller's to avoid. */
static bool is_up_to_caller(Descent descent, uint32_t frame, const Sign *signs)
{
    Sign via = signs[descent.via];
    switch (signs[frame].cause) {
    case CAUSE_COPY:
        return !descent.via || descent.via == frame || via.has_scope;
    case CAUSE_LOCKING:
    case CAUSE_FLUSHING:
    case CAUSE_CONCATENATION:
        return descent.via == frame || via.is_standard;
    case CAUSE_SHIFTING:
        return via.edits_vector;
    default:
        return true;
    }
}

static Descent descend(Descent descent, uint32_t frame, const Sign *signs)
{
    Sign sign = signs[frame];
    if (sign.own)
        return (Descent){.own = frame};
    /* The loader has handed over to a library's constructor. */
    if (descent.starting && !sign.in_loader && !sign.in_kernel)
        descent = (Descent){0};
    if (descent.own && !descent.via) {
        descent.via = descent.culprit = frame;
        descent.cause = sign.in_kernel ? CAUSE_NONE : CAUSE_LIBRARY;
    }
    if (takes_over(descent.cause, sign.cause) && is_up_to_caller(descent, frame, signs)) {
        descent.cause = sign.cause;
        descent.culprit = sign.cause == CAUSE_SYSTEM_CALL ? 0 : frame;
    } else if (descent.cause == CAUSE_SYSTEM_CALL && sign.cause != CAUSE_SYSTEM_CALL) {
        descent.culprit = descent.culprit ?: frame;
    }
    return descent;
}

static unsigned charge_hash(const void *key)
{
    const Charge *charge = key;
    return (charge->own * 0x9e3779b1 + charge->via) * 0x9e3779b1 + charge->culprit;
}

static gboolean charge_equal(const void *left, const void *right)
{
    const Charge *a = left, *b = right;
    return a->cause == b->cause && a->own == b->own && a->via == b->via &&
           a->culprit == b->culprit && a->is_inlined == b->is_inlined;
}

static char *site_key(const Profile *profile, const ProfileLocation *location)
{
    return g_strdup_printf("%u %" PRIx64 " %u", location->module, location->function_start,
                           profile_frame(profile, location->innermost)->line);
}

/* By location: whether system calls are made from its line. The kernel leaves with interrupts
 * off, so much of a short call's time is sampled there, and not in the kernel. */
static bool *find_system_call_sites(const CallTree *tree, const Sign *signs)
{
    const Profile *profile = tree->profile;
    bool *sites = g_new0(bool, profile->locations->len);
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (uint32_t i = 1; i < tree->count; i++) {
        if (signs[call_tree_location(tree, i)->outermost].cause != CAUSE_SYSTEM_CALL)
            continue;
        const ProfileLocation *caller = call_tree_location(tree, tree->nodes[i].parent);
        const char *module = g_array_index(profile->modules, ProfileModule, caller->module).path;
        if (caller->function_start && module && *module != '[')
            g_hash_table_add(keys, site_key(profile, caller));
    }
    for (uint32_t i = 1; i < profile->locations->len; i++) {
        const ProfileLocation *location = profile_location(profile, i);
        if (!tree->self[i].samples || signs[location->innermost].own)
            continue;
        g_autofree char *key = site_key(profile, location);
        sites[i] = g_hash_table_contains(keys, key);
    }
    return sites;
}

static Charge charge_of(const Profile *profile, const ProfileLocation *leaf, Descent descent,
                        bool at_system_call)
{
    Charge charge = {descent.cause, descent.own, descent.via, .culprit = descent.culprit};
    if (descent.cause > CAUSE_LIBRARY)
        return charge;
    if (leaf->unoptimized)
        return (Charge){CAUSE_UNOPTIMIZED, descent.own, .culprit = leaf->outermost};
    if (at_system_call)
        return (Charge){CAUSE_SYSTEM_CALL, descent.own, descent.via, .culprit = 0};
    uint32_t own_location = profile_frame(profile, descent.own)->location;
    charge.is_inlined = profile_location(profile, own_location) == leaf;
    if (!charge.is_inlined)
        charge.culprit = leaf->outermost;
    return charge;
}

GPtrArray *causes_charge(const CallTree *tree)
{
    g_autofree Sign *signs = read_signs(tree->profile);
    g_autofree bool *sites = find_system_call_sites(tree, signs);
    g_autofree Descent *descents = g_new0(Descent, tree->count);
    g_autoptr(GHashTable) known = g_hash_table_new(charge_hash, charge_equal);
    GPtrArray *charges = g_ptr_array_new_with_free_func(g_free);
    for (uint32_t i = 1; i < tree->count; i++) {
        const CallNode *node = &tree->nodes[i];
        const ProfileLocation *location = call_tree_location(tree, i);
        Descent descent = descents[node->parent];
        if (!node->parent && signs[location->outermost].in_loader)
            descent = (Descent){.cause = CAUSE_LINKING, .starting = true};
        for (uint32_t frame = location->outermost + 1; frame-- > location->innermost;)
            descent = descend(descent, frame, signs);
        descents[i] = descent;
        if (!node->self_ns)
            continue;

        Charge key = charge_of(tree->profile, location, descent, sites[node->location]);
        if (!key.cause)
            continue;
        Charge *charge = g_hash_table_lookup(known, &key);
        if (!charge) {
            charge = g_memdup2(&key, sizeof key);
            g_hash_table_add(known, charge);
            g_ptr_array_add(charges, charge);
        }
        charge->weight_ns += node->self_ns;
    }
    return charges;
}
