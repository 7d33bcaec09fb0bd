/*
 * Weir: register a SQL query once, and its answer stays current.
 *
 * The library never exits, prints or installs a signal handler, and with one thread it starts
 * none, except for the connections that URIs in SQL ask for. Those never call the application.
 *
 * Threads. An engine, and all that was made from it, is used by one thread at a time; only
 * `weir_interrupt`, `weir_work` and `weir_cancel` may be called from anywhere. Engines are
 * independent of each other.
 *
 * Callbacks run on the calling thread, inside the call that caused them. They may call the
 * `weir_result_*` and `weir_rows_*` functions on what they were given, and `weir_interrupt`. Any
 * other call on that engine fails with WEIR_ERROR.
 *
 * Ownership. Text that is passed in is UTF-8, and is copied if it is kept. What is handed out
 * belongs to the library, for as long as its description says.
 */
#ifndef WEIR_H
#define WEIR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

#define WEIR_VERSION "0.1.0"

typedef struct weir weir;
typedef struct weir_result weir_result;
typedef struct weir_handler weir_handler;
typedef struct weir_rows weir_rows;
typedef struct weir_session weir_session;
typedef struct weir_statement weir_statement;
typedef struct weir_appender weir_appender;

typedef enum weir_status {
    WEIR_OK,
    WEIR_ERROR, /* `weir_last_error` says why */
    WEIR_DONE,  /* there will be nothing more */
    WEIR_ROWS,  /* `weir_step` has rows */
    WEIR_WAIT,  /* `weir_step` has none yet */
    WEIR_BUSY,  /* another session's transaction, or a table's first load, is in the way: step later
                 */
    WEIR_WORK,  /* the statement has long work to do: call `weir_work`, and step again */
    WEIR_INPUT, /* COPY FROM STDIN waits for `weir_copy_write` and `weir_copy_end` */
} weir_status;

/* No NUL follows the bytes. */
typedef struct weir_string {
    const char *bytes;
    size_t length;
} weir_string;

/* No text here is NULL: a part that is missing is empty. */
typedef struct weir_error {
    const char *sqlstate; /* PostgreSQL's five characters; "53200" if memory ran out */
    const char *message;
    const char *detail;
    const char *hint;
    const char *file;   /* the script's name */
    size_t line;        /* from 1; 0 if the error has no position */
    size_t column;      /* from 1, in characters */
    const char *report; /* all of it as lines for a person, with a caret under the position */
} weir_error;

/* The version of the library that is linked. */
const char *weir_version(void);

/* ---- Engines ------------------------------------------------------------------------------- */

/* What an engine takes from its host. A NULL function means the system's. */
typedef struct weir_host {
    void *context;
    /* As realloc, aligned to 16; frees when `size` is 0. Workers call it too. */
    void *(*resize)(void *context, void *block, size_t size);
    /* The wall clock, in nanoseconds since the Unix epoch. */
    int64_t (*now_ns)(void *context);
} weir_host;

/* Opens an engine in memory. `host` may be NULL. Returns NULL only if memory ran out. */
weir *weir_open(const weir_host *host);

/* Frees the engine with its results, statements and appenders, and calls nothing back. */
void weir_close(weir *engine);

/* Why the latest call returned WEIR_ERROR. Valid until the next call on the engine. */
const weir_error *weir_last_error(weir *engine);

/*
 * Changes a setting for the statements that follow.
 *
 *   emit        What a continuous query delivers: "changes" (the default), "final", "none", or
 *               "auto": final if all its inputs are finite files without event time, else changes.
 *               "current" is auto for a stream, and final for a relation.
 *   threads     How many may work at once, the caller's included. Default 1.
 *   batch_rows  The most rows in a batch, 1 to 65536. Default 1024.
 *   memory      A limit such as "512MB". Past it, the largest query stops, as an incident.
 *   subscription_step_ms  The most that a continuous query whose rows are stepped or fetched may
 *               compute at one go. Past it, that query stops. By default there is no limit.
 *   strict      "true": the first incident is an error, and the engine takes no more input.
 *   until       A time through which clocks run on at the end of input.
 *   time        For inferred schemas: the column of event time, or "arrival".
 *   lateness    For inferred schemas: a duration such as "5 seconds", or "unbounded".
 *   follow      "true": files are read on as they grow or are rotated.
 *   with        An option such as "date_order=dmy" for every source, which its own WITH overrides.
 *               Each call adds one, and "" removes them all.
 *   directory   Where relative paths in SQL start from.
 *   script_name What errors call the SQL text. Default "query".
 *   sync        With a folder. "commit" (the default): a commit is durable when its call returns.
 *               "deferred": it is durable after the next `weir_sync`, which so covers many. Until
 *               then the caller must show nothing that it was given.
 *   checkpoint_bytes  With a folder: the least log, such as "64MB", that leads to a checkpoint.
 *   allow_files   The one folder under which SQL may read and write files, or "" for none. With
 *                 it, `stdin` and `stdout` are refused too. By default there is no limit.
 *               The folder must be there. What was defined earlier keeps its paths.
 *   allow_plugins The same for shared libraries.
 *   allow_hosts   The hosts that a URI in SQL may name, such as "db,broker:9092", or "" for none.
 *                 By default there is no limit.
 *   allow_variables  The same for the environment variables that it may use as ${NAME}.
 *
 * These never change an answer, and are there to test that:
 *
 *   disabled_rules   Planner rules to turn off, separated by commas, or "all".
 *   constant_hash    "true": every key hashes alike.
 *   reload_state     "true": after each step a query is saved, thrown away and loaded.
 *   sharing          Of work between queries: "auto" (the default), "always" or "never".
 *   adaptation       Of running plans: "auto" (the default), "never" or "random".
 */
