/* What the definitions of the system relations share. */
#ifndef WEIR_ENGINE_SYSTEM_TABLES_H
#define WEIR_ENGINE_SYSTEM_TABLES_H

#include "engine/system/system.h"

/* Each list ends in an entry without a name. */
extern const SystemRelation MONITORING_TABLES[];

/* The system relation at a position among all of them, or NULL past the last. */
const SystemRelation *system_relation_at(size_t position);

/* Gives the schema the relation's name and columns. */
bool system_table_describe(const SystemRelation *relation, InputSchema *schema, Arena *arena,
                           Error *error);

/* A table that is being filled. */
struct SystemRows {
    weir *engine;
    Input *table;
    Arena *arena; /* lasts until it is full */
    int64_t now_ns;
};

/* There is a value for each column. Their bytes are copied. */
bool system_add_row(SystemRows *rows, const Value *values, size_t count);

/* NULL for NULL. */
static inline Value value_of_text(const char *text)
{
    return text == NULL ? value_null() : value_of_string(text, strlen(text));
}

static inline Value value_of_count(size_t count)
{
    return value_of_integer((int64_t)count);
}

/* secrets.c */

/* The text with the credentials and the query of each URI in it masked. NULL stays NULL. */
bool hide_secrets(const char *text, Arena *arena, const char **shown);

#endif
