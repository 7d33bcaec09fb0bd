/*
 * A predicate index over a queue that many filters read: each gets only the rows that it may pass.
 *
 *   keys:      ----|--------|--|-------|---->     the ends of all the ranges on one operand
 *   segments:    0     1     2     3     4        a row falls in one
 *   routes:        [ a      ]  [ b     ]
 *                           [ c        ]
 *
 * The first reader to come to new rows sorts them out for all. The filters still run, so the index
 * may let too much through, and a reader that it cannot serve just reads the queue.
 */
#ifndef WEIR_DATAFLOW_ROUTER_H
#define WEIR_DATAFLOW_ROUTER_H

#include "data/order_key.h"
#include "expr/evaluate.h"
#include "state/row_queue.h"

/* A row passes a filter only if the key of this operand is in one of the ranges. */
typedef struct KeyTest {
    const Expr *operand; /* it cannot fail */
    uint64_t identity;   /* equal for tests that give each row the same key */
    bool hashes_strings;
    const KeyRange *ranges; /* ascending, and apart */
    size_t range_count;
} KeyTest;

typedef struct Router Router;

/* One reader's filter. */
typedef struct Route {
    const size_t *fields; /* for each column that the filter is given, its number in the queue */
    size_t field_count;
    const KeyTest *tests;
    size_t test_count;

    /* The router's. */
    Router *router;
    size_t number;
    const KeyTest *chosen;
    KeyRange *spans; /* for each of its ranges, the segments */
    bool is_served;
    uint32_t *matches; /* among the rows that are sorted out */
    size_t match_count;
    const Batch *gathered; /* NULL, or the matches of all the routes on its axis */
    size_t gathered_start;
} Route;

/* The tests on one operand. */
typedef struct Axis {
    int64_t *starts; /* of the segments after the first */
    size_t start_count;
    uint32_t *guide; /* for each stretch of keys from the first start on, its first segment */
    size_t guide_count;
    int guide_shift; /* a stretch is 2 to this power */
    Route **routes;
    size_t route_count;
} Axis;

struct Router {
    Memory *memory;
    size_t least_routes; /* with fewer it does nothing */
    Route **routes;
    size_t route_count;
    size_t route_capacity;

    Arena index; /* has the axes, which are made again after any change to the routes */
    Axis *axes;
    size_t axis_count;

    Arena matches;
    RowBuffer rows; /* a copy of the ones that are sorted out */
    uint64_t start; /* their position in the queue */
};

/* What a reader gets in one step. */
typedef struct Ration {
    Strand strand;
    const Route *route; /* NULL if no row is left out */
    size_t first_match;
} Ration;

/* Allocates nothing. */
void router_init(Router *router, Memory *memory);
void router_release(Router *router);

static inline bool router_is_active(const Router *router)
{
    return router->route_count > 0 && router->route_count >= router->least_routes;
}

/* The route must not move until it is removed. One that is in no router can be removed too. */
bool router_add(Router *router, Route *route);
void route_remove(Route *route);

/* Frees its copy of the rows once they have left the queue, or if they have other columns now. */
void router_trim(Router *router, const RowQueue *queue);

/* A place in a queue. With `positions`, a field's column is at that position, and not its own. */
typedef struct Cursor {
    RowQueue *queue;
    const size_t *positions;
    uint64_t position;
} Cursor;

/*
 * As `row_queue_peek`, but rows that the filter cannot pass may be left out, and then only the
 * route's fields have values.
 */
bool route_peek(const Route *route, Cursor cursor, Time through, size_t max_rows, Ration *ration,
                Arena *arena);

/* If the filter can pass none of the rows through `time`, gives the position after them. */
bool route_skip(const Route *route, Cursor cursor, Time time, uint64_t *position, Arena *arena);

/* The position after the first rows of a ration, which are all that it has through `time`. */
uint64_t ration_end(const Ration *ration, Cursor cursor, size_t count, Time time);

static inline size_t route_column(const Route *route, size_t nth, const size_t *positions)
{
    return positions == NULL ? route->fields[nth] : positions[route->fields[nth]];
}

/* router_index.c */

bool router_make_axes(Router *router, Arena *scratch);

/* The number of the axis' segment that has the key. The guide leaves few starts to search. */
static inline uint32_t axis_segment(const Axis *axis, int64_t key)
{
    if (axis->start_count == 0 || key < axis->starts[0]) {
        return 0;
    }
    uint64_t stretch = ((uint64_t)key - (uint64_t)axis->starts[0]) >> axis->guide_shift;
    if (stretch >= axis->guide_count) {
        return (uint32_t)axis->start_count;
    }
    const int64_t *last = axis->starts + axis->guide[stretch] - 1;
    for (size_t count = axis->guide[stretch + 1] - axis->guide[stretch] + 1; count > 1;
         count -= count / 2) {
        last += (last[count / 2] <= key) * (count / 2);
    }
    return (uint32_t)(last - axis->starts) + 1;
}

/* router_sort.c. Finds each route's matches among the router's rows. */

bool router_sort_out(Router *router, const size_t *positions, Arena *scratch);

#endif
