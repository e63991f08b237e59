/* What the finders share. Each adds the findings of one kind, or of a few that go together. */
#pragma once

#include "analysis/findings.h"
#include "analysis/findings/causes.h"
#include "analysis/findings/delays.h"

/* The share of the profile that a cost must have, unless its finder asks for more. */
#define LEAST_COST_SHARE 0.05

typedef struct {
    const FindingsRequest *request;
    const Recording *recording;
    const CallTree *tree; /* of the samples on the CPU */
    const Profile *profile;
    GPtrArray *charges[CAUSE_COUNT]; /* of Charge */
    GArray *delays[DELAY_COUNT];     /* of WaitLine, if the request has locks */
    int64_t whole_ns;                /* the time on the CPU, and held up */
    GHashTable *names;               /* for inquiry_name() */
    GPtrArray *findings;
} Inquiry;

typedef void Finder(Inquiry *inquiry);

Finder find_call_overhead;
Finder find_copies;
Finder find_library_calls;
Finder find_runtime_costs;
Finder find_system_calls;
Finder find_lock_waits;
Finder find_io_waits;
Finder find_too_few_cpus;
Finder find_unseen_waits;
Finder find_too_few_samples;
Finder find_missing_names;

/* Whether that much time is at least `least_share` of that on the CPU, more than a few samples, and
 * not dwarfed by waits. */
bool inquiry_is_notable(const Inquiry *inquiry, int64_t weight_ns, double least_share);

/* Whether that much waiting is at least `least_share` of the whole, and more than a hiccup. */
bool inquiry_wait_is_notable(const Inquiry *inquiry, int64_t weight_ns, double least_share);

/* A whole number, for sentences. */
int inquiry_percent(const Inquiry *inquiry, int64_t weight_ns);

/* A new string, or NULL. */
char *inquiry_line_text(const Inquiry *inquiry, const ProfileFrame *frame, uint32_t line);

/* Adds a finding. The caller sets its sentences. */
Finding *inquiry_add(Inquiry *inquiry, const char *kind, int64_t weight_ns);

/* Adds a finding for `charges` with their places, or gives NULL if they are not notable. */
Finding *inquiry_add_charges(Inquiry *inquiry, const char *kind, GPtrArray *charges,
                             double least_share);

/* Adds a finding whose places divide its weight as `lines` do, which is of WaitLine. */
Finding *inquiry_add_waits(Inquiry *inquiry, const char *kind, int64_t weight_ns, GArray *lines);

/* "malloc (21%), free (14%)": those of the charges' culprits that matter, largest first. */
char *inquiry_list_culprits(const Inquiry *inquiry, GPtrArray *charges);

/* The short name of a frame's function, without "@plt". A new string. */
char *inquiry_name(const Inquiry *inquiry, uint32_t frame);

int64_t charges_weigh(GPtrArray *charges);

/* Charges that have something in common. */
typedef struct {
    char *key;
    int64_t weight_ns;
    GPtrArray *charges;
} ChargeGroup;

/* Of ChargeGroup, largest first. `key_of` gives a new string, or NULL to leave a charge out. */
typedef char *ChargeKey(const Inquiry *inquiry, const Charge *charge);
GPtrArray *charges_group(const Inquiry *inquiry, GPtrArray *charges, ChargeKey *key_of);

ChargeKey charge_line;    /* the user's line, or else their function or binary */
ChargeKey charge_via;     /* the name of what that calls */
ChargeKey charge_culprit; /* the name of the function, or of the system call */
