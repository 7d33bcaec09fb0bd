/* Streams in FROM: STREAM(t), CONTINUE, streams made by queries, and windowed interval events. */
#include <string.h>

#include "models.h"
#include "random.h"

/* A node, and how FROM spells it. */
typedef struct Item {
    Node *node;
    const char *text;
} Item;

/* ---- STREAM and CONTINUE ---- */

static Item snapshot_of(Scenario *scenario, const Node *operand, const char *text)
{
    Node *node = add_operator(scenario, NODE_SNAPSHOT, operand);
    node->is_stream = true;
    node->has_settled_order = true;
    return (Item){node, text_of("STREAM(%s)", text)};
}

/* STREAM takes no stream, so a query that may be one is united with a table. */
static Item make_snapshot_of_query(Writer *writer, const Columns *types)
{
    Wish wish = {.writer = writer, .columns = types};
    Form form = {.model = MODEL_TABLE, .where = chance(30) ? TEST_ANY : TEST_NONE};
    Query query = make_view_select(wish, form);
    if (may_nest(writer, 40)) {
        const char *other = make_view_query(wish).text;
        const char *both =
            text_of("%s UNION ALL %s(%s)", query.text, by_dialect("", "SELECT * FROM "), other);
        query.text = optional(both, query.text);
    }
    const Node *operand = node_of(writer, query);
    return snapshot_of(writer->scenario, operand, operand->weir);
}

static bool has_column(const Columns *columns, const char *name)
{
    for (size_t index = 0; index < columns->count; index++) {
        if (strcmp(columns->items[index].name, name) == 0) {
            return true;
        }
    }
    return false;
}

/* Those columns of `input` that `other` has too, in either order. */
static Node *select_shared_columns(Scenario *scenario, const Node *input, const Node *other)
{
    Node *node = add_node(scenario, NODE_SQL);
    bool is_reversed = chance(40);
    for (size_t index = 0; index < input->columns.count; index++) {
        Column column =
            input->columns.items[is_reversed ? input->columns.count - 1 - index : index];
        if (has_column(&other->columns, column.name)) {
            node->columns.items[node->columns.count++] = column;
        }
    }
    const char *filter = chance(30) ? optional(" WHERE v > 0", "") : "";
    node->weir = text_of("SELECT %s FROM %s%s", list_columns(&node->columns, "?"),
                         sqlite_name(input), filter);
    node->sqlite = node->weir;
    node->is_stream = input->is_stream;
    node->is_in_arrival_order = input->is_stream;
    return node;
}

static Item make_beginning(Writer *writer, const Node *sequel)
{
    Scenario *scenario = writer->scenario;
    if (chance(25)) {
        return make_snapshot_of_query(writer, &sequel->columns);
    }
    Node *input = pick_input(scenario, chance(75) ? is_table : is_plain_stream);
    Node *shared = select_shared_columns(scenario, input, sequel);
    bool is_whole = shared->columns.count == input->columns.count;
    if (input->is_stream) {
        return is_whole ? (Item){input, input->name}
                        : (Item){shared, text_of("(%s)", shared->weir)};
    }
    return is_whole ? snapshot_of(scenario, input, input->name)
                    : snapshot_of(scenario, shared, shared->weir);
}

static Item make_continuation(Writer *writer)
{
    const Node *sequel = pick_input(writer->scenario, is_plain_stream);
    Item first = make_beginning(writer, sequel);
    Node *node = add_operator(writer->scenario, NODE_CONTINUE, first.node);
    node->sequel = sequel;
    node->is_stream = true;
    node->has_settled_order = true;
    return (Item){node, text_of("(%s CONTINUE %s)", first.text, sequel->name)};
}

static Source make_table_stream_source(const Site *site, bool may_window, Part part)
{
    Writer *writer = site->writer;
    writer->model_count++;
    Item item;
    if (writer->loop == NULL && chance(75)) {
        item = make_continuation(writer);
    } else if (writer->loop == NULL && chance(40)) {
        item = make_snapshot_of_query(writer, make_joinable_columns());
    } else {
        const Node *table = pick_input(writer->scenario, is_table);
        item = snapshot_of(writer->scenario, table, table->name);
    }
    return make_node_source(site, item.node, item.text, may_window, part);
}

