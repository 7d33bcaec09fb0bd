/* What the files of this folder share. */
#ifndef WEIR_ENGINE_DURABLE_FOLDER_H
#define WEIR_ENGINE_DURABLE_FOLDER_H

#include "data/transfer.h"
#include "engine/durable/durable.h"
#include "store/store.h"

enum {
    /* Of the entries and the parts. The files around them have a version of their own. */
    CONTENT_VERSION = 5,
    FIRST_VERSION_WITH_SHARING = 2,
    FIRST_VERSION_WITH_CONNECTORS = 4,
};

/* A record of the log is a list of entries. The numbers are part of the format. */
typedef enum EntryKind {
    ENTRY_EVENT,
    ENTRY_STATEMENT,
    ENTRY_ROLLBACK, /* of what the open transaction has created */
    ENTRY_NOTHING,  /* it only shows that the entry before it was carried out to its end */

    /* These are notes on the latest of those. */
    NOTE_COMMIT, /* of what the open transaction has created */
    NOTE_FAILURE,
    NOTE_MARK, /* a script's statement has run */
    NOTE_INFERENCE,
    NOTE_DRAW, /* the results of a volatile call */
    NOTE_TARGET,
    NOTE_STOP,
    NOTE_TENTATIVE_WRITE, /* by the end of a run */
    NOTE_RECEIPT,         /* from a target's peer */
} EntryKind;

enum {
    ENTRY_HEADER_BYTES = 9, /* its kind, and the length of its body in 8 bytes */
};

typedef struct Journal {
    Buffer pending; /* entries that the log has not been given yet */
    Buffer riders;  /* notes that stand or fall with the next commit or statement */
    bool owes_sync;
    bool owes_output_sync; /* for an event, such as a tick, that matters only to an output */
    bool owes_receipt;     /* for an action or a statement, which must not be the last entry */
    bool is_quiet;         /* all has been published, so a read changes nothing */
    bool is_in_statement;
    bool has_entry_for_event; /* the latest that was submitted */
    int64_t synced_ns;
} Journal;

/* The settings that a statement's meaning depends on. */
typedef struct Circumstances {
    const char *time_column;
    AstDuration lateness;
    Emit emit;
    RuleSet disabled_rules;
    bool has_stdin_files;
} Circumstances;

typedef struct Inference {
    InferredField *fields;
    size_t count;
    weir_string position; /* of the source's start, which has the layout that was found */
} Inference;

typedef struct Stop {
    uint64_t query_id;
    const char *cause;
} Stop;

/* The results of volatile calls that wait to be given again. */
typedef struct Draws {
    RowTable keys;
    Arena values;
    size_t waiting_count;
} Draws;

typedef struct Recovery {
    Arena arena;           /* for one entry with its notes, or for one object */
    Buffer held;           /* that entry, until the next shows that its notes are complete */
    bool is_at_last_entry; /* which may not have been carried out to its end */
    bool has_diverged;     /* in this entry, whose further incidents are therefore new */
    bool lacks_stdin_files;
    Inference *inferences;
    size_t inference_count;
    weir_string *targets; /* how each that the statement opens had found its files */
    size_t target_count;
    Stop *stops;
    size_t stop_count;
    Draws draws;
    Buffer tentative_writes; /* the bodies of those notes */
} Recovery;

/* A set of hashes. */
typedef struct Marks {
    uint64_t *items; /* sorted */
    size_t count;
    size_t capacity;
} Marks;

struct Folder {
    Store *store;
    char *path; /* in full */
    weir_handler handler;
    Journal journal;
    Recovery *recovery; /* NULL once that is over */
    Marks marks;