weir_status weir_set(weir *engine, const char *name, const char *value);

/* Makes the stream `stdin` read these files, one after another, instead of standard input. */
weir_status weir_set_stdin_files(weir *engine, const char *const *paths, size_t count);

/* ---- Keeping state in a folder ------------------------------------------------------------- */

/*
 * Makes the engine durable. It takes the folder for itself, making it if need be, and recovers all
 * that is stored there. Call it before any SQL, and after `weir_set`, `weir_listen` and
 * `weir_register`. `handler` may be NULL; it gets what recovered sinks and rules send to `stdout`.
 * After a failure the engine can only be closed.
 */
weir_status weir_use_folder(weir *engine, const char *path, const weir_handler *handler);

/*
 * Makes all that has happened durable; at once if it is already, or if there is no folder. If it
 * fails, what happened since the last one is lost: close the engine, and open the folder again.
 */
weir_status weir_sync(weir *engine);

/* Whether `weir_sync` would have to wait for the disk. */
bool weir_owes_sync(const weir *engine);

/* Stores the state, so that the log can go and the next recovery is short. As CHECKPOINT does. */
weir_status weir_checkpoint(weir *engine);

/* Whether a failure has left the engine unable to go on, so that it can only be closed. */
bool weir_is_broken(const weir *engine);

/* ---- Incidents, notices and progress ------------------------------------------------------- */

/* Something that can make an answer differ from the exact one. Valid during the callback. */
typedef struct weir_incident {
    /* "malformed", "late", "shed", "gap", "missing", "expression", "action" or "stopped" */
    const char *kind;
    const char *object;   /* the input or the query */
    const char *position; /* "file:line" of the record or the query, or empty */
    const char *message;
    const char *hint;
    const char *record; /* the source's record that was left out, whole; else NULL */
    size_t record_length;
} weir_incident;

typedef struct weir_progress {
    const char *input;
    bool is_inferring; /* the pass that checks an inferred schema, before the real one */
    uint64_t done_bytes;
    uint64_t total_bytes;
} weir_progress;

/* Any function may be NULL. */
typedef struct weir_listener {
    void *context;
    void (*incident)(void *context, const weir_incident *incident);
    void (*notice)(void *context, const char *message, const char *hint);
    void (*progress)(void *context, const weir_progress *progress); /* through a finite file */
} weir_listener;

void weir_listen(weir *engine, const weir_listener *listener);
uint64_t weir_incident_count(const weir *engine);

/* ---- Results ------------------------------------------------------------------------------- */

typedef enum weir_result_kind {
    WEIR_RESULT_CONTENTS, /* just the columns, all at the end: a one-time or a final answer */
    WEIR_RESULT_STREAM,   /* `_time` (not on the system clock, nor if final), then the columns */
    WEIR_RESULT_CHANGES,  /* `_time`, `_diff`, then the columns; net, and removals first */
    WEIR_RESULT_COUNT,    /* no rows: only `weir_result_row_count` moves */
    WEIR_RESULT_PLAN,     /* EXPLAIN, DESCRIBE 'file': one text column, a line in each row */
} weir_result_kind;

typedef enum weir_type {
    WEIR_BOOLEAN = 1,
    WEIR_SMALLINT,
    WEIR_INTEGER,
    WEIR_BIGINT,
    WEIR_DECIMAL,
    WEIR_REAL,
    WEIR_DOUBLE,
    WEIR_TEXT,
    WEIR_BYTEA,
    WEIR_DATE,
    WEIR_TIMESTAMP,
    WEIR_TIMESTAMPTZ,
    WEIR_INTERVAL,
    WEIR_JSONB, /* read with `weir_rows_text`, as an array is */
    WEIR_ARRAY,
} weir_type;

typedef enum weir_format {
    WEIR_CSV,
    WEIR_JSON_LINES,
} weir_format;

/*
 * Receives the results of queries. Any function may be NULL. Returning false from `open` or
 * `rows` ends that query, quietly. A result lives from `open` until `close` returns.
 */
struct weir_handler {
    void *context;
    bool (*open)(void *context, weir_result *result);
    bool (*rows)(void *context, weir_result *result, weir_rows *rows); /* valid during the call */
    void (*close)(void *context, weir_result *result);
};

