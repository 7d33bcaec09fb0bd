/*
 * Change events to rows. Each row is left in a JsonReader, as if it were a record of JSON Lines
 * with its values written plainly and one more member, `_op`.
 *
 *   c, r    +I from `after`
 *   d       -D from `before`
 *   u       -U from `before`, if there is one, then +U from `after`
 */
#ifndef WEIR_FORMAT_DEBEZIUM_READER_H
#define WEIR_FORMAT_DEBEZIUM_READER_H

#include "format/binding.h"
#include "format/debezium_schema.h"
#include "format/json_reader.h"

/* Starts with the first three set, and the rest zeroed. */
typedef struct DebeziumReader {
    JsonReader *json; /* whose records allow pairs */
    const Binding *binding;
    bool is_survey; /* keys that are no field count too, and a value that cannot be read is NULL */

    DebeziumSchema schema;
    Span span;       /* of the latest event */
    Cell second_row; /* of that event, until it is read */
} DebeziumReader;

/* As `json_reader_next`. */
bool debezium_reader_next(DebeziumReader *reader);

#endif
