/*
 * Files that are partitioned by columns, or that roll.
 *
 * A part is the rows of one partition in one period. It is one file, or a numbered run of them.
 * Where a row goes depends only on the rows before it, and never on batches or flushes.
 *
 * Lines wait in their parts, and a file is open only while they are written to it. So any number
 * of partitions needs one descriptor.
 */
#include <errno.h>
#include <unistd.h>

#include "connect/targets/split_parts.h"
#include "data/datetime.h"

enum {
    MOST_WAITING_BYTES = 8 << 20, /* of all parts together */
};

/* ---- Finding a row's part ------------------------------------------------------------------- */

static Part *find_part(SplitTarget *self, const Vector *columns, size_t row)
{
    const Target *target = &self->target;
    Buffer *key = &self->key;
    buffer_clear(key);
    for (size_t i = 0; i < target->options.partition_count; i++) {
        size_t column = target->options.partition_columns[i];
        target_path_add_partition(key, target->result->names[column], &columns[column], row,
                                  &self->text);
    }
    buffer_append_text(key, target->path.stem);
    buffer_append(key, self->period.bytes, self->period.length);
    return key->failed ? NULL : split_part_named(self, key->bytes, key->length);
}

/* The end of the run of rows from `start` that are in one partition. */
static size_t end_of_partition(const TargetOptions *options, const weir_rows *rows, size_t start)
{
    size_t end = start + 1;
    for (; end < rows->count; end++) {
        for (size_t i = 0; i < options->partition_count; i++) {
            const Vector *column = &rows->columns[options->partition_columns[i]];
            if (!vector_is_identical(column, start, column, end)) {
                return end;
            }
        }
    }
    return end;
}

/* ---- Adding rows ---------------------------------------------------------------------------- */

/* Rows that go to one part. */
typedef struct Run {
    Part *part;
    const Vector *columns;
    Vector *slices; /* room for as many */
    size_t start;
    size_t end;
} Run;

static bool format_rows(SplitTarget *self, const Run *run, size_t count)
{
    const weir_result *result = self->target.result;
    for (size_t i = 0; i < result->column_count; i++) {
        run->slices[i] = vector_slice(&run->columns[i], run->start);
    }
    buffer_clear(&self->text);
    result_write_lines(result, result->style.format, run->slices, count, &self->text);
    return !self->text.failed;
}

static bool keep_formatted_rows(SplitTarget *self, Part *part, size_t count)
{
    size_t length = self->text.length;
    buffer_append(&part->lines, self->text.bytes, length);
    if (part->lines.failed) {
        part->lines.failed = false;
        return false;
    }
    part->row_count += count;
    part->byte_count += length;
    self->waiting_bytes += length;
    split_mark_due(self, part);
    if (part->lines.length >= target_write_bytes(&self->target)) {
        split_write_part(self, part);
    }
    if (self->waiting_bytes >= MOST_WAITING_BYTES) {
        split_write_due_parts(self);
    }
    return true;
}

/* Rows are added all at once, or if that would pass a file's size, one by one. */
static bool add_run(SplitTarget *self, Run run)
{
    const TargetOptions *options = &self->target.options;
    size_t most_rows = options->roll_rows > 0 ? options->roll_rows : SIZE_MAX;
    size_t most_bytes = options->roll_bytes > 0 ? options->roll_bytes : SIZE_MAX;
    Part *part = run.part;
    for (bool goes_singly = false; run.start < run.end;) {
        if (part->row_count == most_rows && !split_roll(self, part)) {
            return false;
        }
        size_t count = goes_singly ? 1 : run.end - run.start;
        count = count < most_rows - part->row_count ? count : most_rows - part->row_count;
        if (!format_rows(self, &run, count)) {
            return false;
        }
        bool fits = part->byte_count + self->text.length <= most_bytes;
        if (!fits && count > 1) {
            goes_singly = true;
            continue;
        }
        if ((!fits && part->row_count > 0 && !split_roll(self, part)) ||
            !keep_formatted_rows(self, part, count)) {
            return false;
        }
        run.start += count;
    }
    return true;
}

