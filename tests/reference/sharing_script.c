/* An ensemble as text. */
#include <inttypes.h>

#include "scratch.h"
#include "script.h"
#include "sharing.h"

/* On the wall clock it ends between the rows of two ticks, whatever nanosecond each was given. */
static const char *retention_clause(const Ensemble *ensemble, Retention retention)
{
    if (retention.rows > 0) {
        return text_of(" RETAIN %zu ROWS", retention.rows);
    }
    if (retention.range > 0 && ensemble->follows_wall_clock) {
        return text_of(" RETAIN %" PRId64 " MILLISECONDS", retention.range * 1000 - 250);
    }
    return retention.range > 0 ? text_of(" RETAIN %" PRId64, retention.range) : "";
}

/* The evaluator takes the wall clock's ticks for a hidden column, of which Weir is not told. */
static Input *as_declared(const Ensemble *ensemble, const Input *input)
{
    Input *declared = allocate_scratch(sizeof(Input));
    *declared = *input;
    declared->timing = ensemble->follows_wall_clock ? TIMED_BY_STATEMENT : input->timing;
    return declared;
}

const char *input_definitions(const Ensemble *ensemble)
{
    const Scenario *inputs = ensemble->inputs;
    const char *text = "";
    for (size_t id = 0; id < inputs->input_count; id++) {
        Node node = {.kind = NODE_INPUT, .input = as_declared(ensemble, inputs->inputs[id])};
        text = text_of("%s%s%s;\n", text, definition_of(inputs, &node),
                       retention_clause(ensemble, ensemble->retentions[id]));
    }
    return text;
}

static const char *feeding_statement(const Timeline *timeline, size_t first, size_t *next)
{
    const Ensemble *ensemble = timeline->ensemble;
    Event event = timeline->events[first];
    const Input *input = event.input;
    if (input == NULL) {
        return "";
    }
    event.input = as_declared(ensemble, input);
    if (timeline->finds_key[first]) {
        return update_or_delete(&event);
    }
    const char *text = insert_or_heartbeat(ensemble->inputs, &event);
    for (; event.row != NULL && !input->is_table && *next < ensemble->step_count; (*next)++) {
        const Event *more = &timeline->events[*next];
        if (more->input != input || !more->shares_statement) {
            break;
        }
        event.row = more->row;
        text = text_of("%s, (%s)", text, record_text(ensemble->inputs, &event));
    }
    return text;
}

const char *statement_at(const Timeline *timeline, size_t *step)
{
    size_t index = (*step)++;
    const Step *own = &timeline->ensemble->steps[index];
    const Member *member = &timeline->ensemble->members[own->member];
    switch (own->kind) {
    case STEP_EVENT:
        return feeding_statement(timeline, index, step);
    case STEP_CREATE:
        return member->is_view ? text_of("CREATE MATERIALIZED VIEW %s AS %s", member->name,
                                         own->query->query->weir)
                               : text_of("SUBSCRIBE %s", own->query->query->weir);
    case STEP_REPLACE:
        return text_of("CREATE OR REPLACE MATERIALIZED VIEW %s AS %s%s", member->name,
                       own->query->query->weir, own->resets ? " WITH RESET" : "");
    case STEP_DROP:
        return member->is_view ? text_of("DROP MATERIALIZED VIEW %s CASCADE", member->name) : "";
    case STEP_WATCH:
        return text_of("SUBSCRIBE %s", member->name);
    case STEP_READ:
        return text_of("SELECT * FROM %s", member->name);
    default:
        return "";
    }
}

static const char *line_at(const Timeline *timeline, size_t *next)
{
    const Ensemble *ensemble = timeline->ensemble;
    size_t index = *next;
    const Step *step = &ensemble->steps[index];
    const char *statement = statement_at(timeline, next);
    if (step->kind == STEP_TICK) {
        return text_of("-- the wall clock passes second %" PRId64, timeline->ticks[index]);
    }
    if (step->kind == STEP_END) {
        return text_of("-- weir_end_input(engine, \"%s\")", step->event.input->name);
    }
    const Member *member = &ensemble->members[step->member];
    if (step->kind == STEP_DROP && !member->is_view) {
        return text_of("-- the subscription %s ends", member->name);
    }
    if (step->kind == STEP_CREATE && !member->is_view) {
        return text_of("/* %s */ %s;", member->name, statement);
    }
    if (step->kind == STEP_REPLACE && ensemble->is_refused[index]) {
        return text_of("-- refused: %s;", statement);
    }
    return statement[0] == '\0' ? "" : text_of("%s;", statement);
}

const char *ensemble_script(const Ensemble *ensemble)
{
    const Timeline *timeline = timeline_of(ensemble);
    const char *text = input_definitions(ensemble);
    for (size_t step = 0; step < ensemble->step_count;) {
        size_t index = step;
        const char *line = line_at(timeline, &step);
        if (line[0] != '\0') {
            text = text_of("%s%s -- step %zu\n", text, line, index);
        }
    }
    return text;
}
