/*
 * One file that lines are written to.
 *
 * No good line ever follows a torn one. A regular file is cut back to where a failed write began.
 * A pipe whose reader stalls keeps the rest of that write and sends it first, and one whose reader
 * has gone is opened afresh.
 */
#ifndef WEIR_CONNECT_TARGETS_TARGET_FILE_H
#define WEIR_CONNECT_TARGETS_TARGET_FILE_H

#include "connect/targets/target_progress.h"

/* Lines are gathered until there are this many bytes. With a folder, each write costs a sync. */
static inline size_t target_write_bytes(const Target *target)
{
    return target->engine->folder != NULL ? 1 << 20 : 1 << 16;
}

struct TargetFile {
    const Target *target;
    const char *name; /* for messages */
    const char *path;
    int descriptor; /* -1 while it is closed */
    struct stat status;
    bool is_seekable; /* a regular file that is ours alone */
    bool is_stalled;
    Buffer unsent; /* to a pipe or a device */
    Progress progress;

    /* How a replay has left the file's end. */
    size_t torn_length; /* of a line that the next bytes complete */
    bool may_lack_line_feed;
};

/* It borrows `name` and `path`. */
void target_file_init(TargetFile *file, const Target *target, const char *name, const char *path);
void target_file_release(TargetFile *file);

/* Makes the file if need be, and changes nothing in it. A FIFO's reader may be a moment late. */
bool target_file_open(TargetFile *file, Error *error);

/* Opens it if need be, and gives an empty one its header. After a failure the lines are lost. */
bool target_file_write(TargetFile *file, const Buffer *lines, Error *error);

/* Reports an errno, with its cure. */
bool target_file_error(const char *name, int number, Error *error);

#endif
