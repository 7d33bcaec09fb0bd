#include "connect/group/group.h"

#include <poll.h>

#include "connect/file_pass.h"
#include "connect/file_source.h"

enum {
    WAIT_MS = 100,
};

/* ---- Looking at all the files first --------------------------------------------------------- */

/* One reader of them all, as they are now, one after another. NULL if memory has run out. */
static Source *open_whole(Group *group)
{
    arena_clear(&group->scratch);
    File *files = arena_allocate(&group->scratch, group->count * sizeof *files);
    if (files == NULL) {
        return NULL;
    }
    size_t count = 0;
    for (size_t i = 0; i < group->count; i++) {
        const Tail *tail = group->members[i]->file.tail;
        files[count] = group->members[i]->file;
        files[count].is_live = false;
        count += tail == NULL || !tail->is_cut;
    }
    FileSet set = file_set_of(group->terms, files, count);
    set.is_merged = true;
    return file_source_create(set, false);
}

static bool are_intact(const Group *group)
{
    bool are_all = true;
    for (size_t i = 0; group->follower != NULL && i < group->count; i++) {
        Tail *tail = group->members[i]->file.tail;
        are_all &= tail->is_sealed || tail_check(tail);
    }
    return are_all;
}

/* A followed file may have no record yet, or be truncated while it is looked at. */
static bool infer_once(Group *group, const InferenceRequest *request, Arena *arena,
                       InferredField **fields, size_t *count, bool *is_final, Error *error)
{
    *is_final = false;
    if (group->count == 0) {
        return true;
    }
    Source *whole = open_whole(group);
    if (whole == NULL) {
        return false;
    }
    bool is_done = whole->class->infer(whole, request, arena, fields, count, error);
    *is_final = group->follower == NULL || (file_source_has_records(whole) && are_intact(group));
    whole->class->close(whole);
    if (!is_done && !are_intact(group)) {
        error_clear(error);
        return true;
    }
    return is_done;
}

static bool infer(Source *source, const InferenceRequest *request, Arena *arena,
                  InferredField **fields, size_t *count, Error *error)
{
    Group *group = (Group *)source;
    SourceObserver observer = group->terms->observer;
    for (;;) {
        bool is_final;
        ArenaMark mark = arena_mark(arena);
        if (!infer_once(group, request, arena, fields, count, &is_final, error)) {
            return false;
        }
        if (is_final) {
            return true;
        }
        if (group->terms->must_not_wait && are_intact(group)) {
            error_set(error, SQLSTATE_WRONG_STATE,
                      "\"%s\" has no record yet to infer its columns from", group->terms->name);
            return error_hint(
                error,
                "declare the columns with CREATE STREAM, and it is followed from its first record");
        }
        arena_rewind(arena, mark);
        poll(&(struct pollfd){.fd = source->descriptor, .events = POLLIN}, 1, WAIT_MS);
        if (observer.progress != NULL && !observer.progress(observer.context, true, 0, 0)) {
            return error_set(error, SQLSTATE_CANCELED,
                             "canceled while finding the input's columns");
        }
        if (!group_refresh(group, error)) {
            return false;
        }
    }
}

/* Starting a reader of them all checks the first header, and lets any file settle a notation. */
static bool start(Source *source, const Field *fields, size_t count, Error *error)
{
    Group *group = (Group *)source;
    SourceObserver observer = group->terms->observer;
    group->fields = (FieldList){fields, count};
    group->has_times = observer.has_times != NULL && observer.has_times(observer.context);
    for (size_t i = 0; i < count; i++) {
        group->needed_count += fields[i].is_needed;
    }
    for (size_t i = 0; i < group->count; i++) {
        group->members[i]->knows_time = !group->has_times || group->count == 1;
    }
    if (group->count == 0 || group->is_resumed) {
        return true;
    }
    Source *whole = open_whole(group);
    bool is_done = whole != NULL && whole->class->start(whole, fields, count, error);
    if (whole != NULL) {
        whole->class->close(whole);
    }
    return is_done;
}

/* ---- Reading -------------------------------------------------------------------------------- */

static bool end_member(Group *group, size_t index, Error *error)
{
    Member *member = group->members[index];
    Trail *trail = member->trail;
    Tail *tail = member->file.tail;
    if (trail == NULL) {
        member->has_ended = true;
        return member_park(member, error);
    }
    group_remove_member(group, index);
    trail_drop(trail, tail);
    return true;
}

/* A file is opened to see when it starts, and then closed until that time has come. */
static bool fill_member(Group *group, size_t index, size_t max_rows, Member **faulty, Error *error)
{
    Member *member = group->members[index];
    if (!member_fill(group, member, max_rows, error)) {
        return false;
    }
    if (member->arrival.kind == ARRIVAL_END) {
        return end_member(group, index, error);
    }
    *faulty = member->arrival.kind == ARRIVAL_MALFORMED ? member : NULL;
    if (member->trail != NULL || member->knows_time || !member_has_rows(member)) {
        return true;
    }
    member->knows_time = true;
    member->next_time = member->times[0];
    return member_park(member, error);
}

