/*
 * A group's position: its notations, then that of each member, then what each trail needs to find
 * its generations again. Files go by a hash of their names, so others may come and go between runs.
 */
#include "connect/group/group.h"

#include "base/hash.h"
#include "base/words.h"
#include "connect/file_position.h"

typedef struct SavedMember {
    uint64_t key;
    FileMark mark; /* has no length unless the file was followed */
    const char *position;
    size_t length;
    bool is_placed; /* not stored */
} SavedMember;

typedef struct SavedTrail {
    uint64_t key;
    int64_t horizon_ns;
    const char *header;
    size_t header_length;
} SavedTrail;

typedef struct Saved {
    SavedMember *members;
    size_t member_count;
    SavedTrail *trails;
    size_t trail_count;
} Saved;

static uint64_t key_of(const File *file)
{
    return hash_bytes(0, file->name, strlen(file->name));
}

static void transfer_member(Transfer *transfer, SavedMember *member)
{
    transfer_unsigned(transfer, &member->key);
    transfer_size(transfer, &member->mark.length);
    transfer_unsigned(transfer, &member->mark.inode);
    transfer_unsigned(transfer, &member->mark.hash);
    transfer_bytes(transfer, &member->position, &member->length);
}

static void transfer_trail(Transfer *transfer, SavedTrail *trail)
{
    transfer_unsigned(transfer, &trail->key);
    transfer_integer(transfer, &trail->horizon_ns);
    transfer_bytes(transfer, &trail->header, &trail->header_length);
}

static Trail *trails_of(const Group *group)
{
    return group->follower != NULL ? group->follower->trails : NULL;
}

/* ---- Saving --------------------------------------------------------------------------------- */

static void save_trails(const Group *group, Transfer *transfer)
{
    size_t count = 0;
    for (const Trail *trail = trails_of(group); trail != NULL; trail = trail->next) {
        count++;
    }
    transfer_count(transfer, &count);
    for (const Trail *trail = trails_of(group); trail != NULL; trail = trail->next) {
        transfer_trail(transfer, &(SavedTrail){key_of(&trail->file), trail->horizon_ns,
                                               trail->header.bytes, trail->header.length});
    }
}

/* The engine takes all the rows of an arrival, and the members have counted them as taken. */
bool group_tell(Source *source, size_t rows_taken, Buffer *position, Error *error)
{
    (void)rows_taken;
    Group *group = (Group *)source;
    words_put(position, POSITION_OF_GROUP);
    Transfer transfer = transfer_to(position);
    file_terms_transfer_notations(group->terms, &transfer);
    transfer_count(&transfer, &(size_t){group->count});
    Buffer own;
    buffer_init(&own, group->terms->memory);
    bool is_told = true;
    for (size_t i = 0; is_told && i < group->count; i++) {
        const Member *member = group->members[i];
        buffer_clear(&own);
        is_told = member_tell(member, &own, error);
        FileMark mark = member->trail != NULL ? tail_mark(member->file.tail) : (FileMark){0};
        transfer_member(&transfer, &(SavedMember){key_of(&member->file), mark, own.bytes,
                                                  .length = own.length});
    }
    buffer_release(&own);
    save_trails(group, &transfer);
    return is_told && !position->failed;
}

/* ---- Restoring ------------------------------------------------------------------------------ */

/* A file that was read alone, and not followed, has left a position of its own. */
static bool load(Group *group, const char *bytes, size_t length, Saved *saved, Error *error)
{
    WordReader words = {bytes, length, false};
    if (words_take(&words) != POSITION_OF_GROUP) {
        if (group->source.has_many_files) {
            error_set(error, SQLSTATE_WRONG_STATE,
                      "cannot resume reading \"%s\": its files were read one after another",
                      group->terms->name);
            return error_hint(error, "read them as before, or use a new data folder");
        }
        SavedMember only = {key_of(&trails_of(group)->file), .position = bytes, .length = length};
        *saved = (Saved){arena_copy(&group->scratch, &only, sizeof only), .member_count = 1};
        return saved->members != NULL;
    }
    Transfer transfer = transfer_from(words.bytes, words.length, &group->scratch);
    file_terms_transfer_notations(group->terms, &transfer);
    transfer_array(&transfer, &saved->members, &saved->member_count, sizeof(SavedMember));
    for (size_t i = 0; i < saved->member_count; i++) {
        transfer_member(&transfer, &saved->members[i]);
    }
    transfer_array(&transfer, &saved->trails, &saved->trail_count, sizeof(SavedTrail));
    for (size_t i = 0; i < saved->trail_count; i++) {
        transfer_trail(&transfer, &saved->trails[i]);
    }
    if (saved->trail_count > 0 && group->follower == NULL) {
        error_set(error, SQLSTATE_WRONG_STATE, "cannot resume reading \"%s\": it was followed",
                  group->terms->name);
        return error_hint(error, "go on with --follow, or use a new data folder");
    }
    return transfer_check(&transfer, error);
}

