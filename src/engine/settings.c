#include "engine/settings.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

#include "data/value_text.h"
#include "sql/parser.h"

enum {
    DEFAULT_BATCH_ROWS = 1024,
    MAX_BATCH_ROWS = 65536,
    MAX_THREADS = 256,
    DEFAULT_CHECKPOINT_BYTES = 64 << 20,
    DEFAULT_SMALL_TABLE_BYTES = 16 << 20,
};

/* One change of one setting. */
typedef struct Change {
    const char *name;
    const char *value;
    Memory *memory;
    Error *error;
} Change;

void settings_init(Settings *settings, Memory *memory)
{
    static const PathRules no_rules;
    *settings = (Settings){
        .threads = 1,
        .batch_rows = DEFAULT_BATCH_ROWS,
        .memory_bytes = SIZE_MAX,
        .checkpoint_bytes = DEFAULT_CHECKPOINT_BYTES,
        .small_table_bytes = DEFAULT_SMALL_TABLE_BYTES,
        .paths = &no_rules,
    };
    arena_init(&settings->path_arena, memory);
}

void settings_release(Settings *settings)
{
    memory_free(settings->until);
    memory_free(settings->time_column);
    memory_free(settings->directory);
    memory_free(settings->script_name);
    memory_free(settings->allowed_hosts);
    memory_free(settings->allowed_variables);
    memory_free(settings->fed_inputs);
    memory_free(settings->partitioned_inputs);
    memory_free(settings->small_tables);
    arena_release(&settings->path_arena);
}

const PathRules *settings_path_rules(const Settings *settings, Place place)
{
    bool has_own = place.script != NULL && place.script->paths != NULL;
    return has_own ? place.script->paths : settings->paths;
}

const char *settings_find_path(const Settings *settings, PathUse use, AstName name, Arena *arena,
                               Error *error)
{
    const char *path =
        path_find(settings_path_rules(settings, name.place), use, name.text, arena, error);
    if (path == NULL) {
        error_locate(error, name.place);
    }
    return path;
}

static bool refuse(const Change *change)
{
    return error_set(change->error, SQLSTATE_INVALID_PARAMETER, "\"%s\" is not a value for %s",
                     excerpt_of(change->value, strlen(change->value)).text, change->name);
}

static bool parses_as(TypeKind kind, const char *text, size_t length, Datum *datum)
{
    return value_parse(type_of(kind), text, length, NULL, datum) == PARSE_OK;
}

/* `names` ends in NULL. */
static bool find_choice(const Change *change, const char *const *names, const char *cure,
                        size_t *choice)
{
    for (*choice = 0; names[*choice] != NULL; ++*choice) {
        if (strcasecmp(change->value, names[*choice]) == 0) {
            return true;
        }
    }
    refuse(change);
    return error_hint(change->error, "%s", cure);
}

static bool set_emit(const Change *change, Emit *emit)
{
    static const char *const names[] = {"changes", "final", "none", "auto", "current", NULL};
    size_t choice;
    bool is_found = find_choice(change, names, "use changes, final or none", &choice);
    *emit = is_found ? (Emit)choice : *emit;
    return is_found;
}

static bool set_sharing(const Change *change, Sharing *sharing)
{
    static const char *const names[] = {"auto", "always", "never", NULL};
    size_t choice;
    bool is_found = find_choice(change, names, "use auto, always or never", &choice);
    *sharing = is_found ? (Sharing)choice : *sharing;
    return is_found;
}

static bool set_adaptation(const Change *change, Adaptation *adaptation)
{
    static const char *const names[] = {"auto", "random", "never", NULL};
    size_t choice;
    bool is_found = find_choice(change, names, "use auto or never", &choice);
    *adaptation = is_found ? (Adaptation)choice : *adaptation;
    return is_found;
}

static bool set_count(const Change *change, size_t *count, int64_t highest)
{
    Datum number;
    if (!parses_as(TYPE_BIGINT, change->value, strlen(change->value), &number) ||
        number.integer < 1 || number.integer > highest) {
        refuse(change);
        return error_hint(change->error, "use a whole number from 1 to %lld", (long long)highest);
    }
    *count = (size_t)number.integer;
    return true;
}

static bool set_flag(const Change *change, bool *flag)
{
    Datum truth;
    if (!parses_as(TYPE_BOOLEAN, change->value, strlen(change->value), &truth)) {
        refuse(change);
        return error_hint(change->error, "use true or false");
    }
    *flag = truth.integer != 0;
    return true;
}

