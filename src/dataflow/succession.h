/* Between two steps, a graph takes the state of some operators over from another. */
#ifndef WEIR_DATAFLOW_SUCCESSION_H
#define WEIR_DATAFLOW_SUCCESSION_H

#include "dataflow/graph.h"

typedef struct GraphNode {
    Graph *graph;
    size_t index;
} GraphNode;

/* Whether two operators can change places: they have one spec, and neither runs in lanes. */
bool operators_can_swap(GraphNode first, GraphNode second);
void operators_swap(GraphNode first, GraphNode second);

/* Into an operator that has had nothing yet. */
bool operator_copy_state(GraphNode to, GraphNode from, Error *error);

/* Visits one part of what the operator would save, in no particular order. */
bool operator_visit_state(GraphNode node, int part, BatchVisitor visitor);

/* Appends what it has to tell of its adapting. In lanes, the first speaks for all. */
void operator_explain(GraphNode node, int indent, Buffer *text);

#endif
