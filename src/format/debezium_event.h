/*
 * Debezium's change events, one on each line.
 *
 *   {"before": ROW, "after": ROW, "op": "u", ...}
 *   {"schema": {...}, "payload": {"before": ROW, "after": ROW, "op": "u", ...}}
 *   null                                                                           a tombstone
 */
#ifndef WEIR_FORMAT_DEBEZIUM_EVENT_H
#define WEIR_FORMAT_DEBEZIUM_EVENT_H

#include "format/json_syntax.h"
#include "format/scan.h"

/* Each cell is valid JSON, or NULL. One whose key is missing has no bytes. */
typedef struct DebeziumEvent {
    Cell operation;
    Cell before;
    Cell after;
    Cell schema;
    bool is_tombstone;
} DebeziumEvent;

/*
 * Reads the line from `start`, and returns its line feed, or NULL with the text's fault set.
 * `known_schema` is that of an earlier event, which saves reading the same one again.
 */
const char *debezium_event_read(JsonText *text, const char *start, Cell known_schema,
                                DebeziumEvent *event);

/* The letter of `op`, or NUL if it is not one letter. */
char debezium_event_letter(const DebeziumEvent *event);

/* Tells whether the first JSON object that is no tombstone is a change event. */
bool debezium_detect(ScanLevel level, Lines lines, Arena *arena, bool *is_debezium);

#endif
