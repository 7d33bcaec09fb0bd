#include "engine/queries/long_read.h"

#include "dataflow/profile.h"
#include "engine/sessions/work.h"

/* The fields of one input that the plan reads. */
typedef struct Track {
    Ids fields;
    size_t field_count; /* read or not */
    RowBuffer rows;
    size_t played_count;
} Track;

/* Rows of a track; or with none, the end of a step. */
typedef struct Cue {
    size_t input;
    size_t count;
    Step step;
} Cue;

struct LongRead {
    Work work;
    Arena plan_arena;
    const QueryPlan *plan;
    Memory memory; /* a root of its own, since a root's large values are for one thread */
    size_t memory_limit;
    Arena arena;
    Arena scratch;
    Environment environment;
    Time first_instant;
    Track *tracks;
    size_t track_count;
    Cue *cues;
    size_t cue_count;
    bool sums_instants;
    RowBuffer answer;
};

/* One in C was promised the caller's thread. */
static bool has_routine(const weir *engine, References used)
{
    for (size_t i = 0; i < used.count; i++) {
        const Definition *definition = catalog_find_definition(&engine->catalog, used.items[i]);
        if (definition != NULL && definition->routine != NULL) {
            return true;
        }
    }
    return false;
}

bool long_read_is_possible(const weir *engine, const QueryPlan *plan)
{
    bool is_possible = engine->work != NULL;
    for (size_t i = 0; is_possible && i < plan->planner.input_count; i++) {
        is_possible = plan->planner.inputs[i]->feeder == NULL;
    }
    return is_possible && !has_routine(engine, plan->survey.all_references) &&
           !has_routine(engine, plan->binder.functions);
}

static bool may_continue(void *context)
{
    LongRead *read = context;
    if (memory_used_bytes(&read->memory) > read->memory_limit) {
        return report_query_too_large(&read->work.error);
    }
    return !atomic_load(&read->work.is_cancelled);
}

static bool play_cue(LongRead *read, Graph *graph, Cue cue)
{
    if (cue.count == 0) {
        return graph_advance(graph, cue.step);
    }
    Track *track = &read->tracks[cue.input];
    Batch rows = row_buffer_view(&track->rows, track->played_count);
    Vector *fields = arena_allocate_zeroed(&read->scratch, track->field_count, sizeof *fields);
    for (size_t i = 0; fields != NULL && i < track->fields.count; i++) {
        fields[track->fields.items[i]] = rows.columns[i];
    }
    track->played_count += cue.count;
    Batch spread = {cue.count, fields, track->field_count, rows.times, rows.weights};
    return fields != NULL && graph_feed(graph, cue.input, &spread);
}

static bool play(Work *work)
{
    LongRead *read = (LongRead *)work;
    Time *starts = arena_allocate(&read->arena, read->track_count * sizeof *starts);
    if (starts == NULL) {
        return false;
    }
    for (size_t i = 0; i < read->track_count; i++) {
        starts[i] = read->first_instant;
    }
    read->environment.input_starts = starts;
    Answer answer = {&read->answer, .sums_instants = read->sums_instants};
    answer_init(&answer, read->plan, &read->environment);
    Graph graph;
    bool is_done = graph_init(&graph, read->plan->blueprint, &read->environment) &&
                   graph_start(&graph, read->first_instant);
    for (size_t i = 0; is_done && i < read->cue_count; i++) {
        arena_clear(&read->scratch);
        is_done = play_cue(read, &graph, read->cues[i]);
    }
    graph_release(&graph);
    for (size_t i = 0; i < read->track_count; i++) {
        row_buffer_release(&read->tracks[i].rows);
    }
    return answer_finish(&answer, is_done);
}

static void release(Work *work)
{
    LongRead *read = (LongRead *)work;
    for (size_t i = 0; i < read->track_count; i++) {
        row_buffer_release(&read->tracks[i].rows);
    }
    row_buffer_release(&read->answer);
    arena_release(&read->scratch);
    arena_release(&read->arena);
    arena_release(&read->plan_arena);
}

static const WorkClass LONG_READ = {sizeof(LongRead), play, release};

