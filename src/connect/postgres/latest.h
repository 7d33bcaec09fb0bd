/* The last letter of each key, among letters that are lines of COPY's text. */
#ifndef WEIR_CONNECT_POSTGRES_LATEST_H
#define WEIR_CONNECT_POSTGRES_LATEST_H

#include "connect/courier/packer.h"

/* They keep their order. `key` has places among a line's values. NULL if memory runs out. */
const Letter *letters_latest_by_key(const Letter *letters, size_t *count, Ids key, Arena *arena);

#endif