weir_result_kind weir_result_get_kind(const weir_result *result);
bool weir_result_is_continuous(const weir_result *result);
bool weir_result_is_live(const weir_result *result); /* it reads a pipe, or follows a file */
size_t weir_result_column_count(const weir_result *result);
const char *weir_result_column_name(const weir_result *result, size_t column);
weir_type weir_result_column_type(const weir_result *result, size_t column);

/* The type of the elements of a WEIR_ARRAY. For any other column, its own type. */
weir_type weir_result_element_type(const weir_result *result, size_t column);

/* The rows or changes that the query has made so far. */
uint64_t weir_result_row_count(const weir_result *result);

/* A pointer that the handler may keep with the result. NULL at first. */
void weir_result_set_data(weir_result *result, void *data);
void *weir_result_data(const weir_result *result);

/* Whether its rows are those that sinks and rules send to `stdout`. */
bool weir_result_is_sent(const weir_result *result);

/* Whether that target's options ask for a format, and if so which. */
bool weir_result_asks_for_format(const weir_result *result, weir_format *format);

/*
 * The CSV header line, valid as long as the result. It and `weir_rows_format` follow a target's
 * `delimiter`, and under `header = false` it is empty.
 */
const char *weir_result_csv_header(const weir_result *result);

/*
 * Passes what a continuous WEIR_RESULT_CONTENTS holds now to `visit`, in its order, until that
 * returns false. Not for use inside a callback.
 */
weir_status weir_result_read(weir_result *result, bool (*visit)(void *context, weir_rows *rows),
                             void *context);

size_t weir_rows_count(const weir_rows *rows);
bool weir_rows_is_null(const weir_rows *rows, size_t row, size_t column);

/* A boolean or an integer; a date in days and a timestamp in microseconds since 1970. Else 0. */
int64_t weir_rows_int64(const weir_rows *rows, size_t row, size_t column);

/* Any number. Else 0. */
double weir_rows_double(const weir_rows *rows, size_t row, size_t column);

/* The bytes of a text or a bytea, with no NUL after them, valid as long as the rows. Else NULL. */
const char *weir_rows_bytes(const weir_rows *rows, size_t row, size_t column, size_t *length);

/*
 * One value as PostgreSQL prints it, or all the rows as lines. The text ends in a NUL and is valid
 * until the next of these two calls. NULL for a NULL, or if memory ran out. `length` may be NULL.
 */
const char *weir_rows_text(weir_rows *rows, size_t row, size_t column, size_t *length);
const char *weir_rows_format(weir_rows *rows, weir_format format, size_t *length);

/* ---- Running SQL --------------------------------------------------------------------------- */

/*
 * Runs statements in order, up to the first that fails. SUBSCRIBE, and a query that depends on a
 * source or on TICK, are continuous: they keep calling a copy of `handler` (which may be NULL) from
 * later calls. Other queries, and RETURNING, answer at once. Sources are not read until
 * `weir_poll`.
 *
 * Each write commits by itself, unless BEGIN has opened a transaction. That is the engine's own
 * session's: it lasts across calls, and prepared statements and appenders join it. After an error
 * it takes only ROLLBACK, or a COMMIT that rolls back.
 */
weir_status weir_execute(weir *engine, const char *sql, const weir_handler *handler);

/*
 * Runs a script that is run again at each start. Without a folder this is `weir_execute`. With one,
 * what an earlier run has done is not done again:
 *
 *   - A CREATE that has not changed keeps its object, with its state. One that has replaces it.
 *   - A continuous query that has not changed goes on, and delivers to `handler`.
 *   - If the script has a CREATE, each of its writes, DROPs and ALTERs runs only once.
 */
weir_status weir_run_script(weir *engine, const char *sql, const weir_handler *handler);

typedef enum weir_sql_state {
    WEIR_SQL_BLANK, /* only spaces and comments */
    WEIR_SQL_UNFINISHED,
    WEIR_SQL_IN_QUOTES, /* unfinished inside a string, a quoted name or a comment */
    WEIR_SQL_COMPLETE,
} weir_sql_state;

/*
 * For SQL that comes a line at a time: looks for the semicolon that ends the first statement, valid
 * or not. `*statement_length` is the bytes through that, or else `length`.
 */
weir_sql_state weir_find_statement_end(const char *sql, size_t length, size_t *statement_length);

/*
 * Reads a little from the sources and fires the timers that are due. If there is nothing to do,
 * it publishes what is known of the open instants, and on the next call waits up to `timeout_ms`
 * (without limit if negative) or until a signal arrives. WEIR_DONE once all sources have ended.
 */
weir_status weir_poll(weir *engine, int timeout_ms);

/*
 * For a host with its own event loop, which calls `weir_poll` with no timeout. Gives the
 * milliseconds until that has something to do: 0 for now, or negative for never. Any other call on
 * the engine may shorten them.
 */
int weir_poll_delay(weir *engine);

/*
 * Ends one input, which then holds no query back. NULL ends each input that has no source, and
 * rolls back an open transaction. With a folder, NULL only says that the application sends nothing
 * more: once the sources have been read, `weir_poll` ends all inputs as `weir_finish` does.
 */
weir_status weir_end_input(weir *engine, const char *name);

