/* A rule with PER its query's first column, AFTER the node's delay, and ON CLEAR. */
#ifndef REFERENCE_ALERT_H
#define REFERENCE_ALERT_H

#include "scenario.h"

/*
 * Adds what the rule acts on now. `present` is the query's last result, each row with the time at
 * which its key appeared. False if a key has different rows then, so that none is the row.
 */
bool find_alerts(const Node *node, Bag result, int64_t now, Bag *present, Bag *alerts);

#endif
