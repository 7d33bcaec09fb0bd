/*
 * An aggregate in C whose state follows its rows, so that no row is kept.
 *
 * A batch is taken group by group. The rows of a group go to the routine in runs, each as long as
 * they have the same weight and no result is wanted between them.
 */
#include "expr/aggregates/routine_aggregate.h"

typedef struct Holder {
    void *state; /* in the heap, while there are rows */
    int64_t row_count;
    uint32_t first_row; /* within a batch, from 1; 0 between batches */
} Holder;

typedef struct Feeding {
    const Accumulation *pass;
    RoutineCall call;
    uint32_t *order;   /* all the rows, group by group */
    uint32_t *changes; /* those of them that change a state */
    size_t change_count;
    weir_argument exposed[WEIR_MAX_ARGUMENTS]; /* of the changes */
    size_t fed_count;
} Feeding;

static Holder *holder_at(const Accumulation *pass, size_t row)
{
    return (Holder *)((char *)pass->groups[row] + pass->state_offset);
}

static size_t state_bytes(const AccumulatorContext *context)
{
    return context->aggregate->routine->code.state_bytes;
}

static bool make_state(const AccumulatorContext *context, Holder *holder)
{
    if (holder->state != NULL) {
        return true;
    }
    holder->state = heap_allocate(context->heap, state_bytes(context));
    return holder->state != NULL && memset(holder->state, 0, state_bytes(context)) != NULL;
}

static void discard_state(const AccumulatorContext *context, void *state)
{
    Holder *holder = state;
    if (holder->state != NULL) {
        heap_free(context->heap, holder->state, state_bytes(context));
    }
    *holder = (Holder){0};
}

static bool changes_state(const Accumulation *pass, size_t row)
{
    return pass->weights[row] != 0 && !vector_is_null(&pass->argument, row);
}

/* Chains each group's rows, and then follows the chains. */
static bool order_by_group(Feeding *feeding)
{
    const Accumulation *pass = feeding->pass;
    uint32_t *next_rows = arena_allocate(pass->arena, pass->count * sizeof(uint32_t));
    feeding->order = arena_allocate(pass->arena, pass->count * sizeof(uint32_t));
    feeding->changes = arena_allocate(pass->arena, pass->count * sizeof(uint32_t));
    if (next_rows == NULL || feeding->order == NULL || feeding->changes == NULL) {
        return false;
    }
    for (size_t row = pass->count; row-- > 0;) {
        Holder *holder = holder_at(pass, row);
        next_rows[row] = holder->first_row;
        holder->first_row = (uint32_t)row + 1;
    }
    size_t count = 0;
    for (size_t row = 0; row < pass->count; row++) {
        Holder *holder = holder_at(pass, row);
        for (uint32_t link = holder->first_row; link != 0; link = next_rows[link - 1]) {
            feeding->order[count++] = link - 1;
            feeding->changes[feeding->change_count] = link - 1;
            feeding->change_count += changes_state(pass, link - 1);
        }
        holder->first_row = 0;
    }
    return true;
}

static bool expose_changes(Feeding *feeding)
{
    const Accumulation *pass = feeding->pass;
    Vector values;
    return feeding->change_count == 0 || pass->context.aggregate->merges_parts ||
           (vector_gather(&values, &pass->argument, feeding->changes, feeding->change_count,
                          pass->arena) &&
            routine_expose_values(&feeding->call, &values, feeding->change_count,
                                  feeding->exposed));
}

static bool merge_run(Feeding *feeding, void *state, size_t start, size_t end)
{
    const Accumulation *pass = feeding->pass;
    void *room = arena_allocate(pass->arena, state_bytes(&pass->context));
    for (size_t i = start; room != NULL && i < end; i++) {
        routine_merge_part(feeding->call.routine, state,
                           vector_at(&pass->argument, feeding->changes[i]), room);
    }
    return room != NULL;
}

/* A retraction's failure is not reported: it was when the row came. */
static bool call_on_run(Feeding *feeding, void *state, size_t start, size_t end, bool adds)
{
    const Accumulation *pass = feeding->pass;
    RoutineCall *call = &feeding->call;
    const weir_routine *code = &call->routine->code;
    routine_call_choose(call, feeding->exposed, start, end - start);
    (adds ? code->add : code->remove)(state, &call->base);
    bool goes_on = !call->is_out_of_memory;
    for (size_t i = start; goes_on && adds && call->failures != NULL && i < end; i++) {
        goes_on = routine_report(pass, routine_call_failure(call, i - start),
                                 series_at(pass->times, feeding->changes[i]));
    }
    return goes_on;
}

