/* Opening an input's source, with the options that go with it. */
#include "engine/inputs/input.h"

#include <strings.h>

#include "data/value_text.h"
#include "engine/durable/durable.h"
#include "engine/hosted/hosted.h"
#include "engine/inputs/shedder.h"
#include "engine/sessions/variables.h"
#include "sql/parser.h"

static bool report_progress(void *context, bool is_inferring, uint64_t done_bytes,
                            uint64_t total_bytes)
{
    const Input *input = context;
    weir *engine = input->engine;
    if (engine->listener.progress != NULL && total_bytes > 0) {
        weir_progress progress = {input->schema.name, is_inferring, done_bytes, total_bytes};
        engine->listener.progress(engine->listener.context, &progress);
    }
    return !is_inferring || !atomic_exchange(&engine->is_interrupted, false);
}

static void report_remark(void *context, Remark remark)
{
    const Input *input = context;
    engine_notice(input->engine, remark.hint, "%s", remark.message);
}

/* The setting `with` comes first, so that the definition's own options count. */
static bool add_default_options(weir *engine, AstCreateInput *definition)
{
    const Settings *settings = &engine->settings;
    size_t count = settings->source_option_count;
    AstOption *options =
        arena_allocate(&engine->scratch, (count + definition->option_count) * sizeof *options);
    for (size_t i = 0; options != NULL && i < count + definition->option_count; i++) {
        options[i] = i < count ? settings->source_options[i] : definition->options[i - count];
    }
    definition->options = options;
    definition->option_count += count;
    return options != NULL;
}

static bool set_late(Input *input, AstName value)
{
    input->time.accepts_late = strcasecmp(value.text, "accept") == 0;
    input->schema.has_loose_time = input->time.accepts_late;
    if (input->time.accepts_late || strcasecmp(value.text, "reject") == 0) {
        return true;
    }
    Error *error = &input->engine->error;
    error_at(error, value.place, SQLSTATE_INVALID_PARAMETER, "\"%s\" is not a value for late",
             excerpt_of(value.text, strlen(value.text)).text);
    return error_hint(error, "use 'accept' or 'reject'");
}

static bool set_max_ahead(Input *input, AstName value)
{
    Error *error = &input->engine->error;
    AstDuration duration;
    if (!sql_parse_duration(value.text, &input->engine->scratch, &duration, error)) {
        return error_locate(error, value.place);
    }
    duration.place = value.place;
    if (duration.kind == AST_DURATION_UNBOUNDED) {
        input->time.max_ahead_ns = TIME_NEVER;
        return true;
    }
    if (!duration_in_ticks(duration, TIME_SYSTEM, &input->time.max_ahead_ns, error)) {
        return false;
    }
    input->time.max_ahead_ns += input->time.max_ahead_ns == 0;
    return true;
}

static bool set_snapshots(Input *input, AstName value)
{
    Error *error = &input->engine->error;
    Datum truth;
    if (value_parse(type_of(TYPE_BOOLEAN), value.text, strlen(value.text), NULL, &truth) !=
        PARSE_OK) {
        error_at(error, value.place, SQLSTATE_INVALID_PARAMETER,
                 "\"%s\" is not a value for snapshots",
                 excerpt_of(value.text, strlen(value.text)).text);
        return error_hint(error, "use true or false");
    }
    input->snapshots.are_taken = truth.integer != 0;
    return true;
}

/* Keeps the options that are the input's own, and passes the rest on to its source. */
static bool sort_options(Input *input, const AstCreateInput *definition, SourceConfig *config)
{
    weir *engine = input->engine;
    SourceOption *options =
        arena_allocate(&engine->scratch, definition->option_count * sizeof *options);
    config->options = options;
    for (size_t i = 0; options != NULL && i < definition->option_count; i++) {
        const AstOption *option = &definition->options[i];
        const char *name = option->name.text;
        bool is_taken = true;
        if (strcmp(name, "late") == 0) {
            is_taken = set_late(input, option->value);
        } else if (strcmp(name, "max_ahead") == 0) {
            is_taken = set_max_ahead(input, option->value);
        } else if (strcmp(name, "snapshots") == 0) {
            is_taken = set_snapshots(input, option->value);
        } else if (!overload_is_option(name)) {
            options[config->option_count++] =
                (SourceOption){name, option->value.text, option->name.place};
        }
        if (!is_taken) {
            return false;
        }
    }
    return options != NULL;
}

static bool claim_standard_input(Input *input, Place place)
{
    Error *error = &input->engine->error;
    for (const Input *other = input->engine->inputs; other != NULL; other = other->next) {
        if (other->reads_standard_input) {
            error_at(error, place, SQLSTATE_WRONG_STATE, "standard input already feeds \"%s\"",
                     other->schema.name);
            return error_hint(error, "any number of queries can read FROM %s", other->schema.name);
        }
    }
    input->reads_standard_input = true;
    return true;
}

static const Channel *find_shared_channel(const Source *source, const Source *other)
{
    for (size_t i = 0; i < source->channel_count; i++) {
        const Channel *own = &source->channels[i];
        for (size_t j = 0; j < other->channel_count; j++) {
            if (own->device == other->channels[j].device &&
                own->inode == other->channels[j].inode) {
                return own;
            }
        }
    }
    return NULL;
}

/* Two inputs on one pipe would each get only some of its rows. */
static bool claim_channels(const Input *input)
{
    Error *error = &input->engine->error;
    for (const Input *other = input->engine->inputs; other != NULL; other = other->next) {
        bool is_rival = other != input && other->source != NULL && !other->is_closed;
        const Channel *shared = is_rival ? find_shared_channel(input->source, other->source) : NULL;
        if (shared != NULL) {
            const char *quote = other->schema.is_file ? "'" : "";
            error_set(error, SQLSTATE_WRONG_STATE,
                      "\"%s\" can be read only once, and already feeds \"%s\"", shared->name,
                      other->schema.name);
            return error_hint(error, "any number of queries can read FROM %s%s%s", quote,
                              other->schema.name, quote);
        }
    }
    return true;
}

