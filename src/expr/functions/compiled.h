/*
 * Kernels with a text argument that must be compiled before use: a pattern, a format or a zone.
 *
 * A constant is compiled once, when the call is built. A text that varies is compiled once for
 * each batch in which it occurs.
 */
#ifndef WEIR_EXPR_FUNCTIONS_COMPILED_H
#define WEIR_EXPR_FUNCTIONS_COMPILED_H

#include "base/buffer.h"
#include "expr/functions/kernel.h"

/* NULL for a bad text; or, with no error set, when memory has run out. Borrows neither text. */
typedef const void *Compiler(Text source, Text options, Arena *arena, Error *error);

typedef struct Recipe {
    Compiler *compile;
    size_t source;  /* the argument's position */
    size_t options; /* likewise; 0, or past the last, if there are none */
} Recipe;

typedef struct Workbench {
    const void *compiled; /* for this row */
    Buffer text;          /* empty at the start of each row */
    void *context;
} Workbench;

typedef bool CompiledRowFunction(Call *call, size_t row, Workbench *bench);

/* The work of a Preparer. */
bool prepare_compiled(const Preparation *preparation, Recipe recipe);

/* As `each_row`. A row whose text does not compile fails. */
bool each_row_compiled(Call *call, Recipe recipe, CompiledRowFunction *function, void *context);

#endif
