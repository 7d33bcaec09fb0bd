/* One file, which stays open: a regular one, a FIFO or a device. */
#include <errno.h>
#include <sys/file.h>

#include "connect/targets/file_guard.h"
#include "connect/targets/target_file.h"

typedef struct FileTarget {
    Target target;
    TargetFile file;
    Buffer lines;
    bool is_due; /* it has yet to be written for the first time */

    /* During a write. */
    Error *error;
    bool has_failed;
} FileTarget;

static bool flush(Target *target, Error *error)
{
    FileTarget *self = (FileTarget *)target;
    bool has_rest = self->file.descriptor >= 0 && self->file.unsent.length > 0;
    bool is_due = self->is_due && !target->was_named_as_source;
    if (self->lines.length == 0 && !is_due && !has_rest) {
        return true;
    }
    bool is_written = target_file_write(&self->file, &self->lines, error);
    buffer_clear(&self->lines);
    self->is_due = false;
    return is_written;
}

static bool add_rows(void *context, weir_result *result, weir_rows *rows)
{
    FileTarget *self = context;
    Buffer *lines = &self->lines;
    size_t length = lines->length;
    result_write_lines(result, result->style.format, rows->columns, rows->count, lines);
    if (lines->failed) {
        lines->failed = false;
        lines->length = length;
        self->has_failed = true;
    } else if (lines->length >= target_write_bytes(&self->target) &&
               !flush(&self->target, self->error)) {
        self->has_failed = true;
    }
    return true;
}

/* A replay cuts the file back, so a copy of the folder must not come to it while it is written. */
static bool lock(const FileTarget *self, Error *error)
{
    if (self->target.engine->folder == NULL || !self->file.is_seekable ||
        flock(self->file.descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) {
        return true;
    }
    error_set(error, SQLSTATE_WRONG_STATE, "\"%s\" is being written by another process",
              self->target.name);
    return error_hint(error, "stop that first, or name another file");
}

static bool start(Target *target, Error *error)
{
    FileTarget *self = (FileTarget *)target;
    target->result->handler = (weir_handler){.context = self, .rows = add_rows};
    buffer_init(&self->lines, &target->engine->memory);
    target_file_init(&self->file, target, target->name, target->path.whole);
    if (!file_guard_check(target->engine, target->name, &target->file, error) ||
        !target_file_open(&self->file, error) || !lock(self, error)) {
        return false;
    }
    target->file = self->file.status;
    self->is_due = true;
    return true;
}

static bool write_rows(Target *target, const Batch *rows, Error *error)
{
    FileTarget *self = (FileTarget *)target;
    self->error = error;
    self->has_failed = false;
    return target_present(target, rows, error) && !self->has_failed;
}

static bool check(const Target *target, int number, Error *error)
{
    return number == 0 || target_file_error(target->name, number, error);
}

static bool save(Target *target, Buffer *state, Error *error)
{
    FileTarget *self = (FileTarget *)target;
    Progress *progress = &self->file.progress;
    if (self->lines.length > 0 && !flush(target, error)) {
        return false;
    }
    struct stat status;
    if (target->options.appends && progress->replay == REPLAY_NONE &&
        fstat(self->file.descriptor, &status) == 0 &&
        progress->length != (uint64_t)status.st_size) {
        /* Rows that others have written are not the replay's to match. */
        progress->length = (uint64_t)status.st_size;
        progress->is_unsynced = self->file.is_seekable;
    }
    if (!check(target, progress_sync(progress, target, self->file.path), error)) {
        return false;
    }
    progress_encode(progress, state);
    return true;
}

/* The first flush checks the file, and so tells of one that was rotated. */
static bool load(Target *target, WordReader *state)
{
    FileTarget *self = (FileTarget *)target;
    Progress progress =
        state != NULL ? progress_decode(state) : (Progress){.replay = REPLAY_UNCHECKED};
    if (self->file.is_seekable) {
        self->file.progress = progress;
    }
    return true;
}

static bool end_replay(Target *target, Error *error)
{
    TargetFile *file = &((FileTarget *)target)->file;
    return check(target, progress_end_replay(&file->progress, target, file->path), error);
}

static void close_file(Target *target)
{
    FileTarget *self = (FileTarget *)target;
    target_file_release(&self->file);
    buffer_release(&self->lines);
}

const TargetClass FILE_TARGET_CLASS = {
    .size = sizeof(FileTarget),
    .meets = target_has_same_path,
    .start = start,
    .write = write_rows,
    .flush = flush,
    .save = save,
    .load = load,
    .end_replay = end_replay,
    .close = close_file,
};
