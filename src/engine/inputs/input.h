/*
 * A stream or a table at run time.
 *
 * Its columns go by three numberings. A field is a declared column, or for a stream `_seq` after
 * them. The rows that it releases carry only the fields that some query wants, at `positions`. On
 * its way through the reorder buffer a table's row also carries the columns of LogColumn.
 */
#ifndef WEIR_ENGINE_INPUTS_INPUT_H
#define WEIR_ENGINE_INPUTS_INPUT_H

#include "dataflow/reorder.h"
#include "dataflow/watermark.h"
#include "engine/engine.h"
#include "engine/inputs/table_store.h"
#include "engine/source.h"
#include "engine/system/counters.h"
#include "plan/history.h"
#include "state/index.h"
#include "state/netter.h"

enum {
    /* Of a stream's rows, so many go to its queries in one step if they are there. */
    STEP_BATCHES = 8,
};

typedef enum LogColumn {
    LOG_BY_KEY,
    LOG_LINE,
    LOG_RECORD,
    LOG_COLUMN_COUNT,
} LogColumn;

/* How an event-time input finds and orders its times. The time column is in its schema. */
typedef struct TimeRules {
    bool accepts_late;
    WatermarkRules watermark;
    size_t *group_fields;
    int64_t idle_timeout_ns; /* 0 if none was declared */
    int64_t max_ahead_ns;    /* 0 for the default */
} TimeRules;

/* One query's place in one input. */
typedef struct Reader {
    Input *input;
    Query *query;
    uint64_t position;   /* in the backlog */
    size_t unread_count; /* of the backlog's last rows, which the query before it left */
    Time *start;         /* the query's note of the first instant that it saw there */
    size_t column_count; /* that the input had when the query was planned; `_seq` came next */
    uint64_t origin;     /* the position that it began at */
    bool has_origin;     /* that was chosen before it was attached */
    bool is_scanned;     /* else only a trunk, or a subquery that runs apart, reads the rows */
    bool is_tapped;      /* a trunk does */
    bool has_news;       /* that trunk has rows which take their time from the query's clock */
    Route route;
    RowQueue unstamped; /* rows that take their time from the query's clock */
    Netter early; /* a table's changes before the first instant, of which only the sum matters */
    struct Reader *next;
} Reader;

/* Rows that have come to an input. */
struct NewRows {
    Input *input;
    size_t count;
    const Vector *fields; /* the declared ones; those that are not read have no values */
    Place place;

    /* Each record of a source is an instant of system time. */
    bool are_from_source;
    bool are_live;            /* and not of a file */
    const Vector *operations; /* `_op` and `_diff`, for a table */
    const bool *continues_record;
    const char *const
        *failures; /* NULL, or for each row why a computed column failed, if one did */

    const struct Inlet *inlet; /* that a rule's rows came by; else NULL */
    const Time *own_times;     /* of those, if they keep them; else NULL */

    /* A commit is one instant. A revision changes rows that are there, so it is never late. */
    Series weights;
    const int64_t *are_revisions; /* may be NULL */
    const NewRows *next;

    /* As in a Change. All but the first are only for EVENT_CHANGES, whose parts may be empty. */
    bool awaits_partitions;
    bool continues_instant;
    bool clears;
    Time cleared_at;
    bool ends_load;
    bool has_clock;
    Frontier clock;
    weir_string position;
};

/* A hash index, for one-time queries. It has its keys, and then a copy of each row. */
typedef struct TableIndex {
    struct TableIndex *next;
    Arena arena;
    const char *name;
    Ids positions;
    Index index;
} TableIndex;

/* The rows of the open instant, for a table that each instant replaces. */
typedef struct Snapshots {
    bool are_taken;
    TableStore rows;
    Time time; /* or TIME_NEVER */
} Snapshots;

/* What stays in a stream's backlog for queries that come later: the last rows, within a range. */
typedef struct Keeping {
    size_t rows;
    int64_t ticks; /* 0 for no limit */
} Keeping;

#define KEEPING_ALL ((Keeping){.rows = SIZE_MAX})

