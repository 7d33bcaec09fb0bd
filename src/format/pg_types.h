/* PostgreSQL's numbers, names and modifiers for types, as its clients know them. */
#ifndef WEIR_FORMAT_PG_TYPES_H
#define WEIR_FORMAT_PG_TYPES_H

#include "data/type.h"

enum {
    PG_OID_BOOL = 16,
    PG_OID_BYTEA = 17,
    PG_OID_CHAR = 18,
    PG_OID_NAME = 19,
    PG_OID_INT8 = 20,
    PG_OID_INT2 = 21,
    PG_OID_INT4 = 23,
    PG_OID_TEXT = 25,
    PG_OID_OID = 26,
    PG_OID_JSON = 114,
    PG_OID_FLOAT4 = 700,
    PG_OID_FLOAT8 = 701,
    PG_OID_UNKNOWN = 705,
    PG_OID_BPCHAR = 1042,
    PG_OID_VARCHAR = 1043,
    PG_OID_DATE = 1082,
    PG_OID_TIMESTAMP = 1114,
    PG_OID_TIMESTAMPTZ = 1184,
    PG_OID_INTERVAL = 1186,
    PG_OID_NUMERIC = 1700,
    PG_OID_UUID = 2950,
    PG_OID_JSONB = 3802,

    PG_NO_MODIFIER = -1,
};

/* A row of `pg_type`, with that of its array. */
typedef struct PgType {
    uint32_t oid;
    uint32_t array_oid;   /* 0 if there is no such array */
    const char *name;     /* `typname`: "int4". The array's has an underscore in front. */
    const char *sql_name; /* as `format_type` spells it: "integer" */
    int16_t length;       /* `typlen`: the bytes of a value, or negative if they vary */
    char category;        /* `typcategory` */
    TypeKind kind;        /* the nearest of Weir's */
} PgType;

/* In the order of their numbers. */
extern const PgType PG_TYPES[];
extern const size_t PG_TYPE_COUNT;

/* The row that has `oid` as its own number or as its array's. Else NULL. */
const PgType *pg_type_find(uint32_t oid);

/* The number for a `name` or an `sql_name`, or for an array as "_int4" or "integer[]". Else 0. */
uint32_t pg_oid_of_name(const char *name);

/* A text with a limit is a varchar, and a value of unknown type a text. */
uint32_t pg_oid_of(Type type);
int32_t pg_modifier_of(Type type);

/* The nearest type. False if there is none, or if the modifier asks for more than it can hold. */
bool pg_type_read(uint32_t oid, int32_t modifier, Type *type);

#endif
