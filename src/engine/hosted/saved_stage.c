/*
 * The state of a stage that receives.
 *
 * Its operators' rows are saved by the stage's key, whatever their own keys are. After the nodes,
 * a number stands for each port's mailbox, and one more for the final contents.
 */
#include "engine/hosted/task.h"

#include <assert.h>

#include "dataflow/lanes.h"

/* Rows that every task has, or that have no key, are saved by the first alone. */
static bool write_rows(Saving *saving, size_t node, int part, ColumnList key, const Batch *rows)
{
    const HostedTask *task = saving->task;
    bool is_common = key.count == 0 && task->stage->single_reason == NULL;
    Snapshot *snapshot = is_common ? &saving->common : &saving->keyed;
    if (is_common && task->host.number > 0) {
        return true;
    }
    if (key.count == 0 && !is_common) {
        /* Any key will do, and keeps the sections small. */
        key = (ColumnList){.count = rows->column_count > 0};
    }
    snapshot->node = node;
    return snapshot_write(snapshot, part, key, rows);
}

static bool write_operator_rows(void *context, size_t node, int part, const Batch *rows)
{
    Saving *saving = context;
    const Node *saved = &saving->task->runners[0].graph.blueprint.nodes[node];
    ColumnList key = {0};
    ArenaMark mark = arena_mark(saving->keyed.scratch);
    bool is_divided = saving->task->stage->single_reason == NULL && rows->column_count > 0 &&
                      !saved->is_broadcast[node_saved_port(saved, part)];
    bool is_done = !is_divided || node_saved_key(saved, part, rows, &key, saving->keyed.scratch);
    assert(!is_done || !is_divided || key.count > 0);
    is_done = is_done && write_rows(saving, node, part, key, rows);
    arena_rewind(saving->keyed.scratch, mark);
    return is_done;
}

typedef struct WaitingRows {
    Saving *saving;
    size_t node;
    ColumnList key;
} WaitingRows;

static bool write_waiting_rows(void *context, const Batch *rows)
{
    const WaitingRows *waiting = context;
    return write_rows(waiting->saving, waiting->node, 0, waiting->key, rows);
}

static bool save_rows(Saving *saving)
{
    HostedTask *task = saving->task;
    Graph *graph = &task->runners[0].graph;
    Arena *scratch = &task->engine->scratch;
    Snapshot passage;
    snapshot_init(&passage, &task->engine->memory, scratch);
    passage.bypass = (SnapshotReader){write_operator_rows, saving};
    bool is_done = !task->has_started || graph_save(graph, &passage);
    WaitingRows waiting = {saving, .node = graph->blueprint.count};
    BatchVisitor writer = {write_waiting_rows, &waiting};
    for (size_t i = 0; i < task->stage->port_count; i++, waiting.node++) {
        waiting.key = task->stage->ports[i].key;
        for (size_t j = 0; is_done && j < task->mailboxes[i].count; j++) {
            is_done = row_queue_visit(&task->mailboxes[i].queues[j], writer, scratch);
        }
    }
    waiting.key = (ColumnList){0};
    return is_done && (task->query->result->contents == NULL ||
                       netter_read(&task->contents, 0, writer, scratch));
}

/* A sending stage counts as one, since it may have other tasks when this is loaded. */
static void transfer_fields(Transfer *fields, HostedTask *task)
{
    transfer_flag(fields, &task->has_started);
    transfer_integer(fields, &task->closed);
    transfer_standing(fields, &task->standing);
    transfer_input_starts(fields, task);
    for (size_t i = 0; i < task->stage->senders.count; i++) {
        const Sender *sender = &task->senders[i];
        Standing all = standing_of_all(sender->standings, sender->count);
        transfer_standing(fields, &all);
        for (size_t j = 0; transfer_is_reading(fields) && j < sender->count; j++) {
            sender->standings[j] = all;
        }
    }
}

bool stage_save(Saving *saving)
{
    transfer_fields(saving->fields, saving->task);
    return saving->task->standing.has_ended || save_rows(saving);
}

bool stage_load_fields(HostedTask *task, Transfer *fields)
{
    transfer_fields(fields, task);
    return true;
}

bool stage_load_rows(void *context, size_t node, int part, const Batch *batch)
{
    HostedTask *task = context;
    Graph *graph = &task->runners[0].graph;
    size_t node_count = graph->blueprint.count;
    if (node < node_count) {
        return graph_load_node(graph, node, part, batch);
    }
    if (node - node_count < task->stage->port_count) {
        return row_queue_push(&task->mailboxes[node - node_count].queues[0], batch);
    }
    return netter_add(&task->contents, batch, &task->engine->scratch);
}
