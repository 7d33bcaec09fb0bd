/*
 * How much of a regular file a target has written, and how it finds its way back there.
 *
 * After a crash the file is usually ahead of the checkpoint. The replay makes the same bytes again,
 * so they are compared with the file and skipped. Writing starts where the file ends or differs.
 */
#ifndef WEIR_CONNECT_TARGETS_TARGET_PROGRESS_H
#define WEIR_CONNECT_TARGETS_TARGET_PROGRESS_H

#include "base/words.h"
#include "connect/targets/target_class.h"

typedef enum Replay {
    REPLAY_NONE,
    REPLAY_UNCHECKED, /* the file may no longer be the one that was saved */
    REPLAY_AS_OWNER,  /* bytes that differ are cut off */
    REPLAY_AS_GUEST,  /* bytes that differ may be somebody else's, and stay */
} Replay;

typedef struct Progress {
    uint64_t length;
    uint64_t fingerprint; /* of the bytes just before `length` at the last save; 0 if unknown */
    Replay replay;
    bool has_begun;    /* its old contents have been dealt with */
    bool is_unsynced;  /* written to since the last save */
    bool is_name_safe; /* its folders have been synced */
} Progress;

typedef struct TargetFile TargetFile;

void progress_encode(const Progress *progress, Buffer *state);

/* The replay starts with this. */
Progress progress_decode(WordReader *state);

/* These return 0 or an errno. */

/* Makes the file and its name durable, if there is still such a file. */
int progress_sync(Progress *progress, const Target *target, const char *path);

/* Starts the replay of an open file, with a notice if it is not the one that was saved. */
int progress_check(TargetFile *file);

/*
 * Passes those of the bytes that the open file holds already. If that is not all of them, the
 * replay is over for this file, and the rest is to be added to its end.
 */
int progress_skip(TargetFile *file, const char *bytes, size_t length, size_t *skipped);

/* Ends the replay, and cuts off what it has not come to. */
int progress_end_replay(Progress *progress, const Target *target, const char *path);

#endif
