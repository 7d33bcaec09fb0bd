/* The watermark of an event-time input, moved row by row in the order of arrival. */
#ifndef WEIR_DATAFLOW_WATERMARK_H
#define WEIR_DATAFLOW_WATERMARK_H

#include "data/transfer.h"
#include "dataflow/frontier.h"
#include "state/row_table.h"
#include "state/time_heap.h"

#define LATENESS_UNBOUNDED INT64_MAX

typedef struct WatermarkRules {
    int64_t lateness;
    int64_t slack;      /* rows; 0 is no slack */
    RowType group_type; /* of the PER columns; none if the input is one group */
} WatermarkRules;

typedef struct WatermarkGroup {
    TableRow row;
    Time time;
    TimeHeap held;    /* the times of the rows that its slack holds back */
    int64_t heard_ns; /* when its last row came */
    bool is_counted;
} WatermarkGroup;

typedef struct Watermark {
    WatermarkRules rules;
    Memory *memory;
    Frontier frontier;
    Time highest;
    bool is_held;         /* rows do not move it, since some groups have yet to be heard */
    WatermarkGroup whole; /* the one group of an input without PER */
    RowTable groups;
    TimeHeap lowest; /* the counted groups, under times that may lag behind their own */
} Watermark;

bool watermark_init(Watermark *watermark, WatermarkRules rules, Memory *memory);
void watermark_release(Watermark *watermark);

static inline bool watermark_is_late(const Watermark *watermark, Time time)
{
    return time <= watermark->frontier.closed;
}

/*
 * Moves the watermark by the rows from `*row` on, and stops at `count` or at one that is late.
 * `groups` has each row's WatermarkGroup, from the table, if there are groups.
 */
bool watermark_observe(Watermark *watermark, const Time *times, void *const *groups, size_t *row,
                       size_t count, int64_t now_ns);

/* Letting go moves it as far as the rows in between allow. */
void watermark_hold(Watermark *watermark, bool is_held);

/* Moves it at least that far, whatever its rules. */
void watermark_advance(Watermark *watermark, Frontier frontier);

/* Moves it as a row at `time` from every group would. */
void watermark_run_on(Watermark *watermark, Time time);

/*
 * Groups that were last heard at or before `heard_ns` stop counting. Gives the time at which the
 * most silent of the others was heard, or TIME_NEVER.
 */
bool watermark_drop_idle_groups(Watermark *watermark, int64_t heard_ns, int64_t *oldest_ns);

/* Makes every group count as heard at that time. */
void watermark_hear_all(Watermark *watermark, int64_t heard_ns);

/* watermark_transfer.c. A watermark that is read into is fresh. */

bool watermark_transfer(Watermark *watermark, Transfer *transfer, Hasher hasher, Arena *scratch);
void transfer_frontier(Transfer *transfer, Frontier *frontier);

#endif
