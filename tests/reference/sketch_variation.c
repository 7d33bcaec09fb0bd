/* The variations that make one sketch overlap with another, and those that cut one down. */
#include "sketch.h"

typedef void Variation(Sketch *sketch);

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
    pick_side_input(sketch, side);
    sketch->sides[side].window = chance(50) ? pick_window(sketch) : sketch->sides[side].window;
    sketch->last_join = chance(40) ? (JoinKind)random_index(JOIN_ANTI + 1) : sketch->last_join;
}

static Variation *const TOPS[] = {change_having,       change_having,    change_limit,
                                  change_to_stream,    change_to_stream, change_refresh,
                                  change_set_operation};

void change_top(Sketch *sketch)
{
    ONE_OF(TOPS)(sketch);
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

/* ---- Cutting down ---- */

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
