/* Where the needed fields are in one file. A binding is read-only, so threads share it. */
#ifndef WEIR_FORMAT_BINDING_H
#define WEIR_FORMAT_BINDING_H

#include "format/layout.h"

#define BINDING_NOWHERE SIZE_MAX

typedef struct Binding {
    Layout layout;
    const Field **needed;
    size_t needed_count;
    size_t *columns; /* CSV, pcap: the column of each needed field, or nowhere */
    NameTable keys;  /* JSON: every field's place among the needed ones, or nowhere */
} Binding;

/* Borrows the fields. Fails if the header lacks one that is not optional. */
bool binding_init(Binding *binding, const Layout *layout, FieldList list, const char *file,
                  Arena *arena, Error *error);

#endif