/*
 * Ends all inputs, read through or not: the last instants close, and so does every result. An open
 * transaction is rolled back. A folder gets the state from just before, and nothing after: the next
 * engine to open it goes on from there, with its inputs open.
 */
weir_status weir_finish(weir *engine);

/*
 * Asks a long call to return early with SQLSTATE 57014, or else the next one. Safe in a signal
 * handler. A query that is cut off in mid-step is stopped; `weir_finish` still ends the others.
 */
void weir_interrupt(weir *engine);

/* Takes back an interrupt that no call has acted on yet. */
void weir_clear_interrupt(weir *engine);

/*
 * Closes the instants of an event-time input through `time`, in its ticks. It is refused inside a
 * transaction.
 */
weir_status weir_heartbeat(weir *engine, const char *input, int64_t time);

/* ---- Sessions ------------------------------------------------------------------------------ */

/*
 * A session is one client of an engine, with its own transaction, cursors and variables. The calls
 * that name none use a session that the engine has from the start.
 *
 * Nobody else sees what a transaction writes until it commits. Any number of them may add rows to
 * streams at once, but only one may write tables or change the catalog. A statement that would be
 * the second gives WEIR_BUSY from `weir_step`, and fails with SQLSTATE 55P03 in any other call.
 */
weir_status weir_session_open(weir *engine, weir_session **session);

/* The one that the engine has from the start, which appenders join. It must not be closed. */
weir_session *weir_own_session(weir *engine);

/* Rolls its transaction back, and frees it with its statements. None may be in `weir_work`. */
void weir_session_close(weir_session *session);

/*
 * Sets a variable as SET would, or one of these, which SQL cannot:
 *
 *   user, database   What `current_user` and `current_database()` give. Both are "weir" at first.
 *   read_only        "true": whatever would change anything is refused.
 */
weir_status weir_session_set(weir_session *session, const char *name, const char *value);

/* What SHOW would give, or NULL if there is no such variable. Valid until the next call. */
const char *weir_session_get(weir_session *session, const char *name);

/* A number that moves whenever one of its variables may have changed. */
uint64_t weir_session_variable_version(const weir_session *session);

typedef enum weir_transaction_state {
    WEIR_NO_TRANSACTION,
    WEIR_IN_TRANSACTION,
    WEIR_IN_FAILED_TRANSACTION,
} weir_transaction_state;

weir_transaction_state weir_session_transaction(const weir_session *session);

/*
 * The statements between these two are one transaction, unless they say BEGIN or COMMIT themselves,
 * as those of one message to PostgreSQL are. The second commits it, or rolls it back if one failed.
 * A transaction that BEGIN opened is left open.
 */
void weir_session_begin_batch(weir_session *session);
weir_status weir_session_end_batch(weir_session *session);

/* Dooms the open transaction or batch, as a statement that fails does. */
void weir_session_fail(weir_session *session);

/* Whether its transaction is the one that makes others WEIR_BUSY. */
bool weir_session_is_writer(const weir_session *session);

/*
 * Prepares the first statement in `length` bytes of SQL from `*offset` on, and moves that past it.
 * `*statement` is NULL if there are no more. Positions in errors count from the start of `sql`.
 *
 * Such a statement is a client's. SELECT answers once, even from a source's table or a stream, and
 * only SUBSCRIBE and a top-level ISTREAM or its kin go on. Its step may give WEIR_WORK.
 */
weir_status weir_session_prepare(weir_session *session, const char *sql, size_t length,
                                 size_t *offset, weir_statement **statement);

/* ---- Prepared statements, and results by polling -------------------------------------------- */

/* Prepares one statement, which may have parameters $1, $2, ... */
weir_status weir_prepare(weir *engine, const char *sql, weir_statement **statement);

/* Parameters count from 1. A text is read as a quoted literal is, so it can stand for any type. */
weir_status weir_bind_null(weir_statement *statement, size_t parameter);
weir_status weir_bind_int64(weir_statement *statement, size_t parameter, int64_t value);
weir_status weir_bind_double(weir_statement *statement, size_t parameter, double value);
weir_status weir_bind_text(weir_statement *statement, size_t parameter, const char *text,
                           size_t length);

/*
 * The first step runs the statement. Each returns WEIR_ROWS with `*rows` valid until the next,
 * WEIR_WAIT while a continuous query has nothing new, or WEIR_DONE, after which a step runs the
 * statement afresh. Rows that wait to be fetched count against the memory limit.
 */
weir_status weir_step(weir_statement *statement, weir_rows **rows);

/* The columns of a query after its first step, until it runs afresh. Else NULL. */
const weir_result *weir_statement_result(const weir_statement *statement);

/*
 * Does the long work that a step asked for: a large read, or a backup. It has its own copy of all
 * that it needs, so it may run on another thread while the engine goes on. No other call may name
 * the statement until it returns, but `weir_cancel`. The next step gives the outcome.
 */
void weir_work(weir_statement *statement);

/* Makes `weir_work` return early, and the next step fail with SQLSTATE 57014. */
void weir_cancel(weir_statement *statement);

