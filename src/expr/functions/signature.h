/*
 * The tables that `function_resolve` searches. Each family of functions has one, in its own file.
 *
 * A parameter is a set of types. An argument of one of them is passed as it is, and any other is
 * cast to one, if an implicit cast allows it. The signature that needs the fewest casts wins, and
 * the earlier of two that tie.
 */
#ifndef WEIR_EXPR_FUNCTIONS_SIGNATURE_H
#define WEIR_EXPR_FUNCTIONS_SIGNATURE_H

#include "expr/function.h"

typedef enum TypeSet {
    BOOLEAN = 1 << TYPE_BOOLEAN,
    INTEGER = 1 << TYPE_INTEGER,
    BIGINT = 1 << TYPE_BIGINT,
    DECIMAL = 1 << TYPE_DECIMAL,
    DOUBLE = 1 << TYPE_DOUBLE,
    TEXT = 1 << TYPE_TEXT,
    BYTEA = 1 << TYPE_BYTEA,
    DATE = 1 << TYPE_DATE,
    TIMESTAMP = 1 << TYPE_TIMESTAMP,
    TIMESTAMPTZ = 1 << TYPE_TIMESTAMPTZ,
    INTERVAL = 1 << TYPE_INTERVAL,
    JSONB = 1 << TYPE_JSONB,
    ARRAY = 1 << TYPE_ARRAY, /* a refiner settles the type of the elements */

    INTEGERS = 1 << TYPE_SMALLINT | INTEGER | BIGINT,
    FLOATS = 1 << TYPE_REAL | DOUBLE,
    TIMESTAMPS = TIMESTAMP | TIMESTAMPTZ,
    DATETIMES = DATE | TIMESTAMPS,
    ANY = BOOLEAN | INTEGERS | DECIMAL | FLOATS | TEXT | BYTEA | DATETIMES | INTERVAL,
    ELEMENT = ANY | JSONB,
    EVERY = ELEMENT | ARRAY,
} TypeSet;

typedef enum Traits {
    NEVER_FAILS = 0,
    CAN_FAIL = 1,
    TAKES_NULLS = 2,
    VARIADIC = 4,           /* the last parameter stands for one or more */
    OPTIONAL_AFTER_TWO = 8, /* a call may stop after any parameter from the second on */
} Traits;

enum {
    MAX_PARAMETERS = 7,
};

/* As a result: the common type of the arguments whose parameter is the same set as the first. */
#define WIDEST TYPE_UNKNOWN

/* A call for which a signature has been chosen. */
typedef struct Resolution {
    Argument *arguments; /* with the types that they will be cast to */
    size_t count;
    Type given[MAX_PARAMETERS]; /* the types as written, which the constants still have */
    Function *function;
    Error *error;
} Resolution;

/*
 * Settles what a table cannot say: a scale, a faster kernel, or that the call is wrong after all.
 */
typedef bool Refiner(Resolution *resolution);

typedef struct Signature {
    const char *name; /* NULL at the end of a table */
    TypeSet parameters[MAX_PARAMETERS];
    TypeKind result;
    Kernel *kernel;
    Traits traits;
    Refiner *refine; /* may be NULL */
} Signature;

extern const Signature COMPARISON_SIGNATURES[];
extern const Signature INTEGER_SIGNATURES[];
extern const Signature DECIMAL_SIGNATURES[];
extern const Signature FLOAT_SIGNATURES[];
extern const Signature ROUNDING_SIGNATURES[];
extern const Signature MATH_SIGNATURES[];
extern const Signature CONCATENATION_SIGNATURES[];
extern const Signature SUBSTRING_SIGNATURES[];
extern const Signature SEARCH_SIGNATURES[];
extern const Signature CHARACTER_SIGNATURES[];
extern const Signature LIKE_SIGNATURES[];
extern const Signature ENCODE_SIGNATURES[];
extern const Signature TIMESTAMP_SIGNATURES[];
extern const Signature INTERVAL_SIGNATURES[];
extern const Signature ZONE_SIGNATURES[];
extern const Signature REGEX_SEARCH_SIGNATURES[];
extern const Signature REGEX_REPLACE_SIGNATURES[];
extern const Signature SIMILAR_SIGNATURES[];
extern const Signature TIME_TO_TEXT_SIGNATURES[];
extern const Signature TIME_FROM_TEXT_SIGNATURES[];
extern const Signature NUMBER_TO_TEXT_SIGNATURES[];
extern const Signature NUMBER_FROM_TEXT_SIGNATURES[];
extern const Signature FORMAT_SIGNATURES[];
extern const Signature BYTES_SIGNATURES[];
extern const Signature PERIOD_SIGNATURES[];
extern const Signature TRIGONOMETRY_SIGNATURES[];
extern const Signature EXTRACT_SIGNATURES[];
extern const Signature TRUNCATION_SIGNATURES[];
extern const Signature ARRAY_SHAPE_SIGNATURES[];
extern const Signature ARRAY_SEARCH_SIGNATURES[];
extern const Signature ANY_ELEMENT_SIGNATURES[];
extern const Signature JSONB_ACCESS_SIGNATURES[];
extern const Signature JSONB_BUILD_SIGNATURES[];
extern const Signature JSONB_EDIT_SIGNATURES[];

/* Goes through all the tables. A cursor starts as zeros, and the end is NULL. */
typedef struct SignatureCursor {
    size_t family;
    size_t index;
} SignatureCursor;

const Signature *signature_next(SignatureCursor *cursor);
size_t signature_parameter_count(const Signature *signature);

/* The type that an argument of `kind` has as this parameter. TYPE_UNKNOWN if it cannot be one. */
TypeKind parameter_kind(TypeSet parameter, TypeKind kind);

/* The whole type that an argument has as a parameter of that kind. */
Type argument_type_as(const Argument *argument, TypeKind kind);

bool is_operator_name(const char *name);

/* False unless the argument is a constant of that type, or a quoted literal that reads as one. */
bool resolution_integer(const Resolution *resolution, size_t index, int64_t *value);
bool resolution_text(const Resolution *resolution, size_t index, const String **text);

/* Whether the argument is a constant number other than zero. */
bool resolution_is_nonzero(const Resolution *resolution, size_t index);

/* The narrowest DECIMAL that holds all of an integer type. A DECIMAL stays as it is. */
Type type_as_decimal(Type type);

int type_whole_digits(Type decimal);

/* A DECIMAL with that room, as far as 38 digits go. */
Type type_decimal_with_room(int whole_digits, int scale, bool is_free);

#endif
