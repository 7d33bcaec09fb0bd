/* The end of inputs. */
#include "engine/durable/durable.h"
#include "engine/inputs/shedder.h"
#include "engine/statements/transaction.h"

static bool end_one(Input *input)
{
    return input == NULL || input->has_ended ||
           sequencer_submit(input->engine, (Event){.kind = EVENT_END, .input = input});
}

static void roll_back_what_is_open(weir *engine)
{
    if (engine->session->transaction.is_open) {
        engine_notice(engine, "end it with COMMIT",
                      "the input has ended inside a transaction, which is rolled back");
        transaction_roll_back(engine);
    }
}

/* What a query feeds ends with that query. The incidents end last, since any end can raise one. */
bool engine_end_inputs(weir *engine, bool also_sources)
{
    if (folder_is_only_visited(engine)) {
        return sequencer_publish(engine);
    }
    engine->inputs_are_closed = true;
    engine->is_finishing |= also_sources;
    for (Input *input = engine->inputs; input != NULL; input = input->next) {
        bool is_fed = input->schema.is_derived || input == engine->incidents.stream ||
                      (input->source != NULL && !input->is_exhausted && !also_sources);
        if (!is_fed && !end_one(input)) {
            return false;
        }
    }
    bool has_query_without_input = false;
    for (const Query *query = engine->queries; query != NULL; query = query->next) {
        has_query_without_input |= query->input_count == 0 && !query->has_ended;
    }
    return (!has_query_without_input || sequencer_submit(engine, (Event){.kind = EVENT_PUBLISH})) &&
           (!also_sources || end_one(engine->incidents.stream));
}

static bool end_input(weir *engine, const char *name)
{
    Input *input = input_find_open(engine, (AstName){.text = name});
    return input != NULL && sequencer_submit(engine, (Event){.kind = EVENT_END, .input = input}) &&
           sequencer_publish(engine);
}

weir_status weir_end_input(weir *engine, const char *name)
{
    if (!engine_enter(engine)) {
        return WEIR_ERROR;
    }
    if (name != NULL) {
        return engine_leave(engine, end_input(engine, name));
    }
    roll_back_what_is_open(engine);
    return engine_leave(engine, folder_defer_ends(engine) || engine_end_inputs(engine, false));
}

/* An incident that stops the engine halfway is reported, but the other inputs still end. */
weir_status weir_finish(weir *engine)
{
    if (!engine_enter(engine)) {
        return WEIR_ERROR;
    }
    atomic_store(&engine->is_interrupted, false);
    roll_back_what_is_open(engine);
    bool is_done = inputs_report_shedding(engine) && folder_conclude(engine, true) &&
                   engine_end_inputs(engine, true);
    if (!is_done && engine->health == ENGINE_STOPPED) {
        engine_end_inputs(engine, true);
    }
    for (Query *query = engine->queries; query != NULL; query = query->next) {
        query_end(query);
    }
    return engine_leave(engine,
                        is_done ? engine_check_interrupt(engine) : engine_refuse_input(engine));
}
