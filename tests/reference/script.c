#include "script.h"

#include <string.h>

#include "arrival.h"
#include "scratch.h"

/* ---- Statements ---- */

/* Integers of both widths meet in joins and set operations. */
static const char *declared_type(Type type, size_t position)
{
    switch (type) {
    case TYPE_TEXT:
        return "TEXT";
    case TYPE_DOUBLE:
        return "DOUBLE PRECISION";
    case TYPE_TIMESTAMP:
        return "TIMESTAMP";
    default:
        return position == 1 ? "INTEGER" : "BIGINT";
    }
}

static const char *column_definitions(const Scenario *scenario, const Input *input)
{
    const char *list = "";
    const char *key = "";
    if (input->timing == TIMED_BY_HIDDEN_COLUMN) {
        list = scenario->has_timestamps ? "_time TIMESTAMP" : "_time BIGINT";
    }
    for (size_t index = 0; index < input->columns.count; index++) {
        Column column = input->columns.items[index];
        list = joined(list, ", ", text_of("%s %s", column.name, declared_type(column.type, index)));
        if (index < input->key_width) {
            key = joined(key, ", ", column.name);
        }
    }
    if (input->timing == TIMED_BY_SYSTEM) {
        list = text_of("%s NOT NULL", list);
    }
    return input->key_width > 0 ? text_of("%s, PRIMARY KEY (%s)", list, key) : list;
}

const char *table_definition(const Scenario *scenario, const Input *input)
{
    return text_of("CREATE TABLE %s (%s)", input->name, column_definitions(scenario, input));
}

static const char *disorder_clause(const Scenario *scenario, const Input *input)
{
    switch (input->disorder) {
    case DISORDER_LATENESS:
        return text_of(" LATENESS %s", duration_text(scenario, input->lateness));
    case DISORDER_UNBOUNDED:
        return " LATENESS UNBOUNDED";
    case DISORDER_SLACK:
        return text_of(" SLACK %zu", input->slack);
    default:
        return "";
    }
}

static const char *time_clause(const Scenario *scenario, const Input *input)
{
    static const char *const columns[] = {
        [TIMED_BY_LAST_COLUMN] = "t",
        [TIMED_BY_HIDDEN_COLUMN] = "_time",
        [TIMED_BY_SEQUENCE] = "_seq",
    };
    if (!has_event_time(input)) {
        return "";
    }
    const char *order = disorder_clause(scenario, input);
    if (input->is_ordered_per_group) {
        order = text_of("%s PER (%s)", order, input->columns.items[0].name);
    }
    if (input->timing == TIMED_BY_HIDDEN_COLUMN && order[0] == '\0') {
        return "";
    }
    return text_of(" TIME BY %s%s", columns[input->timing], order);
}

static const char *interval_clause(const Input *input)
{
    if (!input->has_intervals) {
        return "";
    }
    const char *key = "";
    for (size_t index = 0; index < input->interval_key_width; index++) {
        key = joined(key, ", ", input->columns.items[index].name);
    }
    const char *stop = input->columns.items[input->stop_column].name;
    return text_of(" INTERVAL EVENTS%s%s", key[0] != '\0' ? text_of(" PER (%s)", key) : "",
                   input->stop_column > 0 ? text_of(" UNTIL %s", stop) : "");
}

const char *definition_of(const Scenario *scenario, const Node *node)
{
    if (node->kind != NODE_INPUT) {
        const char *kind = node->is_materialized ? "MATERIALIZED VIEW" : "VIEW";
        return node->is_view ? text_of("CREATE %s %s AS %s", kind, node->name, node->weir) : "";
    }
    const Input *input = node->input;
    const char *source = "";
    if (input->feed != FEED_STATEMENTS) {
        source = text_of(" FROM '%s'", file_name(input));
    }
    return text_of("CREATE %s %s (%s)%s%s%s", input->is_table ? "TABLE" : "STREAM", input->name,
                   column_definitions(scenario, input), time_clause(scenario, input),
                   interval_clause(input), source);
}

static bool is_key_present(const Scenario *scenario, const Event *event)
{
    Bag held = {0};
    for (const Event *earlier = scenario->events; earlier < event; earlier++) {
        if (earlier->input == event->input) {
            apply_change(earlier, &held);
        }
    }
    return rows_with_prefix(held, event->row, event->input->key_width).count > 0;
}

static const char *equations(const Event *event, size_t first, size_t end, const char *separator)
{
    const char *list = "";
    for (size_t index = first; index < end; index++) {
        Column column = event->input->columns.items[index];
        const char *value = literal_text(column.type, &event->row->cells[index]);
        list = joined(list, separator, text_of("%s = %s", column.name, value));
    }
    return list;
}

const char *update_or_delete(const Event *event)
{
    const Input *table = event->input;
    const char *key = equations(event, 0, table->key_width, " AND ");
    if (event->diff < 0) {
        return text_of("DELETE FROM %s WHERE %s", table->name, key);
    }
    return text_of("UPDATE %s SET %s WHERE %s", table->name,
                   equations(event, table->key_width, table->columns.count, ", "), key);
}

