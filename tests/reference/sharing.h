/*
 * The family `sharing`: an ensemble of overlapping queries that come and go amid the rows.
 *
 * Each query is a scenario of its own, without events. What it should hold is worked out as if it
 * ran alone, from the arrivals that the language gives a query created at that step.
 *
 * On system time the test moves the wall clock, and a tick is a second. Statements run in the
 * middle of a tick, so that the net change over each is what it would be on integer time.
 */
#ifndef REFERENCE_SHARING_H
#define REFERENCE_SHARING_H

#include "trial.h"

enum {
    MAX_MEMBERS = 10,
    MAX_STEPS = 320,
    EARLIEST_TIME = -32, /* no instant is before this, or as late as LATEST_TIME */
    LATEST_TIME = 160
};

/* ---- sharing_steps.c ---- */

/* A materialized view, or a subscription to a query. */
typedef struct Member {
    const char *name;
    bool is_view;
    bool is_reader; /* its only input is the view `base`, with which it is dropped */
    size_t base;
} Member;

typedef enum StepKind {
    STEP_EVENT,
    STEP_TICK, /* of the wall clock */
    STEP_END,  /* of the event's input */
    STEP_CREATE,
    STEP_REPLACE,
    STEP_DROP,
    STEP_WATCH, /* a subscription to a view, which is made again after each restart */
    STEP_READ,
} StepKind;

typedef struct Step {
    StepKind kind;
    Event event;
    size_t member;
    const Scenario *query; /* the member's, from this step on; in a later step, any that it had */
    const struct Sketch *sketch; /* of a new query, unless it is borrowed */
    bool resets;
    unsigned luck; /* decides the restarts before it, which so stay put as other steps are cut */
} Step;

typedef struct Retention {
    int64_t range; /* 0 for none, as with `rows` */
    size_t rows;
} Retention;

typedef struct Ensemble {
    const Scenario *inputs; /* just those, and `until` */
    Retention retentions[MAX_INPUTS];
    bool follows_wall_clock;
    Member members[MAX_MEMBERS];
    size_t member_count;
    Step steps[MAX_STEPS];
    size_t step_count;
    bool is_refused[MAX_STEPS]; /* in the latest run of Weir */
} Ensemble;

Ensemble *make_ensemble(void);

/* ---- sharing_timeline.c: sections 3 and 7 of the language ---- */

/* An instant is open if it is released but not closed. */
typedef struct Clock {
    int64_t released;
    int64_t closed;
} Clock;

/* An input just before a step. */
typedef struct Progress {
    Clock clock;
    int64_t latest; /* of its released rows and its heartbeats */
    bool has_ended;
    size_t held_count; /* of a table's rows */
} Progress;

/* The step after the last ends all inputs. */
typedef struct Timeline {
    const Ensemble *ensemble;
    Event events[MAX_STEPS];       /* with their real times; no input if nothing happens */
    bool finds_key[MAX_STEPS];     /* so it is an UPDATE or a DELETE */
    size_t released_by[MAX_STEPS]; /* this step */
    int64_t ticks[MAX_STEPS + 2];  /* the wall clock's open one */
    Progress progress[MAX_STEPS + 2][MAX_INPUTS];
} Timeline;

/* A query from just before one step until just before another. */
typedef struct Stint {
    const Scenario *query;
    size_t birth;
    size_t end;
} Stint;

const Timeline *timeline_of(const Ensemble *ensemble);
bool is_member_step(const Step *step);
bool is_behind(Clock left, Clock right);

/* Whether RETAIN still has the row of `row_step`, which has been released, before `step`. */
bool is_retained(const Timeline *timeline, size_t row_step, size_t step);

/* The lowest of the inputs' clocks before that step. LATEST_TIME if all have ended. */
Clock clock_of_inputs(const Timeline *timeline, const Scenario *query, size_t step);

