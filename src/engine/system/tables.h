/* What the definitions of the system relations share. */
#ifndef WEIR_ENGINE_SYSTEM_TABLES_H
#define WEIR_ENGINE_SYSTEM_TABLES_H

#include "engine/system/system.h"

enum {
    VOID_OID = 2278,
};

/* Each list ends in an entry without a name. */
extern const SystemRelation MONITORING_TABLES[];
extern const SystemRelation OPERATOR_TABLES[];
extern const SystemRelation DEFINITION_TABLES[];
extern const SystemRelation RELATION_TABLES[];
extern const SystemRelation FUNCTION_TABLES[];
extern const SystemRelation SESSION_TABLES[];
extern const SystemRelation TYPE_TABLES[];
extern const SystemRelation CATALOG_VIEWS[];
extern const SystemRelation SERVER_VIEWS[];
extern const SystemRelation EMPTY_CATALOGS[];
extern const SystemRelation INFORMATION_VIEWS[];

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

static inline size_t input_stored_rows(const Input *input)
{
    return input->schema.is_table ? input->table.rows.count : row_queue_count(&input->backlog);
}

static inline size_t input_stored_bytes(const Input *input)
{
    return memory_used_bytes(&input->memory) + memory_used_bytes(&input->backlog_memory);
}

/* Moves the buffer's contents to the arena, with a NUL after them. NULL if memory has run out. */
const char *take_text(Buffer *buffer, Arena *arena);

/* `type` is that of the elements. */
bool make_array(Type type, const Value *elements, size_t count, Arena *arena, Value *array);

/* names.c */

/* The numbers that PostgreSQL gives the schemas. The SQL of the catalogs has them too. */
int32_t schema_oid(Schema schema);

/* types.c */

bool list_type_names(Arena *arena, ObjectNames *names);

#endif