static bool add_rows(void *context, weir_result *result, weir_rows *rows)
{
    SplitTarget *self = context;
    Run run = {.columns = rows->columns};
    run.slices = arena_allocate(&result->engine->scratch, result->column_count * sizeof(Vector));
    self->has_failed |= run.slices == NULL;
    for (; run.slices != NULL && run.start < rows->count; run.start = run.end) {
        run.end = end_of_partition(&self->target.options, rows, run.start);
        run.part = find_part(self, rows->columns, run.start);
        self->has_failed |= run.part == NULL || !add_run(self, run);
    }
    return true;
}

static bool write_periods(SplitTarget *self, const Batch *rows)
{
    Target *target = &self->target;
    int64_t length = target->options.roll_ticks;
    for (Batch rest = *rows; rest.count > 0;) {
        Arena *scratch = &target->engine->scratch;
        Time time = batch_time(&rest, 0);
        Time start = time_add(time, -floor_modulo(time, length));
        size_t count = batch_count_through(&rest, time_add(start, length - 1));
        buffer_clear(&self->period);
        target_path_add_period(&self->period, start, length, target->result->clock);
        Batch whole = rest;
        Batch period = rest;
        period.count = count;
        if (self->period.failed || !target_present(target, &period, self->error) ||
            !batch_slice(&rest, &whole, count, whole.count - count, scratch)) {
            return false;
        }
    }
    return true;
}

/* ---- The class ------------------------------------------------------------------------------ */

/* Whoever rolls the rows of a finite file by time seldom means the time of reading them. */
static void warn_of_system_clock(const Target *target)
{
    const weir_result *result = target->result;
    if (target->options.roll_ticks > 0 && result->clock == TIME_SYSTEM && !result->is_live) {
        engine_notice(target->engine, "to roll by a column, name it with TIME BY or --time",
                      "\"%s\" rolls by the system clock", target->name);
    }
}

static bool start(Target *target, Error *error)
{
    SplitTarget *self = (SplitTarget *)target;
    Memory *memory = &target->engine->memory;
    target->result->handler = (weir_handler){.context = self, .rows = add_rows};
    buffer_init(&self->period, memory);
    buffer_init(&self->key, memory);
    buffer_init(&self->path, memory);
    buffer_init(&self->text, memory);
    if (eaccess(target->path.folder, W_OK | X_OK) != 0) {
        return target_file_error(target->name, errno, error);
    }
    warn_of_system_clock(target);
    if (target->options.partition_count > 0 || target->options.roll_ticks > 0) {
        return true;
    }
    /* The name of the first file needs no row, so it is made even if none comes. */
    Part *part = find_part(self, NULL, 0);
    if (part != NULL) {
        split_mark_due(self, part);
    }
    return part != NULL;
}

static bool write_rows(Target *target, const Batch *rows, Error *error)
{
    SplitTarget *self = (SplitTarget *)target;
    self->error = error;
    self->has_failed = false;
    bool is_presented = target->options.roll_ticks > 0 ? write_periods(self, rows)
                                                       : target_present(target, rows, error);
    return is_presented && !self->has_failed;
}

static bool flush(Target *target, Error *error)
{
    SplitTarget *self = (SplitTarget *)target;
    self->error = error;
    self->has_failed = false;
    split_write_due_parts(self);
    return !self->has_failed;
}

static void close_parts(Target *target)
{
    SplitTarget *self = (SplitTarget *)target;
    for (Part *part = self->first_due; part != NULL; part = part->next_due) {
        buffer_release(&part->lines);
    }
    buffer_release(&self->period);
    buffer_release(&self->key);
    buffer_release(&self->path);
    buffer_release(&self->text);
}

const TargetClass SPLIT_TARGET_CLASS = {
    .size = sizeof(SplitTarget),
    .meets = target_has_same_path,
    .start = start,
    .write = write_rows,
    .flush = flush,
    .save = split_save,
    .load = split_load,
    .end_replay = split_end_replay,
    .close = close_parts,
};
