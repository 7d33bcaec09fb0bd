/* Values in the binary form of PostgreSQL's protocol and of its COPY. */
#ifndef WEIR_FORMAT_PG_BINARY_H
#define WEIR_FORMAT_PG_BINARY_H

#include "base/buffer.h"
#include "base/error.h"
#include "data/value.h"

#define SQLSTATE_INVALID_BINARY "22P03"

/* PostgreSQL counts dates and times from 2000-01-01. */
enum {
    PG_EPOCH_DAYS = 10957,
};

/* The form of a numeric: four 16-bit fields, and then its digits, of which each is below 10000. */
enum {
    PG_NUMERIC_HEADER_BYTES = 8,
    PG_NUMERIC_GROUP_DIGITS = 4,
    PG_NUMERIC_GROUP_BASE = 10000,
    PG_NUMERIC_NEGATIVE = 0x4000,
};

enum {
    PG_JSONB_VERSION = 1,
};

/* Appends a value that is not NULL, in the form of `pg_oid_of(type)`. */
void pg_binary_write(Buffer *buffer, Type type, const void *datum);

/* Appends its length in four bytes and then the value, or just -1 for a NULL. */
void pg_binary_write_field(Buffer *buffer, Type type, const Value *value);

/*
 * Reads a value in the form of `oid`. `type` is what `pg_type_read` gives for that, with any
 * modifier, which is applied as it is to a text. A long string borrows `bytes` or lies in `arena`.
 */
bool pg_binary_read(uint32_t oid, Type type, const char *bytes, size_t length, Arena *arena,
                    Datum *datum, Error *error);

/* Appends the text of such a value, for any `oid`. A numeric keeps all its digits. */
bool pg_binary_as_text(Buffer *text, uint32_t oid, const char *bytes, size_t length, Error *error);

#endif
