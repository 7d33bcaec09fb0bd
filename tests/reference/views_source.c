/* What stands in FROM: inputs, views, subqueries and table functions. */
#include <string.h>

#include "models.h"
#include "random.h"

/* A source under construction. */
typedef struct Builder {
    const Site *site;
    Scenario *scenario;
    const char *alias;
    Part part;
    Source source;
} Builder;

const char *make_alias(Writer *writer)
{
    static const char letters[] = "abdefghmnp";
    size_t round = writer->alias_count / strlen(letters);
    char letter = letters[writer->alias_count++ % strlen(letters)];
    return round == 0 ? text_of("%c", letter) : text_of("%c%zu", letter, round);
}

static Builder start_source(const Site *site, Part part)
{
    Builder builder = {.site = site, .scenario = site->writer->scenario, .part = part};
    builder.alias = make_alias(site->writer);
    builder.source = (Source){.alias = builder.alias, .with = "", .total_order = ""};
    return builder;
}

static const char *qualified(const Builder *builder, const char *name)
{
    return unless_cut(builder->part, text_of("%s.%s", builder->alias, name), NULL);
}

static void add_sort_key(Builder *builder, const char *value, Part part)
{
    const char *key = unless_cut(builder->part, unless_cut(part, ascending(value), ""), "");
    builder->source.total_order = listed(builder->source.total_order, ", ", key);
}

static const char *expose(Builder *builder, Column column, const char *value, Part part)
{
    const char *text = unless_cut(part, value, NULL);
    add_term(&builder->source.columns, (Term){text, column.type, column.name});
    add_sort_key(builder, value, part);
    return text;
}

static const char *expose_integer(Builder *builder, const char *name)
{
    return expose(builder, (Column){name, TYPE_INTEGER}, qualified(builder, name), NEVER_CUT);
}

static void expose_all(Builder *builder, const Columns *columns)
{
    for (size_t index = 0; index < columns->count; index++) {
        Column column = columns->items[index];
        expose(builder, column, qualified(builder, column.name), columns->parts[index]);
    }
}

/* ---- Nodes ---- */

const char *sqlite_name(const Node *node)
{
    return text_of("%s%s", reading(node), node->name);
}

/* Rows of a derived stream count in an order that cutting a part could change. */
static WindowChoice pick_window(const Node *stream)
{
    static const WindowChoice timed[] = {WINDOW_RANGE, WINDOW_RANGE, WINDOW_NOW, WINDOW_SLIDE};
    if (chance(40)) {
        return WINDOW_UNBOUNDED;
    }
    return stream->kind == NODE_INPUT || stream->has_settled_order ? WINDOW_ANY : ONE_OF(timed);
}

static void refer_to_node(Builder *builder, const Node *node, const char *weir, bool may_window)
{
    const char *looped = looped_rows(builder->site->writer, node);
    const char *sqlite = looped != NULL ? looped : sqlite_name(node);
    builder->source.is_stream = node->is_stream && looped == NULL;
    if (builder->source.is_stream && may_window) {
        const char *window = "";
        const Node *windowed = make_window(builder->scenario, node, pick_window(node), &window);
        Part part = add_part();
        weir = listed(weir, " ", unless_cut(part, window, ""));
        sqlite = unless_cut(part, sqlite_name(windowed), sqlite);
        builder->source.is_stream = windowed == node;
    }
    builder->source.text = text_of("%s %s", by_dialect(weir, sqlite), builder->alias);
    expose_all(builder, &node->columns);
    if (node->is_stream && chance(15)) {
        expose_integer(builder, "_time");
    }
    if (is_on_system_time(builder->scenario)) {
        builder->source.ties = TIES_BY_VALUES;
    }
}

const char *time_column(const Input *input)
{
    return input->timing == TIMED_BY_HIDDEN_COLUMN || input->timing == TIMED_BY_SEQUENCE ? "_time"
                                                                                         : "t";
}

static void refer_to_input(Builder *builder, const Node *node, bool may_window)
{
    const Input *input = node->input;
    Source *source = &builder->source;
    refer_to_node(builder, node, node->name, may_window);
    source->input = input;
    if (input->is_table) {
        source->ties = TIES_BY_VALUES;
        source->key = input->key_width == 1 ? source->columns.terms[0].text : NULL;
        return;
    }
    source->arrival = qualified(builder, "_seq");
    source->total_order = unless_cut(builder->part, ascending(source->arrival), "");
    if (source->is_stream) {
        source->time = qualified(builder, time_column(input));
        bool is_in_order = input->disorder == DISORDER_NONE && !input->is_ordered_per_group;
        source->ties = is_in_order ? TIES_BY_ARRIVAL : TIES_UNSTATED;
    }
}

