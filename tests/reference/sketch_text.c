/* From a sketch to a scenario, with Weir's text and SQLite's. */
#include <inttypes.h>
#include <string.h>

#include "sketch.h"
#include "views.h"

enum {
    MAX_CONDITIONS = MAX_FILTERS + 2 * MAX_JOINED
};

typedef struct Conditions {
    const char *items[MAX_CONDITIONS];
    size_t count;
} Conditions;

typedef struct Typist {
    const Sketch *sketch;
    Scenario *scenario;
    bool is_stream;
} Typist;

static const char *filled_in(const char *pattern, const char *value)
{
    for (const char *mark = strchr(pattern, '?'); mark != NULL; mark = strchr(pattern, '?')) {
        pattern = text_of("%.*s%s%s", (int)(mark - pattern), pattern, value, mark + 1);
    }
    return pattern;
}

/* A choice that the style settles, and that is apart from those of another `purpose`. */
static size_t styled(const Sketch *sketch, unsigned purpose, size_t count)
{
    return ((sketch->style + purpose) * (2654435761U + 2 * 40503U * purpose) >> 12) % count;
}

static char alias_of(const Sketch *sketch, size_t side)
{
    return (char)('a' + (styled(sketch, 1, 8) + side) % 8);
}

static bool is_only_tested(const Sketch *sketch, size_t side)
{
    return side > 0 && side + 1 == sketch->side_count && sketch->last_join >= JOIN_SEMI;
}

static Column column_of(const Sketch *sketch, Reference reference)
{
    return sketch->inputs->inputs[0]->columns.items[reference.column];
}

static const char *name_of(const Sketch *sketch, Reference reference)
{
    size_t side = reference.side < sketch->side_count ? reference.side : 0;
    return text_of("%c.%s", alias_of(sketch, side), column_of(sketch, reference).name);
}

static const char *visible_name_of(const Sketch *sketch, Reference reference)
{
    reference.side = is_only_tested(sketch, reference.side) ? 0 : reference.side;
    return name_of(sketch, reference);
}

/* ---- Conditions ---- */

static const char *filter_text(const Sketch *sketch, size_t index)
{
    static const char *const symbols[] = {"=", "<", "<=", ">", ">=", "<>"};
    static const char *const mirrored[] = {"=", ">", ">=", "<", "<=", "<>"};
    const Filter *filter = &sketch->filters[index];
    const char *subject = name_of(sketch, filter->subject);
    const char *const *constants = filter->constants;
    switch (filter->comparison) {
    case COMPARE_BETWEEN:
        return text_of("%s BETWEEN %s AND %s", subject, constants[0], constants[1]);
    case COMPARE_IN:
        return text_of("%s IN (%s, %s, %s)", subject, constants[0], constants[1], constants[2]);
    case COMPARE_OTHERWISE:
        return filled_in(constants[0], subject);
    default:
        return styled(sketch, 10 + (unsigned)index, 4) == 0
                   ? text_of("%s %s %s", constants[0], mirrored[filter->comparison], subject)
                   : text_of("%s %s %s", subject, symbols[filter->comparison], constants[0]);
    }
}

static void add_link(const Sketch *sketch, size_t index, Conditions *conditions)
{
    const Side *side = &sketch->sides[index];
    const char *names[] = {name_of(sketch, side->partner),
                           name_of(sketch, (Reference){index, side->key})};
    size_t first = styled(sketch, 20 + (unsigned)index, 2);
    conditions->items[conditions->count++] = text_of("%s = %s", names[first], names[1 - first]);
    if (side->residual != NULL) {
        conditions->items[conditions->count++] =
            text_of("%s %s %s", name_of(sketch, (Reference){0, 2}), side->residual,
                    name_of(sketch, (Reference){index, 2}));
    }
}

static void add_filters(const Sketch *sketch, bool are_inside_test, Conditions *conditions)
{
    for (size_t index = 0; index < sketch->filter_count; index++) {
        if (is_only_tested(sketch, sketch->filters[index].subject.side) == are_inside_test) {
            conditions->items[conditions->count++] = filter_text(sketch, index);
        }
    }
}

static const char *conjunction(const Sketch *sketch, Conditions conditions)
{
    const char *text = "";
    for (; conditions.count > 0; conditions.count--) {
        size_t index = styled(sketch, 30 + (unsigned)conditions.count, conditions.count);
        text = joined(text, " AND ", conditions.items[index]);
        conditions.items[index] = conditions.items[conditions.count - 1];
    }
    return text;
}

/* ---- FROM and WHERE ---- */

static const char *length_text(const Sketch *sketch, int64_t ticks)
{
    return text_of("%" PRId64 "%s", ticks, sketch->follows_wall_clock ? " SECONDS" : "");
}

static const char *window_text(const Sketch *sketch, const Window *window)
{
    if (window->rows > 0) {
        return text_of("%sROWS %zu", window->partitions_by[0] ? "PARTITION BY k " : "",
                       window->rows);
    }
    const char *range = text_of("RANGE %s%s", length_text(sketch, window->range),
                                window->is_inclusive ? " INCLUSIVE" : "");
    return window->period == 0 ? range
                               : text_of("%s SLIDE %s", range, length_text(sketch, window->period));
}

static const char *side_text(Typist *typist, size_t index)
{
    const Sketch *sketch = typist->sketch;
    const Side *side = &sketch->sides[index];
    const Node *node = typist->scenario->nodes[side->input];
    const char *weir = node->name;
    if (node->is_stream && (side->window.has_range || side->window.rows > 0)) {
        Node *window = add_operator(typist->scenario, NODE_WINDOW, node);
        window->window = side->window;
        weir = text_of("%s [%s]", weir, window_text(sketch, &side->window));
        node = window;
    }
    typist->is_stream = typist->is_stream && node->is_stream;
    return text_of("%s %c", by_dialect(weir, sqlite_name(node)), alias_of(sketch, index));
}