/* Feeds the changes that wait before `end`, which have one group and one weight. */
static bool feed_until(Feeding *feeding, size_t end)
{
    const Accumulation *pass = feeding->pass;
    size_t start = feeding->fed_count;
    if (start == end) {
        return true;
    }
    Holder *holder = holder_at(pass, feeding->changes[start]);
    int64_t weight = pass->weights[feeding->changes[start]];
    ArenaMark mark = arena_mark(pass->arena);
    bool is_fed = make_state(&pass->context, holder);
    for (int64_t copies = weight < 0 ? -weight : weight; is_fed && copies > 0; copies--) {
        is_fed = pass->context.aggregate->merges_parts
                     ? merge_run(feeding, holder->state, start, end)
                     : call_on_run(feeding, holder->state, start, end, weight > 0);
        arena_rewind(pass->arena, mark);
    }
    holder->row_count += weight * (int64_t)(end - start);
    if (holder->row_count == 0) {
        discard_state(&pass->context, holder);
    }
    feeding->fed_count = end;
    return is_fed;
}

static bool continues_run(const Feeding *feeding, size_t row)
{
    const Accumulation *pass = feeding->pass;
    size_t first = feeding->changes[feeding->fed_count];
    return pass->groups[first] == pass->groups[row] && pass->weights[first] == pass->weights[row];
}

static bool read_result(Feeding *feeding, size_t row, uint32_t slot, Time report_at)
{
    const Accumulation *pass = feeding->pass;
    const Holder *holder = holder_at(pass, row);
    return holder->state == NULL ? slot_write(pass, slot, value_null())
                                 : routine_write_result(pass, &feeding->call, holder->state, slot,
                                                        report_at, arena_mark(pass->arena));
}

/* A group's result before a row is the one after its previous row, if the batch has that. */
static bool read_before(Feeding *feeding, size_t position)
{
    const Accumulation *pass = feeding->pass;
    size_t row = feeding->order[position];
    if (position == 0 || pass->groups[feeding->order[position - 1]] != pass->groups[row]) {
        return read_result(feeding, row, pass->before[row], TIME_NEVER);
    }
    Vector results = pass->results;
    Value value = vector_get(&results, pass->after[feeding->order[position - 1]]);
    vector_set(&results, pass->before[row], &value);
    return true;
}

static bool accumulate_states(const Accumulation *pass)
{
    Feeding feeding = {.pass = pass};
    routine_call_init(&feeding.call, pass->context.aggregate->routine, pass->arena);
    bool is_done = order_by_group(&feeding) && expose_changes(&feeding);
    bool is_read = pass->after != NULL;
    size_t seen_count = 0;
    for (size_t i = 0; is_done && i < pass->count; i++) {
        size_t row = feeding.order[i];
        is_done = !is_read || pass->before[row] == SCRATCH_SLOT || read_before(&feeding, i);
        if (is_done && changes_state(pass, row)) {
            is_done = continues_run(&feeding, row) || feed_until(&feeding, seen_count);
            seen_count++;
        }
        if (is_done && is_read && pass->after[row] != SCRATCH_SLOT) {
            is_done = feed_until(&feeding, seen_count) &&
                      read_result(&feeding, row, pass->after[row], series_at(pass->times, row));
        }
    }
    return is_done && feed_until(&feeding, seen_count);
}

static void save_state(const AccumulatorContext *context, const void *state, Buffer *buffer)
{
    const Holder *holder = state;
    encode_integer(buffer, holder->row_count);
    if (holder->row_count != 0) {
        Value bytes = value_of_string(holder->state, state_bytes(context));
        encode_value(buffer, type_of(TYPE_BYTEA), &bytes);
    }
}

static bool load_state(const AccumulatorContext *context, void *state, Decoder *decoder)
{
    Holder *holder = state;
    holder->row_count = decode_integer(decoder);
    if (holder->row_count == 0) {
        return true;
    }
    Value bytes = decode_value(decoder, type_of(TYPE_BYTEA));
    if (bytes.as.string.length != state_bytes(context) || !make_state(context, holder)) {
        return false;
    }
    memcpy(holder->state, string_bytes(&bytes.as.string), state_bytes(context));
    return true;
}

Accumulator routine_state_accumulator(void)
{
    return (Accumulator){sizeof(Holder), accumulate_states, save_state, load_state, discard_state};
}