static const char *name_query(Builder *builder, Node *node)
{
    if (chance(45)) {
        return text_of("(%s)", node->weir);
    }
    if (chance(25)) {
        const char *definition = text_of("%s AS (%s)", node->name, node->weir);
        builder->source.with = unless_cut(builder->part, definition, "");
        return node->name;
    }
    node->is_view = true;
    node->is_materialized = chance(65);
    node->materialization = add_part();
    return node->name;
}

static void refer_to_query(Builder *builder, Query query)
{
    if (query.is_correlated) {
        builder->source.text = text_of("(%s) %s", query.text, builder->alias);
        expose_all(builder, &query.columns);
    } else {
        Node *node = node_of(builder->site->writer, query);
        refer_to_node(builder, node, name_query(builder, node), true);
    }
    if (query.is_grouped || is_on_system_time(builder->scenario)) {
        builder->source.ties = TIES_BY_VALUES;
    }
}

Node *pick_input(const Scenario *scenario, InputTest *test)
{
    size_t start = random_index(scenario->input_count);
    for (size_t offset = 0; offset < scenario->input_count; offset++) {
        size_t id = (start + offset) % scenario->input_count;
        if (test(scenario->inputs[id])) {
            return scenario->nodes[id];
        }
    }
    return NULL;
}

bool is_plain_stream(const Input *input)
{
    return !input->is_table && !input->has_intervals;
}

static bool is_keyed(const Input *input)
{
    return input->key_width == 1;
}

static bool has_time_column(const Input *input)
{
    return input->is_table
               ? input->timing == TIMED_BY_LAST_COLUMN || input->timing == TIMED_BY_SYSTEM
               : !input->has_intervals;
}

static void refer_to_name(Builder *builder)
{
    for (;;) {
        const Node *node = builder->scenario->nodes[random_index(builder->scenario->node_count)];
        if (node->kind == NODE_INPUT && !node->input->has_intervals) {
            refer_to_input(builder, node, true);
            return;
        }
        if (node->is_view && builder->site->writer->loop == NULL) {
            refer_to_node(builder, node, node->name, true);
            return;
        }
    }
}

/* ---- TUMBLE, HOP and SESSION ---- */

static const char *make_hop(const Node *node, const char *time, int size)
{
    bool tumbles = chance(55);
    int slide = tumbles ? size : random_between(1, size);
    const char *weir = tumbles ? text_of("TUMBLE(%s, %s, %d)", node->name, time, size)
                               : text_of("HOP(%s, %s, %d, %d)", node->name, time, slide, size);
    const char *sqlite = text_of("(SELECT *, value AS window_start, value + %d AS window_end"
                                 " FROM %s, json_each(series(%s - %d + 1, %s, 1))"
                                 " WHERE value %% %d = 0)",
                                 size, sqlite_name(node), time, size, time, slide);
    return by_dialect(weir, sqlite);
}

static const char *make_session(const Node *node, const char *time, int gap)
{
    bool is_partitioned = chance(65);
    const char *key = is_partitioned ? "k" : "NULL";
    const char *order = text_of("OVER (PARTITION BY %s ORDER BY %s)", key, time);
    const char *whole = text_of("OVER (PARTITION BY %s, session)", key);
    const char *marked = text_of("SELECT *, %s - lag(%s) %s >= %d AS follows_gap FROM %s", time,
                                 time, order, gap, sqlite_name(node));
    const char *numbered =
        text_of("SELECT *, total(follows_gap) %s AS session FROM (%s)", order, marked);
    const char *sqlite =
        text_of("(SELECT *, min(%s) %s AS window_start, max(%s) %s + %d AS window_end FROM (%s))",
                time, whole, time, whole, gap, numbered);
    const char *weir = text_of("SESSION(%s%s, %s, %d)", node->name,
                               is_partitioned ? " PARTITION BY k" : "", time, gap);
    return by_dialect(weir, sqlite);
}

static void refer_to_time_windows(Builder *builder, const Node *node, bool closes)
{
    Source *source = &builder->source;
    const char *time = time_column(node->input);
    source->window_length = random_between(1, 5);

    /* A removal can end a session in the past, and the language does not say when that closes. */
    bool has_sessions = (node->is_stream || !closes) && chance(35);
    const char *call = has_sessions ? make_session(node, time, source->window_length)
                                    : make_hop(node, time, source->window_length);
    source->text = text_of("%s %s", call, builder->alias);
    expose_all(builder, &node->columns);
    source->window_start = expose_integer(builder, "window_start");
    source->window_end = expose_integer(builder, "window_end");
    source->ties = node->is_stream ? TIES_UNSTATED : TIES_BY_VALUES;
}

/* ---- Lateral sources. SQLite lets only a table function refer to what is on its left. ---- */

static const char *make_series_end(const Site *site)
{
    const char *value = pick_term_of_type(&site->own, TYPE_INTEGER);
    if (value != NULL && chance(60)) {
        return text_of("CAST(%s AS BIGINT) %% 4", value);
    }
    return text_of("%d", random_between(0, 3));
}

