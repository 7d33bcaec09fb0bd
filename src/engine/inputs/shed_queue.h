/*
 * What a shedding source has read, and the engine has not taken yet: rows with their records and
 * the times at which they were read, and between them the malformed records, in the order of input.
 */
#ifndef WEIR_ENGINE_INPUTS_SHED_QUEUE_H
#define WEIR_ENGINE_INPUTS_SHED_QUEUE_H

#include "engine/source.h"
#include "state/row_queue.h"

typedef struct ShedQueue {
    Arena types;
    Arena scratch;
    size_t field_count;
    RowQueue rows;
    RowQueue faults; /* the time of each is the position of the row that comes after it */
    RowBuffer taken; /* of the latest arrival that was given */
    RowBuffer taken_fault;

    int64_t pushed_bytes;  /* of all rows so far */
    int64_t left_bytes;    /* of those that have left */
    int64_t fault_bytes;   /* of the faults that wait */
    uint64_t spared_start; /* the positions of the latest rows that must not be shed */
    uint64_t spared_end;
    uint64_t seed;
} ShedQueue;

/* How to take a step's rows from the front. */
typedef struct Sampling {
    double share; /* each row is kept with this probability, whatever becomes of the others */
    size_t max_rows;
    size_t max_record_bytes; /* the row that passes them is the last */
} Sampling;

/* Allocates nothing. */
void shed_queue_init(ShedQueue *queue, Memory *memory, uint64_t seed);
bool shed_queue_start(ShedQueue *queue, const Field *fields, size_t count);
void shed_queue_release(ShedQueue *queue);

/* Copies the source's latest arrival, which is of rows or of a malformed record. */
bool shed_queue_push(ShedQueue *queue, Source *source, const Arrival *arrival, int64_t now_ns);

/* These two count only rows. */
size_t shed_queue_count(const ShedQueue *queue);
size_t shed_queue_count_before(const ShedQueue *queue, int64_t time_ns);

/* An estimate of the memory that all which waits takes. */
size_t shed_queue_bytes(const ShedQueue *queue);
bool shed_queue_is_empty(const ShedQueue *queue);

/* Whether it has rows that could have waited in their source. No more may be pushed until not. */
bool shed_queue_has_spared_rows(const ShedQueue *queue);

/* The next arrival, which is ARRIVAL_NOTHING only if that leaves the queue empty. */
bool shed_queue_take(ShedQueue *queue, Sampling sampling, Arrival *arrival, size_t *shed_count);

/* Of a row of the latest arrival that was taken. */
Record shed_queue_record(ShedQueue *queue, size_t row);

#endif