/*
 * The latest generation is read first. Whatever was written to an earlier one before its rows is
 * then sure to be found in time.
 */
static bool fill_members(Group *group, const Member *awaited, size_t max_rows, Member **faulty,
                         Error *error)
{
    *faulty = NULL;
    for (size_t i = group->count; i > 0 && *faulty == NULL; i--) {
        const Member *member = group->members[i - 1];
        bool is_due = member->reader != NULL || member == awaited;
        if (is_due && !fill_member(group, i - 1, max_rows, faulty, error)) {
            return false;
        }
    }
    return true;
}

static bool report_gap(Group *group, Arrival *arrival)
{
    const Trail *trail = group->broken_trail;
    group->broken_trail = NULL;
    *arrival = (Arrival){
        .kind = ARRIVAL_GAP,
        .cause = "the file that was being read is gone, with whatever was added to it since",
        .cure = "keep rotated files beside it and uncompressed for longer, as with delaycompress",
    };
    for (Trail *other = group->follower->trails; trail == NULL && other != NULL;
         other = other->next) {
        if (trail_take_losses(other) > 0) {
            trail = other;
            arrival->cause =
                "a file of this name was written, and was gone before it could be read";
        }
    }
    arrival->record = (Record){.file = trail != NULL ? trail->file.name : NULL, .bytes = ""};
    return trail != NULL;
}

static bool has_cut_member(const Group *group)
{
    for (size_t i = 0; group->follower != NULL && i < group->count; i++) {
        const Member *member = group->members[i];
        const Tail *tail = member->file.tail;
        if (tail->is_cut && !tail->is_sealed && !member->trail->is_stirred) {
            return true;
        }
    }
    return false;
}

static bool read_arrival(Source *source, size_t max_rows, Arrival *arrival, Error *error)
{
    Group *group = (Group *)source;
    Member *awaited = NULL;
    do {
        if (group->follower != NULL && !group_refresh(group, error)) {
            return false;
        }
        if (group->follower != NULL && report_gap(group, arrival)) {
            return true;
        }
        Member *faulty;
        if (!fill_members(group, awaited, max_rows, &faulty, error)) {
            return false;
        }
        if (faulty != NULL) {
            *arrival = faulty->arrival;
            return true;
        }
        if (!group_merge(group, max_rows, arrival, &awaited)) {
            return false;
        }
    } while (awaited != NULL || (arrival->kind == ARRIVAL_NOTHING && has_cut_member(group)));
    return true;
}

static Record record(Source *source, size_t row)
{
    Pick pick = ((Group *)source)->picks[row];
    return pick.member->reader->class->record(pick.member->reader, pick.row);
}

/* ---- Opening -------------------------------------------------------------------------------- */

static void release(Group *group)
{
    while (group->count > 0) {
        group_remove_member(group, group->count - 1);
    }
    memory_free((void *)group->members);
    follower_close(group->follower);
    arena_release(&group->scratch);
    memory_free(group);
}

static void close_source(Source *source)
{
    FileTerms *terms = ((Group *)source)->terms;
    release((Group *)source);
    file_terms_free(terms);
}

static const SourceClass GROUP_CLASS = {
    .infer = infer,
    .start = start,
    .read = read_arrival,
    .record = record,
    .tell = group_tell,
    .seek = group_seek,
    .close = close_source,
};

Source *group_open(FileSet set, const FilePattern *patterns, size_t pattern_count, Error *error)
{
    Group *group = memory_allocate_zeroed(set.memory, 1, sizeof *group);
    if (group == NULL) {
        return NULL;
    }
    bool follows = set.terms->follows;
    group->terms = set.terms;
    arena_init(&group->scratch, set.memory);
    bool is_open = true;
    if (follows) {
        group->follower = follower_open(&set, patterns, pattern_count, error);
        is_open = group->follower != NULL && group_refresh(group, error);
    }
    for (size_t i = 0; is_open && !follows && i < set.count; i++) {
        is_open = group_add_member(group, set.files[i], NULL);
    }
    if (!is_open) {
        release(group);
        return NULL;
    }
    group->source = (Source){
        .class = &GROUP_CLASS,
        .is_live = follows,
        .is_followed = follows,
        .has_many_files = pattern_count > 0 || set.count > 1,
        .file_bytes = set.total_bytes,
        .has_workers = !follows && file_pass_threads(&set) > 1,
        .descriptor = follows ? group->follower->descriptor : -1,
    };
    return &group->source;
}
