/* A script that is run again at each start: see `weir_run_script`. */
#ifndef WEIR_ENGINE_DURABLE_SCRIPT_H
#define WEIR_ENGINE_DURABLE_SCRIPT_H

#include "engine/durable/folder.h"

/* One statement of the script. */
typedef struct ScriptLine {
    AstStatementKind kind;
    const char *name; /* of what it is about, or empty */
    uint64_t key;     /* of its text, and unique in the script */
    bool creates;
    bool has_ending; /* the script has more to say of that name, so a CREATE needs a mark too */
} ScriptLine;

struct ScriptRun {
    Arena arena;
    ScriptLine *lines;
    size_t line_count;
    size_t next_line;
    size_t *endings; /* the lines that drop or replace what an earlier one has created */
    size_t ending_count;
    bool has_definitions;

    uint64_t *uncommitted; /* marks */
    size_t uncommitted_count;
    size_t skipped_count;

    uint64_t first_new_id; /* what has a lower one is from an earlier run */
    References edited;     /* the views and functions that it has replaced */
    uint64_t *taken_over;  /* the ids of the continuous queries that it has gone on with */
    size_t taken_over_count;
    bool has_continuous_query;
};

/* script_objects.c */

/* Runs a CREATE, unless what it would make is there. */
bool script_define(const Execution *execution);

/* Answers a query, starts it, or goes on with the one that an earlier run had started. */
bool script_query(const Execution *execution, uint64_t key);

/* Ends the continuous queries of earlier runs that this script no longer has. */
bool script_drop_old_queries(weir *engine);

#endif