static const char *from_and_where(Typist *typist)
{
    const Sketch *sketch = typist->sketch;
    bool uses_commas = sketch->last_join != JOIN_LEFT && styled(sketch, 2, 3) == 0;
    const char *from = side_text(typist, 0);
    Conditions where = {0};
    for (size_t index = 1; index < sketch->side_count; index++) {
        const char *side = side_text(typist, index);
        Conditions own = {0};
        add_link(sketch, index, uses_commas && !is_only_tested(sketch, index) ? &where : &own);
        if (is_only_tested(sketch, index)) {
            add_filters(sketch, true, &own);
            where.items[where.count++] = text_of("%sEXISTS (SELECT 1 FROM %s WHERE %s)",
                                                 sketch->last_join == JOIN_ANTI ? "NOT " : "", side,
                                                 conjunction(sketch, own));
        } else if (uses_commas) {
            from = text_of("%s, %s", from, side);
        } else {
            bool is_left = index + 1 == sketch->side_count && sketch->last_join == JOIN_LEFT;
            from = text_of("%s %sJOIN %s ON %s", from, is_left ? "LEFT " : "", side,
                           conjunction(sketch, own));
        }
    }
    add_filters(sketch, false, &where);
    return joined(from, " WHERE ", conjunction(sketch, where));
}

/* ---- Queries ---- */

static Query select_of(Scenario *scenario, const Sketch *sketch)
{
    Typist typist = {sketch, scenario, .is_stream = sketch->measure_count == 0};
    Query query = {0};
    const char *list = "";
    const char *keys = "";
    for (size_t index = 0; index < sketch->key_count; index++) {
        const char *key = visible_name_of(sketch, sketch->keys[index]);
        const char *name = add_column(&query.columns, column_of(sketch, sketch->keys[index]).type);
        list = joined(list, ", ", text_of("%s AS %s", key, name));
        keys = styled(sketch, 3, 2) == 0 ? joined(keys, ", ", key) : joined(key, ", ", keys);
    }
    for (size_t index = 0; index < sketch->measure_count; index++) {
        const Measure *measure = &sketch->measures[index];
        const char *call = filled_in(measure->call, visible_name_of(sketch, measure->argument));
        const char *name = add_column(&query.columns, measure->type);
        list = joined(list, ", ", text_of("%s AS %s", call, name));
    }
    query.text = text_of("SELECT %s%s FROM %s", sketch->is_distinct ? "DISTINCT " : "", list,
                         from_and_where(&typist));
    if (sketch->measure_count > 0) {
        query.text = joined(query.text, " GROUP BY ", keys);
        query.text =
            joined(query.text, " HAVING count(*) ", sketch->having != NULL ? sketch->having : "");
    }
    query.is_stream = typist.is_stream;
    return query;
}

static Query with_set_operation(Scenario *scenario, const Sketch *sketch, Query left)
{
    Sketch other = *sketch;
    other.filter_count -= other.filter_count > 0;
    if (other.side_count == 1 || other.other_window.has_range) {
        other.sides[0].window = other.other_window;
    }
    Query right = select_of(scenario, &other);
    left.text = text_of("%s %s %s", left.text, sketch->set_operation, right.text);
    left.is_stream = left.is_stream && right.is_stream && sketch->set_operation[0] == 'U';
    return left;
}

static Query with_limit(const Sketch *sketch, Query query)
{
    const char *order = "";
    for (size_t number = query.columns.count; number > 0; number--) {
        order = joined(order, ", ",
                       text_of("%zu%s NULLS LAST", number, sketch->is_descending ? " DESC" : ""));
    }
    query.text = text_of("%s ORDER BY %s LIMIT %zu", query.text, order, sketch->limit);
    query.is_stream = false;
    return query;
}

const Scenario *query_of_sketch(const Sketch *sketch)
{
    static const char *const keywords[] = {
        [NODE_ISTREAM] = "ISTREAM", [NODE_DSTREAM] = "DSTREAM", [NODE_RSTREAM] = "RSTREAM"};
    Scenario *scenario = allocate_scratch(sizeof(Scenario));
    *scenario = *sketch->inputs;
    Writer writer = {.scenario = scenario};
    start_draft();

    Query query = select_of(scenario, sketch);
    if (sketch->set_operation != NULL) {
        query = with_set_operation(scenario, sketch, query);
    }
    if (sketch->limit > 0) {
        query = with_limit(sketch, query);
    }
    if (sketch->refresh > 0 && !query.is_stream) {
        Node *node = add_operator(scenario, NODE_REFRESH, node_of(&writer, query));
        node->window.period = sketch->refresh;
        node->weir =
            text_of("%s REFRESH EVERY %s", query.text, length_text(sketch, sketch->refresh));
        query = query_of(node);
    }
    if (sketch->to_stream != NODE_INPUT && !query.is_stream) {
        query = to_stream(&writer, sketch->to_stream, keywords[sketch->to_stream], query);
    }
    scenario->query = node_of(&writer, query);
    finish_draft(scenario);
    return scenario;
}

bool have_same_form(const Scenario *left, const Scenario *right)
{
    const Columns *own = &left->query->columns;
    const Columns *other = &right->query->columns;
    bool is_same = own->count == other->count && left->query->is_stream == right->query->is_stream;
    for (size_t index = 0; is_same && index < own->count; index++) {
        is_same = own->items[index].type == other->items[index].type &&
                  strcmp(own->items[index].name, other->items[index].name) == 0;
    }
    return is_same;
}
