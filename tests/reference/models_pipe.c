/*
 * Pipes. Each step is a node, whose text for Weir is the pipe so far. Between DEMUX and MUX the
 * leading columns are the keys, and the evaluator runs the step apart for each of their values.
 */
#include "models.h"
#include "random.h"

enum {
    MAX_DEPTH = 2
};

typedef struct Pipe {
    Writer *writer;
    const char *with;
    const char *text;
    Node *node;
    size_t key_widths[MAX_DEPTH + 1]; /* at each depth of DEMUX */
    size_t depth;
    bool has_settled_order;
    bool has_own_names; /* no source has a column named like one of those after the keys */
} Pipe;

/* A step that SQLite runs. */
typedef struct Step {
    Site site;
    const char *alias;
    Columns columns;
    const char *list; /* SQLite's */
    bool is_stream;
    bool keeps_order;
} Step;

static size_t key_width(const Pipe *pipe)
{
    return pipe->key_widths[pipe->depth];
}

static Node *add_step(Pipe *pipe, Node *node, const char *text)
{
    pipe->text = text_of("%s |> %s", pipe->text, text);
    node->operand = pipe->node;
    node->demux_width = key_width(pipe);
    node->weir = listed(headed("WITH ", pipe->with), " ", pipe->text);
    for (size_t depth = 0; depth < pipe->depth; depth++) {
        node->weir = text_of("%s |> MUX", node->weir);
    }
    pipe->node = node;
    return node;
}

/* ---- Steps that SQLite runs ---- */

static void add_output(Step *step, Column column, const char *value)
{
    step->columns.items[step->columns.count++] = column;
    step->list = listed(step->list, ", ", value);
}

/* A bare name is kept out of subqueries, unless nothing there can hide it. */
static Step start_step(const Pipe *pipe)
{
    Step step = {.alias = make_alias(pipe->writer), .list = "", .is_stream = pipe->node->is_stream};
    step.site = (Site){.writer = pipe->writer, .is_plain = true, .total_order = ""};
    for (size_t index = 0; index < pipe->node->columns.count; index++) {
        Column column = pipe->node->columns.items[index];
        const char *value = by_dialect(column.name, text_of("%s.%s", step.alias, column.name));
        if (index < key_width(pipe)) {
            add_output(&step, column,
                       text_of("(SELECT %s FROM %s)", column.name, pipe->node->name));
        } else {
            add_term(&step.site.own,
                     (Term){value, column.type, pipe->has_own_names ? column.name : NULL});
            step.site.total_order = listed(step.site.total_order, ", ", ascending(value));
        }
    }
    return step;
}

static void keep_columns(const Pipe *pipe, Step *step)
{
    for (size_t index = key_width(pipe); index < pipe->node->columns.count; index++) {
        Column column = pipe->node->columns.items[index];
        add_output(step, column, text_of("%s.%s", step->alias, column.name));
    }
}

/* Returns Weir's text for the item. */
static const char *add_named_output(Step *step, Type type, const char *value)
{
    const char *name = text_of("y%zu", ++step->site.writer->name_count);
    add_output(step, (Column){name, type}, value);
    return text_of("%s AS %s", value, name);
}

/* `tail` follows the first source in SQLite's text. */
static void finish_step(Pipe *pipe, const Step *step, const char *weir, const char *tail)
{
    Node *node = add_node(pipe->writer->scenario, NODE_SQL);
    node->columns = step->columns;
    node->sqlite =
        text_of("SELECT %s FROM %s %s%s", step->list, sqlite_name(pipe->node), step->alias, tail);
    node->is_stream = step->is_stream;
    node->is_in_arrival_order =
        step->keeps_order && pipe->has_settled_order && pipe->node->is_in_arrival_order;
    pipe->has_settled_order = pipe->has_settled_order || !step->keeps_order;
    add_step(pipe, node, weir);
}