/* One rule's way into a stream. See inlets.c. */
typedef struct Inlet {
    struct Inlet *next;
    Input *input;
    Query *query;   /* that acts for the rule; NULL before it is there, and once it has ended */
    RowQueue rows;  /* of the declared columns, at the rule's times */
    char rule[256]; /* its name, for incidents: rows can outlast their rule */
    Position position;
    bool keeps_time;
    bool is_closed;
    Type types[];
} Inlet;

/* Which version of something a checkpoint has, so that the next need not write it again. */
typedef struct Saved {
    uint64_t generation; /* of that checkpoint */
    uint64_t version;
} Saved;

struct Input {
    InputSchema schema; /* first, so that the catalog's pointer is also the input's */
    weir *engine;
    Input *next;
    Input *next_plain;
    Arena arena;
    Arena *added_arenas; /* of each ALTER */
    size_t added_arena_count;
    Memory memory;
    TimeRules time;
    Hasher hasher;
    bool is_anonymous;       /* it lives only as long as a query reads it */
    bool has_stand_in;       /* another node has run a query on it, in its place */
    Definition *declaration; /* its CREATE, with the columns that were added since; or NULL */

    /* For a folder. */
    uint64_t id;
    bool is_stored;
    uint64_t table_version;
    Saved saved_table;
    Saved saved_backlog;

    Source *source;
    struct Shedder *shedder; /* NULL unless the source may be sampled under overload */
    const char *source_name;
    const SourceColumn *source_columns; /* NULL for none */
    Error *source_mention; /* has the place that names the source, for errors in reading it */
    const PathRules *paths;
    Buffer source_position; /* after the rows that it has had */
    bool reads_standard_input;
    bool reads_stdin_files;
    const InferredField *inferred; /* for each column */
    InferredField *description;    /* by a source's peer, as it was when the input was created */
    size_t description_count;
    bool time_is_open;      /* inferred, and no running query has settled its time yet */
    bool reads_likely_time; /* so that its files are merged by that, though it is not its time */
    bool source_is_started;
    bool source_is_dry;
    bool source_is_behind;     /* though it is dry, so that its silence means nothing */
    bool owes_acknowledgement; /* of its position, once that is durable */
    bool has_peer_time;        /* its source brings each row's time, and the clock */
    bool has_unsent_demand;    /* its readers have changed since its source was told of them */
    bool is_exhausted;         /* its source has no more for this run, but it has not ended */
    const char *finished_name; /* of the source, if a run has read it to its end */
    bool stays_open;     /* a run has left it so, and whatever else opens the folder does too */
    bool source_is_gone; /* in this run */
    bool source_has_failed;
    bool is_loaded; /* its source has given records, and then has had no more */

    /* Of a materialized view. */
    Query *producer; /* NULL once that has ended */
    bool is_rule;    /* it has the result of a rule's query */
    bool has_stopped;
    bool has_news;      /* for its readers, since they last ran */
    uint64_t last_walk; /* these two are for walks from views to what they read */
    size_t view_depth;

    bool *is_wanted;      /* for each field: by some query, now or earlier */
    bool carries_all;     /* the fields, wanted or not */
    bool *feeds_computed; /* for each column; NULL if none is computed */
    bool is_open;         /* it has had an event, so what its rows carry is fixed */
    size_t *positions;
    RowType released_type;
    Watermark watermark;
    Reorder reorder;
    TableStore table;
    TableIndex *indexes;
    Snapshots snapshots;
    Keeping history;
    Time newest_gone;  /* of the rows that have left the backlog */
    size_t feed_count; /* of its readers that feed other nodes */
    int64_t birth;     /* tells it from another input that has had its name */
    RowQueue backlog;
    Memory backlog_memory;
    Reader *readers;
    Reader *last_reader;
    Time noted_first;  /* every reader has noted an instant as early as this; or TIME_NEVER */
    bool is_restamped; /* by some reader, now or earlier */
    Fanout fanout;
    size_t appender_count;
    BatchVisitor intake; /* in a hosted task that has it: takes its changes, as readers would */

