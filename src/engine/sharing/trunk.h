/* Trunks, and the taps and other edits of a query: what the files of this folder share. */
#ifndef WEIR_ENGINE_SHARING_TRUNK_H
#define WEIR_ENGINE_SHARING_TRUNK_H

#include "dataflow/succession.h"
#include "engine/queries/query.h"

/* A window by count takes the copies of a row one at a time. */
typedef struct Tally {
    int64_t held;
    int64_t taken; /* of the row at the tap's position */
    int64_t spent; /* of the row at its expiry */
} Tally;

/*
 * A cursor in a trunk's log. That of a window has a second one, which trails it:
 *
 *   log:  ... expiry ..[ the rows in the window ].. position ... end
 */
struct Tap {
    Query *member;
    Trunk *trunk;
    size_t number; /* among the trunk's */
    size_t node;   /* that it stands for, in the member's plan */
    TapKind kind;
    uint64_t position;
    uint64_t expiry;
    int64_t ticks; /* of a window by time */
    int64_t rows;  /* of a window by count */
    Tally tally;
    Route route;
    Tap *understudy; /* NULL, or on a trunk that is to take over from this one: see narrowing.c */
};

struct Edit {
    Edit *next;
    Arena arena;
    Graft graft;
    Tap tap;          /* it has no trunk if the graft joins in another order */
    JoinGroup *group; /* of such a graft */
};

/*
 * A part of a plan that runs once for several queries. It is a query with no clock of its own, and
 * goes as far as the furthest of its members has pulled it.
 */
struct Trunk {
    Query query;
    Trunk *next;
    Query *host; /* that holds its plan, and may have ended */
    size_t root;

    Memory log_memory;
    RowQueue log;         /* of its output, until every tap has passed it */
    uint64_t needed_rows; /* of the log: the sum over its taps, when it was last trimmed */
    Router router;
    Tap **taps;
    size_t tap_count;
    size_t tap_capacity;
    size_t window_count; /* of those */

    SharedIndex *index; /* NULL unless joins read its output so */
    uint64_t absorbed;  /* the position in the log up to which the index has it */
    SliceSpec slicing;  /* of a root that is a slice */
    CutsList cuts;

    Saved saved_log;
    Saved saved_index;

    Query *puller;
    Time last_window_end; /* of those that it had to close when its inputs had ended */
    bool is_published;
    bool is_bequeathed;
    bool is_understudy; /* it runs, but nothing takes its output yet */
    bool is_retiring;   /* its taps have those */
    bool has_failed;
};

/* The oldest row of the log that it has yet to read, or to take back. */
static inline uint64_t tap_oldest_position(const Tap *tap)
{
    return tap->kind == TAP_WINDOW ? tap->expiry : tap->position;
}

/* What the query runs of its plan. */
static inline Subplan query_subplan(const Query *query)
{
    return (Subplan){query->plan,
                     query->trunk != NULL ? query->trunk->root : query->plan->blueprint.count - 1};
}

static inline Subplan trunk_subplan(const Trunk *trunk)
{
    return query_subplan(&trunk->query);
}

/* trunk.c */

/*
 * For a part of the model's plan, with readers that are attached as new ones, and no graph yet.
 * It ends if it has no tap when the public call returns.
 */
Trunk *trunk_create(Query *model, size_t root);
bool trunk_add_index(Trunk *trunk);
void trunk_end_if_unused(Trunk *trunk);

bool trunk_add_tap(Trunk *trunk, Tap *tap);
void trunk_remove_tap(Tap *tap);

bool trunk_start(Trunk *trunk, Time first_instant);
bool trunk_pull(Trunk *trunk, Frontier target, bool publishes);

/* Its memory, if its log began at that position. */
size_t trunk_used_bytes(const Trunk *trunk, uint64_t position);

/* A visitor, whose context is the trunk. */
bool trunk_index_rows(void *context, const Batch *changes);

/* tap.c */

bool tap_pull(Tap *tap, Frontier target, bool publishes);

/* window_tap.c */

bool window_peek(Tap *tap, Time through, size_t max_rows, TapRation *ration);

/* The ration's batch has been cut down to `time`. */
void window_take(Tap *tap, const TapRation *ration, Time time);

/* The rows that are in the window, oldest first. */
bool window_visit(const Tap *tap, BatchVisitor visitor);