/* Ends its run, with its query and the rows that wait. The next step runs it afresh. */
void weir_reset(weir_statement *statement);

/* Frees the statement, and ends its query. */
void weir_finalize(weir_statement *statement);

/* ---- Watching a query, for a display -------------------------------------------------------- */

/* A frame has at most so many rows, and fewer if they would have more than so many values. */
typedef struct weir_watching {
    size_t most_rows;
    size_t most_values;
    bool answers_once; /* a SELECT does, as it would if it were not watched */
} weir_watching;

/* What there is to show at one moment. Valid until the next call on the statement. */
typedef struct weir_frame {
    weir_rows *rows;
    bool is_live; /* else it is a whole answer, and no other follows */
    bool has_integer_time;

    /* That the relation has, or the stream has had. -1 if an answer has more than `rows`. */
    int64_t row_count;
    const char *time;       /* of a relation's latest change, or NULL */
    const bool *is_key;     /* for each column: whether it is of the relation's key; or NULL */
    const int64_t *numbers; /* of a stream: each row's place in it, from 1; else NULL */
    int64_t stride;         /* and one in so many of its rows is here */
    uint64_t change_count;
} weir_frame;

/*
 * Has a client's statement give frames in the place of rows. Call it before the first step. Steps
 * then give WEIR_WAIT while its query runs, and never WEIR_ROWS. No rows pile up, however fast they
 * come and however seldom a frame is taken.
 *
 * A SELECT is kept current, as with SUBSCRIBE. If it cannot be, or its snapshot keeps the engine
 * for long, it is answered once, with a notice. Unlike a subscription, it does not keep what it
 * reads from being dropped or replaced: its next step then fails.
 */
weir_status weir_watch(weir_statement *statement, const weir_watching *watching);

/* Whether there is something that no frame has had. A running query has at first. */
bool weir_has_frame(const weir_statement *statement);

/*
 * For a statement that has a result, while it runs or after WEIR_DONE. Of WEIR_RESULT_CONTENTS, it
 * gives the first rows as they are now, in time that grows with their count. Of a stream, it gives
 * those since the last frame, evenly thinned if they are too many, and each with its `_time`.
 */
weir_status weir_take_frame(weir_statement *statement, weir_frame *frame);

/* ---- What a server needs to know of a statement -------------------------------------------- */

/*
 * PostgreSQL's tag for it, without a count: "SELECT", "CREATE STREAM". A failed COMMIT is
 * "ROLLBACK".
 */
const char *weir_statement_command(const weir_statement *statement);

/* The rows that its latest run has written, moved over or handed out. */
uint64_t weir_statement_row_count(const weir_statement *statement);

/* The name that a DEALLOCATE gives, or else NULL: a protocol may have made that statement. */
const char *weir_statement_name(const weir_statement *statement);

/*
 * The bytes of a continuous query's rows that wait for a step; and the sum of those for a session's
 * statements and cursors. A one-time answer cannot grow, and does not count.
 */
size_t weir_statement_backlog(const weir_statement *statement);
size_t weir_session_backlog(const weir_session *session);

size_t weir_parameter_count(const weir_statement *statement);

/*
 * Gives a parameter a type, by PostgreSQL's number for it, in which its text is then read. 0 leaves
 * the type to its context.
 */
weir_status weir_declare_parameter(weir_statement *statement, size_t parameter, uint32_t oid);

/*
 * Finds the types of the parameters and the columns, and runs nothing. `weir_statement_result` then
 * has the columns, or is NULL if the statement gives no rows.
 */
weir_status weir_describe(weir_statement *statement);

/* After `weir_describe`: the type that was declared, or else found. Text if there was no clue. */
uint32_t weir_parameter_oid(const weir_statement *statement, size_t parameter);

/* PostgreSQL's number for a column's type, and its modifier or -1. */
uint32_t weir_result_column_oid(const weir_result *result, size_t column);
int32_t weir_result_column_modifier(const weir_result *result, size_t column);

/* Values in the binary form of PostgreSQL's protocol. The second is as `weir_rows_text`. */
weir_status weir_bind_binary(weir_statement *statement, size_t parameter, uint32_t oid,
                             const void *bytes, size_t length);
const char *weir_rows_binary(weir_rows *rows, size_t row, size_t column, size_t *length);

/* ---- COPY ---------------------------------------------------------------------------------- */

typedef enum weir_copy_direction {
    WEIR_NO_COPY,
    WEIR_COPY_FROM_STDIN,
    WEIR_COPY_TO_STDOUT,
} weir_copy_direction;

typedef struct weir_copy {
    weir_copy_direction direction;
    bool is_binary;
    size_t column_count;
    weir_string header; /* what goes before the rows of TO STDOUT, and after them */
    weir_string trailer;
} weir_copy;

/* After the first step. Valid until the statement runs afresh. */
weir_copy weir_statement_copy(const weir_statement *statement);

/*
 * After WEIR_INPUT: the data, in pieces that may be cut anywhere, and then its end. The step after
 * that writes all the rows, or none. `weir_reset` abandons them, and so does a failure.
 */
