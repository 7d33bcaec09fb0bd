/* The members of a group, and their readers. */
#include "connect/group/group.h"

#include "connect/file_source.h"

bool group_add_member(Group *group, File file, Trail *trail)
{
    Memory *memory = group->terms->memory;
    Member *member = memory_reserve(memory, (void *)&group->members, &group->capacity,
                                    group->count + 1, sizeof(Member *))
                         ? memory_allocate(memory, sizeof *member)
                         : NULL;
    if (member == NULL) {
        return false;
    }
    *member = (Member){.file = file, .trail = trail, .next_time = TIME_BEFORE_ALL};
    buffer_init(&member->position, memory);
    group->members[group->count++] = member;
    return true;
}

static void close_reader(Member *member)
{
    if (member->reader != NULL) {
        member->reader->class->close(member->reader);
    }
    memory_free(member->times);
    member->reader = NULL;
    member->times = NULL;
    member->times_capacity = 0;
    member->arrival = (Arrival){0};
    member->taken_count = 0;
}

void group_remove_member(Group *group, size_t index)
{
    Member *member = group->members[index];
    close_reader(member);
    buffer_release(&member->position);
    memory_free(member);
    group->count--;
    memmove((void *)&group->members[index], (void *)&group->members[index + 1],
            (group->count - index) * sizeof(Member *));
}

static bool adopt_tails(Group *group, Trail *trail)
{
    if (trail->was_truncated) {
        file_terms_remark_on_file(group->terms, trail->file.name,
                                  "was truncated, and is read from its start",
                                  "what had not been read of it by then is gone");
        trail->was_truncated = false;
    }
    for (Tail *tail = trail->tails; tail != NULL; tail = tail->next) {
        File file = {trail->file.name, trail->file.path, tail, .is_live = true,
                     .start = tail->start};
        if (!tail->is_adopted && !group_add_member(group, file, trail)) {
            return false;
        }
        tail->is_adopted = true;
    }
    return true;
}

bool group_refresh(Group *group, Error *error)
{
    bool is_done = follower_refresh(group->follower, error);
    for (Trail *trail = group->follower->trails; is_done && trail != NULL; trail = trail->next) {
        is_done = adopt_tails(group, trail);
    }
    return is_done;
}

/* ---- Readers -------------------------------------------------------------------------------- */

bool member_tell(const Member *member, Buffer *position, Error *error)
{
    if (member->reader != NULL) {
        return member->reader->class->tell(member->reader, member->taken_count, position, error);
    }
    if (member->position.length > 0) {
        buffer_append(position, member->position.bytes, member->position.length);
    }
    return !position->failed;
}

bool member_park(Member *member, Error *error)
{
    buffer_clear(&member->position);
    bool is_told = member_tell(member, &member->position, error);
    close_reader(member);
    return is_told;
}

bool trail_keep_header(Trail *trail, Cell header)
{
    if (header.length == 0 || (header.length == trail->header.length &&
                               memcmp(header.bytes, trail->header.bytes, header.length) == 0)) {
        return true;
    }
    const char *copy = arena_copy(&trail->arena, header.bytes, header.length);
    trail->header = (Cell){copy, copy != NULL ? header.length : 0, CELL_UNTYPED};
    return copy != NULL;
}

/* Only a member that has the group to itself gets workers. */
static size_t threads_for(const Group *group, const Member *member)
{
    for (size_t i = 0; i < group->count; i++) {
        if (group->members[i]->reader != NULL) {
            return 1;
        }
    }
    return member->knows_time ? group->terms->threads : 1;
}

static bool open_reader(Group *group, Member *member, Error *error)
{
    struct stat status;
    if (member->trail != NULL && fstat(member->file.tail->descriptor, &status) == 0) {
        member->file.size = (uint64_t)status.st_size - member->file.start;
    }
    FileSet set = file_set_of(group->terms, &member->file, 1);
    set.threads = threads_for(group, member);
    set.earlier_header = member->trail != NULL ? &member->trail->header : NULL;
    Source *reader = file_source_create(set, false);
    member->reader = reader;
    return reader != NULL &&
           reader->class->seek(reader, member->position.bytes, member->position.length, error) &&
           reader->class->start(reader, group->fields.fields, group->fields.count, error);
}

static bool find_times(Group *group, Member *member)
{
    const SourceObserver *observer = &group->terms->observer;
    size_t count = member->arrival.count;
    if (!memory_reserve(group->terms->memory, &member->times, &member->times_capacity, count,
                        sizeof(Time))) {
        return false;
    }
    if (group->has_times) {
        return observer->find_times(observer->context, member->arrival.columns, count,
                                    member->times);
    }
    for (size_t row = 0; row < count; row++) {
        member->times[row] = TIME_BEFORE_ALL;
    }
    return true;
}

bool member_fill(Group *group, Member *member, size_t max_rows, Error *error)
{
    if (member_has_rows(member)) {
        return true;
    }
    if (member->reader == NULL && !open_reader(group, member, error)) {
        return false;
    }
    member->taken_count = 0;
    if (!member->reader->class->read(member->reader, max_rows, &member->arrival, error)) {
        member->arrival = (Arrival){0};
        return false;
    }
    const Layout *layout = file_source_layout(member->reader);
    if (member->trail != NULL && layout != NULL && !member->has_left_header) {
        member->has_left_header = true;
        if (!trail_keep_header(member->trail, layout->header)) {
            return false;
        }
    }
    return member->arrival.kind != ARRIVAL_ROWS || find_times(group, member);
}
