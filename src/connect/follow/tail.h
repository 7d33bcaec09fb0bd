/*
 * One generation of a followed file: what was written under its name between two rotations.
 *
 * It is held by a descriptor, so renaming it changes nothing. Truncating it does, even if the file
 * has since grown past the place that was reached. So each read is followed by a check that the
 * bytes before that place are still there.
 */
#ifndef WEIR_CONNECT_FOLLOW_TAIL_H
#define WEIR_CONNECT_FOLLOW_TAIL_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "base/memory.h"

enum {
    TAIL_FIRST_BYTES = 4096,
    TAIL_LAST_BYTES = 256,
};

/* What a generation is known by, whatever it is named and whichever copy of it is met. */
typedef struct FileMark {
    uint64_t inode;
    size_t length; /* of the start that was hashed; 0 for no mark */
    uint64_t hash;
} FileMark;

typedef struct Tail {
    struct Tail *next; /* the generation after it */
    int descriptor;
    ino_t inode;
    uint64_t start; /* past the hole that truncation leaves under a writer that does not append */
    char first[TAIL_FIRST_BYTES];
    size_t first_length;
    char last[TAIL_LAST_BYTES]; /* before `offset` */
    size_t last_length;
    uint64_t offset;
    bool is_cut;     /* the file no longer holds this generation */
    bool is_sealed;  /* nothing more is expected */
    bool is_adopted; /* by a reader */
    bool has_moved;  /* to a copy */
    int64_t heard_ms;
} Tail;

/*
 * NULL with `errno` if it cannot be opened; that is ENOENT if it is no regular file, or is empty.
 */
Tail *tail_open(const char *path, Memory *memory);
void tail_close(Tail *tail);

/*
 * The two steps of that. The first takes an empty file too, and the second fails while it is one.
 */
Tail *tail_hold(const char *path, Memory *memory);
bool tail_begin(Tail *tail);

/* As pread from the generation's start, but the end gives EAGAIN until the tail is sealed. */
ssize_t tail_read(Tail *tail, uint64_t offset, char *target, size_t size);

/* Sets `is_cut` if the file has been truncated, and returns whether it has not. */
bool tail_check(Tail *tail);

/* How far both are known, if one starts as the other does that far. Else 0. */
size_t tails_common_start(const Tail *left, const Tail *right);

/* Whether all that its file holds now is how the other's begins, as far as both its ends show. */
bool tail_is_start_of(const Tail *tail, const Tail *whole);

bool tail_is_deleted(const Tail *tail);

/* Goes on in a copy of its generation, and closes that tail. */
void tail_move_to(Tail *tail, Tail *copy);

FileMark tail_mark(const Tail *tail);
bool tail_has_mark(const Tail *tail, FileMark mark);

/* The same, for a mark of more than a first line: every generation may have one header. */
bool tail_has_telling_mark(const Tail *tail, FileMark mark);

static inline int64_t modified_ns(const struct stat *status)
{
    return status->st_mtim.tv_sec * INT64_C(1000000000) + status->st_mtim.tv_nsec;
}

#endif
