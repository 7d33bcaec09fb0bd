/*
 * Rows and progress on their way to the tasks of other stages.
 *
 *   packet := envelope, (1, port, batch)..., 0, standing, the first instant of each input
 */
#include "engine/hosted/task.h"

enum {
    FULL_PACKET_BYTES = 64 << 10,
    MOST_POSTED_BYTES = 4 << 20,
};

void transfer_envelope(Transfer *transfer, Envelope *envelope)
{
    transfer_unsigned(transfer, &envelope->fingerprint);
    transfer_size(transfer, &envelope->stage);
    transfer_size(transfer, &envelope->sender);
    transfer_size(transfer, &envelope->sender_count);
    transfer_size(transfer, &envelope->receiver);
    transfer_size(transfer, &envelope->receiver_count);
}

void transfer_standing(Transfer *transfer, Standing *standing)
{
    transfer_integer(transfer, &standing->closed);
    transfer_integer(transfer, &standing->reached);
    transfer_flag(transfer, &standing->has_ended);
}

void transfer_input_starts(Transfer *transfer, HostedTask *task)
{
    for (size_t i = 0; i < task->query->plan->planner.input_count; i++) {
        Time start = task->input_starts[i];
        transfer_integer(transfer, &start);
        task->input_starts[i] = time_min(task->input_starts[i], start);
    }
}

static void begin_packet(const HostedTask *task, const Post *post, size_t receiver)
{
    const Job *job = task->engine->job;
    Envelope envelope = {job->recipe.fingerprints[task->query->first_stage + post->stage],
                         task->host.stage,
                         task->host.number,
                         task->host.task_counts[task->host.stage],
                         receiver,
                         post->count};
    Transfer transfer = transfer_to(&post->packets[receiver]);
    buffer_clear(&post->packets[receiver]);
    transfer_envelope(&transfer, &envelope);
}

bool posts_open(HostedTask *task)
{
    Arena *arena = &task->engine->job->arena;
    Ids receivers = task->stage->receivers;
    task->posts = arena_allocate_zeroed(arena, receivers.count, sizeof(Post));
    for (size_t i = 0; task->posts != NULL && i < receivers.count; i++) {
        size_t count = task->host.task_counts[receivers.items[i]];
        Post post = {receivers.items[i], arena_allocate(arena, count * sizeof(Buffer)), count};
        if (post.packets == NULL) {
            return false;
        }
        task->posts[i] = post;
        for (size_t receiver = 0; receiver < count; receiver++) {
            buffer_init(&post.packets[receiver], &task->engine->memory);
            begin_packet(task, &post, receiver);
        }
    }
    return task->posts != NULL;
}

void posts_release(HostedTask *task)
{
    for (size_t i = 0; task->posts != NULL && i < task->stage->receivers.count; i++) {
        for (size_t receiver = 0; receiver < task->posts[i].count; receiver++) {
            buffer_release(&task->posts[i].packets[receiver]);
        }
    }
}

static bool send_packet(HostedTask *task, const Post *post, size_t receiver)
{
    Buffer *packet = &post->packets[receiver];
    Transfer transfer = transfer_to(packet);
    transfer_flag(&transfer, &(bool){false});
    transfer_standing(&transfer, &task->standing);
    transfer_input_starts(&transfer, task);
    if (packet->failed) {
        return false;
    }
    if (!task->host.send(task->host.context, task->query->first_stage + post->stage,
                         first_key_group(receiver, post->count),
                         (weir_string){packet->bytes, packet->length})) {
        return error_set(&task->engine->error, SQLSTATE_CANCELED,
                         "the host has not taken a packet");
    }
    begin_packet(task, post, receiver);
    return true;
}

bool posts_flush(HostedTask *task)
{
    for (size_t i = 0; task->has_news && i < task->stage->receivers.count; i++) {
        for (size_t receiver = 0; receiver < task->posts[i].count; receiver++) {
            if (!send_packet(task, &task->posts[i], receiver)) {
                return false;
            }
        }
    }
    task->has_news = false;
    task->posted_bytes = 0;
    return true;
}

static bool add_rows(HostedTask *task, Buffer *packet, size_t port, const Batch *batch)
{
    size_t before = packet->length;
    Transfer transfer = transfer_to(packet);
    transfer_flag(&transfer, &(bool){true});
    transfer_size(&transfer, &port);
    encode_batch(packet, batch);
    task->posted_bytes += packet->length - before;
    return !packet->failed;
}

/* A counting sort by task: `ends` gets where each one's rows end. */
static uint32_t *sort_by_task(const uint64_t *hashes, size_t count, size_t task_count, size_t *ends,
                              Arena *scratch)
{
    uint32_t *rows = arena_allocate(scratch, count * sizeof *rows);
    size_t sizes[KEY_GROUP_COUNT] = {0};
    for (size_t row = 0; row < count; row++) {
        sizes[task_of_key_group(hashes[row] % KEY_GROUP_COUNT, task_count)]++;
    }
    for (size_t task = 0, start = 0; task < task_count; start += sizes[task++]) {
        ends[task] = start;
    }
    for (size_t row = 0; rows != NULL && row < count; row++) {
        rows[ends[task_of_key_group(hashes[row] % KEY_GROUP_COUNT, task_count)]++] = (uint32_t)row;
    }
    return rows;
}

static bool add_rows_by_key(HostedTask *task, const Post *post, const Fragment *fragment,
                            const Batch *batch)
{
    Arena *scratch = &task->engine->scratch;
    size_t ends[KEY_GROUP_COUNT];
    const uint64_t *hashes = key_group_hashes(batch, fragment->key, scratch);
    const uint32_t *rows =
        hashes == NULL ? NULL : sort_by_task(hashes, batch->count, post->count, ends, scratch);
    bool is_done = rows != NULL;
    for (size_t receiver = 0, start = 0; is_done && receiver < post->count;
         start = ends[receiver++]) {
        Batch own;
        is_done = ends[receiver] == start ||
                  (batch_gather(&own, batch, rows + start, ends[receiver] - start, scratch) &&
                   add_rows(task, &post->packets[receiver], fragment->port, &own));
    }
    return is_done;
}

bool post_rows(void *context, const Batch *batch)
{
    const Runner *runner = context;
    const Fragment *fragment = runner->fragment;
    HostedTask *task = runner->task;
    const Post *post = &task->posts[ids_find(task->stage->receivers, fragment->stage)];
    bool is_by_key = fragment->exchange->addressing == ADDRESS_BY_KEY && post->count > 1;
    ArenaMark mark = arena_mark(&task->engine->scratch);
    bool is_done = !is_by_key || add_rows_by_key(task, post, fragment, batch);
    for (size_t receiver = 0; is_done && !is_by_key && receiver < post->count; receiver++) {
        is_done = add_rows(task, &post->packets[receiver], fragment->port, batch);
    }
    arena_rewind(&task->engine->scratch, mark);
    task->has_news = true;
    bool is_full = task->posted_bytes >= post->count * FULL_PACKET_BYTES ||
                   task->posted_bytes >= MOST_POSTED_BYTES;
    return is_done && (!is_full || posts_flush(task));
}