    Frontier frontier; /* of the backlog, on event time */
    Time last_instant; /* of its latest row or heartbeat */
    int64_t row_count;
    InputCounters counters;
    uint64_t first_event; /* that brought it rows, by the sequencer's count */
    uint64_t last_event;
    int64_t heard_ns;
    int64_t idle_check_ns;
    bool tracks_wall_clock;
    bool is_closed; /* to its source and to the application; only rules can keep it from ending */
    bool has_ended;

    /* Of a stream that rules insert into. */
    Inlet *inlets;
    bool has_had_rules;
    bool has_own_rows; /* it has had rows or a heartbeat besides, so its own watermark counts */
    Frontier rules_frontier;
};

static inline Input *input_of(InputSchema *schema)
{
    return (Input *)schema;
}

static inline size_t input_field_count(const Input *input)
{
    bool has_sequence = !input->schema.is_table && !input->schema.is_derived;
    return input->schema.column_count + has_sequence;
}

static inline Type input_field_type(const Input *input, size_t field)
{
    const InputSchema *schema = &input->schema;
    return field < schema->column_count ? schema->columns[field].type : type_of(TYPE_BIGINT);
}

/* A source that nobody reads is left alone, unless its rows are kept for those who will. */
static inline bool input_is_being_read(const Input *input)
{
    bool is_kept = input->history.rows > 0 || input->has_stand_in ||
                   (input->schema.is_table && input->engine->has_clients);
    is_kept = input->engine->job != NULL ? input->intake.visit != NULL : is_kept;
    return input->source != NULL && !input->is_closed && !input->is_exhausted &&
           !input->source_has_failed && (input->readers != NULL || is_kept);
}

/* Only then does its silence tell that time has passed. */
static inline bool input_source_is_caught_up(const Input *input)
{
    return input->source_is_dry && !input->source_is_behind;
}

static inline bool input_is_view(const Input *input)
{
    return input->schema.is_derived && input->schema.feeder == NULL;
}

/* On system time: whether its rows can come after the system clock has passed them. */
static inline bool input_has_own_clock(const Input *input)
{
    return input_is_view(input) || input->has_had_rules;
}

/* input.c */

/* An anonymous input with no columns, which is in the engine's list but not in its catalog. */
Input *input_create(weir *engine, const char *name);

/* For a view that has got its name and its query: takes it off the list of plain inputs. */
void input_establish_view(Input *view);

/*
 * Takes it out of the catalog, and ends its query if it has one. It is freed when nothing reads it.
 */
void input_retire(Input *input);
void inputs_free_unused(weir *engine);
void inputs_free_all(weir *engine);

/* A named input that has not ended, or NULL with an error. */
Input *input_find_open(weir *engine, AstName name);

/* The same, if it also takes rows and heartbeats from statements and calls. */
Input *input_find(weir *engine, AstName name);

/* `clause` is what names the column, for the error. */
bool input_find_field(const Input *input, AstName name, const char *clause, size_t *field);

/* Fails if the input is open and its rows do not carry that field. */
bool input_want_field(Input *input, size_t field);
bool input_open(Input *input);

/* What is opened before its queries are known must carry all that they could want. */
bool input_open_whole(Input *input);

/* An empty store for rows like the table's. */
bool input_init_store(Input *input, TableStore *store, Memory *memory);

/* Whether it looks at a declared column itself, whatever its queries do. */
bool input_needs_field(const Input *input, size_t field);

/* Whether arriving rows must have values for a declared column. */
bool input_reads_field(const Input *input, size_t field);

/* Whether it or one of today's queries looks at a declared column. */
bool input_uses_field(const Input *input, size_t field);

/* Gives each of the released rows' columns the position of its field, for a scan to pick from. */
bool input_spread(const Input *input, const Batch *released, Batch *spread, Arena *arena);

void input_attach(Input *input, Reader *reader);
void input_detach(Input *input, const Reader *reader);

/* input_definition.c */

bool input_create_declared(weir *engine, const AstStatement *statement);