/* A connector checks a URI, but even reading one leaves something behind with its peer. */
static bool check_location(weir *engine, const PathRules *rules, AstName location)
{
    Error *error = &engine->error;
    if (uri_scheme_length(location.text) > 0) {
        return session_check_may_write(engine->session, "a query on a URI") ||
               error_locate(error, location.place);
    }
    bool is_allowed = path_is_standard_input(location.text)
                          ? path_check_standard(rules, "stdin", error)
                          : path_check(rules, PATH_OF_FILE, location.text, error);
    return is_allowed || error_locate(error, location.place);
}

static bool prepare_for_overload(Input *input, int64_t max_delay_ns)
{
    if (max_delay_ns == 0 || source_is_fleeting(input->source) || input->source->may_shed) {
        return max_delay_ns == 0 || shedder_install(input, max_delay_ns);
    }
    if (!folder_is_recovering(input->engine)) {
        engine_notice(input->engine, "", "\"%s\" reads %s, which can wait, so no row is shed",
                      input->schema.name, source_is_remote(input->source) ? "a server" : "a file");
    }
    return true;
}

bool input_open_source(Input *input, const AstCreateInput *written)
{
    weir *engine = input->engine;
    AstCreateInput completed = *written;
    const AstCreateInput *definition = &completed;
    AstName location = definition->source;
    const PathRules *rules = settings_path_rules(&engine->settings, location.place);
    bool is_implicit = input->schema.is_file || strcmp(input->schema.name, "stdin") == 0;
    SourceConfig config = {
        .memory = &engine->memory,
        .locations = &location.text,
        .location_count = 1,
        .directory = path_directory(rules, PATH_OF_FILE),
        .threads = engine->settings.threads,
        .rules = rules,
        .observer = {report_progress, report_remark, input_has_own_times, input_find_times, input},
        .follows = engine->settings.follows,
        .must_not_wait = engine_is_shared(engine),
        .operation_rule = is_implicit ? OPERATION_IS_NEEDED : OPERATION_IS_LISTED,
        .is_at_uri = uri_scheme_length(location.text) > 0,
        .limits = engine_remote_limits(engine, rules),
        .is_interrupted = &engine->is_interrupted,
        .commons = &engine->source_commons,
        .is_durable = input->is_stored,
        .is_for_stream = !is_implicit && !input->schema.is_table,
        .is_for_table = !is_implicit && input->schema.is_table,
        .has_key = definition->primary_key.count > 0,
        .idle_timeout_ns = definition->time.idle_timeout.amount,
        .time_column = definition->time.column.text,
    };
    if (strcmp(location.text, "stdin") == 0) {
        config.locations = engine->stdin_files;
        config.location_count = engine->stdin_file_count;
        config.directory = NULL;
        config.rules = NULL;
    }
    bool lacks_files = config.location_count == 0 && replay_lacks_stdin_files(engine);
    input->paths = rules;
    input->source_is_gone = lacks_files;
    input->reads_stdin_files =
        lacks_files || (config.locations == engine->stdin_files && config.location_count > 0);
    int64_t max_delay_ns;
    bool is_elsewhere = false;
    if (!job_check_source(input, location, &is_elsewhere) ||
        (!is_elsewhere && !check_location(engine, rules, location)) ||
        !add_default_options(engine, &completed) || !sort_options(input, definition, &config) ||
        !overload_read_options(input, definition, &max_delay_ns) ||
        (config.location_count == 0 && !lacks_files &&
         !claim_standard_input(input, location.place))) {
        return false;
    }
    config.must_not_block_sender = max_delay_ns > 0;
    const char *name = config.location_count == 1 ? config.locations[0] : location.text;
    input->source_name = arena_copy_text(&input->arena, name, strlen(name));
    input->source_mention = arena_allocate_zeroed(&input->arena, 1, sizeof(Error));
    if (input->source_name == NULL || input->source_mention == NULL) {
        return false;
    }
    error_at(input->source_mention, location.place, SQLSTATE_IO_ERROR, "the source is named here");
    input->source = lacks_files || is_elsewhere ? NULL : source_open(&config, &engine->error);
    if (is_elsewhere || (input->source == NULL && folder_is_recovering(engine) &&
                         (lacks_files || error_is_set(&engine->error)))) {
        input->source = absent_source_create(&engine->memory, &engine->error);
        error_clear(&engine->error);
    }
    return (input->source != NULL && claim_channels(input) && targets_check_sources(engine) &&
            prepare_for_overload(input, max_delay_ns)) ||
           error_locate(&engine->error, location.place);
}

bool input_turn_to_standard_input(Input *input, const AstCreateInput *definition)
{
    if (!input->reads_stdin_files || input->engine->stdin_file_count > 0) {
        return true;
    }
    Source *absent = input->source;
    bool is_done = input_open_source(input, definition);
    if (input->source == NULL || input->source == absent) {
        input->source = absent;
    } else {
        absent->class->close(absent);
    }
    return is_done;
}

Record input_record(const Input *input, size_t row)
{
    return input->source_is_started ? input->source->class->record(input->source, row)
                                    : (Record){input->source_name, .bytes = ""};
}

Position position_of_record(Record record)
{
    return record.place != NULL ? position_of_line(record.place, 0)
                                : position_of_line(record.file, record.line);
}
