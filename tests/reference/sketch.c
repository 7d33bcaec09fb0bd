/* Random sketches, and the variations that make one overlap with another. */
#include "sketch.h"

#include "records.h"

typedef void Variation(Sketch *sketch);

enum {
    ALIKE_COLUMNS = 4 /* a text and an integer with few values, another integer, and a float */
};

static const Input *input_of(const Sketch *sketch, size_t side)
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

static int64_t pick_period(void)
{
    static const int periods[] = {1, 2, 2, 2, 3, 3, 4, 4, 5, 6, 6, 8};
    return ONE_OF(periods);
}

static Window pick_window(const Sketch *sketch)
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
static Window pick_fitting_window(const Sketch *sketch)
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

static void pick_constants(const Sketch *sketch, Filter *filter)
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
static void add_filter(Sketch *sketch)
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

static Measure pick_measure(const Sketch *sketch)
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

static void pick_keys(Sketch *sketch, size_t count)
{
    sketch->key_count = count;
    for (size_t index = 0; index < count; index++) {
        sketch->keys[index] = pick_reference(sketch, sketch->measure_count > 0);
    }
}

static void pick_measures(Sketch *sketch)
{
    sketch->measure_count = 1 + random_index(MAX_MEASURES);
    for (size_t index = 0; index < sketch->measure_count; index++) {
        sketch->measures[index] = pick_measure(sketch);
    }
}

/* The first side gives the query its clock. */
static void pick_input(Sketch *sketch, size_t side)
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

