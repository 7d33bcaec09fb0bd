/* One file, which stays open: a regular one, a FIFO or a device. */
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
    } else if (lines->length >= TARGET_WRITE_BYTES && !flush(&self->target, self->error)) {
        self->has_failed = true;
    }
    return true;
}

static bool start(Target *target, Error *error)
{
    FileTarget *self = (FileTarget *)target;
    target->result->handler = (weir_handler){.context = self, .rows = add_rows};
    buffer_init(&self->lines, &target->engine->memory);
    target_file_init(&self->file, target, target->name, target->path.whole);
    if (!file_guard_check(target->engine, target->name, &target->file, error) ||
        !target_file_open(&self->file, error)) {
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

static void close_file(Target *target)
{
    FileTarget *self = (FileTarget *)target;
    target_file_release(&self->file);
    buffer_release(&self->lines);
}

const TargetClass FILE_TARGET_CLASS = {
    sizeof(FileTarget), target_has_same_path, start, write_rows, flush, close_file,
};
