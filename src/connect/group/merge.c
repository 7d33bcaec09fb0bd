/* Picking the members' rows in order of time. At equal times the earlier member goes first. */
#include "connect/group/group.h"

typedef struct Contender {
    Time time;
    size_t index;
} Contender;

typedef struct Heap {
    Contender *items;
    size_t count;
} Heap;

static bool precedes(Contender left, Contender right)
{
    return left.time != right.time ? left.time < right.time : left.index < right.index;
}

static void sift_down(Heap *heap, size_t place)
{
    Contender *items = heap->items;
    Contender moved = items[place];
    for (size_t child = 2 * place + 1; child < heap->count; child = 2 * place + 1) {
        child += child + 1 < heap->count && precedes(items[child + 1], items[child]);
        if (!precedes(items[child], moved)) {
            break;
        }
        items[place] = items[child];
        place = child;
    }
    items[place] = moved;
}

/* A generation waits for the one before it, and a followed file that is silent holds none back. */
static bool list_contenders(Group *group, Heap *heap)
{
    *heap = (Heap){.items = arena_allocate(&group->scratch, group->count * sizeof *heap->items)};
    if (heap->items == NULL) {
        return false;
    }
    for (Trail *trail = group->follower != NULL ? group->follower->trails : NULL; trail != NULL;
         trail = trail->next) {
        trail->has_contender = false;
    }
    for (size_t i = 0; i < group->count; i++) {
        Member *member = group->members[i];
        bool has_rows = member_has_rows(member);
        bool is_silent = member->reader != NULL && !has_rows;
        if (member->has_ended || is_silent ||
            (member->trail != NULL && member->trail->has_contender)) {
            continue;
        }
        if (member->trail != NULL) {
            member->trail->has_contender = true;
        }
        Time time = has_rows ? member->times[member->taken_count] : member->next_time;
        heap->items[heap->count++] = (Contender){time, i};
    }
    for (size_t place = heap->count / 2; place > 0; place--) {
        sift_down(heap, place - 1);
    }
    return true;
}

static bool continues_record(const Member *member, size_t row)
{
    const bool *continues = member->arrival.continues_record;
    return continues != NULL && row < member->arrival.count && continues[row];
}

/* It stops where a member runs out, since reading on would end the life of the rows picked. */
static size_t pick_rows(Group *group, Heap *heap, size_t max_rows)
{
    size_t count = 0;
    Member *member = group->members[heap->items[0].index];
    while (count < max_rows && member_has_rows(member)) {
        do {
            group->picks[count++] = (Pick){member, member->taken_count++};
        } while (continues_record(member, member->taken_count));
        if (!member_has_rows(member)) {
            break;
        }
        heap->items[0].time = member->times[member->taken_count];
        sift_down(heap, 0);
        member = group->members[heap->items[0].index];
    }
    return count;
}

static bool gather_column(Group *group, size_t column, size_t count, Vector *vector)
{
    const Pick *picks = group->picks;
    Type type = picks[0].member->arrival.columns[column].type;
    if (!vector_allocate(vector, type, count, &group->scratch) ||
        !vector_allow_nulls(vector, count, &group->scratch)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        Value value = vector_get(&picks[i].member->arrival.columns[column], picks[i].row);
        vector_set(vector, i, &value);
    }
    vector_drop_unused_nulls(vector, count);
    return true;
}

static bool assemble(Group *group, size_t count, Arrival *arrival)
{
    const Pick *picks = group->picks;
    Vector *columns = arena_allocate(&group->scratch, group->needed_count * sizeof *columns);
    bool *continues = arena_allocate(&group->scratch, count);
    if (columns == NULL || continues == NULL) {
        return false;
    }
    bool is_one_run = true;
    bool has_pairs = false;
    for (size_t i = 0; i < count; i++) {
        is_one_run &= picks[i].member == picks[0].member;
        continues[i] = continues_record(picks[i].member, picks[i].row);
        has_pairs |= continues[i];
    }
    for (size_t column = 0; column < group->needed_count; column++) {
        if (is_one_run) {
            columns[column] = vector_slice(&picks[0].member->arrival.columns[column], picks[0].row);
        } else if (!gather_column(group, column, count, &columns[column])) {
            return false;
        }
    }
    *arrival =
        (Arrival){ARRIVAL_ROWS, count, columns, has_pairs ? continues : NULL, .can_wait = true};
    return true;
}

bool group_merge(Group *group, size_t max_rows, Arrival *arrival, Member **awaited)
{
    Heap heap;
    arena_clear(&group->scratch);
    group->picks = arena_allocate(&group->scratch, (max_rows + 1) * sizeof *group->picks);
    if (group->picks == NULL || !list_contenders(group, &heap)) {
        return false;
    }
    *arrival = (Arrival){.kind = group->follower != NULL ? ARRIVAL_NOTHING : ARRIVAL_END};
    *awaited = NULL;
    if (heap.count == 0) {
        return true;
    }
    size_t count = pick_rows(group, &heap, max_rows);
    *awaited = count == 0 ? group->members[heap.items[0].index] : NULL;
    return count == 0 || assemble(group, count, arrival);
}
