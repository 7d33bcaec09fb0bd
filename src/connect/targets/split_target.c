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

#include "connect/targets/file_guard.h"
#include "connect/targets/target_file.h"
#include "data/datetime.h"
#include "format/name_table.h"

enum {
    MOST_WAITING_BYTES = 8 << 20, /* of all parts together */
};

typedef struct Part {
    const char *name; /* its path below the target's folder, up to the number */
    size_t number;    /* of its latest file, from 1; 0 if they have none */
    size_t row_count; /* these three are of that file */
    size_t byte_count;
    bool has_begun;
    Buffer lines;
    bool is_due;
    struct Part *next_due;
} Part;

typedef struct SplitTarget {
    Target target;
    NameTable names; /* of `parts` */
    Part **parts;
    size_t part_count;
    Part *first_due; /* those that have something to write */
    size_t waiting_bytes;
    Buffer period; /* what the names of the rows at hand end in */
    Buffer key;
    Buffer path;
    Buffer text;

    /* During a write or a flush. */
    Error *error;
    bool has_failed;
} SplitTarget;

/* ---- A part's files ------------------------------------------------------------------------- */

static char *path_of(SplitTarget *self, const Part *part)
{
    Buffer *path = &self->path;
    buffer_clear(path);
    buffer_append_text(path, self->target.path.folder);
    buffer_append_text(path, part->name);
    if (part->number > 0) {
        buffer_format(path, "-%06zu", part->number);
    }
    buffer_append_text(path, self->target.path.extension);
    return buffer_text(path) != NULL ? path->bytes : NULL;
}

/* When appending, the files that are there stay as they are. */
static bool take_next_number(SplitTarget *self, Part *part)
{
    Part next = {.name = part->name, .number = part->number + 1};
    for (; self->target.options.appends; next.number++) {
        const char *path = path_of(self, &next);
        if (path == NULL) {
            return false;
        }
        if (access(path, F_OK) != 0) {
            break;
        }
    }
    part->number = next.number;
    part->row_count = 0;
    part->byte_count = strlen(target_header(&self->target));
    part->has_begun = false;
    return true;
}

static bool prepare_place(const SplitTarget *self, char *path)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        return target_path_make_folders(path, strlen(self->target.path.folder)) ||
               target_file_error(path, errno, self->error);
    }
    for (const Target *other = self->target.engine->targets; other != NULL; other = other->next) {
        if (file_is_same(&status, &other->file)) {
            error_set(self->error, SQLSTATE_WRONG_STATE,
                      "\"%s\" is already being written by another sink or rule", path);
            return error_hint(self->error, "give one of them another name");
        }
    }
    return true;
}

static bool write_to_file(SplitTarget *self, Part *part)
{
    char *path = path_of(self, part);
    if (path == NULL || !prepare_place(self, path)) {
        return false;
    }
    TargetFile file;
    target_file_init(&file, &self->target, path, path);
    file.has_begun = part->has_begun;
    bool is_written = target_file_write(&file, &part->lines, self->error);
    part->has_begun = file.has_begun;
    target_file_release(&file);
    return is_written;
}

/* A failure costs only this part's lines. */
static void write_part(SplitTarget *self, Part *part)
{
    self->has_failed |= !write_to_file(self, part);
    self->waiting_bytes -= part->lines.length;
    buffer_release(&part->lines);
}

static void write_due_parts(SplitTarget *self)
{
    for (Part *part = self->first_due; part != NULL; part = part->next_due) {
        if (part->lines.length > 0 || part->row_count == 0) {
            write_part(self, part);
        }
        part->is_due = false;
    }
    self->first_due = NULL;
}

static void mark_due(SplitTarget *self, Part *part)
{
    if (!part->is_due) {
        part->is_due = true;
        part->next_due = self->first_due;
        self->first_due = part;
    }
}

/* ---- Finding a row's part ------------------------------------------------------------------- */

static Part *add_part(SplitTarget *self, const Buffer *name)
{
    Arena *arena = &self->target.arena;
    const TargetOptions *options = &self->target.options;
    Part *part = arena_allocate_zeroed(arena, 1, sizeof *part);
    if (part == NULL) {
        return NULL;
    }
    buffer_init(&part->lines, &self->target.engine->memory);
    part->name = arena_copy_text(arena, name->bytes, name->length);
    Name entry = {part->name, name->length, self->part_count};
    bool is_numbered = options->roll_rows > 0 || options->roll_bytes > 0;
    bool is_added = part->name != NULL && (!is_numbered || take_next_number(self, part)) &&
                    arena_append(arena, &self->parts, &self->part_count, &part, sizeof(Part *)) &&
                    name_table_add(&self->names, entry, arena);
    return is_added ? part : NULL;
}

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
    if (key->failed) {
        return NULL;
    }
    NameMatch match = name_table_find(&self->names, key->bytes, key->length);
    return match.is_exact ? self->parts[match.index] : add_part(self, key);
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
    mark_due(self, part);
    if (part->lines.length >= TARGET_WRITE_BYTES) {
        write_part(self, part);
    }
    if (self->waiting_bytes >= MOST_WAITING_BYTES) {
        write_due_parts(self);
    }
    return true;
}

static bool roll(SplitTarget *self, Part *part)
{
    if (part->lines.length > 0) {
        write_part(self, part);
    }
    return take_next_number(self, part);
}

/* Rows are added all at once, or if that would pass a file's size, one by one. */
static bool add_run(SplitTarget *self, Run run)
{
    const TargetOptions *options = &self->target.options;
    size_t most_rows = options->roll_rows > 0 ? options->roll_rows : SIZE_MAX;
    size_t most_bytes = options->roll_bytes > 0 ? options->roll_bytes : SIZE_MAX;
    Part *part = run.part;
    for (bool goes_singly = false; run.start < run.end;) {
        if (part->row_count == most_rows && !roll(self, part)) {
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
        if ((!fits && part->row_count > 0 && !roll(self, part)) ||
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
        mark_due(self, part);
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
    write_due_parts(self);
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
    sizeof(SplitTarget), target_has_same_path, start, write_rows, flush, close_parts,
};
