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
    Operator **operators;
} Graph;

/* The blueprint and the environment must outlive the graph. Release it even if this fails. */
bool graph_init(Graph *graph, Blueprint blueprint, const Environment *environment);
void graph_release(Graph *graph);

bool graph_start(Graph *graph, Time first_instant);

/* Between steps: starts afresh, each operator as its node says. Tables must then be fed again. */
bool graph_restart(Graph *graph, Time first_instant);

/* A step is any number of feeds, then an advance. */
bool graph_feed(Graph *graph, size_t input, const Batch *batch);
bool graph_advance(Graph *graph, Step step);

/*
 * The same in one call, with a batch for each input, which may be empty. Of an operator's two
 * sides the quieter then runs first, so that the rows of the busier need not be queued.
 */
bool graph_step(Graph *graph, const Batch *feeds, Step step);

Time graph_next_wake(const Graph *graph);
Time graph_last_instant(const Graph *graph, Time now);

bool graph_save(Graph *graph, Snapshot *snapshot);

/* Into a fresh graph, from the sections of any choice of key groups. */
bool graph_load(Graph *graph, const Buffer *sections, size_t count, Error *error);

/* Saves the graph, throws its operators away, and loads new ones. */
bool graph_reload(Graph *graph, Error *error);

#endif
