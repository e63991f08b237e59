/* The file or function that a user named. */
#pragma once

#include "analysis/call_tree.h"

typedef struct {
    const char *file;       /* the source to show */
    char *function;         /* its short name; NULL if the user named the file */
    uint32_t first_line;    /* the function's declaration, or else its first sampled line */
    uint32_t last_line;     /* its last sampled line */
    bool *frames;           /* by index: whether a frame is in it */
    int64_t total_ns;       /* of the samples with any such frame */
    int64_t wait_ns;        /* the same in the tree's `waits` */
    int64_t built_ns;       /* when the newest binary that holds it was written; 0 if unknown */
    int64_t first_built_ns; /* the same for the oldest */
    const ProfileModule *binary; /* the newest */
    bool own;                    /* it is the user's code */
} Subject;

/* Any end of a path names a file, with or without ":LINE". A function goes by its symbol, or by any
 * end of its full or short name, with or without "FILE:"; its overloads and instantiations in one
 * file are one subject. Only sampled code counts.
 * `where` names the profile in messages, which list the nearest matches. */
Subject *subject_find(const CallTree *tree, const char *name, const char *where, GError **error);
/* The same, but a function needs no lines. `file` is NULL if it has none. */
Subject *subject_find_code(const CallTree *tree, const char *name, const char *where,
                           GError **error);
void subject_free(Subject *subject);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Subject, subject_free)

/* Of ProfileFrame: those on a stack of the tree, or of its `waits`. */
GPtrArray *subject_sampled_frames(const CallTree *tree);

/* Takes a frame into the subject's lines, binary and `own`, if it is in the subject's file. */
void subject_widen(Subject *subject, const Profile *profile, const ProfileFrame *frame);

/* For SelectionRequest.has_subject. */
bool subject_is_in(const Profile *profile, const char *name);

/* Of the samples with any of these frames, which are marked by index. */
int64_t subject_time_under(const CallTree *tree, const bool *frames);

/* The shortest end of `file` that names no other file of the profile. Points into `file`. */
const char *subject_shortest_name(const Profile *profile, const char *file);
