#include "connect/targets/target_progress.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/hash.h"
#include "connect/targets/target_file.h"

enum {
    READ_FLAGS = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY,
    FINGERPRINT_BYTES = 256,
    COMPARED_BYTES = 16 * 1024,
};

void progress_encode(const Progress *progress, Buffer *state)
{
    words_put(state, progress->has_begun);
    words_put(state, progress->length);
    words_put(state, progress->fingerprint);
}

Progress progress_decode(WordReader *state)
{
    Progress progress = {.replay = REPLAY_UNCHECKED};
    progress.has_begun = words_take(state) != 0;
    progress.length = words_take(state);
    progress.fingerprint = words_take(state);
    return progress;
}

/* 0 if the file is shorter than that. */
static uint64_t fingerprint_at(int descriptor, uint64_t end)
{
    char bytes[FINGERPRINT_BYTES];
    size_t length = end < sizeof bytes ? end : sizeof bytes;
    bool is_read = pread(descriptor, bytes, length, (off_t)(end - length)) == (ssize_t)length;
    return is_read ? hash_bytes(0, bytes, length) | 1 : 0;
}

static bool is_as_saved(const Progress *progress, int descriptor)
{
    uint64_t fingerprint = fingerprint_at(descriptor, progress->length);
    return fingerprint != 0 && (progress->fingerprint == 0 || progress->fingerprint == fingerprint);
}

/* ---- Syncing -------------------------------------------------------------------------------- */

/* From the file's own up to the target's, and the one above that if it may have been made too. */
static int sync_folders(const Target *target, const char *path)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", path);
    size_t partition_count = target->options.partition_count;
    for (size_t left = partition_count > 0 ? partition_count + 2 : 1; left > 0; left--) {
        char *slash = strrchr(folder, '/');
        slash[slash == folder] = '\0';
        int descriptor = open(folder, READ_FLAGS);
        if (descriptor < 0) {
            return errno == EACCES ? 0 : errno;
        }
        int number = fsync(descriptor) == 0 || errno == EINVAL ? 0 : errno;
        close(descriptor);
        if (number != 0) {
            return number;
        }
    }
    return 0;
}

int progress_sync(Progress *progress, const Target *target, const char *path)
{
    if (!progress->is_unsynced) {
        return 0;
    }
    int descriptor = open(path, READ_FLAGS);
    if (descriptor < 0) {
        progress->is_unsynced = errno != ENOENT;
        return progress->is_unsynced ? errno : 0;
    }
    int number = fdatasync(descriptor) == 0 ? 0 : errno;
    progress->fingerprint = fingerprint_at(descriptor, progress->length);
    close(descriptor);
    if (number == 0 && !progress->is_name_safe) {
        number = sync_folders(target, path);
        progress->is_name_safe = number == 0;
    }
    progress->is_unsynced = number != 0;
    return number;
}

/* ---- Replaying ------------------------------------------------------------------------------ */

/* A file that was rotated is replayed from its start, where the rows since the save would be. */
int progress_check(TargetFile *file)
{
    Progress *progress = &file->progress;
    int descriptor = open(file->path, READ_FLAGS);
    if (descriptor < 0) {
        return errno;
    }
    progress->replay = file->target->options.appends ? REPLAY_AS_GUEST : REPLAY_AS_OWNER;
    if (!is_as_saved(progress, descriptor)) {
        engine_notice(
            file->target->engine,
            "rows that were written after the last checkpoint may also be in the old file",
            "\"%s\" was moved, cut or replaced, so its rows go on in a fresh file", file->name);
        progress->replay = REPLAY_AS_GUEST;
        progress->length = 0;
        progress->fingerprint = 0;
    }
    close(descriptor);
    return 0;
}

typedef struct Match {
    size_t length;
    bool is_at_end; /* of the file */
    bool is_at_zero;
} Match;

static int compare(int descriptor, uint64_t offset, const char *bytes, size_t length, Match *match)
{
    char found[COMPARED_BYTES];
    for (*match = (Match){0}; match->length < length;) {
        size_t left = length - match->length;
        ssize_t count = pread(descriptor, found, left < sizeof found ? left : sizeof found,
                              (off_t)(offset + match->length));
        if (count <= 0) {
            match->is_at_end = true;
            return count < 0 ? errno : 0;
        }
        const char *expected = bytes + match->length;
        size_t same = memcmp(found, expected, (size_t)count) == 0 ? (size_t)count : 0;
        while (same < (size_t)count && found[same] == expected[same]) {
            same++;
        }
        match->length += same;
        if (same < (size_t)count) {
            match->is_at_zero = found[same] == '\0';
            break;
        }
    }
    return 0;
}

/* A power cut may leave zeros in place of bytes, and those are nobody's. */
static int part_ways(TargetFile *file, const char *bytes, Match match, size_t *skipped)
{
    Progress *progress = &file->progress;
    bool may_cut = progress->replay == REPLAY_AS_OWNER || match.is_at_zero;
    if (!match.is_at_end && may_cut &&
        ftruncate(file->descriptor, (off_t)(progress->length + match.length)) != 0) {
        return errno;
    }
    progress->replay = REPLAY_NONE;
    const char *line_feed = memrchr(bytes, '\n', match.length);
    size_t whole_length = line_feed == NULL ? 0 : (size_t)(line_feed - bytes) + 1;
    if (match.is_at_end || may_cut) {
        *skipped = match.length;
        file->torn_length = match.length - whole_length;
    } else {
        *skipped = whole_length;
        file->may_lack_line_feed = true;
    }
    return 0;
}

int progress_skip(TargetFile *file, const char *bytes, size_t length, size_t *skipped)
{
    Progress *progress = &file->progress;
    *skipped = 0;
    int descriptor = open(file->path, READ_FLAGS);
    if (descriptor < 0) {
        return errno;
    }
    Match match;
    int number = compare(descriptor, progress->length, bytes, length, &match);
    close(descriptor);
    if (number == 0 && match.length < length) {
        return part_ways(file, bytes, match, skipped);
    }
    if (number == 0) {
        progress->length += length;
        *skipped = length;
    }
    return number;
}

int progress_end_replay(Progress *progress, const Target *target, const char *path)
{
    bool is_checked = progress->replay == REPLAY_AS_OWNER;
    bool may_cut = is_checked || (progress->replay == REPLAY_UNCHECKED && !target->options.appends);
    struct stat status;
    progress->replay = REPLAY_NONE;
    if (!may_cut || !progress->has_begun || stat(path, &status) != 0 ||
        (uint64_t)status.st_size <= progress->length) {
        return 0;
    }
    int descriptor = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        return errno;
    }
    bool is_own = is_checked || is_as_saved(progress, descriptor);
    int number = !is_own || ftruncate(descriptor, (off_t)progress->length) == 0 ? 0 : errno;
    progress->is_unsynced |= is_own;
    close(descriptor);
    return number;
}

static bool ends_in(int descriptor, const TentativeWrite *write)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode) ||
        (uint64_t)status.st_size != write->offset + write->length) {
        return false;
    }
    char *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED) {
        return false;
    }
    bool ends = hash_bytes(0, bytes + write->offset, write->length) == write->hash;
    munmap(bytes, (size_t)status.st_size);
    return ends;
}

void target_take_back(const TentativeWrite *write)
{
    int descriptor = open(write->path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0) {
        return;
    }
    if (ends_in(descriptor, write) && ftruncate(descriptor, (off_t)write->offset) == 0) {
        fdatasync(descriptor);
        if (write->offset == 0 && write->owns_file) {
            unlink(write->path);
        }
    }
    close(descriptor);
}
