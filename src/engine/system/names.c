/* The numbers and the names of objects. */
#include "engine/system/relations.h"

#include "expr/functions/quoting.h"

enum {
    INCIDENTS_OID = 12000, /* the system relations follow it */
};

int32_t schema_oid(Schema schema)
{
    static const int32_t oids[SCHEMA_COUNT] = {
        [SCHEMA_CATALOG] = 11, [SCHEMA_INFORMATION] = 13000, [SCHEMA_PUBLIC] = 2200};
    return oids[schema];
}

static bool add_relation(Arena *arena, Relations *relations, Relation relation)
{
    return relation.name != NULL &&
           arena_append(arena, &relations->items, &relations->count, &relation, sizeof relation);
}

static bool list_system_relations(const Catalog *catalog, Arena *arena, Relations *relations)
{
    bool is_done =
        add_relation(arena, relations,
                     (Relation){INCIDENTS_OID, SCHEMA_CATALOG, INCIDENTS_NAME, AST_OBJECT_STREAM,
                                .input = catalog_find_input(catalog, INCIDENTS_NAME, false)});
    const SystemRelation *system;
    for (int32_t i = 0; is_done && (system = system_relation_at((size_t)i)) != NULL; i++) {
        Relation relation = {INCIDENTS_OID + 1 + i, .name = system->name, .system = system};
        relation.schema = schema_take_prefix(&relation.name);
        relation.kind = system->query != NULL ? AST_OBJECT_VIEW : AST_OBJECT_TABLE;
        is_done = add_relation(arena, relations, relation);
    }
    return is_done;
}

static bool list_input(const InputSchema *input, Arena *arena, Relations *relations)
{
    if (input->oid == 0 || strcmp(input->name, INCIDENTS_NAME) == 0) {
        return true;
    }
    AstObjectKind kind = input->is_table ? AST_OBJECT_TABLE : AST_OBJECT_STREAM;
    return add_relation(arena, relations,
                        (Relation){input->oid, SCHEMA_PUBLIC, input->name, kind, .input = input}) &&
           (input->key_count == 0 ||
            add_relation(arena, relations,
                         (Relation){input->oid + 1, SCHEMA_PUBLIC,
                                    arena_format(arena, "%s_pkey", input->name), AST_OBJECT_INDEX,
                                    input, .indexed_oid = input->oid}));
}

static bool list_definition(const Catalog *catalog, const Definition *definition, Arena *arena,
                            Relations *relations)
{
    Relation relation = {definition->oid, SCHEMA_PUBLIC, definition->name, definition->kind,
                         .definition = definition};
    if (definition->kind == AST_OBJECT_INDEX) {
        Reference indexed = definition->references.items[0];
        relation.input = catalog_find_input(catalog, indexed.name, false);
        relation.indexed_oid = relation.input->is_derived
                                   ? catalog_find_definition(catalog, indexed)->oid
                                   : relation.input->oid;
    } else if (definition->kind == AST_OBJECT_MATERIALIZED_VIEW) {
        relation.input = catalog_find_input(catalog, definition->name, false);
    } else if (definition->kind != AST_OBJECT_VIEW) {
        return true;
    }
    return add_relation(arena, relations, relation);
}

bool list_relations(const Catalog *catalog, Arena *arena, Relations *relations)
{
    *relations = (Relations){0};
    bool is_done = list_system_relations(catalog, arena, relations);
    for (size_t i = 0; is_done && i < catalog->input_count; i++) {
        is_done = list_input(catalog->inputs[i], arena, relations);
    }
    for (size_t i = 0; is_done && i < catalog->definition_count; i++) {
        is_done = list_definition(catalog, catalog->definitions[i], arena, relations);
    }
    return is_done;
}

/* Of the schemas, only information_schema is not searched for a name that has none. */
static bool add_name(Arena *arena, ObjectNames *names, int32_t oid, Schema schema, const char *name)
{
    Buffer shown;
    buffer_init(&shown, arena->memory);
    if (schema == SCHEMA_INFORMATION) {
        buffer_format(&shown, "%s.", schema_name(schema));
    }
    append_quoted_name(&shown, name);
    ObjectName object = {oid, schema, arena_copy_text(arena, name, strlen(name)),
                         take_text(&shown, arena)};
    return object.name != NULL && object.shown != NULL &&
           arena_append(arena, &names->items, &names->count, &object, sizeof object);
}

static bool list_relation_names(const Catalog *catalog, Arena *arena, ObjectNames *names)
{
    Relations relations;
    bool is_done = list_relations(catalog, arena, &relations);
    for (size_t i = 0; is_done && i < relations.count; i++) {
        const Relation *relation = &relations.items[i];
        is_done = add_name(arena, names, relation->oid, relation->schema, relation->name);
    }
    return is_done;
}

/* Clients tell an array type by the function that reads it. */
static bool list_function_names(const Catalog *catalog, Arena *arena, ObjectNames *names)
{
    bool is_done = add_name(arena, names, 750, SCHEMA_CATALOG, "array_in") &&
                   add_name(arena, names, 2400, SCHEMA_CATALOG, "array_recv");
    for (size_t i = 0; is_done && i < catalog->definition_count; i++) {
        const Definition *definition = catalog->definitions[i];
        is_done = !definition_reference(definition).is_function ||
                  add_name(arena, names, definition->oid, SCHEMA_PUBLIC, definition->name);
    }
    return is_done;
}

static bool list_schema_names(Arena *arena, ObjectNames *names)
{
    bool is_done = true;
    for (Schema schema = 0; is_done && schema < SCHEMA_COUNT; schema++) {
        is_done = add_name(arena, names, schema_oid(schema), SCHEMA_CATALOG, schema_name(schema));
    }
    return is_done;
}

bool system_list_names(const Catalog *catalog, TypeAlias alias, Arena *arena, ObjectNames *names)
{
    *names = (ObjectNames){0};
    switch (alias) {
    case ALIAS_REGCLASS:
        return list_relation_names(catalog, arena, names);
    case ALIAS_REGPROC:
        return list_function_names(catalog, arena, names);
    case ALIAS_REGNAMESPACE:
        return list_schema_names(arena, names);
    default:
        return list_type_names(arena, names);
    }
}
