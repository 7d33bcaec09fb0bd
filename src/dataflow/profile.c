#include "dataflow/profile.h"
#include "base/steady_clock.h"

bool profile_attach(Blueprint *blueprint, Arena *arena)
{
    Profile profile = {.measurements =
                           arena_allocate_zeroed(arena, blueprint->count, sizeof(Measurement))};
    profile.start_ns = steady_clock_ns();
    blueprint->profile =
        profile.measurements == NULL ? NULL : arena_copy(arena, &profile, sizeof profile);
    return blueprint->profile != NULL;
}

bool profile_copy(Blueprint blueprint, Blueprint measured)
{
    bool is_alike = blueprint.count == measured.count;
    for (size_t i = 0; is_alike && i < blueprint.count; i++) {
        const Node *own = &blueprint.nodes[i];
        const Node *other = &measured.nodes[i];
        is_alike = own->class == other->class && own->input == other->input &&
                   own->consumer == other->consumer;
        blueprint.profile->measurements[i] = measured.profile->measurements[i];
    }
    blueprint.profile->start_ns = measured.profile->start_ns;
    return is_alike;
}

Measurement operator_measure(const Operator *self)
{
    const OperatorClass *class = self->class;
    return (Measurement){self->statistics,
                         .state_rows = class->count_state != NULL ? class->count_state(self) : 0,
                         .state_bytes = memory_used_bytes(&self->memory)};
}

static Measurement *measurement_of(const Operator *self)
{
    return &self->profile->measurements[self->node->position];
}

static Measurement *switch_to(Profile *profile, Measurement *next)
{
    Measurement *previous = profile->running;
    int64_t now_ns = steady_clock_ns();
    if (previous != NULL) {
        previous->time_ns += now_ns - profile->since_ns;
    }
    profile->running = next;
    profile->since_ns = now_ns;
    return previous;
}

Measurement *profile_enter(const Operator *self)
{
    return switch_to(self->profile, measurement_of(self));
}

void profile_leave(const Operator *self, Measurement *caller)
{
    Measurement *peak = switch_to(self->profile, caller);
    Measurement now = operator_measure(self);
    peak->state_rows = now.state_rows > peak->state_rows ? now.state_rows : peak->state_rows;
    peak->state_bytes = now.state_bytes > peak->state_bytes ? now.state_bytes : peak->state_bytes;
}

void profile_collect(const Operator *self)
{
    OperatorStatistics *total = &measurement_of(self)->statistics;
    total->rows_in += self->statistics.rows_in;
    total->rows_out += self->statistics.rows_out;
}
