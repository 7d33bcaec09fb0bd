/*
 * What other stages have sent. Each sending task's rows come in time order, and wait in a queue of
 * their own until all senders have closed their instants.
 */
#include "engine/hosted/task.h"

bool mailboxes_open(HostedTask *task)
{
    Arena *arena = &task->engine->job->arena;
    const JobStage *stage = task->stage;
    task->senders = arena_allocate(arena, stage->senders.count * sizeof(Sender));
    task->mailboxes = arena_allocate_zeroed(arena, stage->port_count, sizeof(Mailbox));
    bool is_done = task->senders != NULL && task->mailboxes != NULL;
    for (size_t i = 0; is_done && i < stage->senders.count; i++) {
        size_t count = task->host.task_counts[stage->senders.items[i]];
        Standing *standings = arena_allocate(arena, count * sizeof *standings);
        task->senders[i] = (Sender){stage->senders.items[i], standings, count};
        is_done = standings != NULL;
        for (size_t j = 0; is_done && j < count; j++) {
            standings[j] = STANDING_AT_FIRST;
        }
    }
    for (size_t i = 0; is_done && i < stage->port_count; i++) {
        size_t count = 1 + task->host.task_counts[stage->ports[i].sender];
        RowQueue *queues = arena_allocate(arena, count * sizeof *queues);
        is_done = queues != NULL;
        task->mailboxes[i] = (Mailbox){queues, is_done ? count : 0};
        for (size_t j = 0; is_done && j < count; j++) {
            row_queue_init(&queues[j], stage->ports[i].type, &task->memory);
        }
    }
    return is_done;
}

void mailboxes_release(HostedTask *task)
{
    for (size_t i = 0; task->mailboxes != NULL && i < task->stage->port_count; i++) {
        for (size_t j = 0; j < task->mailboxes[i].count; j++) {
            row_queue_release(&task->mailboxes[i].queues[j]);
        }
    }
}

/* ---- Standings ---- */

static Standing join_standings(Standing all, Standing one)
{
    if (!one.has_ended) {
        all.closed = all.has_ended ? one.closed : time_min(all.closed, one.closed);
    }
    return (Standing){all.closed, time_max(all.reached, one.reached),
                      all.has_ended && one.has_ended};
}

Standing standing_of_all(const Standing *standings, size_t count)
{
    Standing all = {TIME_BEFORE_ALL, TIME_BEFORE_ALL, true};
    for (size_t i = 0; i < count; i++) {
        all = join_standings(all, standings[i]);
    }
    return all;
}

Standing standing_of_senders(const HostedTask *task)
{
    Standing all = standing_of_all(NULL, 0);
    for (size_t i = 0; i < task->stage->senders.count; i++) {
        all = join_standings(all,
                             standing_of_all(task->senders[i].standings, task->senders[i].count));
    }
    return all;
}

/* ---- Packets ---- */

static bool refuse_packet(HostedTask *task)
{
    return error_set(&task->engine->error, SQLSTATE_DATA_CORRUPTED,
                     "a packet is damaged, out of its order, or of another job");
}

static bool check_envelope(HostedTask *task, const Envelope *envelope)
{
    Error *error = &task->engine->error;
    const weir_task *host = &task->host;
    if (envelope->fingerprint != task->fingerprint ||
        ids_find(task->stage->senders, envelope->stage) == NO_COLUMN ||
        envelope->sender >= envelope->sender_count) {
        return refuse_packet(task);
    }
    if (envelope->sender_count == host->task_counts[envelope->stage] &&
        envelope->receiver_count == host->task_counts[host->stage] &&
        envelope->receiver == host->number) {
        return true;
    }
    error_set(error, SQLSTATE_WRONG_STATE,
              "task %zu of %zu has got a packet that task %zu of %zu has sent to task %zu of %zu",
              host->number, host->task_counts[host->stage], envelope->sender,
              envelope->sender_count, envelope->receiver, envelope->receiver_count);
    return error_hint(error, "all tasks must agree on how many each stage has");
}

static bool fits(const Batch *batch, const RowQueue *queue, Standing standing)
{
    Time earliest = row_queue_count(queue) > 0 ? row_queue_time_at(queue, queue->end - 1)
                                               : time_add(standing.closed, 1);
    bool does = batch->count > 0 && batch->column_count == queue->type.count &&
                !standing.has_ended && batch_time(batch, 0) >= earliest &&
                series_never_falls(batch->times, batch->count);
    for (size_t i = 0; does && i < batch->column_count; i++) {
        does = batch->columns[i].values != NULL &&
               type_storage(batch->columns[i].type) == type_storage(queue->type.types[i]);
    }
    return does;
}

static bool take_batch(HostedTask *task, const Envelope *envelope, Standing standing,
                       Transfer *packet)
{
    size_t port;
    Batch batch;
    transfer_size(packet, &port);
    transfer_batch(packet, &batch);
    if (packet->lacks_memory) {
        return false;
    }
    if (transfer_has_failed(packet) || port >= task->stage->port_count ||
        task->stage->ports[port].sender != envelope->stage) {
        return refuse_packet(task);
    }
    RowQueue *queue = &task->mailboxes[port].queues[1 + envelope->sender];
    return fits(&batch, queue, standing) ? row_queue_push(queue, &batch) : refuse_packet(task);
}

