/* What the functions on arrays and JSONB are built from. */
#ifndef WEIR_EXPR_FUNCTIONS_NESTED_H
#define WEIR_EXPR_FUNCTIONS_NESTED_H

#include "data/array.h"
#include "data/jsonb.h"
#include "expr/functions/kernel.h"
#include "expr/functions/signature.h"

#define SQLSTATE_NULL_NOT_ALLOWED "22004"
#define SQLSTATE_ARRAY_SUBSCRIPT "2202E"

/* Closes the JSONB container that the buffer starts with, which is the result. */
bool put_closed(Call *call, size_t row, Buffer *buffer);

bool put_value(Call *call, size_t row, const Value *value);
bool fail_too_deep(Call *call, size_t row);

static inline bool is_null_at(const Call *call, size_t argument, size_t row)
{
    return vector_is_null(&call->arguments[argument], row);
}

static inline Value value_at(const Call *call, size_t argument, size_t row)
{
    return vector_get(&call->arguments[argument], row);
}

/* A NULL has no elements. */
static inline ArrayCursor array_at(const Call *call, size_t argument, size_t row)
{
    const Vector *vector = &call->arguments[argument];
    return array_cursor(vector->type, vector_at(vector, row));
}

static inline const char *jsonb_at(const Call *call, size_t argument, size_t row)
{
    return text_at(call, argument, row).bytes;
}

/* The elements as a column in the arena. */
bool array_unpack(ArrayCursor cursor, Arena *arena, Vector *elements, size_t *count);

/* As SQL's operators compare two values that are not NULL: '1 day' equals '24 hours'. */
int compare_elements(Type type, const Datum *left, const Datum *right);

/*
 * Calls a strict function on columns of `count` rows, at least one. The first bad value ends the
 * call, and becomes `error`.
 */
bool call_on_columns(const Function *function, const Vector *arguments, size_t argument_count,
                     size_t count, Arena *arena, Vector *result, Error *error);

/*
 * The piece of `text` at `*offset`, which starts as 0 and is moved on. False after the last. With
 * no delimiter, each character is a piece.
 */
bool text_next_piece(Text text, const Text *delimiter, size_t *offset, Text *piece);

/* One step of a path as the index of an array. False if it is no integer. */
bool path_step_as_index(Text step, int64_t *index);

/*
 * Gives the arguments from `first` up to `end`, each an array or an element, one element type. A
 * result that is an array gets it too.
 */
bool resolution_unify_elements(Resolution *resolution, size_t first, size_t end);

/* Each argument that is an array is an array of text. */
bool refine_text_arrays(Resolution *resolution);

/* Each argument that is an array or JSONB is cast to text. */
bool refine_nested_as_text(Resolution *resolution);

#endif