static void add_side(Sketch *sketch)
{
    static const char *const residuals[] = {"<", "<=", ">=", "<>"};
    if (sketch->side_count == MAX_JOINED || input_of(sketch, 0)->is_view) {
        return;
    }
    size_t index = sketch->side_count++;
    Side *side = &sketch->sides[index];
    pick_input(sketch, index);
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

/* ---- Variations ---- */

static void restyle(Sketch *sketch)
{
    sketch->style = (unsigned)random_between(0, 1 << 20);
}

static Window *pick_own_window(Sketch *sketch)
{
    return &sketch->sides[chance(60) ? 0 : random_index(sketch->side_count)].window;
}

static void change_length(Sketch *sketch)
{
    Window *window = pick_own_window(sketch);
    if (window->has_range) {
        window->range = random_between(1, 8);
    } else if (window->rows > 0) {
        window->rows = 1 + random_index(5);
    }
}

static void shorten_range(Sketch *sketch)
{
    Window *window = pick_own_window(sketch);
    if (window->range > 1) {
        window->range = random_between(1, (int)window->range - 1);
    }
}

static int64_t other_period(int64_t period)
{
    if (period > 0 && period <= 4 && chance(50)) {
        return period * random_between(2, 3);
    }
    return period > 0 && chance(15) ? 0 : pick_period();
}

static void change_slide(Sketch *sketch)
{
    Window *window = pick_own_window(sketch);
    window->period = window->has_range ? other_period(window->period) : 0;
}

static void change_refresh(Sketch *sketch)
{
    sketch->refresh = other_period(sketch->refresh);
}

static void change_constants(Sketch *sketch)
{
    if (sketch->filter_count == 0) {
        add_filter(sketch);
        return;
    }
    Filter *filter = &sketch->filters[chance(60) ? 0 : random_index(sketch->filter_count)];
    if (chance(20)) {
        filter->comparison = (Comparison)random_index(COMPARE_OTHERWISE);
    }
    pick_constants(sketch, filter);
}

static void drop_filter(Sketch *sketch)
{
    sketch->filter_count -= sketch->filter_count > 0;
}

static void drop_key(Sketch *sketch)
{
    if (sketch->key_count > (sketch->measure_count == 0 ? 1 : 0)) {
        size_t dropped = random_index(sketch->key_count);
        sketch->keys[dropped] = sketch->keys[--sketch->key_count];
    }
}

static void change_list(Sketch *sketch)
{
    if (sketch->measure_count > 1 && chance(50)) {
        sketch->measure_count--;
    } else if (sketch->measure_count > 0) {
        Measure measure = pick_measure(sketch);
        sketch->measures[random_index(sketch->measure_count)] = measure;
    } else if (chance(30)) {
        pick_measures(sketch);
    } else {
        sketch->is_distinct = chance(25);
        pick_keys(sketch, 1 + random_index(MAX_KEYS));
    }
}

static void change_having(Sketch *sketch)
{
    static const char *const tests[] = {"> 0", "> 1", "> 1", "> 2", "< 3", "<> 2", NULL};
    sketch->having = ONE_OF(tests);
}

static void change_limit(Sketch *sketch)
{
    sketch->limit = random_index(4);
    sketch->is_descending = chance(50);
}

/* RSTREAM of a view would go by that view's periods. */
static void change_to_stream(Sketch *sketch)
{
    static const NodeKind kinds[] = {NODE_INPUT, NODE_ISTREAM, NODE_DSTREAM, NODE_RSTREAM};
    if (!sketch->follows_wall_clock) {
        sketch->to_stream = kinds[random_index(input_of(sketch, 0)->is_view ? 3 : 4)];
    }
}

static void change_set_operation(Sketch *sketch)
{
    static const char *const operations[] = {"UNION ALL", "UNION ALL", "UNION", "EXCEPT"};
    sketch->set_operation = ONE_OF(operations);
    sketch->other_window = chance(40) ? sketch->sides[0].window : pick_fitting_window(sketch);
}

/* One side stays as it is, with its key. */
static void change_other_side(Sketch *sketch)
{
    if (sketch->side_count == 1) {
        add_side(sketch);
        return;
    }
    size_t side = random_index(sketch->side_count);
    pick_input(sketch, side);
    sketch->sides[side].window = chance(50) ? pick_window(sketch) : sketch->sides[side].window;
    sketch->last_join = chance(40) ? (JoinKind)random_index(JOIN_ANTI + 1) : sketch->last_join;
}

static Variation *const TOPS[] = {change_having,       change_having,    change_limit,
                                  change_to_stream,    change_to_stream, change_refresh,
                                  change_set_operation};

static void change_top(Sketch *sketch)
{
    ONE_OF(TOPS)(sketch);
}

static Sketch *copy_of_sketch(const Sketch *original)
{
    Sketch *sketch = allocate_scratch(sizeof(Sketch));
    *sketch = *original;
    return sketch;
}

const Sketch *vary_sketch(const Sketch *original)
{
    static Variation *const variations[] = {
        restyle,       restyle,          change_top,       change_top,       change_top,
        change_length, change_length,    change_slide,     change_refresh,   change_list,
        change_list,   change_constants, change_constants, change_constants, add_filter,
        add_filter,    drop_filter,      drop_key,         drop_key,         change_other_side,
    };
    Sketch *sketch = copy_of_sketch(original);
    restyle(sketch);
    if (sketch->side_count > 1 && chance(25)) {
        change_other_side(sketch);
    } else if (sketch->refresh > 0 && chance(30)) {
        change_refresh(sketch);
    } else if (sketch->sides[0].window.period > 0 && chance(20)) {
        change_slide(sketch);
    } else if (sketch->side_count == 1 && sketch->filter_count > 0 && chance(25)) {
        change_constants(sketch);
    } else {
        ONE_OF(variations)(sketch);
    }
    return chance(20) ? vary_sketch(sketch) : sketch;
}

const Sketch *revise_sketch(const Sketch *original)
{
    static Variation *const revisions[] = {
        change_having, change_having,    change_limit,      change_list, shorten_range,
        shorten_range, change_constants, change_other_side, add_filter,  restyle,
    };
    if (chance(25)) {
        return vary_sketch(original);
    }
    Sketch *sketch = copy_of_sketch(original);
    ONE_OF(revisions)(sketch);
    return sketch;
}

/* ---- New sketches ---- */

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
    pick_input(sketch, 0);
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

static void drop_side(Sketch *sketch)
{
    sketch->side_count -= sketch->side_count > 1;
    sketch->last_join = JOIN_INNER;
}

const Sketch *simpler_sketch(const Sketch *original, size_t way)
{
    Sketch *sketch = copy_of_sketch(original);
    if (way < sketch->filter_count) {
        sketch->filters[way] = sketch->filters[--sketch->filter_count];
    }
    switch (way - MAX_FILTERS) {
    case 0:
        drop_side(sketch);
        break;
    case 1:
        sketch->having = NULL;
        break;
    case 2:
        sketch->set_operation = NULL;
        break;
    case 3:
        sketch->limit = 0;
        break;
    case 4:
        sketch->refresh = 0;
        break;
    case 5:
        sketch->is_distinct = false;
        break;
    case 6:
        sketch->sides[0].window.period = 0;
        break;
    default:
        break;
    }
    return sketch;
}
