#include "data/type.h"

#include <stdio.h>

#include "data/type_alias.h"

static const char *const KIND_NAMES[] = {
    [TYPE_UNKNOWN] = "unknown",
    [TYPE_BOOLEAN] = "boolean",
    [TYPE_SMALLINT] = "smallint",
    [TYPE_INTEGER] = "integer",
    [TYPE_BIGINT] = "bigint",
    [TYPE_DECIMAL] = "numeric",
    [TYPE_REAL] = "real",
    [TYPE_DOUBLE] = "double precision",
    [TYPE_TEXT] = "text",
    [TYPE_BYTEA] = "bytea",
    [TYPE_DATE] = "date",
    [TYPE_TIMESTAMP] = "timestamp",
    [TYPE_TIMESTAMPTZ] = "timestamp with time zone",
    [TYPE_INTERVAL] = "interval",
    [TYPE_JSONB] = "jsonb",
    [TYPE_ARRAY] = "array",
};

bool type_equals(Type left, Type right)
{
    return left.kind == right.kind && left.precision == right.precision &&
           left.scale == right.scale && left.element == right.element &&
           left.length == right.length;
}

const char *type_alias_name(Type type)
{
    static const char *const names[] = {
        [ALIAS_OID] = "oid",           [ALIAS_VECTOR] = "oidvector",
        [ALIAS_REGTYPE] = "regtype",   [ALIAS_REGNAMESPACE] = "regnamespace",
        [ALIAS_REGCLASS] = "regclass", [ALIAS_REGPROC] = "regproc",
    };
    TypeAlias alias = type_alias(type);
    return alias == ALIAS_VECTOR && type.element == TYPE_SMALLINT ? "int2vector" : names[alias];
}

TypeName type_name(Type type)
{
    TypeName name;
    TypeAlias alias = type_alias(type);
    if (alias == ALIAS_VECTOR || (alias != ALIAS_NONE && type.kind != TYPE_ARRAY)) {
        snprintf(name.text, sizeof name.text, "%s", type_alias_name(type));
    } else if (type.kind == TYPE_ARRAY && type.element != TYPE_UNKNOWN) {
        snprintf(name.text, sizeof name.text, "%.36s[]", type_name(type_element(type)).text);
    } else if (type.kind == TYPE_DECIMAL && type.precision > 0) {
        snprintf(name.text, sizeof name.text, "numeric(%d,%d)", type.precision, type.scale);
    } else if (type.kind == TYPE_TEXT && type.length > 0) {
        snprintf(name.text, sizeof name.text, "character varying(%u)", (unsigned)type.length);
    } else if (type_is_datetime(type) && type.length > 0) {
        snprintf(name.text, sizeof name.text, "timestamp(%d)%s", SECOND_DIGITS - (int)type.length,
                 type.kind == TYPE_TIMESTAMPTZ ? " with time zone" : "");
    } else {
        snprintf(name.text, sizeof name.text, "%s", KIND_NAMES[type.kind]);
    }
    return name;
}