weir_status weir_copy_write(weir_statement *statement, const void *bytes, size_t length);
weir_status weir_copy_end(weir_statement *statement);

/* One of the rows that a step of COPY TO STDOUT gave, in its format. It is as `weir_rows_text`. */
const char *weir_copy_row(weir_statement *statement, weir_rows *rows, size_t row, size_t *length);

/* ---- Appending rows without SQL ------------------------------------------------------------ */

/* Declared by <weir_arrow.h>, or by any Arrow library's header. */
struct ArrowSchema;
struct ArrowArray;

weir_status weir_appender_open(weir *engine, const char *input, weir_appender **appender);

/*
 * The name and the type of a column that takes a value, counting those from 0. NULL past the last.
 * The name is valid until the next statement runs, or the appender is closed.
 */
const char *weir_appender_column(const weir_appender *appender, size_t column, weir_type *type);

/*
 * Each adds the next value, in the order of the declared columns; the last one completes a row.
 * Computed columns are skipped. Every other column needs a value, even if it has a DEFAULT.
 * An int64 stands for what `weir_rows_int64` would give, and a text for any type. A value that
 * does not fit its column is an error, and drops the row that it was part of.
 */
weir_status weir_append_null(weir_appender *appender);
weir_status weir_append_int64(weir_appender *appender, int64_t value);
weir_status weir_append_double(weir_appender *appender, double value);
weir_status weir_append_text(weir_appender *appender, const char *text, size_t length);

/* The bytes of a bytea, as they are. A large one is copied here, and never again. */
weir_status weir_append_bytes(weir_appender *appender, const void *bytes, size_t length);

/*
 * Hands the rows to the input as one INSERT would, and delivers what follows from them. If one
 * breaks a constraint, all are dropped. In an open transaction they wait for its COMMIT, and a
 * failure to hand them over dooms it.
 */
weir_status weir_appender_commit(weir_appender *appender);

/*
 * Appends a whole record batch, through the Arrow C data interface, and commits it together with
 * any rows that wait. This is the fastest way in: numbers are read where they lie, and so are the
 * bytes of texts. The batch is only borrowed for the call, and its `release` is not called.
 *
 * `schema` is a struct ("+s"), whose children are the columns in their declared order, without the
 * computed ones. Each is converted as INSERT would convert it, from one of these formats:
 *
 *   n b               null, boolean
 *   c s i l C S I L   integers
 *   f g               floats
 *   d:P,S             128-bit decimals
 *   u U vu, z Z vz    texts, which can stand for any type; bytes
 *   tdD tdm           dates
 *   ts?:ZONE, tD?     timestamps and durations, in any unit; cut to microseconds
 *   tin               intervals
 *
 * or from a dictionary of one of them. If a value does not fit its column, all rows are dropped,
 * with those that waited. A column of the right type that no query reads may be passed over, and is
 * then not checked.
 */
weir_status weir_appender_commit_arrow(weir_appender *appender, const struct ArrowSchema *schema,
                                       const struct ArrowArray *batch);

/* Frees the appender, with any rows that were not committed. */
void weir_appender_close(weir_appender *appender);

/* ---- Hosted mode: running in the tasks of a cluster ------------------------------------------ */

/*
 * A host, such as Apache Flink, runs a script as a job of stages, and each stage as one task or as
 * many. Each task is an engine of its own, which starts no thread, keeps no log and reads no clock.
 * The host carries its packets, tells it of watermarks, and stores its state at barriers.
 *
 * Rows are divided among key groups by their keys. Of `count` tasks, the one with the number
 * `group * count / WEIR_KEY_GROUPS` has a group. These settings describe the host's inputs, each
 * with a list of names that commas separate:
 *
 *   fed_inputs          The host gives their rows and watermarks, whatever their FROM says.
 *   partitioned_inputs  The same, but it may give them to several tasks.
 *   small_tables        They are broadcast to the tasks that join them.
 *   small_table_bytes   So is a table whose files have at most this size. Default "16MB".
 *   ordered_output      "true": one task gives each result, in the order that `weir_execute` would.
 *
 * After a task's call has failed, its engine can only be closed. A deeply nested script takes
 * several megabytes of stack, which is more than some hosts give their threads.
 */
#define WEIR_KEY_GROUPS 128

/* In the place of a key group: state that every task of a stage must load. */
#define WEIR_ALL_TASKS SIZE_MAX

typedef enum weir_stage_kind {
    WEIR_STAGE_READS,    /* the script's files: call `weir_task_read` */
    WEIR_STAGE_IS_FED,   /* one input: append its rows, and call `weir_task_advance` and `_end` */
    WEIR_STAGE_RECEIVES, /* call `weir_task_receive` with the packets of other stages */
} weir_stage_kind;

typedef struct weir_fed_column {
    const char *name;
    weir_type type;
    bool is_read; /* else a NULL will do */
} weir_fed_column;

