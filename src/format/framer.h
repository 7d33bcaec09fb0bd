/*
 * Finds where to cut text so that both sides hold whole records.
 *
 * This is the only step that must see a file in order. Text that is cut here reads the same in
 * pieces as it would in one.
 */
#ifndef WEIR_FORMAT_FRAMER_H
#define WEIR_FORMAT_FRAMER_H

#include "format/layout.h"

/* All zeros is a framer at the start of a record. */
typedef struct Framer {
    size_t seen;     /* bytes that earlier calls were given */
    size_t position; /* how far quotes have been followed */
    size_t opening_quote;
    bool is_in_quotes;
} Framer;

/*
 * The length of a prefix that is whole records. If that is 0, call again with the same text made
 * longer, which costs only the new part; otherwise start a new framer at the cut. The text is
 * followed by TEXT_PADDING_BYTES.
 */
size_t framer_cut(Framer *framer, const Layout *layout, const char *bytes, size_t length);

/*
 * For when there was no cut and no more text can be had: the length of the first record if an
 * unclosed quote holds it open, else 0.
 */
size_t framer_give_up(const Framer *framer, const char *bytes);

#endif
