/* What the rest of the engine asks of hosted mode. See README.md. */
#ifndef WEIR_ENGINE_HOSTED_HOSTED_H
#define WEIR_ENGINE_HOSTED_HOSTED_H

#include "engine/inputs/input.h"

typedef struct Job Job;

/* It may be NULL. */
void job_free(Job *job);

/* These five do nothing in an engine that is not hosted. */

bool job_check_takes_sql(weir *engine);

/* Each task fills the script's tables for itself, so all must come to the same rows. */
bool job_check_write(const weir *engine, const QueryPlan *plan);

/* Refuses a source that could not be replayed. One that `is_elsewhere` is not to be opened here. */
bool job_check_source(const Input *input, AstName location, bool *is_elsewhere);

/* In a task, the first gives the fields that the second was told of while the job was planned. */
bool job_recall_inference(Input *input, InferredField **fields, size_t *count);
bool job_note_inference(Input *input, const InferredField *fields, size_t count);

/* Takes an appender's rows, whose computed columns have no values yet. */
bool task_feed(Input *input, const Batch *rows);

/* unfit_row.c. An appended row with a value that its column cannot hold is an incident. */

typedef struct UnfitRow UnfitRow;

/* Takes the engine's error, which says why. The value, as it was given, is made to last. */
bool unfit_row_note(UnfitRow **row, const Input *input, size_t field, Type type, Value *value,
                    Arena *arena);
bool unfit_row_report(const UnfitRow *row, Input *input, const Value *values);

/* For a finished plan, in an engine that is not hosted. */
bool explain_stages(weir *engine, QueryPlan *plan, Buffer *text);

#endif
