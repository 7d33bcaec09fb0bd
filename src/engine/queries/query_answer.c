#include "engine/queries/long_read.h"

static bool collect(void *context, const Batch *batch)
{
    return row_buffer_append(context, batch);
}

static bool add_to_contents(void *context, const Batch *batch)
{
    Answer *answer = context;
    Batch timeless = *batch;
    timeless.times = (Series){0};
    return netter_add(&answer->contents, &timeless, answer->scratch);
}

void answer_init(Answer *answer, const QueryPlan *plan, Environment *environment)
{
    answer->scratch = environment->scratch;
    netter_init(&answer->contents, answer->rows->type, plan->order, environment->hasher,
                environment->batch_rows, environment->memory);
    environment->output = answer->sums_instants ? (BatchVisitor){add_to_contents, answer}
                                                : (BatchVisitor){collect, answer->rows};
}

bool answer_finish(Answer *answer, bool is_done)
{
    is_done = is_done && (!answer->sums_instants ||
                          netter_read(&answer->contents, 0, (BatchVisitor){collect, answer->rows},
                                      answer->scratch));
    netter_release(&answer->contents);
    return is_done;
}

bool report_query_too_large(Error *error)
{
    error_set(error, SQLSTATE_OUT_OF_MEMORY, "the query needs more than the memory limit");
    return error_hint(error, "raise the limit");
}
