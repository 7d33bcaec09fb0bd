/*
 * Drafts: SQL text with placeholders, from which come both Weir's text and SQLite's.
 *
 * A draft has parts that the shrinker may cut. Whatever is cut, the two texts must mean the same,
 * a stream must stay a stream, and an order that was settled must stay settled.
 */
#ifndef REFERENCE_DRAFT_H
#define REFERENCE_DRAFT_H

#include "scenario.h"

/* Forgets all placeholders and parts. */
void start_draft(void);

Part add_part(void);
size_t count_parts(void);

/* With a NULL fallback, the part cannot be cut while this text is in use. */
const char *unless_cut(Part part, const char *text, const char *fallback);

/* A part of its own. */
const char *optional(const char *text, const char *fallback);

const char *by_dialect(const char *weir, const char *sqlite);

/* No text: it records that the query around it reads the node. */
const char *reading(const Node *node);

/* As `joined`, for pieces that may turn out to be empty. */
const char *listed(const char *list, const char *separator, const char *item);

/* Nothing if the body turns out to be empty. */
const char *headed(const char *heading, const char *body);

/* Makes the scenario's nodes and transactions from their drafts. False if too much was cut. */
bool finish_draft(Scenario *scenario);

#endif
