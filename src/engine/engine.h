/* What all the parts of one engine share. */
#ifndef WEIR_ENGINE_ENGINE_H
#define WEIR_ENGINE_ENGINE_H

#include <weir.h>

#include "base/disk.h"
#include "engine/remote.h"
#include "engine/sequencer.h"
#include "engine/sessions/session.h"
#include "engine/settings.h"
#include "engine/sharing/sharing.h"
#include "plan/planner.h"
#include "state/row_buffer.h"

enum {
    /* A run of fewer batches is left to finish, so that an interrupt loses nothing. */
    LONG_RUN_BATCHES = 1000,
    INCIDENTS_ID = 1,
};

typedef struct Folder Folder;
typedef struct ScriptRun ScriptRun;
typedef struct Work Work;

typedef enum Health {
    ENGINE_WELL,
    ENGINE_STOPPED, /* by an incident under `strict`: it takes no more input, but can finish */
    ENGINE_BROKEN,
} Health;

/* Incidents wait here until the event that raised them is over. */
typedef struct IncidentLog {
    RowBuffer waiting;
    Input *stream; /* NULL until it is named, or has a row */
    bool is_being_read;
    bool has_lost_rows;
} IncidentLog;

struct weir {
    Memory memory;
    Memory state_memory; /* what the limit applies to: all that grows with the data */
    Memory copy_memory;  /* the rows of each COPY FROM that is under way */
    Arena scratch;
    Crew crew;
    uint64_t hash_seed;
    Settings settings;
    weir_listener listener;
    Sequencer sequencer;
    Catalog catalog;
    SharingState sharing;
    uint64_t last_id; /* of inputs and queries, by which a folder knows them */

    const Disk *disk;
    Folder *folder;        /* NULL if the engine is in memory alone */
    ScriptRun *script_run; /* while `weir_run_script` runs on a folder */
    struct Job *job;       /* NULL unless it is hosted */
    uint64_t query_mark;   /* of the script's continuous query that is being started; else 0 */

    /* Lists, oldest first. */
    Input *inputs;
    Input *last_input;
    Input *plain_inputs; /* all but the views that stand in the catalog, which may be thousands */
    Query *queries;
    Query *last_query;
    bool has_ended_queries; /* that are still in the list */
    weir_statement *statements;
    weir_appender *appenders;
    struct Target *targets;
    size_t remote_target_count;
    void *source_commons;       /* see SourceConfig */
    bool owes_acknowledgements; /* some input does */

    struct Routine *routines; /* those that are defined, or that a running query may still call */

    Arena stdin_arena;
    const char **stdin_files;
    size_t stdin_file_count;

    weir_session own_session; /* the first of the list */
    weir_session *session;    /* of the call that is running */
    weir_session *writer;     /* whose transaction may write tables and the catalog; or NULL */
    bool has_clients;         /* a session has been opened, so one failure must not end it all */
    bool is_reading_source;   /* so the rows that are under way can be held back */

    /* WEIR_BUSY or WEIR_WORK, if the statement has failed only for now, and changed nothing. */
    weir_status pause;
    Work **work;              /* see work.h; NULL unless the statement may set long work aside */
    struct QueryWatch *watch; /* that takes the changes of the query which is being made; or NULL */

    bool inputs_are_closed; /* the application has said that it sends nothing more */
    bool is_finishing;
    bool has_had_ticks;  /* a query that reads TICK and no input */
    uint64_t walk_count; /* of the walks from views to what they read */

    IncidentLog incidents;
    uint64_t incident_count;
    Health health;
    Error failure; /* why it is not well */
    bool is_in_call;
    atomic_bool is_interrupted;

    Error error;
    weir_error public_error;
    char report[4096];
};

/* Every public call that can fail lies between these two. `is_done` is false if it failed. */
bool engine_enter(weir *engine);
weir_status engine_leave(weir *engine, bool is_done);

/* The same after a call that went well, and has left nothing to free or to settle. */
weir_status engine_leave_untouched(weir *engine);

/* Makes the engine's error the reason why it is no longer well. */
void engine_fail(weir *engine, Health health);

/* Fails with that reason. */
bool engine_refuse_input(weir *engine);

/* Fails, once, if `weir_interrupt` has been called. */
bool engine_check_interrupt(weir *engine);

bool engine_enforce_memory_limit(weir *engine);

/* Refuses rows for an input that is past the limit by itself, which would else end the engine. */
bool engine_check_room(weir *engine, const NewRows *rows);

/* Ends the inputs that have no source with rows left, or else all. */
bool engine_end_inputs(weir *engine, bool also_sources);

/* Those in force now. What the folder has was checked when it was created. */
RemoteLimits engine_remote_limits(const weir *engine, const PathRules *paths);

Hasher engine_hasher(const weir *engine);
Script engine_script(const weir *engine, const char *sql);

/* For a text from the application, which a String must be able to hold. */
bool engine_check_text_length(weir *engine, size_t length);

/* Under `strict`, the first incident also stops the engine. Any text but `message` may be NULL. */
void engine_report_incident(weir *engine, weir_incident incident);

/* The same for a row that was written, and so has no record. weir_incidents shows this text. */
void engine_report_written_row(weir *engine, weir_incident incident, weir_string row);

/* Whether one input's failure must leave the rest running, since others depend on the engine. */
bool engine_is_shared(const weir *engine);
void engine_notice(weir *engine, const char *hint, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* incident_stream.c */

void incident_log_init(weir *engine);
void incident_log_add(weir *engine, const weir_incident *incident);

/* Stored rows from before version 5 are one short of `column_count`: they get a NULL `_hint`. */
bool incident_rows_migrate(Batch *rows, size_t column_count, Arena *arena);

/* Sends the incidents that wait to the stream. */
bool incident_log_flush(weir *engine);
Input *incident_stream(weir *engine);

/* "file:line", or just the file if the line is not known */
typedef struct Position {
    char text[320];
} Position;

Position position_of_line(const char *file, uint64_t line);
Position position_of_place(Place place);

#endif
