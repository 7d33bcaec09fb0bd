/* Random sketches, and their pieces. */
#include "sketch.h"

#include "records.h"

enum {
    ALIKE_COLUMNS = 4 /* a text and an integer with few values, another integer, and a float */
};

const Input *input_of(const Sketch *sketch, size_t side)
{
    return sketch->inputs->inputs[sketch->sides[side].input];
}

static Type type_of(const Sketch *sketch, Reference reference)
{
    return input_of(sketch, 0)->columns.items[reference.column].type;
}

static bool is_computable(Type type)
{
    return type == TYPE_INTEGER || type == TYPE_DOUBLE || type == TYPE_TEXT;
}

static size_t count_usable_columns(const Input *input)
{
    return input->columns.count < ALIKE_COLUMNS ? input->columns.count : ALIKE_COLUMNS;
}

static Reference pick_reference(const Sketch *sketch, bool prefers_key)
{
    size_t count = count_usable_columns(input_of(sketch, 0));
    Reference reference = {.side = random_index(sketch->side_count)};
    do {
        reference.column = random_index(prefers_key && count > 2 && chance(85) ? 2 : count);
    } while (!is_computable(type_of(sketch, reference)));
    return reference;
}

/* ---- Pieces ---- */

int64_t pick_period(void)
{
    static const int periods[] = {1, 2, 2, 2, 3, 3, 4, 4, 5, 6, 6, 8};
    return ONE_OF(periods);
}

Window pick_window(const Sketch *sketch)
{
    Window window = {.row_slide = 1};
    if (chance(14)) {
        window.rows = 1 + random_index(5);
        window.partitions_by[0] = chance(40);
        return window;
    }
    window.has_range = true;
    window.range = random_between(1, 8);
    window.period = chance(35) ? pick_period() : 0;
    if (!sketch->follows_wall_clock && chance(12)) {
        window.is_inclusive = chance(70);
        window.range = window.is_inclusive ? window.range : 0;
    }
    return window;
}

/* The rows of a view count in an order that the evaluator does not keep. */
Window pick_fitting_window(const Sketch *sketch)
{
    Window window = pick_window(sketch);
    while (window.rows > 0 && input_of(sketch, 0)->is_view) {
        window = pick_window(sketch);
    }
    return window;
}

/* Mostly a value that the column can have, and sometimes a number of another type. */
static const char *pick_constant(const Sketch *sketch, Reference subject)
{
    Type type = type_of(sketch, subject);
    if (chance(12)) {
        return type == TYPE_INTEGER && chance(50) ? "1.5" : make_constant(type);
    }
    for (;;) {
        const Cell *cell = &make_row(input_of(sketch, 0), 0)->cells[subject.column];
        if (!cell->is_null || chance(15)) {
            return literal_text(type, cell);
        }
    }
}

void pick_constants(const Sketch *sketch, Filter *filter)
{
    Type type = type_of(sketch, filter->subject);
    for (size_t index = 0; index < LENGTH(filter->constants); index++) {
        filter->constants[index] = pick_constant(sketch, filter->subject);
    }
    if (filter->comparison == COMPARE_IN && chance(15)) {
        filter->constants[2] = "NULL";
    }
    if (filter->comparison == COMPARE_BETWEEN && chance(70)) {
        filter->constants[0] = type == TYPE_TEXT ? "'a'" : text_of("%d", random_between(-1, 1));
    }
    if (filter->comparison == COMPARE_OTHERWISE) {
        Scope scope = {.terms = {{"?", type, NULL}}, .count = 1};
        filter->constants[0] = make_condition(&scope, 1);
    }
}

/* Later filters let more through, so that something is left. */
void add_filter(Sketch *sketch)
{
    static const Comparison wide[] = {COMPARE_UNEQUAL, COMPARE_UNEQUAL, COMPARE_AT_LEAST,
                                      COMPARE_AT_MOST, COMPARE_IN};
    if (sketch->filter_count == MAX_FILTERS) {
        return;
    }
    Filter filter = {.subject = pick_reference(sketch, false)};
    if (sketch->key_count > 0 && chance(35)) {
        filter.subject = sketch->keys[random_index(sketch->key_count)];
    }
    filter.comparison = (Comparison)random_index(COMPARE_OTHERWISE + 1);
    if (sketch->filter_count > 0 && chance(60)) {
        filter.comparison = ONE_OF(wide);
    } else if (chance(15)) {
        filter.comparison = COMPARE_EQUAL;
    }
    pick_constants(sketch, &filter);
    sketch->filters[sketch->filter_count++] = filter;
}

