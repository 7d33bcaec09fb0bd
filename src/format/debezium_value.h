/* Values that Debezium has encoded, as the text that conversion and evidence understand. */
#ifndef WEIR_FORMAT_DEBEZIUM_VALUE_H
#define WEIR_FORMAT_DEBEZIUM_VALUE_H

#include "format/debezium_schema.h"

/*
 * Rewrites `value` if it is encoded, for a column of type `target`, which is TYPE_UNKNOWN during
 * inference. A value that cannot be read sets `*flaw`. Returns false if memory ran out.
 */
bool debezium_value_decode(JsonText *text, DebeziumEncoding encoding, TypeKind target, Arena *arena,
                           JsonValue *value, const Flaw **flaw);

#endif