bool settings_parse_size(const char *text, size_t *bytes)
{
    static const char prefixes[] = "KMGT";
    size_t digits = strspn(text, "0123456789. ");
    const char *unit = text + digits;
    const char *prefix = *unit == '\0' ? NULL : strchr(prefixes, toupper((unsigned char)*unit));
    const char *suffix = prefix == NULL ? unit : unit + 1;
    bool is_unit = *suffix == '\0' || strcasecmp(suffix, "B") == 0 ||
                   (prefix != NULL && strcasecmp(suffix, "iB") == 0);
    Datum number;
    if (is_unit && parses_as(TYPE_DOUBLE, text, digits, &number)) {
        double size =
            ldexp(number.floating, prefix == NULL ? 0 : 10 * (int)(prefix - prefixes + 1));
        if (size >= 1 && size < (double)PTRDIFF_MAX) {
            *bytes = (size_t)size;
            return true;
        }
    }
    return false;
}

static bool set_size(const Change *change, size_t *bytes)
{
    if (settings_parse_size(change->value, bytes)) {
        return true;
    }
    refuse(change);
    return error_hint(change->error, "write a size such as 512MB or 2GB");
}

static bool set_checkpoint_bytes(const Change *change, uint64_t *bytes)
{
    size_t size = 0;
    if (!set_size(change, &size)) {
        return false;
    }
    *bytes = size;
    return true;
}

static bool set_sync(const Change *change, bool *defers_sync)
{
    bool is_deferred = strcasecmp(change->value, "deferred") == 0;
    if (!is_deferred && strcasecmp(change->value, "commit") != 0) {
        refuse(change);
        return error_hint(change->error, "use commit or deferred");
    }
    *defers_sync = is_deferred;
    return true;
}

static bool set_text(const Change *change, char **text)
{
    char *copy = memory_copy_text(change->memory, change->value);
    if (copy == NULL) {
        return false;
    }
    memory_free(*text);
    *text = copy;
    return true;
}

/* A copy of the rules in force, to be changed and then put in their place. */
static PathRules *draft_path_rules(Settings *settings)
{
    return arena_copy(&settings->path_arena, settings->paths, sizeof *settings->paths);
}

static bool set_directory(const Change *change, Settings *settings)
{
    PathRules *rules = draft_path_rules(settings);
    if (rules == NULL) {
        return false;
    }
    rules->directory = arena_copy_text(&settings->path_arena, change->value, strlen(change->value));
    if (rules->directory == NULL || !set_text(change, &settings->directory)) {
        return false;
    }
    settings->paths = rules;
    return true;
}

static bool set_path_limit(const Change *change, Settings *settings, PathUse use)
{
    PathRules *rules = draft_path_rules(settings);
    if (rules == NULL || !path_limit_init(&rules->limits[use], change->value, &settings->path_arena,
                                          change->error)) {
        return false;
    }
    settings->paths = rules;
    return true;
}

static bool set_until(const Change *change, char **until)
{
    Datum time;
    size_t length = strlen(change->value);
    if (!parses_as(TYPE_BIGINT, change->value, length, &time) &&
        !parses_as(TYPE_TIMESTAMPTZ, change->value, length, &time)) {
        refuse(change);
        return error_hint(change->error,
                          "write an integer, or a timestamp such as '2024-03-01 10:00:00'");
    }
    return set_text(change, until);
}

bool settings_read_until(const Settings *settings, TimeKind clock, Time *until, Error *error)
{
    const char *text = settings->until;
    *until = TIME_BEFORE_ALL;
    if (text == NULL) {
        return true;
    }
    Datum time;
    int64_t ticks_per_unit = time_kind_ticks_per_unit(clock);
    if (value_parse(time_kind_type(clock), text, strlen(text), NULL, &time) != PARSE_OK ||
        time.integer > TIME_LIMIT / ticks_per_unit || time.integer < -TIME_LIMIT / ticks_per_unit) {
        error_set(error, SQLSTATE_INVALID_PARAMETER,
                  "until is \"%s\", which is not a time on this query's clock",
                  excerpt_of(text, strlen(text)).text);
        return error_hint(error, clock == TIME_INTEGER
                                     ? "its time is an integer"
                                     : "its time is a timestamp, such as '2024-03-01 10:00:00'");
    }
    *until = time.integer * ticks_per_unit;
    return true;
}

static bool set_duration(const Change *change, AstDuration *duration)
{
    Arena arena;
    arena_init(&arena, change->memory);
    AstDuration parsed;
    bool is_parsed = sql_parse_duration(change->value, &arena, &parsed, change->error);
    arena_release(&arena);
    if (is_parsed) {
        *duration = (AstDuration){.kind = parsed.kind, .amount = parsed.amount};
    }
    return is_parsed;
}

