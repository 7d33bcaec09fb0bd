/* Prepared statements: a tree that is parsed once, its parameters, and the state of its run. */
#ifndef WEIR_ENGINE_PREPARED_PREPARED_H
#define WEIR_ENGINE_PREPARED_PREPARED_H

#include "engine/copy/copy.h"
#include "engine/prepared/inbox.h"
#include "engine/statements/statement.h"
#include "engine/watch/watch.h"

/* A copy of SQL text, which the statements that were prepared from it share. */
typedef struct SharedText {
    size_t holders;
    Script script;
    char bytes[]; /* the script's, and then its name */
} SharedText;

/* What is known of a parameter besides its value. */
typedef struct ParameterSlot {
    uint32_t declared_oid; /* or 0 */
    Type type;             /* as declared, or as found; else TYPE_UNKNOWN */
    Buffer bytes;          /* behind a value that is a long string */
} ParameterSlot;

typedef enum RunState {
    RUN_NONE,
    RUN_PAUSED, /* it has changed nothing so far, and the next step runs it again */
    RUN_ANSWERING,
} RunState;

struct weir_statement {
    weir_session *session;
    weir *engine;
    weir_statement *next; /* in the engine's list */
    weir_statement **link;
    SharedText *text;
    Arena arena; /* has the tree, and the lists of parameters */
    const AstStatement *tree;
    bool is_for_client;

    Parameter *parameters;
    ParameterSlot *slots;
    size_t parameter_count;

    RunState state;
    Work *work;
    CopyInput *copy_input;
    Outcome outcome;
    Inbox inbox;
    QueryWatch *watch; /* or NULL */
    weir_rows rows;
};

/* prepare.c */

/* It may be NULL. */
void shared_text_release(SharedText *text);

/* step.c */

/* Ends its run, with all that it holds. */
void statement_reset(weir_statement *statement);

/* Runs it, or only finds its columns. */
bool statement_run(weir_statement *statement, Parameters parameters, bool only_describes);

#endif
