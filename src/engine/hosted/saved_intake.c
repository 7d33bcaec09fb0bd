/*
 * The state of a stage that has inputs. Each input stands for a node.
 *
 * A partition's rows that wait for its watermark can wait in any task. So after a change in the
 * number of tasks, each takes some of those, and the lowest of the old watermarks.
 */
#include "engine/hosted/task.h"

enum {
    PART_WAITING,
    PART_TABLE,
    PART_SNAPSHOT,
};

/* What tasks may differ in. */
typedef struct InputMark {
    Frontier frontier;
    Time last_instant;
    bool has_ended;
} InputMark;

static void transfer_mark(Transfer *fields, InputMark *mark)
{
    transfer_frontier(fields, &mark->frontier);
    transfer_integer(fields, &mark->last_instant);
    transfer_flag(fields, &mark->has_ended);
}

/* Only a partitioned stream has several tasks, and none of this means anything to one. */
static bool transfer_rest(Transfer *fields, Intake *intake)
{
    Input *input = intake->input;
    transfer_integer(fields, &input->row_count);
    transfer_flag(fields, &intake->is_sent);
    transfer_buffer(fields, &input->source_position);
    transfer_integer(fields, &input->snapshots.time);
    return watermark_transfer(&input->watermark, fields, input->hasher, &input->engine->scratch);
}

static bool save_table(Saving *saving, const TableStore *table, int part)
{
    SnapshotPart rows = {&saving->keyed, part, {.count = table->column_count > 0}};
    weir *engine = saving->task->engine;
    return table_store_visit(table, engine->settings.batch_rows, snapshot_part_writer(&rows),
                             &engine->scratch);
}

static bool save_rows(Saving *saving, Input *input)
{
    Arena *scratch = &input->engine->scratch;
    RowQueue *waiting = &input->reorder.in_order;
    SnapshotPart rows = {&saving->keyed, PART_WAITING, {.count = waiting->type.count > 0}};
    return reorder_sort(&input->reorder, scratch) &&
           row_queue_visit(waiting, snapshot_part_writer(&rows), scratch) &&
           (!input->schema.is_table || save_table(saving, &input->table, PART_TABLE)) &&
           (input->snapshots.time == TIME_NEVER ||
            save_table(saving, &input->snapshots.rows, PART_SNAPSHOT));
}

bool intakes_save(Saving *saving)
{
    HostedTask *task = saving->task;
    transfer_frontier(saving->fields, &task->engine->sequencer.system_clock);
    transfer_input_starts(saving->fields, task);
    bool is_done = true;
    for (size_t i = 0; is_done && i < task->stage->inputs.count; i++) {
        Input *input = task->intakes[i].input;
        transfer_mark(saving->fields,
                      &(InputMark){input->frontier, input->last_instant, input->has_ended});
        saving->keyed.node = i;
        is_done = transfer_rest(saving->fields, &task->intakes[i]) &&
                  (input->has_ended || save_rows(saving, input));
    }
    return is_done;
}

static void merge_mark(Input *input, InputMark mark, bool is_first)
{
    if (is_first || (input->has_ended && !mark.has_ended)) {
        input->frontier = mark.frontier;
    } else if (!mark.has_ended) {
        input->frontier = frontier_min(input->frontier, mark.frontier);
    }
    input->last_instant = time_max(input->last_instant, mark.last_instant);
    input->has_ended = mark.has_ended && (is_first || input->has_ended);
    input->is_closed = input->has_ended;
}

bool intakes_load_fields(HostedTask *task, Transfer *fields, bool is_first)
{
    transfer_frontier(fields, &task->engine->sequencer.system_clock);
    transfer_input_starts(fields, task);
    bool is_done = true;
    for (size_t i = 0; is_done && i < task->stage->inputs.count; i++) {
        Input *input = task->intakes[i].input;
        InputMark mark;
        transfer_mark(fields, &mark);
        merge_mark(input, mark, is_first);
        is_done = transfer_rest(fields, &task->intakes[i]) &&
                  (input->snapshots.time == TIME_NEVER ||
                   input_init_store(input, &input->snapshots.rows, &input->memory));
        if (task->stage->is_fed) {
            input->watermark.frontier = input->frontier;
        }
    }
    return is_done;
}

bool intakes_load_rows(void *context, size_t node, int part, const Batch *batch)
{
    const HostedTask *task = context;
    Input *input = task->intakes[node].input;
    Arena *scratch = &task->engine->scratch;
    if (part == PART_WAITING) {
        return reorder_admit(&input->reorder, batch, TIME_BEFORE_ALL, input->intake, scratch);
    }

    /* The script has filled such a table again. */
    return input->source == NULL ||
           table_store_add(part == PART_TABLE ? &input->table : &input->snapshots.rows, batch,
                           scratch);
}
