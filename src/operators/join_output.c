/*
 * What a join emits: the pairs that match, and the rows whose tally of matches crosses zero.
 *
 * A condition is evaluated on a batch of meetings at a time. They are then replayed in their
 * order, so each tally moves just as if every meeting had been settled at once.
 */
#include "operators/join.h"

#define MAX_JOINED_ROWS (INT64_C(1) << 53)

bool matches_allocate(Join *join, Matches *matches)
{
    Arena *scratch = operator_scratch(&join->base);
    size_t batch_rows = join->base.environment->batch_rows;
    matches->right_entries = arena_allocate(scratch, batch_rows * sizeof(void *));
    return matches->right_entries != NULL &&
           change_list_allocate(&matches->list, batch_rows, scratch);
}

static bool gather_side(Join *join, size_t side, void *const *entries, size_t count,
                        size_t value_count, Vector *columns)
{
    const size_t *positions = join->spec->sides[side].value_positions;
    bool is_done = true;
    for (size_t i = 0; is_done && i < value_count; i++) {
        size_t position = positions != NULL ? positions[i] : join_first_value(join->spec) + i;
        is_done = index_gather(&join->sides[side], entries, count, position, 1, &columns[i],
                               operator_scratch(&join->base));
    }
    return is_done;
}

static bool gather_values(Join *join, const Matches *matches, size_t left_count, size_t right_count,
                          Vector *columns)
{
    size_t count = matches->list.count;
    return gather_side(join, 0, matches->list.rows, count, left_count, columns) &&
           gather_side(join, 1, matches->right_entries, count, right_count, columns + left_count);
}

/* A row without a match is paired with the blank. */
static bool gather_marks(Join *join, const Matches *matches, Vector *marks)
{
    if (!vector_allocate(marks, type_of(TYPE_BOOLEAN), matches->list.count,
                         operator_scratch(&join->base))) {
        return false;
    }
    for (size_t i = 0; i < matches->list.count; i++) {
        ((int64_t *)marks->values)[i] = matches->right_entries[i] != join->blanks[1];
    }
    return true;
}

static Batch batch_of(const Matches *matches, const Vector *columns, size_t column_count)
{
    const ChangeList *list = &matches->list;
    return (Batch){
        list->count, columns, column_count, {.each = list->times}, {.each = list->weights}};
}

bool matches_flush(Join *join, Matches *matches)
{
    Operator *self = &join->base;
    const JoinSide *sides = join->spec->sides;
    Arena *scratch = operator_scratch(self);
    ArenaMark mark = arena_mark(scratch);
    size_t column_count = self->node->output.count;
    Vector *columns = arena_allocate(scratch, column_count * sizeof *columns);
    Batch batch = batch_of(matches, columns, column_count);
    if (columns == NULL ||
        !gather_values(join, matches, sides[0].output_count, sides[1].output_count, columns) ||
        (join->spec->kind == JOIN_MARK &&
         !gather_marks(join, matches, &columns[column_count - 1])) ||
        !operator_emit(self, &batch)) {
        return false;
    }
    arena_rewind(scratch, mark);
    matches->list.count = 0;
    return true;
}

static void append(Matches *matches, const Meeting *meeting, IndexEntry *other, int64_t weight)
{
    matches->right_entries[matches->list.count] = meeting->side == 0 ? other : meeting->entry;
    change_list_add(&matches->list, meeting->side == 0 ? meeting->entry : other, meeting->time,
                    weight);
}

bool matches_add_pair(Join *join, Matches *matches, const Meeting *meeting)
{
    int64_t product;
    if (__builtin_mul_overflow(meeting->weight, meeting->other_count, &product) ||
        __builtin_add_overflow(join->row_count, product, &join->row_count) ||
        join->row_count > MAX_JOINED_ROWS) {
        return error_set(join->base.environment->error, SQLSTATE_OUT_OF_RANGE,
                         "a join has more than 2^53 rows");
    }
    append(matches, meeting, meeting->other, product);
    return !change_list_is_full(&matches->list) || matches_flush(join, matches);
}