static void add_where(Pipe *pipe)
{
    Step step = start_step(pipe);
    step.site.is_plain = chance(70);
    step.is_stream = step.is_stream && step.site.is_plain;
    step.keeps_order = true;
    for (size_t index = 0; index < key_width(pipe); index++) {
        Column key = pipe->node->columns.items[index];
        add_term(&step.site.own, (Term){.text = key.name, .type = key.type});
    }
    keep_columns(pipe, &step);
    const char *test = optional(make_predicate(&step.site, TEST_ANY), "TRUE");
    finish_step(pipe, &step, text_of("WHERE %s", test), text_of(" WHERE %s", test));
}

static const char *make_item(Step *step, Type type)
{
    const char *leaf = make_expression(&step->site.own, type, 0);
    return optional(make_expression(&step->site.own, type, 2), leaf);
}

static const char *make_select_list(Pipe *pipe, Step *step)
{
    const Columns *types = make_joinable_columns();
    const char *list = "";
    for (size_t index = 0; index < types->count; index++) {
        Type type = types->items[index].type;
        list = listed(list, ", ", add_named_output(step, type, make_item(step, type)));
    }
    pipe->has_own_names = true;
    return text_of("SELECT %s", list);
}

static void add_select(Pipe *pipe)
{
    Step step = start_step(pipe);
    step.keeps_order = true;
    finish_step(pipe, &step, make_select_list(pipe, &step), "");
}

static void add_extend(Pipe *pipe)
{
    if (pipe->node->columns.count >= MAX_COLUMNS - 1) {
        return;
    }
    Step step = start_step(pipe);
    keep_columns(pipe, &step);
    step.keeps_order = chance(50);
    step.is_stream = step.is_stream && step.keeps_order;
    bool has_numbering = false;
    const char *value = step.keeps_order
                            ? make_item(&step, TYPE_INTEGER)
                            : make_over(&step.site, TYPE_INTEGER, OVER_ANY, &has_numbering);
    const char *item = add_named_output(&step, TYPE_INTEGER, value);
    finish_step(pipe, &step, text_of("EXTEND %s", item), "");
}

static void add_aggregate(Pipe *pipe)
{
    static const Type types[] = {TYPE_INTEGER, TYPE_INTEGER, TYPE_MEAN, TYPE_TEXT};
    Step step = start_step(pipe);
    step.is_stream = false;
    const char *groups = "";
    if (chance(40)) {
        size_t index = random_index(step.site.own.count);
        const char *key = step.site.own.terms[index].text;
        add_output(&step, pipe->node->columns.items[key_width(pipe) + index], key);
        groups = text_of(" GROUP BY %s", key);
    } else {
        pipe->has_own_names = true;
    }
    const char *list = "";
    for (int left = random_between(1, 2); left > 0; left--) {
        Type type = left == 1 ? TYPE_INTEGER : ONE_OF(types);
        const char *call = make_aggregate_call(&step.site, type, "");
        call = type == TYPE_INTEGER ? optional(call, "count(*)") : call;
        list = listed(list, ", ", add_named_output(&step, type, call));
    }
    finish_step(pipe, &step, text_of("AGGREGATE %s%s", list, groups), groups);
}

static void add_distinct(Pipe *pipe)
{
    Step step = start_step(pipe);
    keep_columns(pipe, &step);
    step.list = text_of("DISTINCT %s", step.list);
    finish_step(pipe, &step, "DISTINCT", "");
}

static void add_limit(Pipe *pipe)
{
    Step step = start_step(pipe);
    step.is_stream = false;
    keep_columns(pipe, &step);
    const char *key = pick_term(&step.site.own).text;
    const char *order = text_of("ORDER BY %s%s, %s", key, make_direction(), step.site.total_order);
    int count = random_between(1, 3);
    finish_step(pipe, &step, text_of("%s |> LIMIT %d", order, count),
                text_of(" %s LIMIT %d", order, count));
}