/* For a file or `stdin` that a query names. It is in the catalog until it is taken out. */
Input *input_create_implicit(weir *engine, const SurveyedInput *surveyed, const Survey *survey,
                             bool checks_all);

/* For the output of a subquery that the planner has set apart. Its schema lives in that plan. */
Input *input_create_fed(weir *engine, const InputSchema *schema);

/* An input that is like the statement's but has no source, and is in no catalog. */
Input *input_create_model(weir *engine, const AstStatement *statement, References *functions);

/* Keeps the statement's text, and which functions its columns need. */
bool input_note_declaration(Input *input, const AstStatement *statement, References functions);

/* input_description.c, for a source whose peer describes its columns. */

/* Checks what is declared against it, and completes the key and the time. */
bool input_follow_description(Input *input, AstCreateInput *definition, InferredField *fields,
                              size_t count);

/* input_source.c */

/* Takes the options that are the input's own, and passes the rest on to its source. */
bool input_open_source(Input *input, const AstCreateInput *written);

/* If `stdin` stood for files in an earlier run and none are given now, it reads standard input. */
bool input_turn_to_standard_input(Input *input, const AstCreateInput *definition);

/* The record behind a row of the latest arrival. The log does not have it. */
Record input_record(const Input *input, size_t row);
Position position_of_record(Record record);

/* input_remote.c */

/* Its position has moved. */
void input_owe_acknowledgement(Input *input);

/* Tells the sources' peers of the positions that are durable. */
void inputs_acknowledge(weir *engine);

/* For an input that is gone for good. A failure is a notice. */
void input_forget_source(Input *input);

/* False if it has no remote source. */
bool input_report_connection(const Input *input, RemoteStatus *status);

/*
 * absent_source.c. It stands for one that a recovery cannot open: reading it gives that error, or
 * without one its end.
 */

Source *absent_source_create(Memory *memory, const Error *error);

/* input_widen.c */

/* Gives it the columns that the model has beyond its own. The model is of no use afterwards. */
bool input_widen(Input *input, Input *model);

/* ../poll.c. The one whose turn it is to be read, or NULL. */

Input *next_finite_input(const weir *engine, bool has_live_source);

/* ../arrivals.c */

/* Reads once, and submits what has come. */
bool input_read_source(Input *input);

/* Puts an arrival's columns in the places of their fields. The computed ones have no values yet. */
bool input_arrange_rows(Input *input, const Vector *columns, size_t count, NewRows *rows);
bool input_complete_rows(NewRows *rows);

/* The two functions of a SourceObserver by which files are merged. `context` is the input. */
bool input_has_own_times(void *context);
bool input_find_times(void *context, const Vector *columns, size_t count, Time *times);

/* Whether its file is there, and is not the one that an earlier run has read. */
bool input_has_other_file(Input *input);

/* changes.c */

bool submit_changes(weir *engine, const Change *changes);

/* Carries out an EVENT_CHANGES. */
bool inputs_apply_changes(const NewRows *parts);

/* unchanged.c. Gives the values that were not sent to the parts, of which each is for a change. */

bool fill_unchanged_values(const Change *changes, NewRows *parts, Arena *arena);

/* input_columns.c */

/* Binds the expressions of DEFAULT and of computed columns, and gives those their types. */
bool input_declare_expressions(Input *input, const AstStatement *statement, References *functions);

/* Adds one that its source knows after the others, unless there is a column of that name. */
bool input_add_source_column(Input *input, SourceColumn known);

/* NULL unless its source gives a column of that name besides those in its records. */
const SourceColumn *input_find_source_column(const Input *input, const char *name);

/*
 * Fills in the computed ones among the fields, as of a moment. A failure's time is its row. Unless
 * the rows are from the source, what that would know is NULL.
 */
bool input_compute_fields(const Input *input, Vector *fields, size_t count, bool are_from_source,
                          int64_t now_ns, FailureHandler failures, Arena *arena);

/* input_history.c */

bool input_declare_history(Input *input, const AstRetain *retain);

/* The position in the backlog from which a new query reads. */
uint64_t input_history_start(const Input *input);