bool mailboxes_receive(HostedTask *task, weir_string packet)
{
    Arena *scratch = &task->engine->scratch;
    Transfer transfer = transfer_from(packet.bytes, packet.length, scratch);
    Envelope envelope;
    transfer_envelope(&transfer, &envelope);
    if (!check_envelope(task, &envelope)) {
        return false;
    }
    Standing *standing =
        &task->senders[ids_find(task->stage->senders, envelope.stage)].standings[envelope.sender];
    ArenaMark mark = arena_mark(scratch);
    bool has_rows;
    for (transfer_flag(&transfer, &has_rows); has_rows; transfer_flag(&transfer, &has_rows)) {
        if (!take_batch(task, &envelope, *standing, &transfer)) {
            return false;
        }
        arena_rewind(scratch, mark);
    }
    Standing told;
    transfer_standing(&transfer, &told);
    transfer_input_starts(&transfer, task);
    *standing = (Standing){time_max(standing->closed, told.closed),
                           time_max(standing->reached, told.reached),
                           standing->has_ended || told.has_ended};
    return (!transfer_has_failed(&transfer) && !decoder_has_more(&transfer.input)) ||
           refuse_packet(task);
}

/* ---- Taking rows out ---- */

Time mailboxes_first_time(const HostedTask *task)
{
    Time first = TIME_NEVER;
    for (size_t i = 0; i < task->stage->port_count; i++) {
        for (size_t j = 0; j < task->mailboxes[i].count; j++) {
            const RowQueue *queue = &task->mailboxes[i].queues[j];
            first = time_min(first, row_queue_time_at(queue, queue->head));
        }
    }
    return first;
}

Time mailboxes_last_time(const HostedTask *task)
{
    Time last = TIME_BEFORE_ALL;
    for (size_t i = 0; i < task->stage->port_count; i++) {
        for (size_t j = 0; j < task->mailboxes[i].count; j++) {
            const RowQueue *queue = &task->mailboxes[i].queues[j];
            last = row_queue_count(queue) == 0
                       ? last
                       : time_max(last, row_queue_time_at(queue, queue->end - 1));
        }
    }
    return last;
}

/* By halves, so that a row is copied once for each doubling of the senders. */
static bool merge_strands(const Strand *strands, size_t count, Time through, Batch *merged,
                          Arena *scratch)
{
    if (count == 1) {
        *merged = strands[0].batch;
        merged->count = batch_count_through(merged, through);
        return true;
    }
    Strand first = {0};
    Strand second = {0};
    if (!merge_strands(strands, count / 2, through, &first.batch, scratch) ||
        !merge_strands(strands + count / 2, count - count / 2, through, &second.batch, scratch)) {
        return false;
    }
    if (first.batch.count == 0 || second.batch.count == 0) {
        *merged = first.batch.count > 0 ? first.batch : second.batch;
        return true;
    }
    Weave weave;
    return weave_by_time(&weave, &first, &second, first.batch.count + second.batch.count,
                         scratch) &&
           weave_to_batch(&weave, merged, scratch);
}

static Strand *peek_mailbox(HostedTask *task, const Mailbox *mailbox, Time *reach)
{
    Arena *scratch = &task->engine->scratch;
    size_t max_rows = task->engine->settings.batch_rows * STEP_BATCHES;
    Strand *strands = arena_allocate(scratch, mailbox->count * sizeof *strands);
    for (size_t i = 0; strands != NULL && i < mailbox->count; i++) {
        RowQueue *queue = &mailbox->queues[i];
        if (!row_queue_peek(queue, queue->head, *reach, max_rows, &strands[i], scratch)) {
            return NULL;
        }
        *reach = strands[i].continues ? batch_last_time(&strands[i].batch) - 1 : *reach;
    }
    return strands;
}

bool mailboxes_peek(HostedTask *task, Time *reach, Batch *feeds)
{
    Arena *scratch = &task->engine->scratch;
    size_t count = task->stage->port_count;
    Strand **strands = arena_allocate(scratch, count * sizeof(Strand *));
    bool is_done = strands != NULL;
    for (size_t i = 0; is_done && i < count; i++) {
        strands[i] = peek_mailbox(task, &task->mailboxes[i], reach);
        is_done = strands[i] != NULL;
    }
    for (size_t i = 0; is_done && i < count; i++) {
        is_done = merge_strands(strands[i], task->mailboxes[i].count, *reach, &feeds[i], scratch);
    }
    return is_done;
}

void mailboxes_drop(HostedTask *task, Time through)
{
    for (size_t i = 0; i < task->stage->port_count; i++) {
        for (size_t j = 0; j < task->mailboxes[i].count; j++) {
            RowQueue *queue = &task->mailboxes[i].queues[j];
            if (row_queue_time_at(queue, queue->head) <= through) {
                row_queue_drop(queue, (size_t)(row_queue_find(queue, through + 1) - queue->head));
            }
        }
    }
}

typedef struct InstantFeed {
    Graph *graph;
    size_t port;
    Time instant;
} InstantFeed;

static bool feed_at_instant(void *context, const Batch *batch)
{
    const InstantFeed *feed = context;
    Batch rows = *batch;
    rows.times = (Series){.all = feed->instant};
    return graph_feed(feed->graph, feed->port, &rows);
}

bool mailboxes_feed_instant(HostedTask *task, Time instant)
{
    bool is_done = true;
    for (size_t i = 0; i < task->stage->port_count; i++) {
        InstantFeed feed = {&task->runners[0].graph, i, instant};
        for (size_t j = 0; is_done && j < task->mailboxes[i].count; j++) {
            is_done = row_queue_drain(
                &task->mailboxes[i].queues[j], instant, task->engine->settings.batch_rows,
                (BatchVisitor){feed_at_instant, &feed}, &task->engine->scratch);
        }
    }
    return is_done;
}
