/* The options `on_overload` and `max_delay`, and the inputs that must not lose a record. */
#include "engine/inputs/shedder.h"

#include <strings.h>

#include "sql/parser.h"

#define DEFAULT_DELAY_NS INT64_C(1000000000)
#define SHORTEST_DELAY_NS INT64_C(1000000)
#define LONGEST_DELAY_NS (3600 * DEFAULT_DELAY_NS)

static const char WAIT_HINT[] = "leave on_overload out, and the source waits for the engine";

bool overload_is_option(const char *name)
{
    return strcmp(name, "on_overload") == 0 || strcmp(name, "max_delay") == 0;
}

static const AstOption *find_option(const AstCreateInput *definition, const char *name)
{
    const AstOption *found = NULL;
    for (size_t i = 0; i < definition->option_count; i++) {
        if (strcmp(definition->options[i].name.text, name) == 0) {
            found = &definition->options[i];
        }
    }
    return found;
}

static bool refuse_changelog(Error *error, Place place, const char *reason)
{
    error_at(error, place, SQLSTATE_INVALID_DEFINITION, "a changelog cannot be shed: %s", reason);
    error_detail(error, "one lost change would leave every later answer wrong");
    return error_hint(error, WAIT_HINT);
}

bool overload_check_column(const char *name, Place place, Error *error)
{
    if (strcasecmp(name, "_op") == 0) {
        return refuse_changelog(error, place, "the column _op says that these rows are changes");
    }
    return strcasecmp(name, "_diff") != 0 ||
           refuse_changelog(error, place, "the column _diff says that these rows are changes");
}

/* Debezium's events that are only detected need a column `_op` to be read as a stream. */
static bool check_definition(const Input *input, const AstCreateInput *definition, Place place)
{
    Error *error = &input->engine->error;
    const AstOption *format = find_option(definition, "format");
    if (input->schema.is_table) {
        return refuse_changelog(error, place, "the records of a table's source are changes to it");
    }
    if (format != NULL && strcasecmp(format->value.text, "debezium") == 0) {
        return refuse_changelog(error, place, "Debezium's events are changes to a table");
    }
    if (definition->events != NULL) {
        error_at(error, place, SQLSTATE_INVALID_DEFINITION,
                 "interval events cannot be shed: each ends the one before it, which would stay "
                 "valid");
        return error_hint(error, WAIT_HINT);
    }
    for (size_t i = 0; i < definition->column_count; i++) {
        AstName name = definition->columns[i].name;
        if (!overload_check_column(name.text, name.place, error)) {
            return false;
        }
    }
    return true;
}

static bool read_max_delay(weir *engine, AstName value, int64_t *max_delay_ns)
{
    Error *error = &engine->error;
    AstDuration duration;
    bool is_time = sql_parse_duration(value.text, &engine->scratch, &duration, error);
    if (!is_time && !error_is_set(error)) {
        return false;
    }
    is_time = is_time && duration.kind != AST_DURATION_UNBOUNDED &&
              duration_in_ticks(duration, TIME_SYSTEM, max_delay_ns, error);
    if (is_time && *max_delay_ns >= SHORTEST_DELAY_NS && *max_delay_ns <= LONGEST_DELAY_NS) {
        return true;
    }
    error_clear(error);
    error_at(error, value.place, SQLSTATE_INVALID_PARAMETER, "\"%s\" is not a value for max_delay",
             excerpt_of(value.text, strlen(value.text)).text);
    return error_hint(error, "give a time from '1 millisecond' to '1 hour', with its unit");
}

bool overload_read_options(Input *input, const AstCreateInput *definition, int64_t *max_delay_ns)
{
    Error *error = &input->engine->error;
    const AstOption *policy = find_option(definition, "on_overload");
    const AstOption *delay = find_option(definition, "max_delay");
    const char *word = policy != NULL ? policy->value.text : "wait";
    *max_delay_ns = 0;
    if (policy != NULL && strcasecmp(word, "shed") == 0) {
        *max_delay_ns = DEFAULT_DELAY_NS;
        return check_definition(input, definition, policy->value.place) &&
               (delay == NULL || read_max_delay(input->engine, delay->value, max_delay_ns));
    }
    if (policy != NULL && strcasecmp(word, "wait") != 0) {
        error_at(error, policy->value.place, SQLSTATE_INVALID_PARAMETER,
                 "\"%s\" is not a value for on_overload", excerpt_of(word, strlen(word)).text);
        return error_hint(error, "use 'wait' or 'shed'");
    }
    if (delay != NULL) {
        error_at(error, delay->name.place, SQLSTATE_INVALID_PARAMETER,
                 "max_delay is for a source that sheds, and this one waits");
        return error_hint(error, "add on_overload = 'shed', or leave max_delay out");
    }
    return true;
}