/* For a query that takes the place of `old`, which may be NULL, and goes on from its clock. */
bool input_keeps(const Input *input, Past past, const Query *old);

/* Whether rows that come now could outlast their event, and so meet a query that comes later. */
bool input_may_keep_rows(const Input *input);

/* Of all its readers' cursors. The rows before it can be trimmed, but not while a query runs. */
void input_count_rows(Input *input, size_t count);
uint64_t input_slowest_position(const Input *input);
void input_trim_backlog(Input *input);

/* inlets.c */

/* It holds the stream back until it has a query, or is closed. The stream frees it. */
Inlet *inlet_open(Input *input, bool keeps_time, const char *rule, Position position);
void inlet_close(Inlet *inlet);
void inlets_free(Input *input);

/* Passes on what rules have inserted, and so on down any chain of rules. */
bool inlets_settle(weir *engine, bool publishes, bool *has_news);

/* table_index.c */

bool input_add_index(Input *input, const char *name, Ids fields);
void input_drop_index(Input *input, const char *name);
bool input_update_indexes(Input *input, const Batch *changes);
void input_release_indexes(Input *input);

/* Makes the indexes empty ones again, after they were released. */
bool input_restart_indexes(Input *input);

/* After its rows have got more columns. */
bool input_rebuild_indexes(Input *input);

/* Visits the rows that have the values of the batch's one row in the index's columns. */
bool table_index_visit(const TableIndex *index, const Batch *row, size_t piece_rows,
                       BatchVisitor visitor, Arena *arena);

/* snapshots.c */

bool snapshots_add(Input *input, const Batch *log, TableOutput output);

/* Makes the table what the rows of the open instant say, if that is at or before `time`. */
bool snapshots_close(Input *input, Time time, TableOutput output);

/* input_time.c */

bool input_declare_time(Input *input, const AstTime *time);

/* On event time and without PER, each partition of its source is a group. */
bool input_group_by_partition(Input *input);
bool input_declare_events(Input *input, const AstEvents *events);

/* Chooses the time of an inferred input for a statement. It stays open until a query runs on it. */
bool input_settle_time(Input *input, const SurveyedInput *surveyed, const Survey *survey);

/* The column that inference would take for its time, or NO_COLUMN. */
size_t input_find_likely_time(const Input *input);

/* Fails if the statement would have given an inferred input a time, and it is too late for that. */
bool input_check_settled_time(const Input *input, const SurveyedInput *surveyed,
                              const Survey *survey);

/* admission.c */

/* A commit on system time has `stamp` for its time, and leaves that instant open. */
bool input_admit(const NewRows *rows, Time stamp);

/* The parts before `end`, which may be NULL, as one instant. */
bool inputs_commit(const NewRows *rows, const NewRows *end);

/* input_release.c */

/* Takes rows with their times, in order of arrival, and runs the queries on those that are due. */
bool input_release(Input *input, const Batch *batch);
/* For an input on system time, once its rows of that instant have been released. */
bool input_close_instant(Input *input, Time time);

/* Keeps a view's changes for its readers, and runs none of them. */
bool input_enqueue(Input *input, const Batch *changes);

/* The same for changes that have no time yet. */
bool input_hold_for_readers(Input *input, const Batch *changes);

void input_note_instants(Input *input, Time first, Time last);
bool input_run_readers(Input *input);

/* Runs the queries on changes that are true and in order already. */
bool input_pass_on(Input *input, const Batch *changes);

/* Releases what its watermark and its rules now allow. */
bool input_catch_up(Input *input);

bool input_heartbeat(Input *input, Time time);

/* The same, but the last instant may stay open. */
bool input_advance(Input *input, Frontier frontier);

/* See `watermark_hold`. */
bool input_hold_watermark(Input *input, bool is_held);

/* Closes it. It ends at once, or with the last of its rules. */
bool input_end(Input *input);

/*
 * IDLE TIMEOUT. The first is called after rows have come, and the second when the wall clock
 * moves.
 */
void input_watch_for_silence(Input *input);
void input_resume(Input *input);
bool input_tick(Input *input);
int64_t input_next_wake_ns(const Input *input);

#endif
