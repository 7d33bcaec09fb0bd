#include "script.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "arrival.h"
#include "scratch.h"

/* An event's fields, with the hidden ones that its input has. */
typedef struct Record {
    Columns columns;
    Row row;
} Record;

/* ---- Values ---- */

const char *duration_text(const Scenario *scenario, int64_t ticks)
{
    return text_of("%" PRId64 "%s", ticks / scenario->step,
                   scenario->has_timestamps ? " SECONDS" : "");
}

static const char *timestamp_text(int64_t microseconds)
{
    time_t seconds = microseconds / MICROSECONDS_PER_SECOND;
    int64_t fraction = microseconds % MICROSECONDS_PER_SECOND;
    struct tm parts = {0};
    char text[32];
    gmtime_r(&seconds, &parts);
    strftime(text, sizeof(text), "%Y-%m-%d %H:%M:%S", &parts);
    return fraction == 0 ? text_of("%s", text) : text_of("%s.%06" PRId64, text, fraction);
}

const char *time_text(const Scenario *scenario, int64_t time)
{
    return scenario->has_timestamps ? timestamp_text(time) : text_of("%" PRId64, time);
}

static const char *in_double_quotes(const char *text, char escape)
{
    char *quoted = allocate_scratch(2 * strlen(text) + 3);
    char *end = quoted;
    *end++ = '"';
    for (; *text != '\0'; text++) {
        if (*text == '"') {
            *end++ = escape;
        }
        *end++ = *text;
    }
    *end = '"';
    return quoted;
}

static const char *cell_text(Feed feed, Type type, const Cell *cell)
{
    if (cell->is_null) {
        return feed == FEED_CSV ? "" : "null";
    }
    if (type != TYPE_TEXT && type != TYPE_TIMESTAMP) {
        return text_of("%.15g", cell->number);
    }
    const char *text = type == TYPE_TEXT ? cell->text : timestamp_text((int64_t)cell->number);
    switch (feed) {
    case FEED_CSV:
        return text[0] == '\0' || strpbrk(text, ",\"") != NULL ? in_double_quotes(text, '"') : text;
    case FEED_JSON_LINES:
        return in_double_quotes(text, '\\');
    default:
        return text_of("'%s'", text);
    }
}

const char *literal_text(Type type, const Cell *cell)
{
    return cell_text(FEED_STATEMENTS, type, cell);
}

static const char *cells_text(Feed feed, const Columns *columns, const Row *row)
{
    const char *line = "";
    for (size_t index = 0; index < columns->count; index++) {
        Column column = columns->items[index];
        const char *label = feed == FEED_JSON_LINES ? text_of("\"%s\":", column.name) : "";
        const char *value = cell_text(feed, column.type, &row->cells[index]);
        line = text_of("%s%s%s%s", line, index > 0 ? "," : "", label, value);
    }
    return line;
}

const char *row_text(const Columns *columns, const Row *row)
{
    return cells_text(FEED_CSV, columns, row);
}

/* ---- Records ---- */

static void add_field(Record *record, Column column, Cell cell)
{
    record->row.cells[record->columns.count] = cell;
    record->columns.items[record->columns.count++] = column;
}

static Record record_of(const Scenario *scenario, const Event *event)
{
    const Input *input = event->input;
    Record record = {0};
    if (input->timing == TIMED_BY_HIDDEN_COLUMN) {
        Type type = scenario->has_timestamps ? TYPE_TIMESTAMP : TYPE_INTEGER;
        add_field(&record, (Column){"_time", type}, (Cell){.number = (double)event->time});
    }
    if (input->changelog == CHANGELOG_OP) {
        add_field(&record, (Column){"_op", TYPE_TEXT}, (Cell){.text = event->op});
    }
    if (input->changelog == CHANGELOG_DIFF) {
        add_field(&record, (Column){"_diff", TYPE_INTEGER}, (Cell){.number = event->diff});
    }
    for (size_t index = 0; index < input->columns.count; index++) {
        add_field(&record, input->columns.items[index], event->row->cells[index]);
    }
    return record;
}

static const char *record_text(const Scenario *scenario, const Event *event)
{
    Record record = record_of(scenario, event);
    return cells_text(event->input->feed, &record.columns, &record.row);
}

static const char *field_names(const Scenario *scenario, const Input *input)
{
    const Row blank = {0};
    Record record = record_of(scenario, &(Event){.input = input, .row = &blank});
    const char *names = "";
    for (size_t index = 0; index < record.columns.count; index++) {
        names = joined(names, ",", record.columns.items[index].name);
    }
    return names;
}

static const char *file_name(const Input *input)
{
    return text_of("%s.%s", input->name, input->feed == FEED_CSV ? "csv" : "jsonl");
}

static const char *file_text(const Scenario *scenario, const Input *input)
{
    bool is_csv = input->feed == FEED_CSV;
    const char *text = is_csv ? text_of("%s\n", field_names(scenario, input)) : "";
    for (size_t index = 0; index < scenario->event_count; index++) {
        if (scenario->events[index].input == input) {
            const char *line = record_text(scenario, &scenario->events[index]);
            text = is_csv ? text_of("%s%s\n", text, line) : text_of("%s{%s}\n", text, line);
        }
    }
    return text;
}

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

static const char *definition_of(const Scenario *scenario, const Node *node)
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

static const char *update_or_delete(const Event *event)
{
    const Input *table = event->input;
    const char *key = equations(event, 0, table->key_width, " AND ");
    if (event->diff < 0) {
        return text_of("DELETE FROM %s WHERE %s", table->name, key);
    }
    return text_of("UPDATE %s SET %s WHERE %s", table->name,
                   equations(event, table->key_width, table->columns.count, ", "), key);
}

static const char *statement_of(const Scenario *scenario, const Event *event)
{
    const Input *input = event->input;
    if (input->timing == TIMED_BY_STATEMENT &&
        (event->diff < 0 || is_key_present(scenario, event))) {
        return update_or_delete(event);
    }
    if (event->row != NULL) {
        return text_of("INSERT INTO %s (%s) VALUES (%s)", input->name, field_names(scenario, input),
                       record_text(scenario, event));
    }
    const char *time = time_text(scenario, event->time);
    return text_of("HEARTBEAT %s AT %s", input->name,
                   scenario->has_timestamps ? text_of("TIMESTAMP '%s'", time) : time);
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
