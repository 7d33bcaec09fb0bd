/* What an input owes the peer of its remote source. */
#include "engine/durable/durable.h"

void input_owe_acknowledgement(Input *input)
{
    if (input->source != NULL && input->source->class->acknowledge != NULL) {
        input->owes_acknowledgement = true;
        input->engine->owes_acknowledgements = true;
    }
}

void inputs_acknowledge(weir *engine)
{
    if (!engine->owes_acknowledgements || !journal_is_durable(engine)) {
        return;
    }
    engine->owes_acknowledgements = false;
    for (Input *input = engine->plain_inputs; input != NULL; input = input->next_plain) {
        const Buffer *position = &input->source_position;
        if (input->owes_acknowledgement && input->source_is_started) {
            input->source->class->acknowledge(input->source, position->bytes, position->length);
        }
        input->owes_acknowledgement = false;
    }
}

/* After a conclusion it is only this run that is done with the input. */
void input_forget_source(Input *input)
{
    weir *engine = input->engine;
    Source *source = input->source;
    if (source == NULL || source->class->forget == NULL || replay_repeats_incidents(engine) ||
        (input->is_stored && (folder_is_concluded(engine) || engine->health == ENGINE_BROKEN))) {
        return;
    }
    const Buffer *position = &input->source_position;
    Error failure;
    error_clear(&failure);
    bool is_forgotten =
        journal_before_output(engine, &failure) &&
        (input->source_is_started || position->length == 0 ||
         source->class->seek(source, position->bytes, position->length, &failure)) &&
        source->class->forget(source, &failure);
    if (!is_forgotten) {
        engine_notice(engine, failure.hint, "\"%s\" is gone, but its peer has not been told: %s",
                      input->schema.name, failure.message);
    }
}

bool input_report_connection(const Input *input, RemoteStatus *status)
{
    if (!source_is_remote(input->source)) {
        return false;
    }
    input->source->class->report(input->source, status);
    if (input->source_has_failed || input->is_closed) {
        status->state = input->is_closed ? "closed" : "failed";
    } else if (!input->source_is_started) {
        status->state = "idle";
    }
    return true;
}
