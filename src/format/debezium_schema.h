/* What the schema in a change event says about how its columns are written. */
#ifndef WEIR_FORMAT_DEBEZIUM_SCHEMA_H
#define WEIR_FORMAT_DEBEZIUM_SCHEMA_H

#include "format/json_syntax.h"
#include "format/name_table.h"

typedef enum DebeziumKind {
    DEBEZIUM_PLAIN,
    DEBEZIUM_DATE,             /* days since 1970 */
    DEBEZIUM_TIMESTAMP,        /* units since 1970 */
    DEBEZIUM_DURATION,         /* units, as is a time of day */
    DEBEZIUM_DECIMAL,          /* its digits as a big-endian signed integer, in base64 */
    DEBEZIUM_VARIABLE_DECIMAL, /* {"scale": 2, "value": those digits} */
    DEBEZIUM_BYTES,            /* base64 */
    DEBEZIUM_JSON,             /* its text, in a string */
} DebeziumKind;

typedef struct DebeziumEncoding {
    DebeziumKind kind;
    int64_t units_per_second; /* 0 if it is not known */
    Cell scale;               /* of DEBEZIUM_DECIMAL, as written */
} DebeziumEncoding;

/* All zeros says nothing. */
typedef struct DebeziumSchema {
    Cell json;
    NameTable names; /* of the columns that are not plain */
    DebeziumEncoding *encodings;
    size_t count;
} DebeziumSchema;

/* `json` is a valid value in `text`. What is not as Debezium writes it says nothing. */
bool debezium_schema_read(DebeziumSchema *schema, JsonText *text, Cell json, Arena *arena);

DebeziumEncoding debezium_schema_find(const DebeziumSchema *schema, Cell column);

#endif
