/* Reading the inputs of running joins out of their indexes. */
#ifndef WEIR_ENGINE_SHARING_JOIN_STUDY_H
#define WEIR_ENGINE_SHARING_JOIN_STUDY_H

#include "engine/sharing/trunk.h"

/* The group is the one that the query runs. Rows that can match nothing are missing. */
bool join_visit_leaf(Query *query, const JoinGroup *group, size_t leaf, BatchVisitor visitor);

/* Fills in the rows of each leaf, and for any two the share of their pairs that have equal keys. */
bool join_study_leaves(Query *query, const JoinGroup *group, JoinFacts *facts);

#endif
