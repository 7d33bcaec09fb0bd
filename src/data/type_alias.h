/*
 * PostgreSQL's object identifiers and vectors, as far as its catalogs need them.
 *
 * An alias is stored, compared and computed with as the integer or the array that it is. It differs
 * only in how it is read from text and shown, and a vector in counting from 0. The binder sees to
 * both. An integer type keeps its alias in `length`.
 */
#ifndef WEIR_DATA_TYPE_ALIAS_H
#define WEIR_DATA_TYPE_ALIAS_H

#include "data/type.h"

typedef enum TypeAlias {
    ALIAS_NONE,
    ALIAS_OID,
    ALIAS_VECTOR, /* int2vector and oidvector */

    /* These are shown as the name of an object. */
    ALIAS_REGTYPE,
    ALIAS_REGNAMESPACE,
    ALIAS_REGCLASS,
    ALIAS_REGPROC,
} TypeAlias;

/* Of an array, that of its elements. */
static inline TypeAlias type_alias(Type type)
{
    Type scalar = type.kind == TYPE_ARRAY ? type_element(type) : type;
    return type_is_integer(scalar) ? (TypeAlias)type.length : ALIAS_NONE;
}

static inline Type type_with_alias(Type type, TypeAlias alias)
{
    type.length = alias;
    return type;
}

/* Whether its names are those of a user's objects, which come and go. */
static inline bool alias_reads_catalog(TypeAlias alias)
{
    return alias >= ALIAS_REGCLASS;
}

/* PostgreSQL's "char" is a VARCHAR(1) that clients know by another number. */
static inline Type type_internal_char(void)
{
    return (Type){TYPE_TEXT, .scale = 1, .length = 1};
}

/* "regclass", for an array of them too. NULL if the type has no alias. */
const char *type_alias_name(Type type);

#endif