static bool add_source_option(const Change *change, Settings *settings)
{
    const char *equals_sign = strchr(change->value, '=');
    if (change->value[0] == '\0') {
        settings->source_options = NULL;
        settings->source_option_count = 0;
        return true;
    }
    if (equals_sign == NULL || equals_sign == change->value) {
        refuse(change);
        return error_hint(change->error, "write an option and its value, as in date_order=dmy");
    }
    Arena *arena = &settings->path_arena;
    AstOption option = {
        .name.text = arena_copy_text(arena, change->value, (size_t)(equals_sign - change->value)),
        .value.text = arena_copy_text(arena, equals_sign + 1, strlen(equals_sign + 1)),
    };
    return option.name.text != NULL && option.value.text != NULL &&
           arena_append(arena, &settings->source_options, &settings->source_option_count, &option,
                        sizeof option);
}

static bool is_named(const Change *change, const char *name)
{
    return strcmp(change->name, name) == 0;
}

static bool set_for_host(const Change *change, Settings *settings)
{
    if (is_named(change, "fed_inputs")) {
        return set_text(change, &settings->fed_inputs);
    }
    if (is_named(change, "partitioned_inputs")) {
        return set_text(change, &settings->partitioned_inputs);
    }
    if (is_named(change, "small_tables")) {
        return set_text(change, &settings->small_tables);
    }
    if (is_named(change, "small_table_bytes")) {
        return set_size(change, &settings->small_table_bytes);
    }
    if (is_named(change, "ordered_output")) {
        return set_flag(change, &settings->orders_output);
    }
    error_set(change->error, SQLSTATE_UNDEFINED_OBJECT, "there is no setting named \"%s\"",
              excerpt_of(change->name, strlen(change->name)).text);
    return error_hint(change->error, "weir.h lists the settings");
}

bool settings_set(Settings *settings, const char *name, const char *value, Memory *memory,
                  Error *error)
{
    const Change *change = &(Change){name, value, memory, error};
    if (is_named(change, "emit")) {
        return set_emit(change, &settings->emit);
    }
    if (is_named(change, "threads")) {
        return set_count(change, &settings->threads, MAX_THREADS);
    }
    if (is_named(change, "batch_rows")) {
        return set_count(change, &settings->batch_rows, MAX_BATCH_ROWS);
    }
    if (is_named(change, "memory")) {
        return set_size(change, &settings->memory_bytes);
    }
    if (is_named(change, "subscription_step_ms")) {
        return set_count(change, &settings->subscription_step_ms, INT64_MAX);
    }
    if (is_named(change, "strict")) {
        return set_flag(change, &settings->is_strict);
    }
    if (is_named(change, "follow")) {
        return set_flag(change, &settings->follows);
    }
    if (is_named(change, "with")) {
        return add_source_option(change, settings);
    }
    if (is_named(change, "until")) {
        return set_until(change, &settings->until);
    }
    if (is_named(change, "time")) {
        return set_text(change, &settings->time_column);
    }
    if (is_named(change, "lateness")) {
        return set_duration(change, &settings->lateness);
    }
    if (is_named(change, "directory")) {
        return set_directory(change, settings);
    }
    if (is_named(change, "allow_files")) {
        return set_path_limit(change, settings, PATH_OF_FILE);
    }
    if (is_named(change, "allow_plugins")) {
        return set_path_limit(change, settings, PATH_OF_PLUGIN);
    }
    if (is_named(change, "allow_hosts")) {
        return set_text(change, &settings->allowed_hosts);
    }
    if (is_named(change, "allow_variables")) {
        return set_text(change, &settings->allowed_variables);
    }
    if (is_named(change, "script_name")) {
        return set_text(change, &settings->script_name);
    }
    if (is_named(change, "sync")) {
        return set_sync(change, &settings->defers_sync);
    }
    if (is_named(change, "checkpoint_bytes")) {
        return set_checkpoint_bytes(change, &settings->checkpoint_bytes);
    }
    if (is_named(change, "disabled_rules")) {
        return rule_set_parse(value, &settings->disabled_rules, error);
    }
    if (is_named(change, "sharing")) {
        return set_sharing(change, &settings->sharing);
    }
    if (is_named(change, "adaptation")) {
        return set_adaptation(change, &settings->adaptation);
    }
    if (is_named(change, "constant_hash")) {
        return set_flag(change, &settings->has_constant_hash);
    }
    if (is_named(change, "reload_state")) {
        return set_flag(change, &settings->reloads_state);
    }
    return set_for_host(change, settings);
}
