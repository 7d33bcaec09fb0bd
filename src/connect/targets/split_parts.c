#include "connect/targets/split_parts.h"

#include <errno.h>
#include <unistd.h>

#include "connect/targets/file_guard.h"

enum {
    SAVED_PART_WORDS = 7,
};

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

static Progress fresh_progress(const SplitTarget *self)
{
    return (Progress){.replay = self->target.is_replaying ? REPLAY_UNCHECKED : REPLAY_NONE};
}

/* A replay goes by what was there when it first ran. */
static bool is_taken(const SplitTarget *self, const char *path)
{
    uint64_t length;
    return self->target.is_replaying
               ? target_census_find(&self->census, &self->target, path, &length)
               : access(path, F_OK) == 0;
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
        if (!is_taken(self, path)) {
            break;
        }
    }
    part->number = next.number;
    part->row_count = 0;
    part->byte_count = strlen(target_header(&self->target));
    part->progress = fresh_progress(self);
    return true;
}

/* A partition's folder or file may be a link. */
static bool is_allowed(const SplitTarget *self, const char *path)
{
    return path_check(self->target.path_rules, PATH_OF_FILE, path, self->error);
}

static bool prepare_place(const SplitTarget *self, char *path)
{
    if (!is_allowed(self, path)) {
        return false;
    }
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
    file.progress = part->progress;
    if (file.progress.replay == REPLAY_UNCHECKED && !file.progress.has_begun) {
        target_census_find(&self->census, &self->target, path, &file.progress.length);
    }
    bool is_written = target_file_write(&file, &part->lines, self->error);
    part->progress = file.progress;
    target_file_release(&file);
    return is_written;
}

void split_write_part(SplitTarget *self, Part *part)
{
    self->has_failed |= !write_to_file(self, part);
    self->waiting_bytes -= part->lines.length;
    buffer_release(&part->lines);
}

void split_write_due_parts(SplitTarget *self)
{
    for (Part *part = self->first_due; part != NULL; part = part->next_due) {
        if (part->lines.length > 0 || part->row_count == 0) {
            split_write_part(self, part);
        }
        part->is_due = false;
    }
    self->first_due = NULL;
}

void split_mark_due(SplitTarget *self, Part *part)
{
    if (!part->is_due) {
        part->is_due = true;
        part->next_due = self->first_due;
        self->first_due = part;
    }
}

/* Does something to the file of a part, and reports its errno. */
static bool act_on_file(SplitTarget *self, Part *part,
                        int (*act)(Progress *progress, const Target *target, const char *path))
{
    const char *path = path_of(self, part);
    if (path == NULL || !is_allowed(self, path)) {
        return false;
    }
    int number = act(&part->progress, &self->target, path);
    return number == 0 || target_file_error(path, number, self->error);
}

bool split_roll(SplitTarget *self, Part *part)
{
    if (part->lines.length > 0) {
        split_write_part(self, part);
    }
    if (part->progress.replay != REPLAY_NONE) {
        self->has_failed |= !act_on_file(self, part, progress_end_replay);
    }
    if (part->unsynced_number == 0 && part->progress.is_unsynced) {
        part->unsynced_number = part->number;
    }
    return take_next_number(self, part);
}

static Part *add_part(SplitTarget *self, const char *name, size_t length)
{
    Arena *arena = &self->target.arena;
    const TargetOptions *options = &self->target.options;
    Part *part = arena_allocate_zeroed(arena, 1, sizeof *part);
    if (part == NULL) {
        return NULL;
    }
    buffer_init(&part->lines, &self->target.engine->memory);
    part->progress = fresh_progress(self);
    part->name = arena_copy_text(arena, name, length);
    Name entry = {part->name, length, self->part_count};
    bool is_numbered = options->roll_rows > 0 || options->roll_bytes > 0;
    bool is_added = part->name != NULL && (!is_numbered || take_next_number(self, part)) &&
                    arena_append(arena, &self->parts, &self->part_count, &part, sizeof(Part *)) &&
                    name_table_add(&self->names, entry, arena);
    return is_added ? part : NULL;
}

Part *split_part_named(SplitTarget *self, const char *name, size_t length)
{
    NameMatch match = name_table_find(&self->names, name, length);
    return match.is_exact ? self->parts[match.index] : add_part(self, name, length);
}

/* ---- Saving and loading --------------------------------------------------------------------- */

static bool sync_part(SplitTarget *self, Part *part)
{
    while (part->unsynced_number != 0 && part->unsynced_number < part->number) {
        Part earlier = {part->name, part->unsynced_number, .progress.is_unsynced = true};
        if (!act_on_file(self, &earlier, progress_sync)) {
            return false;
        }
        part->unsynced_number++;
    }
    part->unsynced_number = 0;
    return !part->progress.is_unsynced || act_on_file(self, part, progress_sync);
}

/* During a replay the folder holds files that are yet to be made, so the old census stands. */
static bool save_census(SplitTarget *self, Buffer *state)
{
    const Target *target = &self->target;
    if (target->is_replaying || !target->options.appends) {
        words_put_bytes(state, self->census.bytes, self->census.length);
        return true;
    }
    buffer_clear(&self->text);
    int number = target_census_take(target, &self->text);
    words_put_bytes(state, self->text.bytes, self->text.length);
    return number == 0 ? !self->text.failed : target_file_error(target->name, number, self->error);
}

bool split_save(Target *target, Buffer *state, Error *error)
{
    SplitTarget *self = (SplitTarget *)target;
    self->error = error;
    if ((self->waiting_bytes > 0 && !target_flush(target, error)) || !save_census(self, state)) {
        return false;
    }
    words_put(state, self->part_count);
    for (size_t i = 0; i < self->part_count; i++) {
        Part *part = self->parts[i];
        if (!sync_part(self, part)) {
            return false;
        }
        words_put_bytes(state, part->name, strlen(part->name));
        words_put(state, part->number);
        words_put(state, part->row_count);
        words_put(state, part->byte_count);
        progress_encode(&part->progress, state);
    }
    return true;
}

static bool load_part(SplitTarget *self, WordReader *state)
{
    size_t length;
    const char *name = words_take_bytes(state, &length);
    Part *part = split_part_named(self, name, length);
    if (part == NULL) {
        return false;
    }
    part->number = words_take(state);
    part->row_count = words_take(state);
    part->byte_count = words_take(state);
    part->progress = progress_decode(state);
    return true;
}

bool split_load(Target *target, WordReader *state)
{
    SplitTarget *self = (SplitTarget *)target;
    for (size_t i = 0; i < self->part_count; i++) {
        self->parts[i]->progress.replay = REPLAY_UNCHECKED;
    }
    if (state == NULL) {
        return true;
    }
    size_t length;
    const char *census = words_take_bytes(state, &length);
    bool ok = target_census_load(&self->census, census, length, &target->arena);
    for (size_t count = words_take_count(state, SAVED_PART_WORDS); ok && count > 0; count--) {
        ok = load_part(self, state);
    }
    return ok;
}

bool split_end_replay(Target *target, Error *error)
{
    SplitTarget *self = (SplitTarget *)target;
    self->error = error;
    self->census = (TargetCensus){0};
    bool ok = true;
    for (size_t i = 0; i < self->part_count; i++) {
        Part *part = self->parts[i];
        ok &= part->progress.replay == REPLAY_NONE || act_on_file(self, part, progress_end_replay);
    }
    return ok;
}