const char *insert_or_heartbeat(const Scenario *scenario, const Event *event)
{
    const Input *input = event->input;
    if (event->row != NULL) {
        return text_of("INSERT INTO %s (%s) VALUES (%s)", input->name, field_names(scenario, input),
                       record_text(scenario, event));
    }
    const char *time = time_text(scenario, event->time);
    return text_of("HEARTBEAT %s AT %s", input->name,
                   scenario->has_timestamps ? text_of("TIMESTAMP '%s'", time) : time);
}

static const char *statement_of(const Scenario *scenario, const Event *event)
{
    if (event->input->timing == TIMED_BY_STATEMENT &&
        (event->diff < 0 || is_key_present(scenario, event))) {
        return update_or_delete(event);
    }
    return insert_or_heartbeat(scenario, event);
}

/* Those that load tables before the query is made, or else the others. */
static const char *feeding_statements(const Scenario *scenario, bool loads)
{
    const char *text = "";
    const Input *open_insert = NULL;
    for (size_t index = 0; index < scenario->event_count; index++) {
        const Event *event = &scenario->events[index];
        if (event->input->feed != FEED_STATEMENTS || !is_input_used(scenario, event->input) ||
            (event->input->timing == TIMED_BY_LOADING) != loads) {
            continue;
        }
        if (event->shares_statement && event->input == open_insert) {
            text = text_of("%s, (%s)", text, record_text(scenario, event));
        } else {
            text = joined(text, ";\n", statement_of(scenario, event));
        }
        open_insert = event->row != NULL && event->input->key_width == 0 ? event->input : NULL;
    }
    return text;
}

static const char *script_text(const Scenario *scenario)
{
    const char *text = "";
    for (size_t id = 0; id < scenario->query->id; id++) {
        if (scenario->query->reads[id]) {
            text = joined(text, ";\n", definition_of(scenario, scenario->nodes[id]));
        }
        if (id + 1 == scenario->input_count) {
            text = joined(text, ";\n", feeding_statements(scenario, true));
        }
    }
    bool subscribes = scenario->subscribes || count_used_inputs(scenario, FEED_STATEMENTS) > 0;
    if (scenario->query->preamble != NULL) {
        text = joined(text, ";\n", scenario->query->preamble);
        subscribes = true;
    }
    text = text_of("%s;\n%s%s", text, subscribes ? "SUBSCRIBE " : "", scenario->query->weir);
    return text_of("%s;\n", joined(text, ";\n", feeding_statements(scenario, false)));
}

/* ---- Scripts on system time ---- */

static bool is_view_ever_read(const Scenario *scenario)
{
    for (size_t index = 0; index < scenario->transaction_count; index++) {
        if (is_read_after(scenario, index, scenario->transactions[index].view_read)) {
            return true;
        }
    }
    return false;
}

static const char *views_made_after(const Scenario *scenario, size_t transaction)
{
    const Node *query = scenario->query;
    const char *text = "";
    for (size_t id = scenario->input_count; id < query->id; id++) {
        const Node *node = scenario->nodes[id];
        if (query->reads[id] && node->is_view && node->made_after == transaction) {
            text = text_of("%s%s;\n", text, definition_of(scenario, node));
        }
    }
    if (query->made_after == transaction && is_view_ever_read(scenario)) {
        text = text_of("%sCREATE MATERIALIZED VIEW answer AS %s;\n", text, query->weir);
    }
    return text;
}

static const char *transactions_script(const Scenario *scenario)
{
    const char *text = "";
    size_t read_count = 0;
    for (size_t index = 0; index < scenario->transaction_count; index++) {
        const Transaction *transaction = &scenario->transactions[index];
        text = text_of("%s%s%s", text, transaction->weir, views_made_after(scenario, index));
        if (is_read_after(scenario, index, transaction->view_read)) {
            text = text_of("%sSELECT * FROM answer; -- read %zu\n", text, ++read_count);
        }
        if (is_read_after(scenario, index, transaction->query_run)) {
            text = text_of("%s%s; -- read %zu\n", text, scenario->query->weir, ++read_count);
        }
    }
    for (size_t id = scenario->input_count; id > 0; id--) {
        const Input *table = scenario->inputs[id - 1];
        if (strstr(text, text_of(" %s", table->name)) != NULL || is_input_used(scenario, table)) {
            text = text_of("%s;\n%s", table_definition(scenario, table), text);
        }
    }
    return text;
}

Files files_of(const Scenario *scenario)
{
    const char *script =
        is_on_system_time(scenario) ? transactions_script(scenario) : script_text(scenario);
    Files files = {.items = {{"query.sql", script}}, .count = 1};
    for (size_t id = 0; id < scenario->input_count; id++) {
        const Input *input = scenario->inputs[id];
        if (input->feed != FEED_STATEMENTS && is_input_used(scenario, input)) {
            files.items[files.count++] = (File){file_name(input), file_text(scenario, input)};
        }
    }
    return files;
}