/* wiring.c */

Edit *query_find_edit(const Query *query, size_t node);

/* The topmost node that does the work of that one of its plan. Its index is NO_NODE if none does.
 */
GraphNode query_find_node(const Query *query, size_t node);

/* Whether it could give that node to a trunk, or take it from one. */
bool query_can_part_with(const Query *query, size_t node);

/* Neither is in force until the query is rewired. A tap starts at the end of the log. */
Edit *query_add_tap(Query *query, size_t node, Trunk *trunk, TapKind kind);
Edit *query_add_join_order(Query *query, size_t top, const JoinOrder *order);

/*
 * Builds the graph that the edits call for. Each operator keeps its state, or gets that of its like
 * in `donor`, which may be NULL. Edits that a later one covers are freed.
 */
bool query_rewire(Query *query, Graph *donor);

/* merge.c */

/* Moves a part of a running query into a trunk, which the query then taps. */
Trunk *query_extract(Query *query, size_t node, TapKind kind);

/* A node that a query runs. */
typedef struct Part {
    Query *query;
    size_t node;
} Part;

static inline Subplan part_subplan(Part part)
{
    return (Subplan){part.query->plan, part.node};
}

/* The n of the `[ROWS n]` that it is the input of, or else 0. */
static inline int64_t part_window_rows(Part part)
{
    size_t consumer = subplan_node(part_subplan(part))->consumer;
    return consumer == NO_NODE ? 0 : node_window_rows(&part.query->plan->blueprint.nodes[consumer]);
}

static inline bool part_is_trunk(Part part)
{
    return part.query->trunk != NULL && part.query->trunk->root == part.node;
}

/* How it could take that node from a trunk now. A window by count shares only from its start. */
TapKind part_tap_kind(Part part);

/* Has the first take its rows from the second, with which it agrees. Returns the trunk. */
Trunk *parts_merge(Part wanted, Part offered, TapKind kind);

/* readiness.c */

typedef enum Readiness {
    READY_NOW,
    READY_LATER,
    READY_NEVER,
} Readiness;

/* Whether its wiring may be changed at all. */
bool query_takes_part(const Query *query);

/* It has nothing to do before the clock passes `now`, and neither have its trunks. */
bool query_is_at_rest(const Query *query, Frontier now);

/* Equal for queries that go by one clock. */
Digest query_clock_digest(const Query *query);

/* Whether a query may give its parts to trunks, which a folder may then have to store. */
bool query_can_host(const Query *query);

/* Whether the two would make the same changes from now on. */
bool parts_find_readiness(Part wanted, Part offered, const Derivation *derivation, TapKind kind,
                          Readiness *readiness);

/* narrowing.c */

/* Whether a tap could be left with a part that grows for ever, and is of no use to it. */
bool part_could_burden(Part offered, Part wanted);

void tap_dismiss_understudy(Tap *tap);

/* Goes on replacing the trunks that are too wide. Sets `must_return` while any is left. */
bool trunks_narrow(weir *engine, bool *must_return);

/* routes.c */

/* For each node of its plan, over the time in which its busiest input has a million rows. */
const Estimate *query_estimate(const Query *query);

/* rehearsal.c */

/* A graph that is run aside, and raises no incident. It must not move. */
typedef struct Rehearsal {
    Environment environment;
    Graph graph;
    size_t input; /* these two are for `rehearsal_feed` */
    Time time;
} Rehearsal;

/*
 * Of the blueprint's last node and all below it. Without a visitor the output is dropped. Release
 * its graph even if this fails.
 */
bool rehearsal_init(Rehearsal *rehearsal, Query *query, Blueprint blueprint, BatchVisitor output);

/* A visitor, whose context is the rehearsal: a step in which the rows come to its input. */
bool rehearsal_feed(void *context, const Batch *rows);

/* Whether what a node holds can be read, going by its plan; and as the query runs now. */
bool subplan_can_announce(Subplan subplan);
bool query_can_announce(const Query *query, size_t index);

/* Visits what a node of its graph holds, oldest first if rows leave so, as insertions at `time`. */
bool query_announce(Query *query, size_t index, Time time, BatchVisitor visitor);

/* join_watch.c */

void query_forget_watches(Query *query);

#endif