static void add_union(Pipe *pipe)
{
    Step step = start_step(pipe);
    const char *keys = step.list;
    Columns types = {0};
    for (size_t index = 0; index < step.site.own.count; index++) {
        if (step.site.own.terms[index].type == TYPE_MEAN) {
            return;
        }
        add_column(&types, step.site.own.terms[index].type);
    }
    Wish wish = {.writer = pipe->writer, .columns = &types};
    Query query = make_view_select(wish, (Form){.is_plain = true});
    step.is_stream = step.is_stream && query.is_stream && pipe->depth == 0;
    keep_columns(pipe, &step);
    finish_step(pipe, &step, text_of("UNION ALL (%s)", query.text),
                text_of(" UNION ALL SELECT %s FROM (%s)", listed(keys, ", ", "*"), query.text));
}

static void add_join(Pipe *pipe)
{
    if (!pipe->has_own_names) {
        add_select(pipe);
    }
    Step step = start_step(pipe);
    bool has_instants = pipe->node->is_stream || pipe->node->kind == NODE_WINDOW;
    Side side = {0};
    const char *condition = NULL;
    if (has_instants && !has_live_tables(pipe->writer->scenario) && chance(40)) {
        side = make_side(&step.site, chance(60) ? MODEL_ACTUAL : MODEL_ANY_MODE, NULL, NEVER_CUT);
        condition = listed(make_sure_link(&step.site.own, &side.tested), " AND ",
                           version_test(&side, instant_of(pipe->writer->scenario, step.alias)));
    } else {
        side.source = make_source(&step.site, SOURCE_ANY, NEVER_CUT);
        condition = make_join_test(&step.site, &side.source);
    }
    bool is_outer = chance(30);
    step.is_stream = step.is_stream && side.source.is_stream && (!is_outer || side.is_actual);
    pipe->with = listed(pipe->with, ", ", side.source.with);
    add_terms(&step.site.own, &side.source.columns);

    const char *join =
        text_of("%s %s ON %s", is_outer ? "LEFT JOIN" : "JOIN", side.source.text, condition);
    const char *select = make_select_list(pipe, &step);
    finish_step(pipe, &step, text_of("%s |> %s", join, select), text_of(" %s", join));
}

/* ---- Steps in time ---- */

static void add_window(Pipe *pipe)
{
    static const WindowChoice choices[] = {WINDOW_RANGE,    WINDOW_RANGE, WINDOW_NOW,
                                           WINDOW_SLIDE,    WINDOW_ROWS,  WINDOW_ROWS,
                                           WINDOW_PARTITION};
    Scenario *scenario = pipe->writer->scenario;
    const char *text = "";
    WindowChoice choice = choices[random_index(pipe->has_settled_order ? LENGTH(choices) : 4)];
    const Node *window = make_window(scenario, pipe->node, choice, &text);
    add_step(pipe, scenario->nodes[window->id], text_of("WINDOW %s", text));
}

static void add_to_stream(Pipe *pipe)
{
    static const NodeKind kinds[] = {NODE_ISTREAM, NODE_ISTREAM, NODE_ISTREAM, NODE_DSTREAM,
                                     NODE_DSTREAM, NODE_EVER,    NODE_RSTREAM};
    static const char *const keywords[] = {[NODE_ISTREAM] = "ISTREAM",
                                           [NODE_DSTREAM] = "DSTREAM",
                                           [NODE_RSTREAM] = "RSTREAM",
                                           [NODE_EVER] = "EVER"};
    NodeKind kind = ONE_OF(kinds);
    add_step(pipe, add_operator(pipe->writer->scenario, kind, pipe->node), keywords[kind]);
    pipe->node->is_stream = true;
    pipe->has_settled_order = true;
}

/* ---- DEMUX and MUX ---- */