Measure pick_measure(const Sketch *sketch)
{
    static const char *const counts[] = {"count(*)", "count(*)", "count(?)", "count(DISTINCT ?)"};
    static const char *const sums[] = {"sum(?)", "sum(?)", "sum(?)", "sum(DISTINCT ?)"};
    Reference argument = pick_reference(sketch, false);
    Type type = type_of(sketch, argument);
    if (chance(30)) {
        return (Measure){ONE_OF(counts), argument, TYPE_INTEGER};
    }
    if (type == TYPE_TEXT || chance(35)) {
        return (Measure){chance(50) ? "min(?)" : "max(?)", argument, type};
    }
    if (chance(10)) {
        return (Measure){"CAST(floor(var_pop(?) * 100 + 0.1237) AS BIGINT)", argument,
                         TYPE_INTEGER};
    }
    return chance(35) ? (Measure){"avg(?)", argument, TYPE_MEAN}
                      : (Measure){ONE_OF(sums), argument, type};
}

void pick_keys(Sketch *sketch, size_t count)
{
    sketch->key_count = count;
    for (size_t index = 0; index < count; index++) {
        sketch->keys[index] = pick_reference(sketch, sketch->measure_count > 0);
    }
}

void pick_measures(Sketch *sketch)
{
    sketch->measure_count = 1 + random_index(MAX_MEASURES);
    for (size_t index = 0; index < sketch->measure_count; index++) {
        sketch->measures[index] = pick_measure(sketch);
    }
}

/* The first side gives the query its clock. */
void pick_side_input(Sketch *sketch, size_t side)
{
    do {
        sketch->sides[side].input = random_index(sketch->inputs->input_count);
    } while (side == 0 && (!has_event_time(input_of(sketch, 0)) ||
                           (input_of(sketch, 0)->is_table && chance(70))));
}

static bool is_bounded(Window window)
{
    return window.has_range || window.rows > 0;
}

void add_side(Sketch *sketch)
{
    static const char *const residuals[] = {"<", "<=", ">=", "<>"};
    if (sketch->side_count == MAX_JOINED || input_of(sketch, 0)->is_view) {
        return;
    }
    size_t index = sketch->side_count++;
    Side *side = &sketch->sides[index];
    pick_side_input(sketch, index);
    side->window = pick_window(sketch);
    side->window.period = chance(70) ? 0 : side->window.period;
    side->key = random_index(2);
    side->partner = (Reference){chance(50) ? 0 : index - 1, side->key};
    side->residual = chance(25) ? ONE_OF(residuals) : NULL;
    sketch->last_join = chance(index == 1 ? 50 : 15) ? (JoinKind)random_between(1, 3) : JOIN_INNER;
    if (!is_bounded(sketch->sides[0].window)) {
        sketch->sides[0].window = pick_window(sketch);
    }
}

/* ---- New sketches ---- */

void restyle(Sketch *sketch)
{
    sketch->style = (unsigned)random_between(0, 1 << 20);
}

Sketch *copy_of_sketch(const Sketch *original)
{
    Sketch *sketch = allocate_scratch(sizeof(Sketch));
    *sketch = *original;
    return sketch;
}

static bool has_computable_column(const Input *input)
{
    for (size_t column = 0; column < count_usable_columns(input); column++) {
        if (is_computable(input->columns.items[column].type)) {
            return true;
        }
    }
    return false;
}

const Sketch *make_sketch(const Scenario *inputs, bool follows_wall_clock)
{
    static const size_t side_counts[] = {1, 1, 1, 1, 1, 1, 2, 2, 2, 3, 3, 4};
    static const int filter_counts[] = {0, 0, 0, 1, 1, 1, 1, 2, 2, 3, 4, 5};
    if (!has_computable_column(inputs->inputs[0])) {
        return NULL;
    }
    Sketch *sketch = copy_of_sketch(
        &(Sketch){.inputs = inputs, .follows_wall_clock = follows_wall_clock, .side_count = 1});
    restyle(sketch);
    pick_side_input(sketch, 0);
    for (size_t left = ONE_OF(side_counts); left > 1; left--) {
        add_side(sketch);
    }
    bool is_grouped = chance(sketch->side_count == 1 ? 65 : 35);
    if (sketch->side_count == 1 && chance(is_grouped ? 88 : 45)) {
        sketch->sides[0].window = pick_fitting_window(sketch);
    }
    if (is_grouped) {
        pick_measures(sketch);
    }
    pick_keys(sketch, (size_t)random_between(is_grouped && chance(40) ? 0 : 1, MAX_KEYS));
    for (int left = ONE_OF(filter_counts) / (sketch->side_count > 2 ? 2 : 1); left > 0; left--) {
        add_filter(sketch);
    }
    if (chance(30)) {
        change_top(sketch);
    }
    return sketch;
}
