/* SQL types, and the few representations that they share. */
#ifndef WEIR_DATA_TYPE_H
#define WEIR_DATA_TYPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum TypeKind {
    TYPE_UNKNOWN, /* a NULL or a quoted literal, until its context gives it a type */
    TYPE_BOOLEAN,
    TYPE_SMALLINT,
    TYPE_INTEGER,
    TYPE_BIGINT,
    TYPE_DECIMAL,
    TYPE_REAL,
    TYPE_DOUBLE,
    TYPE_TEXT,
    TYPE_BYTEA,
    TYPE_DATE,
    TYPE_TIMESTAMP,
    TYPE_TIMESTAMPTZ,
    TYPE_INTERVAL,
    TYPE_JSONB,
    TYPE_ARRAY, /* of one dimension */
} TypeKind;

typedef enum Storage {
    STORAGE_INTEGER,  /* int64_t: 0 or 1, integers, days or microseconds since the Unix epoch */
    STORAGE_FLOAT,    /* double: never -0, and only one NaN; a REAL is rounded to a float */
    STORAGE_DECIMAL,  /* Int128: the value times 10 to the type's scale */
    STORAGE_STRING,   /* String */
    STORAGE_INTERVAL, /* Interval */
} Storage;

enum {
    DECIMAL_MAX_DIGITS = 38,
    DECIMAL_FREE_SCALE = 16, /* of a bare NUMERIC and of a quotient */
    SECOND_DIGITS = 6,       /* after the point, in a timestamp or an interval */
};

/*
 * A DECIMAL with a precision of 0 is "free": it holds 38 digits at its scale, and prints without
 * trailing zeros. Any other prints all of its scale.
 *
 * The `length` of a TIMESTAMP(p) or TIMESTAMPTZ(p) is 6 - p: the digits that are rounded away.
 */
typedef struct Type {
    TypeKind kind;
    uint8_t precision;
    uint8_t scale;
    uint8_t element; /* the TypeKind in an array, to which the other fields then apply */
    uint32_t length; /* the most characters of a VARCHAR(n); 0 for no limit */
} Type;

typedef struct TypeName {
    char text[40];
} TypeName;

static inline Type type_of(TypeKind kind)
{
    return (Type){.kind = kind, .scale = kind == TYPE_DECIMAL ? DECIMAL_FREE_SCALE : 0};
}

static inline Type type_decimal(int precision, int scale)
{
    return (Type){.kind = TYPE_DECIMAL, .precision = (uint8_t)precision, .scale = (uint8_t)scale};
}

static inline Type type_array_of(Type element)
{
    return (Type){TYPE_ARRAY, element.precision, element.scale, (uint8_t)element.kind,
                  element.length};
}

static inline Type type_element(Type array)
{
    return (Type){(TypeKind)array.element, array.precision, array.scale, 0, array.length};
}

static inline Storage type_storage(Type type)
{
    switch (type.kind) {
    case TYPE_REAL:
    case TYPE_DOUBLE:
        return STORAGE_FLOAT;
    case TYPE_DECIMAL:
        return STORAGE_DECIMAL;
    case TYPE_UNKNOWN:
    case TYPE_TEXT:
    case TYPE_BYTEA:
    case TYPE_JSONB:
    case TYPE_ARRAY:
        return STORAGE_STRING;
    case TYPE_INTERVAL:
        return STORAGE_INTERVAL;
    default:
        return STORAGE_INTEGER;
    }
}

/* The bytes of one value: 8 for an integer or a float, and else 16. */
static inline size_t type_width(Type type)
{
    const unsigned wide_kinds = 1U << TYPE_UNKNOWN | 1U << TYPE_DECIMAL | 1U << TYPE_TEXT |
                                1U << TYPE_BYTEA | 1U << TYPE_INTERVAL | 1U << TYPE_JSONB |
                                1U << TYPE_ARRAY;
    return (size_t)8 << (wide_kinds >> type.kind & 1);
}

static inline bool type_is_integer(Type type)
{
    return type.kind >= TYPE_SMALLINT && type.kind <= TYPE_BIGINT;
}

static inline bool type_is_numeric(Type type)
{
    return type.kind >= TYPE_SMALLINT && type.kind <= TYPE_DOUBLE;
}

static inline bool type_is_datetime(Type type)
{
    return type.kind >= TYPE_DATE && type.kind <= TYPE_TIMESTAMPTZ;
}

/* The type without the (p) of a timestamp, for a value that is computed from one. */
static inline Type type_without_rounding(Type type)
{
    bool is_timed = type_is_datetime(type.kind == TYPE_ARRAY ? type_element(type) : type);
    type.length = is_timed ? 0 : type.length;
    return type;
}

/* Whether it holds other values. Its bytes are then not its text. */
static inline bool type_is_nested(Type type)
{
    return type.kind == TYPE_JSONB || type.kind == TYPE_ARRAY;
}

bool type_equals(Type left, Type right);

/* As PostgreSQL spells it: "double precision", "numeric(6,2)", "text[]". */
TypeName type_name(Type type);

#endif
