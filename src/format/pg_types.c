#include "format/pg_types.h"

#include <string.h>

#include "data/type_alias.h"

/* The modifiers of varchar and numeric count the four bytes that hold a value's length. */
enum {
    MODIFIER_BIAS = 4,
};

const PgType PG_TYPES[] = {
    {PG_OID_BOOL, 1000, "bool", "boolean", 1, 'B', TYPE_BOOLEAN},
    {PG_OID_BYTEA, 1001, "bytea", "bytea", -1, 'U', TYPE_BYTEA},
    {PG_OID_CHAR, 1002, "char", "\"char\"", 1, 'Z', TYPE_TEXT},
    {PG_OID_NAME, 1003, "name", "name", 64, 'S', TYPE_TEXT},
    {PG_OID_INT8, 1016, "int8", "bigint", 8, 'N', TYPE_BIGINT},
    {PG_OID_INT2, 1005, "int2", "smallint", 2, 'N', TYPE_SMALLINT},
    {PG_OID_INT4, 1007, "int4", "integer", 4, 'N', TYPE_INTEGER},
    {PG_OID_TEXT, 1009, "text", "text", -1, 'S', TYPE_TEXT},
    {PG_OID_OID, 1028, "oid", "oid", 4, 'N', TYPE_BIGINT},
    {PG_OID_JSON, 199, "json", "json", -1, 'U', TYPE_JSONB},
    {PG_OID_FLOAT4, 1021, "float4", "real", 4, 'N', TYPE_REAL},
    {PG_OID_FLOAT8, 1022, "float8", "double precision", 8, 'N', TYPE_DOUBLE},
    {PG_OID_UNKNOWN, 0, "unknown", "unknown", -2, 'X', TYPE_UNKNOWN},
    {PG_OID_BPCHAR, 1014, "bpchar", "character", -1, 'S', TYPE_TEXT},
    {PG_OID_VARCHAR, 1015, "varchar", "character varying", -1, 'S', TYPE_TEXT},
    {PG_OID_DATE, 1182, "date", "date", 4, 'D', TYPE_DATE},
    {PG_OID_TIMESTAMP, 1115, "timestamp", "timestamp without time zone", 8, 'D', TYPE_TIMESTAMP},
    {PG_OID_TIMESTAMPTZ, 1185, "timestamptz", "timestamp with time zone", 8, 'D', TYPE_TIMESTAMPTZ},
    {PG_OID_INTERVAL, 1187, "interval", "interval", 16, 'T', TYPE_INTERVAL},
    {PG_OID_NUMERIC, 1231, "numeric", "numeric", -1, 'N', TYPE_DECIMAL},
    {PG_OID_UUID, 2951, "uuid", "uuid", 16, 'U', TYPE_TEXT},
    {PG_OID_JSONB, 3807, "jsonb", "jsonb", -1, 'U', TYPE_JSONB},
};

const size_t PG_TYPE_COUNT = sizeof PG_TYPES / sizeof *PG_TYPES;

const PgType *pg_type_find(uint32_t oid)
{
    for (size_t i = 0; i < PG_TYPE_COUNT && oid != 0; i++) {
        if (PG_TYPES[i].oid == oid || PG_TYPES[i].array_oid == oid) {
            return &PG_TYPES[i];
        }
    }
    return NULL;
}

static bool spells(const char *name, size_t length, const char *word)
{
    return strlen(word) == length && memcmp(name, word, length) == 0;
}

uint32_t pg_oid_of_name(const char *name)
{
    size_t length = strlen(name);
    bool has_prefix = name[0] == '_';
    bool has_brackets = length > 2 && strcmp(name + length - 2, "[]") == 0;
    name += has_prefix;
    length -= (size_t)has_prefix + (has_brackets ? 2 : 0);
    for (size_t i = 0; i < PG_TYPE_COUNT; i++) {
        const PgType *row = &PG_TYPES[i];
        if (spells(name, length, row->name) || spells(name, length, row->sql_name)) {
            return has_prefix || has_brackets ? row->array_oid : row->oid;
        }
    }
    return 0;
}

uint32_t pg_oid_of(Type type)
{
    static const uint32_t oids[] = {
        [TYPE_UNKNOWN] = PG_OID_TEXT,
        [TYPE_BOOLEAN] = PG_OID_BOOL,
        [TYPE_SMALLINT] = PG_OID_INT2,
        [TYPE_INTEGER] = PG_OID_INT4,
        [TYPE_BIGINT] = PG_OID_INT8,
        [TYPE_DECIMAL] = PG_OID_NUMERIC,
        [TYPE_REAL] = PG_OID_FLOAT4,
        [TYPE_DOUBLE] = PG_OID_FLOAT8,
        [TYPE_TEXT] = PG_OID_TEXT,
        [TYPE_BYTEA] = PG_OID_BYTEA,
        [TYPE_DATE] = PG_OID_DATE,
        [TYPE_TIMESTAMP] = PG_OID_TIMESTAMP,
        [TYPE_TIMESTAMPTZ] = PG_OID_TIMESTAMPTZ,
        [TYPE_INTERVAL] = PG_OID_INTERVAL,
        [TYPE_JSONB] = PG_OID_JSONB,
    };
    if (type.kind == TYPE_ARRAY) {
        return pg_type_find(pg_oid_of(type_element(type)))->array_oid;
    }
    if (type_alias(type) == ALIAS_OID) {
        return PG_OID_OID;
    }
    if (type_equals(type, type_internal_char())) {
        return PG_OID_CHAR;
    }
    return type.kind == TYPE_TEXT && type.length > 0 ? PG_OID_VARCHAR : oids[type.kind];
}

int32_t pg_modifier_of(Type type)
{
    type = type.kind == TYPE_ARRAY ? type_element(type) : type;
    if (type.kind == TYPE_DECIMAL && type.precision > 0) {
        return (type.precision << 16 | type.scale) + MODIFIER_BIAS;
    }
    if (pg_oid_of(type) == PG_OID_VARCHAR) {
        return (int32_t)type.length + MODIFIER_BIAS;
    }
    if (type_is_datetime(type) && type.length > 0) {
        return SECOND_DIGITS - (int32_t)type.length;
    }
    return PG_NO_MODIFIER;
}

static bool apply_modifier(uint32_t oid, int32_t modifier, Type *type)
{
    if (oid == PG_OID_NUMERIC && modifier >= MODIFIER_BIAS) {
        int precision = (modifier - MODIFIER_BIAS) >> 16;
        int scale = (modifier - MODIFIER_BIAS) & 0xFFFF;
        *type = type_decimal(precision, scale);
        return precision >= 1 && precision <= DECIMAL_MAX_DIGITS && scale <= precision;
    }
    if ((oid == PG_OID_VARCHAR || oid == PG_OID_BPCHAR) && modifier > MODIFIER_BIAS) {
        type->length = (uint32_t)(modifier - MODIFIER_BIAS);
    }
    bool is_timestamp = oid == PG_OID_TIMESTAMP || oid == PG_OID_TIMESTAMPTZ;
    if (is_timestamp && modifier >= 0 && modifier < SECOND_DIGITS) {
        type->length = (uint32_t)(SECOND_DIGITS - modifier);
    }
    return true;
}

bool pg_type_read(uint32_t oid, int32_t modifier, Type *type)
{
    const PgType *row = pg_type_find(oid);
    if (row == NULL) {
        return false;
    }
    Type nearest = type_of(row->kind);
    if (!apply_modifier(row->oid, modifier, &nearest)) {
        return false;
    }
    *type = oid == row->oid ? nearest : type_array_of(nearest);
    return true;
}
