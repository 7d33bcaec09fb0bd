/*
 * Rows as letters.
 *
 *   a stream                   a letter for each row
 *   changes, without a key     a letter for each change, with `_time` and `_diff`
 *   changes, by a key          the new row of each key, or an empty letter if it has none
 *   Debezium                   an event for each change, and by a key one for each update
 */
#ifndef WEIR_CONNECT_COURIER_PACKER_H
#define WEIR_CONNECT_COURIER_PACKER_H

#include "connect/courier/mailbag.h"
#include "connect/courier/template.h"
#include "format/copy/style.h"
#include "state/row_table.h"

typedef enum Packing {
    PACK_JSON,
    PACK_CSV,
    PACK_TSV,
    PACK_DEBEZIUM,
    PACK_TEMPLATE,
    PACK_COPY, /* a line of COPY's text, with all the result's columns */
} Packing;

/* What a carrier can make use of. */
typedef struct PackingTraits {
    bool is_for_table; /* so it is always PACK_COPY */
    bool has_keys;
    bool has_topics; /* its path may be a template */
    bool has_lines;  /* so a line feed ends a letter */
} PackingTraits;

typedef struct Packer {
    const weir_result *result;
    Mailbag *mailbag;
    Packing packing;
    Template body;
    Template topic;
    const char *content_type;
    Ids key;
    const char **key_names;
    const char *sequence_name; /* of a last column with the letter's number, or NULL */
    bool pairs_changes;
    CopyStyle copy_style;

    const char **names; /* room for those of a letter's columns, and for their values */
    Vector *columns;
    Vector *row;
    Buffer value;
    Buffer key_text;
    Buffer topic_text;
    Buffer scratch;

    /* A removal waits until its instant shows whether its key gets a new row. */
    Time instant;
    RowTable removals;
    Arena removal_arena;
    Hasher hasher;
} Packer;

/* packer_options.c. Release it also after a failure. */

bool packer_init(Packer *packer, PackingTraits traits, const weir_result *result, Mailbag *mailbag,
                 Error *error);
void packer_release(Packer *packer);

/* packer.c */

/* Whether a parcel may end before that row. */
bool packer_is_between_instants(const Packer *packer, const weir_rows *rows, size_t row);
bool packer_add(Packer *packer, const weir_rows *rows, size_t row);

/* Makes letters of the removals that wait. */
bool packer_end_instant(Packer *packer);

/* A key's row that has been removed in this instant. */
typedef struct Removal {
    TableRow row;
    Letter letter; /* its value is the old row as JSON */
    bool is_due;
} Removal;

#endif
