/*
 * The two structs of Apache Arrow's C data interface, for a program that has no Arrow library.
 * Their layout and the guard around them are Arrow's, so its own headers may be included too.
 */
#ifndef WEIR_ARROW_H
#define WEIR_ARROW_H

#include <stdint.h>

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format;
    const char *name;
    const char *metadata;
    int64_t flags;
    int64_t n_children;
    struct ArrowSchema **children;
    struct ArrowSchema *dictionary;
    void (*release)(struct ArrowSchema *); /* NULL once it has been released */
    void *private_data;
};

struct ArrowArray {
    int64_t length;
    int64_t null_count; /* -1 if it is not known */
    int64_t offset;
    int64_t n_buffers;
    int64_t n_children;
    const void **buffers; /* the first has a bit for each row that is not NULL, or is NULL itself */
    struct ArrowArray **children;
    struct ArrowArray *dictionary;
    void (*release)(struct ArrowArray *); /* NULL once it has been released */
    void *private_data;
};

#endif

#endif
