/* A tree of running operators that share one clock. */
#ifndef WEIR_DATAFLOW_GRAPH_H
#define WEIR_DATAFLOW_GRAPH_H

#include "dataflow/operator.h"

/* Producers come before their consumers. */
typedef struct Blueprint {
    Node *nodes;
    size_t count;
    struct Profile *profile; /* NULL, or where its graph leaves its measurements */
} Blueprint;

typedef struct Graph {
    Blueprint blueprint;
    const Environment *environment;
    size_t first_node;    /* in a lane, that of its division; else 0 */
    Operator **operators; /* NULL for the nodes below the top of a division that has lanes */
} Graph;

typedef struct Measurement {
    OperatorStatistics statistics;
    size_t state_rows;
    size_t state_bytes;
    int64_t time_ns; /* without that of its consumers */
} Measurement;

/* The blueprint and the environment must outlive the graph. Release it even if this fails. */
bool graph_init(Graph *graph, Blueprint blueprint, const Environment *environment);

/* The same for the nodes from `first_node` through the blueprint's last, which must be a tree. */
bool graph_init_part(Graph *graph, Blueprint blueprint, size_t first_node,
                     const Environment *environment);
void graph_release(Graph *graph);

bool graph_start(Graph *graph, Time first_instant);

/* Between steps: starts afresh, each operator as its node says. Tables must then be fed again. */
bool graph_restart(Graph *graph, Time first_instant);

/* A step is any number of feeds, then an advance. */
bool graph_feed(Graph *graph, size_t input, const Batch *batch);
bool graph_advance(Graph *graph, Step step);

/*
 * The same in one call, with a batch of any size for each input. Of an operator's two
 * sides the quieter then runs first, so that the rows of the busier need not be queued.
 */
bool graph_step(Graph *graph, const Batch *feeds, Step step);

Time graph_next_wake(const Graph *graph);
Time graph_last_instant(const Graph *graph, Time now);

/* Of one node as it stands now, over all its lanes, and without time. */
Measurement graph_measure(const Graph *graph, size_t node);

bool graph_save(Graph *graph, Snapshot *snapshot);

/* These two are for one node. */
bool graph_save_node(Graph *graph, size_t node, Snapshot *snapshot);
bool graph_load_node(Graph *graph, size_t node, int part, const Batch *batch);

/* Into a fresh graph, from the sections of any choice of key groups. */
bool graph_load(Graph *graph, const Buffer *sections, size_t count, Error *error);

/* Puts an empty operator in the place of each. Their counts go on. */
bool graph_renew_operators(Graph *graph);

/* Saves the graph, throws its operators away, and loads new ones. */
bool graph_reload(Graph *graph, Error *error);

#endif
