#include "observe.h"

#include <string.h>

#include "scratch.h"
#include "script.h"
#include "support/crashing.h"
#include <stdlib.h>

enum {
    MAX_SETTINGS = 10,
    RESTART_ODDS = 12, /* before one poll in so many it crashes, and before another it is closed */
};

typedef struct Setting {
    const char *name;
    const char *value;
} Setting;

typedef struct SettingList {
    Setting items[MAX_SETTINGS];
    size_t count;
} SettingList;

typedef struct Observer {
    const Scenario *scenario;
    const Node *query;
    weir_result_kind kind;
    bool may_be_stream;   /* the planner may know that a relation can only grow */
    size_t leading_count; /* of the columns before the query's own */
    Change **last_link;
    Observation observation;
    bool is_resuming; /* a result that opens now was open before */
} Observer;

static void add_setting(SettingList *list, bool is_wanted, const char *name, const char *value)
{
    if (is_wanted) {
        list->items[list->count++] = (Setting){name, value};
    }
}

static SettingList list_settings(const Scenario *scenario, Settings settings)
{
    SettingList list = {0};
    add_setting(&list, scenario->has_until, "until", time_text(scenario, scenario->until));
    add_setting(&list, settings.batch_rows != NULL, "batch_rows", settings.batch_rows);
    add_setting(&list, settings.sharing != NULL, "sharing", settings.sharing);
    add_setting(&list, settings.adaptation != NULL, "adaptation", settings.adaptation);
    add_setting(&list, settings.has_two_threads, "threads", "2");
    add_setting(&list, settings.disables_rules, "disabled_rules", "all");
    add_setting(&list, settings.has_constant_hash, "constant_hash", "true");
    add_setting(&list, settings.reloads_state, "reload_state", "true");
    add_setting(&list, settings.emits_final, "emit", "final");
    return list;
}

const char *options_text(const Scenario *scenario, Settings settings)
{
    SettingList list = list_settings(scenario, settings);
    const char *text = "";
    for (size_t index = 0; index < list.count; index++) {
        text = text_of("%s --set '%s=%s'", text, list.items[index].name, list.items[index].value);
    }
    return settings.restart_seed == 0 ? text : text_of("%s --data D, with restarts", text);
}

static void note_fault(Observer *observer, const char *fault)
{
    if (observer->observation.fault == NULL) {
        observer->observation.fault = fault;
    }
}

static size_t count_leading_columns(const Observer *observer, weir_result_kind kind)
{
    if (observer->kind == WEIR_RESULT_CONTENTS) {
        return 0;
    }
    return kind == WEIR_RESULT_STREAM ? 1 : 2;
}

static bool is_fitting_type(Type type, weir_type actual)
{
    switch (type) {
    case TYPE_INTEGER:
        return actual == WEIR_INTEGER || actual == WEIR_BIGINT || actual == WEIR_DECIMAL;
    case TYPE_DOUBLE:
        return actual == WEIR_DOUBLE;
    case TYPE_MEAN:
        return actual == WEIR_DOUBLE || actual == WEIR_DECIMAL;
    case TYPE_TEXT:
        return actual == WEIR_TEXT;
    case TYPE_BOOLEAN:
        return actual == WEIR_BOOLEAN;
    default:
        return actual == WEIR_TIMESTAMP;
    }
}

const char *fault_in_columns(const Columns *columns, size_t leading, const weir_result *result)
{
    if (weir_result_column_count(result) != leading + columns->count) {
        return text_of("the result has the columns %s", weir_result_csv_header(result));
    }
    for (size_t index = 0; index < columns->count; index++) {
        Column column = columns->items[index];
        if (strcmp(weir_result_column_name(result, leading + index), column.name) != 0 ||
            !is_fitting_type(column.type, weir_result_column_type(result, leading + index))) {
            return text_of("the column %s has the wrong name or type", column.name);
        }
    }
    return NULL;
}

static const char *fault_in_form(const Observer *observer, const weir_result *result)
{
    static const char *const kinds[] = {"contents", "a stream", "changes", "a count", "a plan"};
    weir_result_kind kind = weir_result_get_kind(result);
    if (kind != observer->kind && !(kind == WEIR_RESULT_STREAM && observer->may_be_stream)) {
        return text_of("the result is %s, but should be %s", kinds[kind], kinds[observer->kind]);
    }
    return fault_in_columns(&observer->query->columns, observer->leading_count, result);
}

static bool on_open(void *context, weir_result *result)
{
    Observer *observer = context;
    observer->observation.opened_count += !observer->is_resuming;
    observer->leading_count = count_leading_columns(observer, weir_result_get_kind(result));
    note_fault(observer, fault_in_form(observer, result));
    return observer->observation.fault == NULL;
}

static Cell read_cell(const weir_rows *rows, size_t row, size_t column, Type type)
{
    if (weir_rows_is_null(rows, row, column)) {
        return (Cell){.is_null = true};
    }
    if (type == TYPE_TEXT) {
        size_t length = 0;
        const char *bytes = weir_rows_bytes(rows, row, column, &length);
        return (Cell){.text = text_of("%.*s", (int)length, bytes)};
    }
    if (type == TYPE_BOOLEAN || type == TYPE_TIMESTAMP) {
        return (Cell){.number = (double)weir_rows_int64(rows, row, column)};
    }
    return (Cell){.number = weir_rows_double(rows, row, column)};
}