/* ---- Other streams ---- */

/* With any window, even an unbounded one, they are the rows of a stream like any other. */
static Source make_windowed_events(const Site *site, const Node *events, Part part)
{
    Source source = make_blank_source(site, &events->columns, part);
    const char *window = "";
    const Node *node = make_window(site->writer->scenario, events, WINDOW_ANY, &window);
    const char *weir = text_of("%s %s", events->name, window[0] ? window : "[RANGE UNBOUNDED]");
    source.text = text_of("%s %s", by_dialect(weir, sqlite_name(node)), source.alias);
    site->writer->model_count++;
    return source;
}

static Source make_derived_stream(const Site *site, bool may_window, Part part)
{
    Writer *writer = site->writer;
    Query query = make_view_query((Wish){.writer = writer, .columns = make_joinable_columns()});
    if (!query.is_stream) {
        query = chance(75) ? to_stream(writer, NODE_ISTREAM, "ISTREAM", query)
                           : to_stream(writer, NODE_DSTREAM, "DSTREAM", query);
    }
    return make_node_source(site, node_of(writer, query), NULL, may_window, part);
}

Source make_stream_source(const Site *site, bool may_window, Part part)
{
    Writer *writer = site->writer;
    bool may_derive = !has_live_tables(writer->scenario);
    if (may_derive && chance(15)) {
        return make_table_stream_source(site, may_window, part);
    }
    if (may_derive && writer->loop == NULL && may_nest(writer, 25)) {
        return make_derived_stream(site, may_window, part);
    }
    const Node *events = pick_input(writer->scenario, has_intervals);
    if (events != NULL && may_window && chance(8)) {
        return make_windowed_events(site, events, part);
    }
    Node *stream = pick_input(writer->scenario, is_plain_stream);
    return make_node_source(site, stream, NULL, may_window, part);
}

Source make_ordered_stream_source(const Site *site, bool may_continue, Part part)
{
    Writer *writer = site->writer;
    Node *node = pick_input(writer->scenario, is_plain_stream);
    if (may_continue && chance(15)) {
        return make_table_stream_source(site, false, part);
    }
    if (chance(15)) {
        node = select_shared_columns(writer->scenario, node, node);
        return make_node_source(site, node, text_of("(%s)", node->weir), false, part);
    }
    if (may_nest(writer, 15)) {
        Wish wish = {.writer = writer, .columns = make_joinable_columns()};
        Query groups = make_view_select(wish, (Form){.groups = GROUPS_BY_KEYS});
        node = to_stream(writer, NODE_ISTREAM, "ISTREAM", groups).node;
    }
    return make_node_source(site, node, NULL, false, part);
}

const char *make_time_reference(const Source *stream)
{
    const char *name = stream->input != NULL && chance(80) ? time_column(stream->input) : "_time";
    return text_of("%s.%s", stream->alias, name);
}

/* Named in a subquery of their own, the valid events are a relation like any other. */
static Source make_events_subquery(const Site *site, Part part)
{
    Source events = make_valid_events(site, NEVER_CUT);
    const Columns *columns = &events.input->columns;
    Source source = make_blank_source(site, columns, part);
    const char *list = list_columns(columns, text_of("%s.?", events.alias));
    source.text = text_of("(SELECT DISTINCT %s FROM %s) %s", list, events.text, source.alias);
    return source;
}

Source make_model_source(const Site *site, Part part)
{
    const Node *events = pick_input(site->writer->scenario, has_intervals);
    if (events != NULL && chance(35)) {
        return chance(50) ? make_windowed_events(site, events, part)
                          : make_events_subquery(site, part);
    }
    return chance(55) ? make_moded_table(site, part) : make_table_stream_source(site, true, part);
}
