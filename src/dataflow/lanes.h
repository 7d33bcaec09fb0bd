/*
 * Key-partitioned work: a division of a graph runs as several copies, its lanes.
 *
 *              /-> lane 0: own rows -> operators -> queue -\
 *   the feeds -                                             -> merged by time -> consumer
 *              \-> lane 1: own rows -> operators -> queue -/
 *
 * Each lane has a range of the key groups, and shares no state with another. All take a step at
 * once, the first on the calling thread and the others on the crew's; a small step runs them all on
 * the caller. Their state is saved as that of one graph, so it loads into any number of lanes.
 */
#ifndef WEIR_DATAFLOW_LANES_H
#define WEIR_DATAFLOW_LANES_H

#include "dataflow/graph.h"

/* It stands in a graph for a whole division, and has the node of that one's top. */
extern const OperatorClass LANES_OPERATOR;

/* The blueprint ends with that top. */
bool lanes_init(Operator *self, Blueprint blueprint);

/* Each of these is as the graph's function of that name. */
bool lanes_feed(Operator *self, size_t input, const Batch *batch);
bool lanes_step(Operator *self, const Batch *feeds, Step step);
bool lanes_renew_operators(Operator *self);
Measurement lanes_measure(const Operator *self, size_t node);
bool lanes_save(Operator *self, size_t node, Snapshot *snapshot);
bool lanes_load(Operator *self, size_t node, int part, const Batch *batch);

/* The port whose rows a part of a node's saved state comes from. */
size_t node_saved_port(const Node *node, int part);

/* Where the lane key is in such rows. Those without columns have none. */
bool node_saved_key(const Node *node, int part, const Batch *rows, ColumnList *key, Arena *arena);

/* Visits the rows whose key is in the lane's groups, a batch at a time. */
bool lane_visit_own_rows(const struct Lane *lane, const Batch *batch, ColumnList key,
                         BatchVisitor visitor);

#endif
