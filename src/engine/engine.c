#include "engine/engine.h"

#include <stdio.h>

#include "base/passwords.h"
#include "engine/durable/durable.h"
#include "engine/inputs/input.h"
#include "engine/queries/query.h"
#include "engine/routines/routines.h"
#include "engine/statements/transaction.h"
#include "engine/system/system.h"

static void explain_silent_failure(Error *error)
{
    error_set(error, SQLSTATE_OUT_OF_MEMORY, "out of memory");
}

/* A refusal leaves the error alone, since that belongs to the call that is running. */
bool engine_enter(weir *engine)
{
    if (engine->is_in_call) {
        return false;
    }
    engine->is_in_call = true;
    engine->session = &engine->own_session;
    engine->pause = WEIR_OK;
    engine->work = NULL;
    error_clear(&engine->error);
    return true;
}

weir_status engine_leave_untouched(weir *engine)
{
    engine->is_in_call = false;
    return WEIR_OK;
}

weir_status engine_leave(weir *engine, bool is_done)
{
    transaction_release_claim(engine);
    queries_free_ended(engine);
    inputs_free_unused(engine);
    routines_free_unused(engine);
    folder_settle(engine);
    inputs_acknowledge(engine);
    arena_clear(&engine->scratch);
    engine->is_in_call = false;
    if (!is_done) {
        explain_silent_failure(&engine->error);
    }
    return is_done ? WEIR_OK : WEIR_ERROR;
}

void engine_fail(weir *engine, Health health)
{
    explain_silent_failure(&engine->error);
    if (health > engine->health) {
        engine->health = health;
        engine->failure = engine->error;
    }
    error_clear(&engine->error);
}

bool engine_refuse_input(weir *engine)
{
    engine->error = engine->failure;
    return false;
}

bool engine_check_interrupt(weir *engine)
{
    return !atomic_exchange(&engine->is_interrupted, false) ||
           error_set(&engine->error, SQLSTATE_CANCELED, "interrupted");
}

RemoteLimits engine_remote_limits(const weir *engine, const PathRules *paths)
{
    const Settings *settings = &engine->settings;
    return folder_is_recovering(engine)
               ? (RemoteLimits){.paths = paths}
               : (RemoteLimits){settings->allowed_hosts, settings->allowed_variables, paths};
}

Hasher engine_hasher(const weir *engine)
{
    return (Hasher){engine->hash_seed, engine->settings.has_constant_hash};
}

Script engine_script(const weir *engine, const char *sql)
{
    const char *name = engine->settings.script_name;
    return (Script){name != NULL ? name : "query", sql, strlen(sql), 1, engine->settings.paths};
}

bool engine_check_text_length(weir *engine, size_t length)
{
    if (!engine->is_in_call) {
        error_clear(&engine->error);
    }
    return length <= STRING_MAX_BYTES || engine->is_in_call ||
           error_set(&engine->error, SQLSTATE_LIMIT_EXCEEDED, "a text has at most %d bytes",
                     STRING_MAX_BYTES);
}

static const char *or_empty(const char *text)
{
    return text != NULL ? text : "";
}

static void report_incident(weir *engine, weir_incident incident, weir_string logged_record)
{
    if (engine->health != ENGINE_WELL || replay_repeats_incidents(engine)) {
        return;
    }
    if (!hide_secrets(incident.object, &engine->scratch, &incident.object) ||
        !hide_secrets(incident.position, &engine->scratch, &incident.position)) {
        incident.object = "";
        incident.position = "";
    }
    incident.position = or_empty(incident.position);
    incident.hint = or_empty(incident.hint);
    engine->incident_count++;
    weir_incident logged = incident;
    logged.record = logged_record.bytes;
    logged.record_length = logged_record.length;
    bool is_hosted = engine->job != NULL; /* its listener then stands for the stream */
    if (!is_hosted) {
        incident_log_add(engine, &logged);
    }
    if (engine->listener.incident != NULL) {
        engine->listener.incident(engine->listener.context, is_hosted ? &logged : &incident);
    }
    if (engine->settings.is_strict) {
        error_clear(&engine->error);
        error_set(&engine->error, SQLSTATE_DATA_EXCEPTION, "stopped at the first incident: %s%s%s",
                  incident.position, incident.position[0] != '\0' ? ": " : "", incident.message);
        error_hint(&engine->error, "without strict, Weir reports it and goes on");
        engine_fail(engine, ENGINE_STOPPED);
    }
}

void engine_report_incident(weir *engine, weir_incident incident)
{
    report_incident(engine, incident, (weir_string){incident.record, incident.record_length});
}

void engine_report_written_row(weir *engine, weir_incident incident, weir_string row)
{
    report_incident(engine, incident, row);
}

bool engine_is_shared(const weir *engine)
{
    return engine->has_clients || (engine->folder != NULL && engine->settings.defers_sync);
}

void engine_notice(weir *engine, const char *hint, const char *format, ...)
{
    if (engine->listener.notice == NULL ||
        (folder_is_recovering(engine) && journal_is_busy(engine))) {
        return;
    }
    char message[sizeof engine->error.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    passwords_blot_out_of_uris(message);
    engine->listener.notice(engine->listener.context, message, hint);
}

Position position_of_line(const char *file, uint64_t line)
{
    Position position;
    if (line == 0) {
        snprintf(position.text, sizeof position.text, "%.290s", file);
    } else {
        snprintf(position.text, sizeof position.text, "%.290s:%llu", file,
                 (unsigned long long)line);
    }
    return position;
}

Position position_of_place(Place place)
{
    size_t line_start;
    return place.script == NULL
               ? (Position){""}
               : position_of_line(place.script->name, place_line(place, &line_start));
}