typedef struct weir_stage {
    weir_stage_kind kind;
    const char *name;        /* unique, and the same whenever the script is planned: "query.2" */
    bool is_single;          /* it must have just one task */
    const size_t *receivers; /* the stages that it sends packets to, which all come after it */
    size_t receiver_count;
    bool has_integer_time; /* else the ticks of its watermarks are microseconds */

    /* Of a stage that is fed. The columns are those that its appender takes. */
    const char *input;
    const weir_fed_column *columns;
    size_t column_count;
    bool must_end; /* it is a table without TIME BY, and its query waits for all of it */

    /* Of a query's last stage; else NULL. It has its sink's name, or "query", "query2" and on. */
    const weir_result *result;
    const char *result_name;
    bool shows_time; /* its first column is `_time` */
} weir_stage;

typedef struct weir_job {
    const weir_stage *stages;
    size_t stage_count;
    const char *explanation; /* what EXPLAIN (STAGES) shows, for each query */
    weir_string recipe;      /* the script, with what planning has learnt from its files */
} weir_job;

/*
 * Plans a script's queries and sinks on a fresh engine, and runs nothing. What a host could not
 * run exactly is refused. The job is valid until the engine is closed, and that runs no more SQL.
 */
weir_status weir_plan_job(weir *engine, const char *sql, const weir_job **job);

typedef struct weir_task {
    size_t stage;
    size_t number;             /* from 0 */
    const size_t *task_counts; /* for each stage of the job */

    /*
     * Takes a packet, which is valid during the call, for the task of `stage` that has the key
     * group. One task's packets must come to another once each, and in order. Returning false fails
     * the call that is running.
     */
    bool (*send)(void *context, size_t stage, size_t key_group, weir_string packet);
    void *context;
    const weir_handler *handler; /* gets this task's share of any result; may be NULL */
} weir_task;

/*
 * Makes a fresh engine one task of a job. It must have the settings and the routines that the
 * planning engine had. `task` is copied. `job`, which may be NULL, gets this engine's own copy.
 */
weir_status weir_start_task(weir *engine, weir_string recipe, const weir_task *task,
                            const weir_job **job);

/* Reads a little. WEIR_DONE once all files have ended, and all has been sent. */
weir_status weir_task_read(weir *engine);

/*
 * A task that is fed takes rows through an appender for its input. They come as a source's do: a
 * row replaces the one with its key, and one that is late or has a bad value is an incident. This
 * makes the next row a removal from a table, which needs values only for the key, if there is one.
 */
weir_status weir_append_removal(weir_appender *appender);

/*
 * The host's watermark for the rows of this task: no more will come at or before `time`. It stands
 * in for the input's LATENESS, SLACK, PER and IDLE TIMEOUT. The second says that none at all will.
 */
weir_status weir_task_advance(weir *engine, int64_t time);
weir_status weir_task_end(weir *engine);

/* WEIR_DONE once all its senders have ended, and it has sent or delivered all. */
weir_status weir_task_receive(weir *engine, weir_string packet);

/*
 * Sends what it holds, which it otherwise does only when packets are full. An instant's changes
 * leave a stage once the instant has closed and each of its senders has flushed.
 */
weir_status weir_task_flush(weir *engine);

/* The task has made all its changes through this time. INT64_MIN while it has not begun. */
int64_t weir_task_watermark(const weir *engine);

/*
 * A barrier: flush, pass the barrier on behind the packets, and save. A task saves only when the
 * barrier has come from all its senders, and before any packet that followed it. `keep` gets the
 * state in sections, each of a key group or for WEIR_ALL_TASKS, and valid during the call.
 */
weir_status weir_task_save(weir *engine,
                           bool (*keep)(void *context, size_t key_group, weir_string section),
                           void *context);

/*
 * Right after `weir_start_task` and any `weir_appender_open`, for any number of tasks: takes the
 * sections that its stage saved for all tasks at one barrier, and those of the key groups that this
 * one has now. A stage that is fed may deal its groups' sections out in any way.
 */
weir_status weir_task_load(weir *engine, const weir_string *sections, size_t count);

/* ---- Functions, aggregates and actions in C ------------------------------------------------- */

/*
 * A routine is described by a `weir_routine`. A program hands that to `weir_register`; a shared
 * library exports it, for CREATE FUNCTION or CREATE AGGREGATE to name as its symbol. A routine
 * reaches the engine only through its `weir_call`, so such a library links with nothing of Weir's.
 *
 * Threads. An action runs on the thread that called the engine. So do functions and aggregates
 * while `threads` is 1; with more, they must bear being called from several threads at once.
 *
 * A routine may call `allocate` and `set_error` of its call, and `weir_interrupt`. It must return:
 * no exception or longjmp may leave it. All that a call points to is valid until then, and no
 * longer.
 *
 * Weir chooses how rows are divided among calls, and how often a routine that is not volatile
 * sees a row: again when the row is retracted, or just once, while planning, for constants. So its
 * result for a row, and whether that fails, must follow from that row's arguments alone.
 */

/* "weir" and a number, which changes whenever one of the structs below does. */
#define WEIR_ROUTINE_VERSION UINT64_C(0x7765697200000001)

#define WEIR_MAX_ARGUMENTS 16
#define WEIR_MAX_STATE_BYTES 1048576
#define WEIR_ALL_ROWS SIZE_MAX

