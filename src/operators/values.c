/* Values: a relation that never changes. Its rows are inserted at the first instant. */
#include "operators/operators.h"

static bool evaluate_column(Operator *self, size_t column, size_t first_row, size_t count,
                            Vector *vector)
{
    const ValuesSpec *spec = self->node->spec;
    RowType type = self->node->output;
    Arena *scratch = operator_scratch(self);
    if (!vector_allocate(vector, type.types[column], count, scratch) ||
        !vector_allow_nulls(vector, count, scratch)) {
        return false;
    }
    Batch one_row = {.count = 1, .weights.all = 1};
    Evaluation evaluation = operator_evaluation(self, &one_row);
    for (size_t row = 0; row < count; row++) {
        Vector cell;
        if (!expr_evaluate(&evaluation, spec->cells[(first_row + row) * type.count + column],
                           &cell)) {
            return false;
        }
        Value value = vector_get(&cell, 0);
        vector_set(vector, row, &value);
    }
    vector_drop_unused_nulls(vector, count);
    return true;
}

static bool emit_rows(Operator *self, size_t first_row, size_t count, Time time)
{
    size_t column_count = self->node->output.count;
    Vector *columns = arena_allocate(operator_scratch(self), column_count * sizeof *columns);
    if (columns == NULL) {
        return false;
    }
    for (size_t i = 0; i < column_count; i++) {
        if (!evaluate_column(self, i, first_row, count, &columns[i])) {
            return false;
        }
    }
    return operator_emit(self, &(Batch){count, columns, column_count, {.all = time}, {.all = 1}});
}

static bool values_start(Operator *self, Time first_instant)
{
    const ValuesSpec *spec = self->node->spec;
    size_t batch_rows = self->environment->batch_rows;
    ArenaMark mark = arena_mark(operator_scratch(self));
    for (size_t row = 0; row < spec->row_count; row += batch_rows) {
        size_t left = spec->row_count - row;
        if (!emit_rows(self, row, left < batch_rows ? left : batch_rows, first_instant)) {
            return false;
        }
        arena_rewind(operator_scratch(self), mark);
    }
    return true;
}

const OperatorClass VALUES_OPERATOR = {
    .size = sizeof(Operator),
    .start = values_start,
};
