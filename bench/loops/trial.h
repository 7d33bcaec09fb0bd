/*
 * A workload is an input in memory, and the sides that are compared on it. A trial is one run of
 * one side: it sets itself up, starts the clock, works through the input, and stops the clock.
 */
#ifndef WEIR_BENCH_LOOPS_TRIAL_H
#define WEIR_BENCH_LOOPS_TRIAL_H

#include <stdio.h>
#include <string.h>

#include <weir.h>

#include "columns.h"

enum {
    MOST_INPUTS = 3,
    MOST_SIDES = 4,
    OUTBOX_BYTES = 512 * 1024,
    PREFETCH_ROWS = 16, /* how far ahead a loop asks for the rows that it has picked */
};

static const int64_t MILLISECOND_US = 1000;
static const int64_t SECOND_US = 1000000;
static const int64_t FIRST_TIME_US = 1704067200000000; /* 2024-01-01 */

/*
 * The consumer of a side's rows, which is the same for Weir and for a loop. It copies each value
 * into an outbox, as a sender would. For a check, it writes lines of text instead.
 */
typedef struct Answer {
    FILE *file; /* NULL when the trial is timed */
    uint64_t row_count;
    size_t used_bytes;
    char outbox[OUTBOX_BYTES];
} Answer;

typedef struct Trial {
    Batches *const *inputs;
    size_t row_count;
    const char *query;
    int64_t parameter;

    weir *engine;
    double wall_seconds;
    double cpu_seconds;
    double median_latency_seconds; /* these two stay 0 unless the side measures them */
    double p99_latency_seconds;
    Answer answer;
} Trial;

typedef struct Side {
    const char *name;
    void (*run)(Trial *trial);
    int64_t parameter;
} Side;

typedef struct Workload {
    const char *name;
    void (*generate)(Batches **inputs, size_t row_count);
    const char *query; /* for sides that several workloads share */
    Side sides[MOST_SIDES];
} Workload;

/* Each list ends in a workload with no name. */
extern const Workload YAHOO_WORKLOADS[];
extern const Workload DQUOB_WORKLOADS[];
extern const Workload THREADS_WORKLOADS[];
extern const Workload LONG_WINDOW_WORKLOADS[];
extern const Workload ONE_ROW_WORKLOADS[];

_Noreturn void fail(const char *message);

/* Zeroed, and never NULL. */
void *allocate(size_t count, size_t size);

void start_clock(Trial *trial);
void stop_clock(Trial *trial);

/* ---- The answer ---------------------------------------------------------------------------- */

void write_int64(FILE *file, int64_t value);
void write_bytes(FILE *file, weir_string value);

/* No value is larger than the outbox. */
static inline void copy_to_outbox(Answer *answer, const void *bytes, size_t length)
{
    size_t start = length > OUTBOX_BYTES - answer->used_bytes ? 0 : answer->used_bytes;
    memcpy(answer->outbox + start, bytes, length);
    answer->used_bytes = start + length;
}

static inline void answer_int64(Answer *answer, int64_t value)
{
    if (answer->file != NULL) {
        write_int64(answer->file, value);
    } else {
        copy_to_outbox(answer, &value, sizeof value);
    }
}

static inline void answer_bytes(Answer *answer, weir_string value)
{
    if (answer->file != NULL) {
        write_bytes(answer->file, value);
    } else {
        copy_to_outbox(answer, value.bytes, value.length);
    }
}

static inline void answer_end_row(Answer *answer)
{
    if (answer->file != NULL) {
        putc_unlocked('\n', answer->file);
    }
    answer->row_count++;
}

/* ---- Weir ---------------------------------------------------------------------------------- */

void require(const Trial *trial, weir_status status);

/* An incident fails the trial. */
void open_engine(Trial *trial);

/* Unless the answer is being checked, later queries compute each change and only count it. */
void only_count_when_timed(const Trial *trial);

/* The rows of its queries go to the answer. */
void execute(Trial *trial, const char *sql);

/* It lasts as long as the engine. */
weir_appender *open_appender(const Trial *trial, const char *input);

void commit_batch(const Trial *trial, weir_appender *appender, const Batches *batches,
                  size_t index);

/* Ends the inputs, stops the clock, and closes the engine. */
void finish_engine(Trial *trial);

/* The whole timed part of a trial whose only stream is its first input. */
void time_stream(Trial *trial, const char *input);

/* ---- Readings: the input of the workloads that have no published one ------------------------ */

enum {
    READING_TIME,
    READING_KEY,
    READING_VALUE,
    READING_COLUMNS
};

#define READING_DECLARATION "(ts TIMESTAMP, k BIGINT, v INTEGER) TIME BY ts"

/* Keys, from 0, and values are uniform. */
typedef struct ReadingShape {
    uint32_t key_count;
    size_t rows_per_instant;
    int64_t step_us; /* from one instant to the next */
    uint64_t seed;
} ReadingShape;

Batches *generate_readings(size_t row_count, ReadingShape shape);

#endif
