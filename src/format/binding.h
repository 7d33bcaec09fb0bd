/* Where the needed fields are in one file. A binding is read-only, so threads share it. */
#ifndef WEIR_FORMAT_BINDING_H
#define WEIR_FORMAT_BINDING_H

#include "format/layout.h"

#define BINDING_NOWHERE SIZE_MAX

typedef struct Binding {
    Layout layout;
    Field **needed; /* copies */
    size_t needed_count;
    size_t *columns;  /* CSV, pcap: the column of each needed field, or nowhere */
    NameTable keys;   /* JSON: every field's place among the needed ones, or nowhere */
    size_t file_slot; /* the place of `_file` among the needed ones, unless the file has its own */

    /*
     * Of a JSON document: the key of a record that is no object, and whether objects have it too.
     */
    const char *lone_key;
    bool wraps_objects;
} Binding;

/* Borrows the fields' names. Fails if the header lacks one that is not optional. */
bool binding_init(Binding *binding, const Layout *layout, FieldList list, const Head *head,
                  Arena *arena, Error *error);

#endif
