#include "state/row_queue.h"

#include <assert.h>

enum {
    CHUNK_ROWS = 2048,      /* a chunk takes no batch that would carry it past this */
    SMALL_CHUNK_ROWS = 128, /* a short queue starts a new one from here on, and so stays small */
    CHUNK_LARGE_BYTES =
        1 << 20, /* nor any once it holds this much, which stays until all of it goes */
};

struct QueueChunk {
    uint64_t start;
    RowBuffer rows;
};

void row_queue_init(RowQueue *queue, RowType type, Memory *memory)
{
    *queue = (RowQueue){.type = type, .memory = memory};
}

static void free_chunk(QueueChunk *chunk)
{
    if (chunk != NULL) {
        row_buffer_release(&chunk->rows);
        memory_free(chunk);
    }
}

void row_queue_release(RowQueue *queue)
{
    for (size_t i = 0; i < queue->chunk_count; i++) {
        free_chunk(queue->chunks[i]);
    }
    free_chunk(queue->spare);
    memory_free(queue->chunks);
    row_queue_init(queue, queue->type, queue->memory);
}

static QueueChunk *chunk_with_room(RowQueue *queue, size_t rows)
{
    QueueChunk *chunk = queue->chunk_count == 0 ? NULL : queue->chunks[queue->chunk_count - 1];
    bool is_mostly_gone = chunk != NULL && chunk->rows.count >= SMALL_CHUNK_ROWS &&
                          chunk->rows.count > 2 * row_queue_count(queue);
    if (chunk != NULL && chunk->rows.count + rows <= CHUNK_ROWS && !is_mostly_gone &&
        holder_bytes(chunk->rows.large_values) < CHUNK_LARGE_BYTES) {
        return chunk;
    }
    if (!memory_reserve(queue->memory, &queue->chunks, &queue->chunk_capacity,
                        queue->chunk_count + 1, sizeof(QueueChunk *))) {
        return NULL;
    }
    chunk = queue->spare;
    queue->spare = NULL;
    if (chunk == NULL) {
        chunk = memory_allocate(queue->memory, sizeof *chunk);
        if (chunk == NULL) {
            return NULL;
        }
        row_buffer_init(&chunk->rows, queue->type, queue->memory);
    }
    chunk->start = queue->end;
    queue->chunks[queue->chunk_count++] = chunk;
    return chunk;
}

bool row_queue_push(RowQueue *queue, const Batch *batch)
{
    assert(queue->loan == NULL);
    if (batch->count == 0) {
        return true;
    }
    QueueChunk *chunk = chunk_with_room(queue, batch->count);
    if (chunk == NULL || !row_buffer_append(&chunk->rows, batch)) {
        return false;
    }
    queue->end += batch->count;
    return true;
}

void row_queue_lend(RowQueue *queue, const Batch *batch)
{
    queue->loan = batch;
    queue->end += batch->count;
}

bool row_queue_end_loan(RowQueue *queue, Arena *arena)
{
    const Batch *loan = queue->loan;
    size_t unread = row_queue_count(queue) < loan->count ? row_queue_count(queue) : loan->count;
    queue->loan = NULL;
    queue->end -= unread;
    Batch rest;
    return unread == 0 || (batch_slice(&rest, loan, loan->count - unread, unread, arena) &&
                           row_queue_push(queue, &rest));
}

static uint64_t loan_start(const RowQueue *queue)
{
    return queue->end - (queue->loan == NULL ? 0 : queue->loan->count);
}

static QueueChunk *chunk_at(const RowQueue *queue, uint64_t position)
{
    size_t low = 0;
    size_t high =
        queue->chunk_count > 1 && position < queue->chunks[1]->start ? 1 : queue->chunk_count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (queue->chunks[middle]->start <= position) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return queue->chunks[low];
}

Time row_queue_time_at(const RowQueue *queue, uint64_t position)
{
    if (position == queue->end) {
        return TIME_NEVER;
    }
    if (position >= loan_start(queue)) {
        return batch_time(queue->loan, position - loan_start(queue));
    }
    const QueueChunk *chunk = chunk_at(queue, position);
    return chunk->rows.times[position - chunk->start];
}

uint64_t row_queue_find(const RowQueue *queue, Time time)
{
    uint64_t low = queue->head;
    uint64_t high = row_queue_time_at(queue, low) >= time ? low : queue->end;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (row_queue_time_at(queue, middle) < time) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

bool row_queue_peek(RowQueue *queue, uint64_t position, Time through, size_t max_rows,
                    Strand *strand, Arena *arena)
{
    *strand = (Strand){0};
    if (position == queue->end) {
        return true;
    }
    bool is_read;
    if (position >= loan_start(queue)) {
        size_t start = position - loan_start(queue);
        is_read =
            batch_slice(&strand->batch, queue->loan, start, queue->loan->count - start, arena);
    } else {
        const QueueChunk *chunk = chunk_at(queue, position);
        is_read = row_buffer_read(&chunk->rows, position - chunk->start, &strand->batch, arena);
    }
    if (!is_read) {
        return false;
    }
    strand->batch.count = strand->batch.count < max_rows ? strand->batch.count : max_rows;
    strand->batch.count = batch_count_through(&strand->batch, through);
    uint64_t next = position + strand->batch.count;
    strand->continues = next < queue->end && row_queue_time_at(queue, next) <= through;
    return true;
}

void row_queue_drop(RowQueue *queue, size_t count)
{
    queue->head += count;
    size_t emptied = 0;
    while (emptied < queue->chunk_count &&
           queue->chunks[emptied]->start + queue->chunks[emptied]->rows.count <= queue->head) {
        free_chunk(queue->spare);
        queue->spare = queue->chunks[emptied++];
        row_buffer_clear(&queue->spare->rows);
    }
    if (emptied > 0) {
        queue->chunk_count -= emptied;
        memmove(queue->chunks, queue->chunks + emptied, queue->chunk_count * sizeof(QueueChunk *));
    }
}

bool row_queue_drain(RowQueue *queue, Time time, size_t piece_rows, BatchVisitor visitor,
                     Arena *arena)
{
    ArenaMark mark = arena_mark(arena);
    while (row_queue_count(queue) > 0 && row_queue_time_at(queue, queue->head) <= time) {
        Strand strand;
        if (!row_queue_peek(queue, queue->head, time, piece_rows, &strand, arena) ||
            !visitor.visit(visitor.context, &strand.batch)) {
            return false;
        }
        row_queue_drop(queue, strand.batch.count);
        arena_rewind(arena, mark);
    }
    return true;
}

bool row_queue_visit(RowQueue *queue, BatchVisitor visitor, Arena *arena)
{
    return row_queue_visit_from(queue, queue->head, CHUNK_ROWS, visitor, arena);
}

bool row_queue_visit_from(RowQueue *queue, uint64_t position, size_t piece_rows,
                          BatchVisitor visitor, Arena *arena)
{
    ArenaMark mark = arena_mark(arena);
    while (position < queue->end) {
        Strand strand;
        if (!row_queue_peek(queue, position, TIME_NEVER, piece_rows, &strand, arena) ||
            !visitor.visit(visitor.context, &strand.batch)) {
            return false;
        }
        position += strand.batch.count;
        arena_rewind(arena, mark);
    }
    return true;
}