static void refer_to_series(Builder *builder)
{
    static const int steps[] = {1, 1, 1, 2, -1};
    const char *first = chance(60) ? "1" : make_series_end(builder->site);
    const char *ends = text_of("%s, %s", first, make_series_end(builder->site));
    int step = ONE_OF(steps);
    const char *weir = text_of("generate_series(%s%s) AS %s (n)", ends,
                               step == 1 ? "" : text_of(", %d", step), builder->alias);
    const char *sqlite = text_of("json_each(series(%s, %d)) %s", ends, step, builder->alias);
    builder->source.text = by_dialect(weir, sqlite);
    builder->source.ties = TIES_UNSTATED;
    const char *value = by_dialect(qualified(builder, "n"), qualified(builder, "value"));
    expose(builder, (Column){"n", TYPE_INTEGER}, value, NEVER_CUT);
}

static void refer_to_lateral_query(Builder *builder)
{
    Wish wish = {.writer = builder->site->writer, .outer = visible_scope(builder->site)};
    Query query = chance(40) ? make_one_row_query(wish, chance(50)) : make_view_query(wish);
    const char *sqlite = text_of("json_each((SELECT json_group_array(json_object(%s)) FROM (%s)))",
                                 list_columns(&query.columns, "'?', ?"), query.text);
    const char *weir = text_of("LATERAL (%s)", query.text);
    builder->source.text = text_of("%s %s", by_dialect(weir, sqlite), builder->alias);
    for (size_t index = 0; index < query.columns.count; index++) {
        Column column = query.columns.items[index];
        const char *field = text_of("(%s ->> '%s')", qualified(builder, "value"), column.name);
        const char *value = by_dialect(qualified(builder, column.name), field);
        expose(builder, column, value, query.columns.parts[index]);
    }
    if (is_on_system_time(builder->scenario)) {
        builder->source.ties = TIES_BY_VALUES;
    }
}

/* ---- Choosing ---- */

static Wish wish_for_source(const Site *site)
{
    return (Wish){.writer = site->writer, .outer = chance(60) ? site->outer : NULL};
}

static bool refer_to_special_input(Builder *builder, SourceChoice choice)
{
    const Node *node = NULL;
    if (choice == SOURCE_STREAM || choice == SOURCE_KEYED) {
        node = pick_input(builder->scenario, choice == SOURCE_STREAM ? is_plain_stream : is_keyed);
        if (node != NULL) {
            refer_to_input(builder, node, false);
        }
    } else if (builder->site->writer->loop == NULL && (choice != SOURCE_ANY || chance(3))) {
        node = pick_input(builder->scenario, has_time_column);
        if (node != NULL) {
            refer_to_time_windows(builder, node, choice == SOURCE_CLOSING);
        }
    }
    return node != NULL;
}

Source make_source(const Site *site, SourceChoice choice, Part part)
{
    if (site->writer->scenario->family == FAMILY_MODELS && choice == SOURCE_ANY && chance(20)) {
        return make_model_source(site, part);
    }
    Builder builder = start_source(site, part);
    if (choice == SOURCE_LATERAL && chance(30)) {
        refer_to_series(&builder);
    } else if (choice == SOURCE_LATERAL) {
        refer_to_lateral_query(&builder);
    } else if (choice == SOURCE_RANKED) {
        Form form = {.over = OVER_RANK, .groups = chance(20) ? GROUPS_BY_KEYS : GROUPS_NONE};
        refer_to_query(&builder, make_view_select(wish_for_source(site), form));
    } else if (refer_to_special_input(&builder, choice)) {
        return builder.source;
    } else if (may_nest(site->writer, 35)) {
        refer_to_query(&builder, make_view_query(wish_for_source(site)));
    } else {
        refer_to_name(&builder);
    }
    return builder.source;
}

Source make_node_source(const Site *site, Node *node, const char *weir, bool may_window, Part part)
{
    Builder builder = start_source(site, part);
    if (node->kind == NODE_INPUT) {
        refer_to_input(&builder, node, may_window);
    } else {
        refer_to_node(&builder, node, weir != NULL ? weir : name_query(&builder, node), may_window);
    }
    return builder.source;
}

Source make_blank_source(const Site *site, const Columns *columns, Part part)
{
    Builder builder = start_source(site, part);
    expose_all(&builder, columns);
    return builder.source;
}

Source make_tick(const Site *site, Part part)
{
    Builder builder = start_source(site, part);
    Node *node = add_node(builder.scenario, NODE_TICK);
    int interval = random_between(1, 4);
    node->tick_interval = interval;
    node->is_stream = true;
    refer_to_node(&builder, node, text_of("TICK(%d)", interval), true);
    if (builder.source.columns.count == 0) {
        expose_integer(&builder, "_time");
    }
    return builder.source;
}
