/* The one point that all that is not deterministic passes, and that gives it its order. */
#ifndef WEIR_ENGINE_SEQUENCER_H
#define WEIR_ENGINE_SEQUENCER_H

#include <weir.h>

#include "base/wall_clock.h"
#include "dataflow/frontier.h"

typedef struct Input Input;
typedef struct NewRows NewRows;
typedef struct Query Query;

enum {
    /* With a tick between any two stamps, [NOW] does not depend on how close together rows came. */
    STAMP_SPACING_NS = 2,
};

/* The numbers of those that are logged are part of the stored format. */
typedef enum EventKind {
    EVENT_ROWS,     /* from a source */
    EVENT_COMMIT,   /* rows from the application, for any number of inputs */
    EVENT_INCIDENT, /* one was raised outside any other event */
    EVENT_HEARTBEAT,
    EVENT_END,  /* of an input */
    EVENT_TICK, /* the wall clock has moved; the input, if there is one, has had its first load */
    EVENT_PUBLISH, /* nothing more has come: show what is known of the open instants */
    EVENT_READ,    /* the same, for just the view that is the input */
    EVENT_RESUME,  /* a folder has been opened: no input counts as silent for the time between */
    EVENT_CHANGES, /* transactions from a source, for any number of inputs */
    EVENT_LAST_LOGGED = EVENT_CHANGES,

    /* These are steps of a statement, which is logged as a whole, or of a passing subscriber. */
    EVENT_SUBSCRIBE, /* a query, and the subqueries listed after it, begin to read */
    EVENT_HAND_OVER, /* a query is about to be replaced */
    EVENT_CLOSE,     /* of the system instant that was held open */

    /* These change no result. */
    EVENT_CATCH_UP, /* readers that were waiting for more rows run */
    EVENT_REVIEW,   /* the same, and then queries share what they can */
} EventKind;

typedef struct Event {
    EventKind kind;
    Input *input;
    const NewRows *rows;
    Time time; /* of a heartbeat */
    Query *query;
    weir_string position; /* that the input's source has reached with it; may be empty */
} Event;

typedef struct Sequencer {
    WallClock wall_clock;
    uint64_t event_count;
    int64_t now_ns;        /* the wall clock at the latest event; never goes back */
    Frontier system_clock; /* closed at the latest stamp, except while its rows are released */
    bool holds_instant;    /* views are being replaced, all at one instant */
    bool has_unpublished;
    bool is_pinned; /* the wall clock stands still, as it must for what the log is to repeat */
    bool is_in_event;
} Sequencer;

void sequencer_init(Sequencer *sequencer, WallClock wall_clock);

/* Numbers the event, and carries it out with all that follows from it. */
bool sequencer_submit(weir *engine, Event event);

/* Submits EVENT_PUBLISH, unless that was the latest event. */
bool sequencer_publish(weir *engine);

/* Within an event: runs every query as far as its clock allows. */
bool queries_run_all(weir *engine);

/* The wall clock, for a statement that asks for it. It never goes back. */
int64_t sequencer_read_clock(Sequencer *sequencer);

/* The instant that is held open; or else a system time later than any so far. The ones after it are
 * free too. */
Time sequencer_stamp(const Sequencer *sequencer);

/*
 * The nanoseconds until a tick has something to do: 0 if it has now, TIME_NEVER if it never will.
 */
int64_t sequencer_time_to_tick(weir *engine);

#endif