    uint64_t generation;  /* of the latest checkpoint; see Saved */
    uint64_t retry_bytes; /* of log, after a checkpoint has failed */
    bool needs_checkpoint;
    bool defers_ends;
    bool is_catching_up; /* its file sinks may hold more than has been made again so far */
    bool is_mid_file;    /* the run before stopped in a file, where it would not have published */
    bool is_concluding;  /* or concluded */
    bool is_concluded;
    bool only_visits; /* its script is a list of commands, which has no reason to end the inputs */
    bool ends_inputs; /* after the latest checkpoint, so that its sinks had what that gave */
    size_t memory_bytes; /* the limit at that checkpoint */
};

/* folder.c */

bool folder_checkpoint(weir *engine);

/*
 * Whether a transaction has created something, which a rollback could not take out of a checkpoint.
 */
bool folder_has_unsettled_objects(const weir *engine);

/* Fails without a folder. `action` is for the error. */
bool folder_check(weir *engine, const char *action);

/* journal.c */

/* Makes all that has happened durable. A failure breaks the engine. */
bool journal_sync(weir *engine, Error *error);

/* The mark is logged with the next commit or statement, or else by `journal_end_commit`. */
void journal_add_mark(weir *engine, uint64_t mark);
void journal_draw(const Query *query, Batch keys_and_results);

/* As a public call returns. */
void journal_settle(weir *engine);

/* entries.c */

/* Starts an entry at the end of the buffer, and gives what the second needs to complete it. */
size_t entry_begin(Buffer *buffer, EntryKind kind);
void entry_end(Buffer *buffer, size_t start);

/* False at the end of the decoder, or if that fails. */
bool entry_next(Decoder *entries, EntryKind *kind, Decoder *body);

/* When reading, these two set the engine's clocks. */
bool transfer_event(Transfer *transfer, weir *engine, Event *event);

typedef struct LoggedStatement {
    Script script;
    size_t offset;
    bool or_replace; /* these two may be set though the text does not say so */
    bool resets;
    bool is_in_transaction;
    bool is_in_batch;
    int64_t transaction_ns;
    uint64_t mark; /* by which a script knows its continuous query */
    Circumstances circumstances;
} LoggedStatement;

void transfer_statement(Transfer *transfer, weir *engine, LoggedStatement *statement);
void transfer_inference(Transfer *transfer, Inference *inference);
void transfer_stop(Transfer *transfer, Stop *stop);

/* Copies its fields for the input, whose source will start at its position. */
bool input_take_inference(Input *input, Inference known, InferredField **fields, size_t *count);

/* The statement's own lines. `*offset` is where it starts in them. */
Script statement_text(const AstStatement *statement, size_t *offset);

Input *find_input_by_id(const weir *engine, uint64_t id);
Query *find_query_by_id(const weir *engine, uint64_t id);

/* circumstances.c */

Circumstances circumstances_of(const weir *engine);
void transfer_circumstances(Transfer *transfer, Circumstances *circumstances);

/*
 * What is read lasts as long as the engine. If the folder has moved together with the directory
 * that relative paths start from, that is given its new place.
 */
void transfer_paths(Transfer *transfer, weir *engine, const PathRules **paths);

/* A script, with the rules for its paths. */
void transfer_sql(Transfer *transfer, weir *engine, Script *script);

/* By name, so that a rule of a later release stays off for a plan that was made without it. */
void transfer_rules(Transfer *transfer, RuleSet *disabled);

/* Returns those that were in force, for the caller to impose again. */
Circumstances impose_circumstances(weir *engine, Circumstances circumstances);

/* replay.c */

bool replay_log(weir *engine);

/* Has a target that a replayed statement has opened start from how it was found then. */
bool replay_target(weir *engine, Target *target);

/* tentative.c */

bool take_back_tentative_writes(weir *engine);

/* draws.c */

bool draws_init(Draws *draws, Memory *memory);
void draws_release(Draws *draws);
bool draws_add(Draws *draws, Transfer *transfer);

/* marks.c */

bool marks_add(Marks *marks, uint64_t mark, Memory *memory);

/* script_queries.c */

/* Runs a statement as a script's continuous query, which is stored under the mark. */
bool script_start_query(const Execution *execution, uint64_t mark);

#endif
