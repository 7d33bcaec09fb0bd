/* The elements of an array, sorted for looking up many values. */
#ifndef WEIR_EXPR_FUNCTIONS_ELEMENT_SET_H
#define WEIR_EXPR_FUNCTIONS_ELEMENT_SET_H

#include "data/array.h"

typedef struct ElementSet {
    Type type;
    Datum *sorted; /* those that are not NULL */
    size_t count;
    bool has_null;
} ElementSet;

/* The set lies in the arena, and borrows from the array. */
bool element_set_init(ElementSet *set, ArrayCursor cursor, Arena *arena);

bool element_set_has(const ElementSet *set, const Datum *wanted);

#endif