Change *read_change(const Columns *columns, size_t leading, const weir_rows *rows, size_t row)
{
    Change *change = allocate_scratch(sizeof(Change));
    change->row.time = leading > 0 ? weir_rows_int64(rows, row, 0) : 0;
    change->diff = leading > 1 ? weir_rows_int64(rows, row, 1) : 1;
    change->row.width = columns->count;
    for (size_t index = 0; index < columns->count; index++) {
        change->row.cells[index] =
            read_cell(rows, row, leading + index, columns->items[index].type);
    }
    return change;
}

static bool on_rows(void *context, weir_result *result, weir_rows *rows)
{
    (void)result;
    Observer *observer = context;
    for (size_t row = 0; row < weir_rows_count(rows); row++) {
        Change *change = read_change(&observer->query->columns, observer->leading_count, rows, row);
        if (is_on_system_time(observer->scenario)) {
            change->row.time = (int64_t)observer->observation.opened_count;
        }
        *observer->last_link = change;
        observer->last_link = &change->next;
    }
    return true;
}

static void on_close(void *context, weir_result *result)
{
    (void)result;
    Observer *observer = context;
    observer->observation.closed_count++;
}

static void on_incident(void *context, const weir_incident *incident)
{
    Observer *observer = context;
    if (strcmp(incident->kind, "late") == 0) {
        observer->observation.late_count++;
    } else if (strcmp(incident->kind, "missing") == 0) {
        observer->observation.misses_removal = true;
    } else if (strcmp(incident->kind, "stopped") == 0 && observer->observation.stop == NULL) {
        observer->observation.stop = text_of("%s", incident->message);
    } else {
        note_fault(observer, text_of("incident at %s: %s", incident->position, incident->message));
    }
}

bool configure_engine(weir *engine, const Scenario *scenario, Settings settings, const char *folder)
{
    SettingList list = list_settings(scenario, settings);
    add_setting(&list, true, "directory", folder);
    for (size_t index = 0; index < list.count; index++) {
        if (weir_set(engine, list.items[index].name, list.items[index].value) != WEIR_OK) {
            return false;
        }
    }
    return true;
}

/* One engine after another, if the settings call for restarts. */
typedef struct Life {
    Observer *observer;
    Settings settings;
    const char *folder;
    const char *script;
    SimulatedDisk *disk; /* NULL without restarts */
    weir *engine;
} Life;

static bool begin_life(Life *life)
{
    life->engine = weir_open(NULL);
    if (life->engine == NULL) {
        give_up("out of memory");
    }
    weir_listen(life->engine, &(weir_listener){.context = life->observer, .incident = on_incident});
    weir_handler handler = {life->observer, on_open, on_rows, on_close};
    return configure_engine(life->engine, life->observer->scenario, life->settings, life->folder) &&
           (life->disk == NULL ||
            use_simulated_folder(life->engine, life->disk, &handler) != WEIR_ERROR) &&
           weir_run_script(life->engine, life->script, &handler) != WEIR_ERROR &&
           weir_end_input(life->engine, NULL) != WEIR_ERROR;
}

static bool restart(Life *life, bool crashes)
{
    if (crashes) {
        crash_after_sync(life->engine, life->disk);
    } else {
        weir_close(life->engine);
    }
    life->observer->is_resuming = true;
    bool is_alive = begin_life(life);
    life->observer->is_resuming = false;
    return is_alive;
}

/* A script that answers as it goes would answer again, and a query that has ended would start. */
static bool may_restart(const Life *life)
{
    const Observer *observer = life->observer;
    return life->disk != NULL && !is_on_system_time(observer->scenario) &&
           observer->observation.closed_count == 0;
}

static bool run_to_end(Life *life, unsigned seed)
{
    weir_status status = begin_life(life) ? WEIR_OK : WEIR_ERROR;
    while (status == WEIR_OK) {
        unsigned choice = (unsigned)rand_r(&seed) % RESTART_ODDS;
        if (choice < 2 && may_restart(life) && !restart(life, choice == 0)) {
            return false;
        }
        status = weir_poll(life->engine, -1);
    }
    return status != WEIR_ERROR && weir_finish(life->engine) != WEIR_ERROR;
}

static weir_result_kind expected_kind(const Scenario *scenario, Settings settings)
{
    if (is_on_system_time(scenario)) {
        return WEIR_RESULT_CONTENTS;
    }
    if (scenario->query->is_stream) {
        return WEIR_RESULT_STREAM;
    }
    return settings.emits_final ? WEIR_RESULT_CONTENTS : WEIR_RESULT_CHANGES;
}

Observation observe_weir(const Scenario *scenario, Settings settings, const char *folder)
{
    Observer observer = {.scenario = scenario, .query = scenario->query};
    observer.may_be_stream = scenario->family != FAMILY_CQL && !is_on_system_time(scenario);
    observer.kind = expected_kind(scenario, settings);
    observer.last_link = &observer.observation.changes;

    Life life = {&observer, settings, folder, .script = files_of(scenario).items[0].text};
    life.disk = settings.restart_seed == 0 ? NULL : crashing_disk_new(settings.restart_seed);
    if (!run_to_end(&life, settings.restart_seed)) {
        note_fault(&observer, text_of("%s", weir_last_error(life.engine)->report));
    }
    weir_close(life.engine);
    if (life.disk != NULL) {
        crashing_disk_free(life.disk);
    }
    return observer.observation;
}
