/*
 * What the rest of the engine calls to keep its state in a folder. See README.md here.
 *
 * Without a folder, each of these does nothing and succeeds.
 */
#ifndef WEIR_ENGINE_DURABLE_DURABLE_H
#define WEIR_ENGINE_DURABLE_DURABLE_H

#include "engine/queries/query.h"
#include "engine/statements/statement.h"
#include "engine/target.h"

/* folder.c */

/*
 * As a public call returns: syncs what is owed, and takes a checkpoint if one is due. What the call
 * has committed is durable already, so a failure here is one of the next call.
 */
void folder_settle(weir *engine);

/* Stores the state, and after that nothing more, so that the inputs can end for this run alone. */
bool folder_conclude(weir *engine, bool ends_inputs);

/* Whether they must not even do that, since this run only looks at the folder or adds to it. */
bool folder_is_only_visited(const weir *engine);
void folder_release(weir *engine);

/* Whether an input that is out of rows stays open until the conclusion. */
bool folder_defers_ends(const weir *engine);

/* Makes that so, if there is a folder. */
bool folder_defer_ends(weir *engine);

bool folder_is_recovering(const weir *engine);
bool folder_is_concluded(const weir *engine);

/* Whether the run is ending, and the next will take up what a target has not sent. */
bool folder_keeps_unsent_rows(const weir *engine);

/* Whether publishing must wait for the files that an earlier run had not finished. */
bool folder_holds_publishing(const weir *engine);

/* Once no file has rows to give, and all is published: cuts what sinks hold beyond that. */
bool folder_catch_up(weir *engine);

/* Whether what is being made now is to be stored. */
bool folder_keeps_new_objects(const weir *engine);

/* For a change that the log cannot repeat. */
void folder_require_checkpoint(weir *engine);

bool execute_checkpoint(const Execution *execution);

/* Whether the file is one of the folder's own. */
bool folder_holds_file(const weir *engine, const struct stat *file);

/* exhausted.c */

bool exhausted_inputs_let_go(weir *engine, bool has_live_source);

/* backup.c */

bool execute_backup(const Execution *execution);

/* journal.c */

/* Comes before the event is carried out. After a failure it must not be. */
bool journal_event(weir *engine, const Event *event);

/* Logs a statement that changes the catalog or starts a stored query, and runs it by `body`. */
bool journal_statement(const Execution *execution, bool (*body)(const Execution *execution));

/* What the transaction has created stands or falls with its commit: these come around that. */
void journal_begin_commit(weir *engine);
bool journal_end_commit(weir *engine, bool is_done);
void journal_rollback(weir *engine);

/* Whether incidents must wait, since the log takes no event in the middle of a statement. */
bool journal_is_busy(const weir *engine);

/* Makes the cause of an output durable, before that leaves. */
bool journal_before_output(weir *engine, Error *error);

/* Whether every position that a source is to hear of is durable. */
bool journal_is_durable(const weir *engine);

/* A target's peer has its messages through `sequence`, so a replay need not send those again. */
void journal_receipt(weir *engine, uint64_t target_id, uint64_t sequence);

/* As `journal_before_output`, for an action that cannot be taken back. Unsets `*is_due` if it was
 * taken before. */
bool journal_before_action(weir *engine, bool *is_due);

/* Under `strict` the latest event has stopped the engine, and is to count as never submitted. */
void journal_void_event(weir *engine);

/* tentative.c. Comes before the write. */

bool journal_tentative_write(weir *engine, const TentativeWrite *write);

/* journal.c. These note what a replay could not find out for itself. The target has just been
 * opened. */
bool journal_inference(Input *input, InferredField *fields, size_t count);
bool journal_target(weir *engine, Target *target);
void journal_stop(const Query *query, const char *cause);

/* draws.c. It logs the results of the query's volatile calls, and in recovery gives them again. */

VolatileLog draws_of(Query *query);

/* replay.c */

/* Whether the log has this incident already, or the query's stop. */
bool replay_repeats_incidents(const weir *engine);
bool replay_expects_stop(const Query *query);

/* Something has happened that the log does not have, as under a lower memory limit. */
void replay_diverge(weir *engine);

/* What inference found when the input was first made. Sets `*fields` to NULL if that is unknown. */
bool replay_inference(Input *input, InferredField **fields, size_t *count);

/* Whether a target has failed to open whose sink or rule is known to have been made. */
bool replay_needs_target(const weir *engine);

/* Whether the target that is being opened has been opened before. */
bool replay_knows_target(const weir *engine);

/* Whether `stdin` stood for files then, and does not now. */
bool replay_lacks_stdin_files(const weir *engine);

/* recipe.c */

/* Notes all that a new query's plan was made from, if the query is to be stored. */
bool recipe_write(Query *query, Place place, Delivery delivery);

/* script.c */

bool script_run_statement(const Execution *execution);

#endif
