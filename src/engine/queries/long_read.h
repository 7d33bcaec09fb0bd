/*
 * A one-time query that is too long to keep the engine waiting.
 *
 * All that its graph would be fed is copied, in order, as a recording. Playing that needs only the
 * plan, and so can be done on another thread.
 */
#ifndef WEIR_ENGINE_QUERIES_LONG_READ_H
#define WEIR_ENGINE_QUERIES_LONG_READ_H

#include "engine/queries/query.h"

typedef struct LongRead LongRead;

/* Whether the statement has a slot for work, and the plan needs nothing more of the engine. */
bool long_read_is_possible(const weir *engine, const QueryPlan *plan);

/* Puts it in the slot, and takes over the arena of the finished plan. */
LongRead *long_read_create(weir *engine, QueryPlan *plan, bool sums_instants);

/* These stand for the graph's functions of the same names. */
void long_read_start(LongRead *read, Time first_instant);
bool long_read_feed(LongRead *read, size_t input, const Batch *fields);
bool long_read_advance(LongRead *read, Step step);

/* Appends the answer of the one that is in the slot. */
bool long_read_take_answer(weir *engine, const QueryPlan *plan, RowBuffer *rows);

/* query_answer.c */

/* Collects a one-time query's output as its answer. */
typedef struct Answer {
    RowBuffer *rows;
    bool sums_instants; /* the output is changes, to be summed and sorted */
    Netter contents;
    Arena *scratch;
} Answer;

/* Of the environment, it takes the memory, the scratch and the hasher, and sets the output. */
void answer_init(Answer *answer, const QueryPlan *plan, Environment *environment);

/* Completes its rows if the query is done, and releases it either way. */
bool answer_finish(Answer *answer, bool is_done);

bool report_query_too_large(Error *error);

#endif