/* The row that an entry has in the output by itself, if its kind of join gives it one. */
static bool add_lone_row(Join *join, Matches *matches, const Meeting *lone, bool has_match)
{
    JoinKind kind = join->spec->kind;
    if (kind != JOIN_MARK && has_match != (kind == JOIN_SEMI)) {
        return true;
    }
    append(matches, lone, has_match ? NULL : join->blanks[1 - lone->side], lone->weight);
    return !change_list_is_full(&matches->list) || matches_flush(join, matches);
}

static bool tally_other_side(Join *join, Matches *matches, const Meeting *meeting)
{
    IndexEntry *other = meeting->other;
    bool had_match = other->tally > 0;
    other->tally += meeting->weight;
    if (had_match == (other->tally > 0)) {
        return true;
    }
    Meeting before = {1 - meeting->side, other, meeting->time, .weight = -meeting->other_count};
    Meeting after = {1 - meeting->side, other, meeting->time, .weight = meeting->other_count};
    return add_lone_row(join, matches, &before, had_match) &&
           add_lone_row(join, matches, &after, !had_match);
}

static bool settle_match(Join *join, Matches *matches, const Meeting *meeting)
{
    JoinKind kind = join->spec->kind;
    if (join_tallies_side(kind, meeting->side)) {
        join->tally += meeting->other_count;
    }
    return (!join_tallies_side(kind, 1 - meeting->side) ||
            tally_other_side(join, matches, meeting)) &&
           (kind >= JOIN_SEMI || matches_add_pair(join, matches, meeting));
}

static bool settle_end(Join *join, Matches *matches, const Meeting *meeting)
{
    meeting->entry->tally = join->tally;
    join->tally = 0;
    return add_lone_row(join, matches, meeting, meeting->entry->tally > 0);
}

/* An end is paired with the blank, as a removal, so that no failure is reported for it. */
static bool test_condition(Join *join, const Meetings *meetings, Vector *truths)
{
    Operator *self = &join->base;
    size_t first = join_first_value(join->spec);
    size_t left_count = self->node->ports[0].count - first;
    size_t right_count = self->node->ports[1].count - first;
    Vector *columns =
        arena_allocate(operator_scratch(self), (left_count + right_count) * sizeof *columns);
    Matches pairs;
    if (columns == NULL || !matches_allocate(join, &pairs)) {
        return false;
    }
    for (size_t i = 0; i < meetings->count; i++) {
        const Meeting *meeting = &meetings->items[i];
        if (meeting->other == NULL) {
            append(&pairs, meeting, join->blanks[1 - meeting->side], -1);
        } else {
            append(&pairs, meeting, meeting->other, meeting->weight);
        }
    }
    Batch batch = batch_of(&pairs, columns, left_count + right_count);
    Evaluation evaluation = operator_evaluation(self, &batch);
    return gather_values(join, &pairs, left_count, right_count, columns) &&
           expr_evaluate(&evaluation, join->spec->condition, truths);
}

bool meetings_settle(Join *join, Meetings *meetings, Matches *matches)
{
    ArenaMark mark = arena_mark(operator_scratch(&join->base));
    Vector truths = {0};
    if (meetings->count > 0 && join->spec->condition != NULL &&
        !test_condition(join, meetings, &truths)) {
        return false;
    }
    for (size_t i = 0; i < meetings->count; i++) {
        const Meeting *meeting = &meetings->items[i];
        bool holds = truths.values == NULL || ((const int64_t *)truths.values)[i] != 0;
        bool is_done = meeting->other == NULL ? settle_end(join, matches, meeting)
                                              : !holds || settle_match(join, matches, meeting);
        if (!is_done) {
            return false;
        }
    }
    arena_rewind(operator_scratch(&join->base), mark);
    meetings->count = 0;
    return true;
}
