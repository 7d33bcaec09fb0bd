/* What the rest of the engine knows of shared and adapted plans. README.md has the whole picture.
 */
#ifndef WEIR_ENGINE_SHARING_SHARING_H
#define WEIR_ENGINE_SHARING_SHARING_H

#include "dataflow/router.h"
#include "engine/sequencer.h"
#include "plan/explain.h"
#include "plan/history.h"
#include "plan/sharing/join_group.h"

typedef struct Edit Edit;
typedef struct JoinWatch JoinWatch;
typedef struct Tap Tap;
typedef struct Trunk Trunk;

/* Of a reader whose beginning is like no other's. */
#define UNIQUE_ORIGIN UINT64_MAX

enum {
    REMEMBERED_JOIN_ORDERS = 8,
};

typedef struct JoinChange {
    size_t top;
    uint64_t row;
    JoinOrder order;
} JoinChange;

/* How what a query runs differs from its plan. */
typedef struct Wiring {
    Time sleeps_until; /* only a row that it may pass gives it work before then; or TIME_BEFORE_ALL
                        */
    Edit *edits;
    Arena arena; /* has the blueprint that runs, the list of taps, and the tests of its routes */
    Tap **taps;  /* each is an input of that blueprint, after those of the readers */
    size_t tap_count;
    uint64_t version;

    bool has_settled; /* a review has found nothing more for it, now or later */
    Time joined_at;   /* it has had every row that is later than this */
    Time left_at;     /* it has closed this instant by itself, for its successor; or TIME_NEVER */

    uint64_t fed_rows;
    uint64_t next_look; /* at its joins, in those */
    JoinWatch *watches;
    JoinChange *join_changes; /* a ring, once there is one */
    size_t join_change_count;
} Wiring;

/* An input's side of it. */
typedef struct Fanout {
    Router router;
    FieldSample *samples;
    uint64_t observed_rows; /* these three give its rate in ticks */
    Time first_observed;
    Time last_observed;
    uint64_t run_through; /* the backlog's end when its readers last ran */
    bool is_deferred;
} Fanout;

typedef struct SharingState {
    Trunk *trunks;
    uint64_t last_trunk_number;
    uint64_t next_review; /* by the sequencer's count; UINT64_MAX if none is due */
    uint64_t review_gap;
    bool is_rewiring;     /* so no limit may cut a step off */
    Input *arriving;      /* whose readers may wait for more rows in this event; or NULL */
    Input *last_deferred; /* NULL if no input's readers are waiting so */
} SharingState;

/* schedule.c */

/* Before an event: runs the readers that have waited, unless they can wait on, and reviews. */
bool sharing_before_event(weir *engine, const Event *event);
bool sharing_after_event(weir *engine);

/* Outside an event: has every query take all its rows. With `reviews`, they also share all they
 * can. */
bool sharing_catch_up(weir *engine, bool reviews);

/* Whether the input's readers are better run later, with more rows. If so, they will be. */
bool input_defers_readers(Input *input);

/* review.c */

void sharing_ask_review(weir *engine);
bool sharing_review(weir *engine);

/* routes.c */

/* Enters the query's filters in the predicate indexes, and has their fields sampled. */
bool query_add_routes(Query *query);
void query_remove_routes(Query *query);
void input_observe(Input *input, const Batch *changes);

/* wiring.c */

void wiring_init(Wiring *wiring, Memory *memory);

/* Once its graph is gone. A trunk that nothing taps any more ends with it. */
void query_release_wiring(Query *query);

/* tap.c. Each of these is for all the taps of a query. */

bool taps_start(Query *query, Time first_instant);

/* Runs their trunks as far as the query is about to go. */
bool taps_pull(Query *query, Frontier target, bool publishes);

/* The query's own, or its trunks'. */
Time query_next_wake(const Query *query);
Time query_last_instant(const Query *query, Time now);

/* The state of its trunks: all that it needs of it, or its share among their taps. */
size_t taps_used_bytes(const Query *query, bool are_divided);

/* It changes when its graph is rewired, or when a shared index takes rows over from it. */
uint64_t taps_version(const Query *query);

/* What one tap has for a step. */
typedef struct TapRation {
    Ration ration;
    Weave weave; /* of a window: its removals and its arrivals */
} TapRation;

bool tap_peek(Tap *tap, Time through, size_t max_rows, TapRation *ration);

/* Moves past the rows that the ration has through `time`, and cuts its batch down to those. */
void tap_take(Tap *tap, TapRation *ration, Time time);

/* trunk.c */

/* Whether any has the plan of a query that has ended, and that named a function. */
bool trunks_may_call_routines(const weir *engine);

/* Drops what all taps have read, and stops the members of one that has failed. */
bool trunks_tidy(weir *engine);

void trunks_free_ended(weir *engine);

/* The query itself, or for a trunk any that it runs for. */
Query *query_find_user(Query *query);

/* rehearsal.c */

/* Feeds the query what its trunks would give if they closed the open instant. They do not. */
bool taps_rehearse_close(Query *query);

/* join_watch.c */

/* Between steps: puts its joins in another order, if that would pay. */
bool query_adapt_joins(Query *query);

/* inheritance.c */

/* A part of a view's old query that its new one goes on with. */
typedef struct Heirloom {
    size_t node; /* in the new plan */
    Trunk *trunk;
    bool is_announced; /* what is above it is to be given all that it holds */
    int64_t period;    /* as of the last boundary of this, if it is not 0 */
} Heirloom;

typedef struct Inheritance {
    Heirloom *heirlooms;
    size_t count;
    Past *needs; /* for each input: what is still needed of its history */
} Inheritance;

/* It moves the parts into trunks, which changes nothing for the old query. */
bool inheritance_find(Query *old, QueryPlan *plan, Arena *arena, Inheritance *inheritance);

/* Closes the open instant of the old query, but not that of the parts that go on. */
bool query_bequeath(Query *old, const Inheritance *inheritance);

/* The first is for a query that is set up, and the second for when it has subscribed. */
bool query_inherit(Query *query, const Inheritance *inheritance);
bool query_start_as_heir(Query *query, Time stamp);

/* report.c */

/* Of the operator that does the work of a node of the plan, in the query or in a trunk. */
Measurement query_measure_node(const Query *query, size_t node, size_t *sharer_count);

/* Which operator that is. */
typedef struct NodeWorker {
    uint64_t query_id;
    size_t node;
    bool is_wider; /* it gives other rows than the node would */
} NodeWorker;

NodeWorker query_find_worker(const Query *query, size_t node);

/* For EXPLAIN ANALYZE. The query may be NULL, if the plan was run once. */
const Estimate *query_estimate_so_far(const Query *query, const QueryPlan *plan, Arena *arena);
void query_explain_wiring(const Query *query, const PlanLine *line, Buffer *text);

#endif