/* Stands before the definition of a `weir_routine` that a shared library exports. */
#ifdef __cplusplus
#define WEIR_EXPORT extern "C" __attribute__((visibility("default")))
#else
#define WEIR_EXPORT __attribute__((visibility("default")))
#endif

typedef struct weir_interval {
    int64_t microseconds;
    int32_t days;
    int32_t months;
} weir_interval;

/*
 * One argument, for all the rows of a call. Its type says which array it has:
 *
 *   integers    BOOLEAN (0 or 1), SMALLINT, INTEGER and BIGINT; DATE in days since 1970, and
 *               TIMESTAMP and TIMESTAMPTZ in microseconds
 *   doubles     REAL and DOUBLE
 *   strings     TEXT and BYTEA, which point at the engine's own bytes; DECIMAL and JSONB as text
 *   intervals   INTERVAL
 *
 * An ARRAY cannot be passed.
 */
typedef struct weir_argument {
    union {
        const int64_t *integers;
        const double *doubles;
        const weir_string *strings;
        const weir_interval *intervals;
    };
    const bool *nulls; /* always there. The value of a NULL is zero, or the empty string */
} weir_argument;

/*
 * Room for a result for each row, in the same forms. It starts zeroed. Strings are copied once the
 * routine has returned, so they may point into an argument, a state, a constant or what `allocate`
 * gave, but not at its local variables. A value that its type cannot hold fails its row: a number
 * or a time out of range, or a text that is not UTF-8 or has a NUL.
 */
typedef struct weir_output {
    union {
        int64_t *integers;
        double *doubles;
        weir_string *strings;
        weir_interval *intervals;
    };
    bool *nulls;
} weir_output;

typedef struct weir_call weir_call;

struct weir_call {
    void *context; /* the routine's */
    size_t count;  /* of rows; at least 1 */
    const weir_argument *arguments;
    weir_output result; /* for a function's `run` and an aggregate's `finish` */

    /*
     * Memory that is aligned to 16, and that Weir frees. If it gives NULL, just return: the
     * statement or the query then fails for want of memory.
     */
    void *(*allocate)(weir_call *call, size_t size);

    /*
     * Fails one row, or WEIR_ALL_ROWS. The message is copied. A one-time query ends with that
     * error. Elsewhere each such row is an incident, its result is NULL, and the query goes on.
     */
    void (*set_error)(weir_call *call, size_t row, const char *message);
};

typedef enum weir_routine_kind {
    WEIR_FUNCTION = 1,
    WEIR_AGGREGATE,
    WEIR_ACTION, /* for a rule's CALL: it has no result, and sees each row once, NULLs included */
} weir_routine_kind;

/* Leave zero what does not apply. */
typedef struct weir_routine {
    uint64_t version; /* WEIR_ROUTINE_VERSION */
    weir_routine_kind kind;
    weir_type arguments[WEIR_MAX_ARGUMENTS]; /* up to the first zero */
    weir_type result;
    void *context;

    /*
     * Without this, or with STRICT in SQL, a row that has a NULL argument is never passed: a
     * function gives NULL for it, and an aggregate leaves it out.
     */
    bool takes_nulls;

    /*
     * Of a function whose result can differ for the same arguments, or that has an effect. It is
     * called at most once for each row, and only where its result is never retracted.
     */
    bool is_volatile;

    /*
     * Of a function or an action. It is not passed the rows that a CASE or an AND guards it from.
     */
    void (*run)(weir_call *call);

    /*
     * Of an aggregate, which has at least one argument, and is NULL on no rows.
     *
     * A state starts zeroed and is aligned to 16. `add` takes rows of one group into it, and must
     * leave out any that it fails. `finish` writes the result to row 0; it also sees groups whose
     * rows have not all come yet.
     *
     * These two are enough, under deletes too. Weir then keeps the group's rows. For each result
     * it passes all of them to one `add` on a fresh state, in the order that string_agg would have,
     * and what `allocate` gave lasts through the `finish` that follows.
     */
    size_t state_bytes;
    void (*add)(void *state, weir_call *call);
    void (*finish)(const void *state, weir_call *call);

    /*
     * A promise that the result is the same to the last bit in whatever order the rows are added,
     * over however many calls, and that a state has no pointers, so that its bytes can be copied
     * and saved. A sum of doubles is not, since it rounds. Where no row leaves, Weir then keeps
     * just the state. Each of the next two may be NULL, and needs this promise.
     */
    bool ignores_order;

    /*
     * Undoes `add` exactly, and fails the same rows. Weir keeps just the state under deletes too.
     */
    void (*remove)(void *state, weir_call *call);

    /* Adds the rows of another state. A window with a SLIDE then keeps a state for each slice. */
    void (*merge)(void *state, const void *other);
} weir_routine;

/*
 * Gives a routine a name in SQL, as CREATE OR REPLACE would. The name is taken as if it were
 * quoted, so write it in lower case. `routine` is copied; its code and its context must last until
 * `weir_close`.
 */
weir_status weir_register(weir *engine, const char *name, const weir_routine *routine);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
