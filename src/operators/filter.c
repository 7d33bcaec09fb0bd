/*
 * Filter.
 *
 *   d(σ A)  =  σ dA
 *
 * Each term of its condition sees only the rows that those before it have passed, and their order
 * adapts: see term_order.h. A term that fails out of its written place raises no incident, since
 * its guard may come later. The batch is then tested again as the condition was written.
 */
#include "base/steady_clock.h"
#include "dataflow/profile.h"
#include "operators/term_order.h"

enum {
    UNSTUDIED_ROWS = 4096, /* so few are not worth a sample */
};

typedef struct Filter {
    Operator base;
    TermOrder *order; /* NULL until it has had more rows than that */
} Filter;

/* The rows of a batch that are left, in ascending order. */
typedef struct Survivors {
    uint32_t *rows; /* NULL for all */
    size_t count;
} Survivors;

static void filter_release(Operator *self)
{
    memory_free(((Filter *)self)->order);
}

/* Only the columns that the term reads have values. */
static bool gather_for_term(const FilterTerm *term, const Batch *batch, Survivors survivors,
                            Batch *gathered, Arena *scratch)
{
    if (survivors.rows == NULL || survivors.count == batch->count) {
        *gathered = *batch;
        return true;
    }
    Batch bare = {batch->count, .weights.all = 1};
    if (term->condition->can_fail || term->condition->reads_time) {
        bare.times = batch->times;
        bare.weights = batch->weights;
    }
    Vector *columns = arena_allocate_zeroed(scratch, batch->column_count, sizeof *columns);
    bool is_done =
        columns != NULL && batch_gather(gathered, &bare, survivors.rows, survivors.count, scratch);
    for (size_t i = 0; is_done && i < term->columns.count; i++) {
        size_t column = term->columns.positions[i];
        is_done = vector_gather(&columns[column], &batch->columns[column], survivors.rows,
                                survivors.count, scratch);
    }
    gathered->columns = columns;
    gathered->column_count = batch->column_count;
    return is_done;
}

static bool apply_term(Operator *self, const FilterTerm *term, const Batch *batch,
                       FailureHandler failures, Survivors *survivors)
{
    Batch gathered = {0};
    Survivors passed;
    Evaluation evaluation = operator_evaluation(self, &gathered);
    evaluation.failures = failures;
    if (!gather_for_term(term, batch, *survivors, &gathered, operator_scratch(self)) ||
        !expr_select(&evaluation, term->condition, &passed.rows, &passed.count)) {
        return false;
    }
    for (size_t i = 0;
         survivors->rows != NULL && survivors->count < batch->count && i < passed.count; i++) {
        passed.rows[i] = survivors->rows[passed.rows[i]];
    }
    *survivors = passed;
    return true;
}

static bool note_failure(void *context, const Error *failure, Time time)
{
    (void)failure;
    (void)time;
    *(bool *)context = true;
    return true;
}

static bool sample_term(Filter *filter, size_t term, const Batch *sample)
{
    TermOrder *order = filter->order;
    TermFacts *facts = &order->facts[term];
    Survivors passed = {.count = sample->count};
    int64_t start_ns = steady_clock_ns();
    if (!apply_term(&filter->base, &order->spec->terms[term], sample,
                    failure_handler_that_ignores(), &passed)) {
        return false;
    }
    facts->time_ns += steady_clock_ns() - start_ns;
    for (size_t i = 0; i < passed.count; i++) {
        size_t bit = order->sampled_rows + passed.rows[i];
        facts->passes.words[bit / 64] |= UINT64_C(1) << bit % 64;
    }
    return true;
}

static bool take_sample(Filter *filter, const Batch *batch)
{
    TermOrder *order = filter->order;
    Arena *scratch = operator_scratch(&filter->base);
    size_t wanted = TERM_SAMPLE_ROWS - order->sampled_rows;
    Batch sample = *batch;
    sample.count = batch->count < wanted ? batch->count : wanted;
    ArenaMark mark = arena_mark(scratch);
    for (size_t term = 0; term < order->spec->term_count; term++) {
        if (!sample_term(filter, term, &sample)) {
            return false;
        }
        arena_rewind(scratch, mark);
    }
    term_order_take_sample(order, sample.count, filter->base.statistics.rows_in - batch->count);
    return true;
}

static bool select_as_written(Operator *self, const Batch *batch, Survivors *survivors)
{
    const FilterSpec *spec = self->node->spec;
    Evaluation evaluation = operator_evaluation(self, batch);
    return expr_select(&evaluation, spec->condition, &survivors->rows, &survivors->count);
}

static bool select_by_terms(Filter *filter, const Batch *batch, Survivors *survivors)
{
    Operator *self = &filter->base;
    TermOrder *order = filter->order;
    bool has_failed = false;
    FailureHandler failures = term_order_is_as_written(order)
                                  ? self->environment->failures
                                  : (FailureHandler){note_failure, &has_failed};
    size_t counts[MAX_FILTER_TERMS] = {0};
    *survivors = (Survivors){.count = batch->count};
    for (size_t i = 0; i < order->spec->term_count && survivors->count > 0; i++) {
        size_t term = order->sequence.terms[i];
        counts[i] = survivors->count;
        if (!apply_term(self, &order->spec->terms[term], batch, failures, survivors)) {
            return false;
        }
        if (has_failed) {
            term_order_guard(order, term, self->statistics.rows_in - batch->count);
            return select_as_written(self, batch, survivors);
        }
    }
    term_order_note_batch(order, counts);
    return true;
}

static bool goes_by_terms(const Operator *self)
{
    const FilterSpec *spec = self->node->spec;
    const Environment *environment = self->environment;
    bool is_busy =
        self->statistics.rows_in > UNSTUDIED_ROWS || environment->adaptation == ADAPTATION_RANDOM;
    return spec->term_count > 0 && is_busy &&
           !(environment->finds_every_failure && spec->condition->can_fail);
}

static bool adapt(Filter *filter, const Batch *batch)
{
    Operator *self = &filter->base;
    if (filter->order == NULL) {
        filter->order = memory_allocate(&self->memory, sizeof *filter->order);
        if (filter->order == NULL) {
            return false;
        }
        term_order_init(filter->order, self->node->spec);
    }
    if (self->environment->adaptation == ADAPTATION_RANDOM) {
        term_order_shuffle(filter->order, self->statistics.rows_in - batch->count);
    }
    return self->environment->adaptation != ADAPTATION_AUTO ||
           !term_order_wants_sample(filter->order) || take_sample(filter, batch);
}

static bool filter_push(Operator *self, size_t port, const Batch *batch)
{
    (void)port;
    Filter *filter = (Filter *)self;
    Survivors survivors;
    bool is_done = goes_by_terms(self)
                       ? adapt(filter, batch) && select_by_terms(filter, batch, &survivors)
                       : select_as_written(self, batch, &survivors);
    if (!is_done) {
        return false;
    }
    return survivors.count == batch->count
               ? operator_emit(self, batch)
               : operator_emit_rows(self, batch, survivors.rows, survivors.count);
}

static void filter_explain(const Operator *self, int indent, Buffer *text)
{
    const TermOrder *order = ((const Filter *)self)->order;
    if (order != NULL) {
        term_order_explain(order, indent, text);
    }
}

const OperatorClass FILTER_OPERATOR = {
    .size = sizeof(Filter),
    .release = filter_release,
    .push = filter_push,
    .explain = filter_explain,
};