static bool note_scanned_fields(LongRead *read, const Plan *node)
{
    for (size_t i = 0; node->kind == PLAN_SCAN && i < node->fields.count; i++) {
        Ids *fields = &read->tracks[node->input].fields;
        size_t field = node->fields.items[i];
        if (ids_find(*fields, field) == NO_COLUMN &&
            !arena_append(&read->arena, &fields->items, &fields->count, &field, sizeof field)) {
            return false;
        }
    }
    for (size_t i = 0; i < plan_input_count(node->kind); i++) {
        if (!note_scanned_fields(read, node->inputs[i])) {
            return false;
        }
    }
    return true;
}

static bool make_tracks(LongRead *read)
{
    const Planner *planner = &read->plan->planner;
    read->tracks = arena_allocate_zeroed(&read->arena, planner->input_count, sizeof(Track));
    if (read->tracks == NULL || !note_scanned_fields(read, read->plan->root)) {
        return false;
    }
    for (; read->track_count < planner->input_count; read->track_count++) {
        const Input *input = input_of(planner->inputs[read->track_count]);
        Track *track = &read->tracks[read->track_count];
        Type *types = arena_allocate(&read->arena, track->fields.count * sizeof *types);
        if (types == NULL) {
            return false;
        }
        for (size_t i = 0; i < track->fields.count; i++) {
            types[i] = input_field_type(input, track->fields.items[i]);
        }
        track->field_count = input_field_count(input);
        row_buffer_init(&track->rows, (RowType){types, track->fields.count}, &read->memory);
    }
    return true;
}

LongRead *long_read_create(weir *engine, QueryPlan *plan, bool sums_instants)
{
    LongRead *read = (LongRead *)work_create(engine, &LONG_READ);
    if (read == NULL) {
        return NULL;
    }
    read->plan = plan;
    read->plan_arena = *plan->planner.arena;
    arena_init(plan->planner.arena, read->plan_arena.memory);
    read->sums_instants = sums_instants;
    read->memory_limit = engine->settings.memory_bytes;
    memory_init_root(&read->memory, engine->memory.allocator);
    arena_init(&read->arena, &read->memory);
    arena_init(&read->scratch, &read->memory);
    row_buffer_init(&read->answer, plan->blueprint.nodes[plan->blueprint.count - 1].output,
                    &read->memory);
    read->environment = (Environment){
        .memory = &read->memory,
        .scratch = &read->scratch,
        .hasher = engine_hasher(engine),
        .batch_rows = engine->settings.batch_rows,
        .failures = failure_handler_that_stops(&read->work.error),
        .error = &read->work.error,
        .adaptation = engine->settings.adaptation,
        .finds_every_failure = true,
        .may_continue = may_continue,
        .context = read,
    };
    return make_tracks(read) ? read : NULL;
}

void long_read_start(LongRead *read, Time first_instant)
{
    read->first_instant = first_instant;
}

static bool add_cue(LongRead *read, Cue cue)
{
    return arena_append(&read->arena, &read->cues, &read->cue_count, &cue, sizeof cue);
}

bool long_read_feed(LongRead *read, size_t input, const Batch *fields)
{
    Track *track = &read->tracks[input];
    Batch picked;
    arena_clear(&read->scratch);
    return fields->count == 0 || (batch_pick_columns(&picked, fields, track->fields.items,
                                                     track->fields.count, &read->scratch) &&
                                  row_buffer_append(&track->rows, &picked) &&
                                  add_cue(read, (Cue){.input = input, .count = fields->count}));
}

bool long_read_advance(LongRead *read, Step step)
{
    return add_cue(read, (Cue){.step = step});
}

bool long_read_take_answer(weir *engine, const QueryPlan *plan, RowBuffer *rows)
{
    LongRead *read = (LongRead *)*engine->work;
    if (!work_take_outcome(engine, &read->work)) {
        return false;
    }
    bool fits = read->answer.type.count == rows->type.count;
    for (size_t i = 0; fits && i < rows->type.count; i++) {
        fits = type_equals(read->answer.type.types[i], rows->type.types[i]);
    }
    if (!fits) {
        error_set(&engine->error, SQLSTATE_WRONG_STATE,
                  "the columns of what the statement reads have changed while it ran");
        return error_hint(&engine->error, "run it again");
    }
    if (plan->is_profiled && !profile_copy(plan->blueprint, read->plan->blueprint)) {
        error_set(&engine->error, SQLSTATE_WRONG_STATE, "the plan has changed while it ran");
        return error_hint(&engine->error, "run it again");
    }
    Batch answer = row_buffer_view(&read->answer, 0);
    return answer.count == 0 || row_buffer_append(rows, &answer);
}
