/* What each kind of node holds at an instant, by its definition. */
#ifndef REFERENCE_OPERATORS_H
#define REFERENCE_OPERATORS_H

#include "run.h"

/* All that a node may depend on. SQLite has the rows of the nodes that its statement names. */
typedef struct Moment {
    const Scenario *scenario;
    Database *database;
    int64_t now;
    int64_t first_of_node;
    int64_t first_of_query; /* of the running query that the node is part of */
    bool has_base_stream_row;
    bool starts_amid_changes; /* statements change a table within the query's first instant */
    bool is_outermost;        /* nothing reads its rows, and none came before them */
    Holding operand;
    const Arrivals *arrivals; /* of the operand, if that is an input */
    Bag sequel;
    Bag before;  /* what the node itself held */
    Bag *memory; /* for a rule's own use, from instant to instant */
} Moment;

/* False if the scenario makes no test. */
bool evaluate_operator(const Node *node, Moment moment, Bag *held);

#endif