/* At the stint's end. A change on system time can have opened the next tick. */
Clock clock_of_stint(const Timeline *timeline, Stint stint);
int64_t latest_of_inputs(const Timeline *timeline, const Scenario *query, size_t step);
const Arrivals *arrivals_in_stint(const Timeline *timeline, Stint stint, size_t id);

/* ---- sharing_course.c ---- */

/* What a query or a view should do, up to some step. */
typedef struct Course {
    const Scenario *query;
    const Change *changes; /* in no order, and not net */
    int64_t first;         /* INT64_MAX if it has had no instant */
    int64_t last;
    int64_t swap;    /* the instant of its latest replacement */
    bool is_settled; /* nothing in its last instant waits for that to close */
    bool is_unsure[LATEST_TIME - EARLIEST_TIME]; /* the language leaves that instant open */
} Course;

/* It is evaluated from `floor` on, if that is before its first instant. */
Course course_of_stint(const Timeline *timeline, Stint stint, int64_t floor);

/* With the replacements that the ensemble does not mark as refused. */
Course course_of(const Timeline *timeline, size_t member, size_t end);
Clock clock_of_member(const Timeline *timeline, size_t member, size_t step);

/* What a subscription to the view gets, if it is made just before that step. */
Course course_from(const Timeline *timeline, size_t member, Course view, size_t step);

/* The step that drops it, or else the one after the end of all inputs. */
size_t end_of_member(const Ensemble *ensemble, size_t member);

/* ---- sharing_changes.c ---- */

void add_instant(Course *course, const Instant *instant);

/* Those from `first` through `last`, of which none then takes effect before `floor`. */
void add_changes(Course *course, const Change *change, int64_t first, int64_t last, int64_t floor);

/* Undoes at `time` those from `first` on. */
void take_back(Course *course, const Change *change, int64_t first, int64_t time);

/* Of the changes from `first` through `last`, at the time `last`. */
Instant net_change(const Change *changes, int64_t first, int64_t last);

void mark_unsure(Course *course, int64_t first, int64_t last);
bool is_unsure_at(const Course *course, int64_t time);

/* ---- sharing_script.c ---- */

const char *input_definitions(const Ensemble *ensemble);

/* Empty if the step has none. It moves `*step` past all the steps that the statement covers. */
const char *statement_at(const Timeline *timeline, size_t *step);

/* For `weir run`, with comments for what that cannot do. */
const char *ensemble_script(const Ensemble *ensemble);

/* ---- sharing_play.c ---- */

/* What one subscription or one read delivered. */
typedef struct Delivery {
    size_t cause; /* the step that asked for it */
    size_t birth; /* a later one, after a restart */
    size_t end;
    bool is_stream;
    Change *changes;
    Change **last_link;
    weir_statement *statement; /* NULL once it has ended */
    struct Delivery *next;
} Delivery;

typedef struct Performance {
    const char *fault; /* an error, an incident or a result of the wrong form; else NULL */
    Delivery *deliveries;
    const char *restarts; /* where they were, as text */
} Performance;

/* Marks in `is_refused` the replacements that Weir refuses. */
Performance play_ensemble(const Timeline *timeline, Settings settings, bool *is_refused);

/* ---- sharing_trial.c ---- */

/* Over all runs of Weir. */
typedef struct Tally {
    size_t accepted_count; /* of replacements without a reset */
    size_t refused_count;
    size_t reset_count;
    size_t compared_instant_count;
    size_t changing_instant_count; /* of those */
    size_t open_instant_count;     /* to which the language gives no single answer */
    size_t compared_read_count;
    size_t open_read_count;
} Tally;

/* As `passes_trial`. It adds to the tally. */
bool passes_rehearsal(Ensemble *ensemble, const Settings *settings, size_t settings_count,
                      Tally *tally, Failure *failure);
void shrink_ensemble(Ensemble *ensemble, Failure *failure);
void print_tally(const Tally *tally);

#endif
