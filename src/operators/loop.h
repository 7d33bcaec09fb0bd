/* TelegraphCQ's loop: a variable that takes steps, and windows whose ends follow it. */
#ifndef WEIR_OPERATORS_LOOP_H
#define WEIR_OPERATORS_LOOP_H

#include "expr/evaluate.h"

enum {
    MAX_PASSES_AT_ONCE = 1000000, /* with one stamp */
};

/* The columns of a pass. The left and the right end of each window follow them. */
typedef enum PassColumn {
    PASS_NUMBER,
    PASS_VARIABLE,
    PASS_IS_LAST,
    PASS_FIRST_END,
} PassColumn;

/* What is known of one window over all the passes. */
typedef struct WindowCourse {
    Time earliest; /* no pass has a row outside these two */
    Time latest;
    bool moves_forward; /* neither end ever goes back */
    bool only_grows;    /* and the left one stands still */
    int64_t width;      /* these two in ticks, at most; TIME_NEVER if no limit is known */
    int64_t delay;      /* from a row's time to the stamp at which it enters */
} WindowCourse;

/* Its expressions read the variable as their only column. */
typedef struct Loop {
    Type type; /* of the variable, which is stored as an integer */
    int64_t start;
    int64_t step;
    const Expr *condition;   /* may be NULL */
    const Expr *const *ends; /* left and right in turn, in the type of the clock */
    size_t window_count;
    int64_t ticks_per_unit;

    Time first_stamp;   /* TIME_NEVER if it has no pass */
    int64_t stride;     /* about the ticks from one stamp to the next */
    bool shares_stamps; /* two passes may have one */
    WindowCourse *courses;
} Loop;

/* The pass that comes next. It starts as LOOP_BEGINNING. */
typedef struct LoopPosition {
    int64_t number;
    Time stamp; /* of the pass before */
} LoopPosition;

#define LOOP_BEGINNING ((LoopPosition){0, TIME_BEFORE_ALL})

/*
 * Up to `most` passes, each at its stamp: the latest right end so far. There is none if the loop is
 * over. An end that is NULL is an error.
 */
bool loop_evaluate(const Loop *loop, LoopPosition from, size_t most, Batch *passes, Arena *arena,
                   Error *error);

/* The first and the last instant of a window, in a row of such passes. */
Time loop_left_end(const Loop *loop, const Batch *passes, size_t row, size_t window);
Time loop_right_end(const Loop *loop, const Batch *passes, size_t row, size_t window);

#endif
