/*
 * The transactions of another system, of which each is one instant here.
 *
 * All that one read gives is one event, and so costs one sync.
 */
#include "engine/inputs/admission.h"

/* A table must follow its source, so after its load no change is late, whatever time it names. */
static bool mark_revisions(NewRows *part)
{
    const Input *input = part->input;
    if (part->count == 0 || !input->schema.is_table || input->schema.time_kind == TIME_SYSTEM ||
        input->has_peer_time || !input->is_loaded) {
        return true;
    }
    part->are_revisions = series_expand((Series){.all = 1}, part->count, &input->engine->scratch);
    return part->are_revisions != NULL;
}

static bool make_part(const Change *change, NewRows *part)
{
    Input *input = change->owner;
    *part = (NewRows){.input = input};
    if (change->count > 0 && !input->is_closed &&
        !input_arrange_rows(input, change->columns, change->count, part)) {
        return false;
    }
    part->are_from_source = false;
    part->operations = NULL;
    part->are_live = !input->has_peer_time;
    part->weights = (Series){change->weights, 1};
    part->awaits_partitions = change->awaits_partitions;
    part->continues_instant = change->continues_instant;
    part->clears = change->clears && !input->is_closed;
    part->cleared_at = change->cleared_at;
    part->ends_load = change->ends_load;
    part->has_clock = change->has_clock && input->has_peer_time && !input->is_closed;
    part->clock = change->clock;
    part->position = change->position;
    return mark_revisions(part);
}

bool submit_changes(weir *engine, const Change *changes)
{
    size_t count = 0;
    for (const Change *change = changes; change != NULL; change = change->next) {
        count++;
    }
    NewRows *parts = arena_allocate(&engine->scratch, count * sizeof *parts);
    bool is_done = parts != NULL;
    const Change *change = changes;
    for (size_t i = 0; is_done && i < count; i++, change = change->next) {
        is_done = make_part(change, &parts[i]);
        parts[i].next = i + 1 < count ? &parts[i + 1] : NULL;
    }
    is_done = is_done && fill_unchanged_values(changes, parts, &engine->scratch);
    for (size_t i = 0; is_done && i < count; i++) {
        is_done = parts[i].count == 0 || input_complete_rows(&parts[i]);
    }
    return is_done && sequencer_submit(engine, (Event){.kind = EVENT_CHANGES, .rows = parts});
}

/* ---- Carrying them out ---------------------------------------------------------------------- */

typedef struct Clearing {
    const NewRows *part;
    Time stamp;
} Clearing;

static bool keep_rows(void *context, const Batch *rows)
{
    return row_buffer_append(context, rows);
}

static bool remove_rows(void *context, const Batch *stored)
{
    const Clearing *clearing = context;
    Input *input = clearing->part->input;
    const InputSchema *schema = &input->schema;
    Arena *scratch = &input->engine->scratch;
    Batch rows;
    if (!batch_as_changes(&rows, stored, 0, -1, scratch) ||
        !input_spread(input, &rows, &rows, scratch)) {
        return false;
    }
    Time open = time_max(input->last_instant, input->watermark.frontier.closed + 1);
    Value time = value_of_integer(time_max(clearing->part->cleared_at, open));
    Vector *fields = (Vector *)rows.columns;
    for (size_t i = 0; i < schema->column_count; i++) {
        if (fields[i].values == NULL &&
            !vector_of_constant(&fields[i], schema->columns[i].type, &time, rows.count, scratch)) {
            return false;
        }
    }
    return input_admit(&(NewRows){input, rows.count, fields, .weights = rows.weights},
                       clearing->stamp);
}

bool input_clear(const NewRows *part, Time stamp)
{
    Input *input = part->input;
    weir *engine = input->engine;
    size_t piece_rows = engine->settings.batch_rows;
    RowBuffer rows;
    row_buffer_init(&rows, input->released_type, &engine->memory);
    bool is_done = table_store_visit(&input->table, piece_rows, (BatchVisitor){keep_rows, &rows},
                                     &engine->scratch);
    Batch all = row_buffer_view(&rows, 0);
    is_done = is_done && batch_visit_pieces(&all, piece_rows,
                                            (BatchVisitor){remove_rows, &(Clearing){part, stamp}},
                                            &engine->scratch);
    row_buffer_release(&rows);
    return is_done;
}

/* Its tables count as loaded all at once, so no query starts with only some of them. */
static bool conclude_instant(const NewRows *first, const NewRows *end)
{
    for (const NewRows *part = first; part != end; part = part->next) {
        part->input->is_loaded |= part->ends_load;
    }
    for (const NewRows *part = first; part != end; part = part->next) {
        Input *input = part->input;
        if (!input_hold_watermark(input, part->awaits_partitions) ||
            (part->has_clock && !input_advance(input, part->clock)) ||
            (part->ends_load && !queries_run_all(input->engine))) {
            return false;
        }
    }
    return true;
}

static bool apply_instant(const NewRows *first, const NewRows *end)
{
    bool has_rows = false;
    for (const NewRows *part = first; part != end; part = part->next) {
        has_rows |= part->count > 0 || part->clears;
        if (!input_open(part->input)) {
            return false;
        }
    }
    return (!has_rows || inputs_commit(first, end)) && conclude_instant(first, end);
}

bool inputs_apply_changes(const NewRows *parts)
{
    weir *engine = parts->input->engine;
    ArenaMark mark = arena_mark(&engine->scratch);
    for (const NewRows *end; parts != NULL && engine->health == ENGINE_WELL; parts = end) {
        end = parts->next;
        while (end != NULL && end->continues_instant) {
            end = end->next;
        }
        if (!apply_instant(parts, end)) {
            return false;
        }
        arena_rewind(&engine->scratch, mark);
    }
    return true;
}
