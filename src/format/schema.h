/* The columns that surveys have found so far. */
#ifndef WEIR_FORMAT_SCHEMA_H
#define WEIR_FORMAT_SCHEMA_H

#include "format/survey.h"
#include "format/verdict.h"

typedef struct SchemaColumn {
    Finding finding;
    bool is_checked; /* its evidence is of the whole input, not just of a sample */
} SchemaColumn;

typedef struct Schema {
    Arena arena;
    SchemaColumn *columns;
    size_t count;
    NameTable names;
    char separator; /* of the file that was sampled, if it has one */
    bool has_units; /* likewise */
} Schema;

void schema_init(Schema *schema, Memory *memory);

/* Frees all, and leaves the schema empty. */
void schema_clear(Schema *schema);

/* Surveys must come in input order. A column that is new gets `is_checked`. */
bool schema_merge(Schema *schema, const Survey *survey, bool is_checked, const char *file,
                  Error *error);

/* NULL if there is none. */
SchemaColumn *schema_find(const Schema *schema, const char *name);

/* For files that are merged by time: disorder is measured within each. */
void schema_end_file(Schema *schema);

Custom schema_custom(const Schema *schema);

/* The fields live in `arena`, with room for one more. `source` is for their remarks. */
bool schema_conclude(const Schema *schema, const char *source, Arena *arena,
                     InferredField **fields);

#endif