/* It moves its columns to the front, and leaves at least one other. */
static void add_demux(Pipe *pipe)
{
    const Columns *columns = &pipe->node->columns;
    size_t first = key_width(pipe);
    if (pipe->depth == MAX_DEPTH || columns->count < first + 2) {
        return;
    }
    Step step = start_step(pipe);
    step.keeps_order = true;
    bool is_key[MAX_COLUMNS] = {0};
    const char *names = "";
    for (int left = chance(20) && columns->count > first + 2 ? 2 : 1; left > 0; left--) {
        size_t index = chance(65) ? first : first + random_index(columns->count - first);
        if (!is_key[index] && step.columns.count < MAX_COLUMNS - 3) {
            is_key[index] = true;
            add_output(&step, columns->items[index], columns->items[index].name);
            names = joined(names, ", ", columns->items[index].name);
        }
    }
    size_t width = step.columns.count;
    for (size_t index = first; index < columns->count; index++) {
        if (!is_key[index]) {
            add_output(&step, columns->items[index], columns->items[index].name);
        }
    }
    finish_step(pipe, &step, text_of("DEMUX BY %s", names), "");
    pipe->node->weir = text_of("%s |> MUX", pipe->node->weir);
    pipe->key_widths[++pipe->depth] = width;
}

/* The language does not say in which order the rows of different keys then count. */
static void add_mux(Pipe *pipe)
{
    pipe->depth--;
    pipe->text = text_of("%s |> MUX", pipe->text);
    pipe->has_settled_order = false;
    pipe->has_own_names = false;
}

/* ---- Whole pipes ---- */

static void add_any_step(Pipe *pipe)
{
    static void (*const steps[])(Pipe *) = {
        add_where,     add_where,     add_select,    add_extend, add_aggregate,
        add_aggregate, add_aggregate, add_aggregate, add_limit,  add_union,
        add_join,      add_join,      add_distinct,
    };
    if (chance(pipe->depth == 0 ? 35 : 8)) {
        add_demux(pipe);
    } else if (pipe->node->is_stream && chance(45)) {
        add_window(pipe);
    } else if (!pipe->node->is_stream && chance(25)) {
        add_to_stream(pipe);
    } else if (pipe->depth > 0 && chance(10)) {
        add_mux(pipe);
    } else {
        ONE_OF(steps)(pipe);
    }
}

static void add_wished_columns(Pipe *pipe, const Columns *types)
{
    Step step = start_step(pipe);
    step.keeps_order = true;
    const char *list = "";
    for (size_t index = 0; index < types->count; index++) {
        Column column = {text_of("c%zu", index + 1), types->items[index].type};
        const char *value = make_item(&step, column.type);
        add_output(&step, column, text_of("%s AS %s", value, column.name));
        list = listed(list, ", ", text_of("%s AS %s", value, column.name));
    }
    finish_step(pipe, &step, text_of("SELECT %s", list), "");
}

static Pipe start_pipe(Writer *writer)
{
    Pipe pipe = {.writer = writer, .with = ""};
    if (may_nest(writer, 20)) {
        Wish wish = {.writer = writer, .columns = make_joinable_columns()};
        pipe.node = node_of(writer, make_view_query(wish));
        pipe.text = text_of("FROM (%s)", pipe.node->weir);
    } else {
        pipe.node = pick_input(writer->scenario, chance(80) ? is_plain_stream : is_table);
        pipe.text = text_of("FROM %s", pipe.node->name);
        pipe.has_settled_order = true;
    }
    return pipe;
}

Query make_pipe(Wish wish)
{
    Pipe pipe = start_pipe(wish.writer);
    const Node *start = pipe.node;
    if (chance(50)) {
        add_demux(&pipe);
    }
    for (int left = random_between(1, 5); left > 0 || pipe.node == start; left--) {
        add_any_step(&pipe);
    }
    while (pipe.depth > 0) {
        add_mux(&pipe);
    }
    if (wish.columns != NULL) {
        add_wished_columns(&pipe, wish.columns);
    }
    return query_of(pipe.node);
}
