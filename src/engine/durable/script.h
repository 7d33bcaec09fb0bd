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
    bool runs_once;
    bool prepares_write;
    bool empties;    /* a table */
    bool drops_more; /* than that name */
    size_t rollback; /* the line that undoes it, or 0 */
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

    const char *name;
    Marks present;         /* those of its statements so far */
    uint64_t *uncommitted; /* marks */
    size_t uncommitted_count;
    size_t skipped_count;

    uint64_t first_new_id; /* what has a lower one is from an earlier run */
    References edited;     /* the views and functions that it has replaced */
    bool has_continuous_query;
    bool names_files; /* in a query of its own */
};

/* marks.c */

uint64_t mark_for_script(uint64_t hash, const char *script_name);
bool marks_are_equal(uint64_t left, uint64_t right);
bool marks_have(const Marks *marks, uint64_t mark);

/* Of those that this script has left. Returns whether there were any. */
bool marks_forget_others(Marks *marks, const Marks *kept, const char *script_name);

/* script_lines.c */

/* Fills in the run's lines and endings. A script that does not parse changes nothing. */
bool script_list_lines(weir *engine, const Script *script, ScriptRun *run);

/* script_objects.c */

/* Runs a CREATE, unless what it would make is there. */
bool script_define(const Execution *execution);

bool script_creates(const ScriptRun *run, const char *name, size_t first_line);

/* Whether it has replaced a view or a function that the query was planned with. That may be NULL.
 */
bool script_has_edited(const ScriptRun *run, const Query *query);

/* Of the queries that are newer than that id: a file's rows are not read again for them. */
void script_notice_missed_rows(weir *engine, uint64_t last_id);

/* script_queries.c */

/* Answers a query, starts it, or goes on with the one that an earlier run had started. */
bool script_query(const Execution *execution, uint64_t key);

/* Ends the continuous queries of earlier runs that this script no longer has. */
void script_drop_old_queries(weir *engine);

#endif