static bool rewind_trail(Trail *trail, const Saved *saved)
{
    uint64_t key = key_of(&trail->file);
    FileMark *marks = NULL;
    size_t count = 0;
    for (size_t i = 0; i < saved->member_count; i++) {
        if (saved->members[i].key == key &&
            !arena_append(&trail->arena, &marks, &count, &saved->members[i].mark, sizeof *marks)) {
            return false;
        }
    }
    SavedTrail own = {.horizon_ns = INT64_MAX};
    for (size_t i = 0; i < saved->trail_count; i++) {
        own = saved->trails[i].key == key ? saved->trails[i] : own;
    }
    trail_rewind(trail, marks, count, own.horizon_ns);
    return trail_keep_header(trail, (Cell){own.header, (uint32_t)own.header_length, CELL_UNTYPED});
}

/* Nothing can be matched with the marks until each trail has had a true look at its directory. */
static bool find_generations(Group *group, const Saved *saved, Error *error)
{
    while (group->count > 0) {
        group_remove_member(group, group->count - 1);
    }
    for (Trail *trail = trails_of(group); trail != NULL; trail = trail->next) {
        if (!rewind_trail(trail, saved)) {
            return false;
        }
        while (trail->search_count == 0) {
            if (!trail_refresh(trail, error)) {
                return false;
            }
        }
    }
    return group_refresh(group, error);
}

/* The file under the name keeps its inode when it is truncated, so that proves nothing there. */
static bool fits(const Member *member, const SavedMember *saved, bool needs_inode)
{
    if (member->is_claimed || key_of(&member->file) != saved->key) {
        return false;
    }
    const Tail *tail = member->file.tail;
    if (tail == NULL || saved->mark.length == 0) {
        return tail == NULL || tail == member->trail->current;
    }
    return tail_has_mark(tail, saved->mark) &&
           (!needs_inode || (tail->inode == saved->mark.inode && tail != member->trail->current));
}

/*
 * `*next` is where to start, and where to go on from, since both lists are nearly always in one
 * order.
 */
static bool place(Group *group, SavedMember *saved, bool needs_inode, size_t *next)
{
    for (size_t step = 0; step < group->count && !saved->is_placed; step++) {
        Member *member = group->members[(*next + step) % group->count];
        if (fits(member, saved, needs_inode)) {
            *next += step + 1;
            member->is_claimed = true;
            saved->is_placed = true;
            group->is_resumed |= saved->length > 0;
            if (saved->length > 0) {
                buffer_append(&member->position, saved->position, saved->length);
            }
            return !member->position.failed;
        }
    }
    return true;
}

/*
 * A short mark may fit many files, so those that are left go by length, each to the oldest that
 * fits.
 */
static bool place_all(Group *group, const Saved *saved)
{
    bool is_done = true;
    for (size_t i = 0, next = 0; is_done && i < saved->member_count; i++) {
        is_done = place(group, &saved->members[i], true, &next);
    }
    for (size_t length = TAIL_FIRST_BYTES; is_done && length > 0;) {
        size_t shorter = 0;
        for (size_t i = saved->member_count; is_done && i > 0; i--) {
            SavedMember *own = &saved->members[i - 1];
            is_done = own->mark.length != length || place(group, own, false, &(size_t){0});
            shorter = own->mark.length < length && own->mark.length > shorter ? own->mark.length
                                                                              : shorter;
        }
        length = shorter;
    }
    return is_done;
}

/* Only the latest generation was still being written. */
static void note_absence(Group *group, const Saved *saved, size_t index)
{
    uint64_t key = saved->members[index].key;
    for (size_t i = index + 1; i < saved->member_count; i++) {
        if (saved->members[i].key == key) {
            return;
        }
    }
    for (const Trail *trail = trails_of(group); trail != NULL; trail = trail->next) {
        group->broken_trail = key_of(&trail->file) == key ? trail : group->broken_trail;
    }
}

bool group_seek(Source *source, const char *position, size_t length, Error *error)
{
    Group *group = (Group *)source;
    Saved saved = {0};
    if (length == 0) {
        return true;
    }
    if (!load(group, position, length, &saved, error) ||
        (group->follower != NULL && !find_generations(group, &saved, error))) {
        return false;
    }
    for (size_t i = 0; i < group->count; i++) {
        buffer_clear(&group->members[i]->position);
        group->members[i]->is_claimed = false;
    }
    if (!place_all(group, &saved)) {
        return false;
    }
    for (size_t i = 0; i < saved.member_count; i++) {
        if (!saved.members[i].is_placed) {
            note_absence(group, &saved, i);
        }
    }
    return true;
}
