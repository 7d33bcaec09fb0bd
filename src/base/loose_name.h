/* Names from files, which match whatever their letter case, and with `_` for any space. */
#ifndef WEIR_BASE_LOOSE_NAME_H
#define WEIR_BASE_LOOSE_NAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool loose_bytes_match(const char *left, size_t left_length, const char *right,
                       size_t right_length);
bool loose_names_match(const char *left, const char *right);

/* Names that match have the same hash. */
uint64_t loose_name_hash(uint64_t seed, const char *bytes, size_t length);

#endif
