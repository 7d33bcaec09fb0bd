#include "records.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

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

const char *record_text(const Scenario *scenario, const Event *event)
{
    Record record = record_of(scenario, event);
    return cells_text(event->input->feed, &record.columns, &record.row);
}

const char *field_names(const Scenario *scenario, const Input *input)
{
    const Row blank = {0};
    Record record = record_of(scenario, &(Event){.input = input, .row = &blank});
    const char *names = "";
    for (size_t index = 0; index < record.columns.count; index++) {
        names = joined(names, ",", record.columns.items[index].name);
    }
    return names;
}

const char *file_name(const Input *input)
{
    return text_of("%s.%s", input->name, input->feed == FEED_CSV ? "csv" : "jsonl");
}

const char *file_text(const Scenario *scenario, const Input *input)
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
