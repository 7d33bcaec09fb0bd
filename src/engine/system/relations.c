/* weir_relations and weir_columns, which pg_class, pg_attribute and their kin are views of. */
#include "engine/system/relations.h"

#include "format/pg_types.h"

/* The fields of an index, or of a table's primary key. */
static bool find_key(SystemRows *rows, const Relation *relation, Ids *key)
{
    const InputSchema *input = relation->input;
    *key = input == NULL ? (Ids){0} : (Ids){input->key, input->key_count};
    if (relation->kind != AST_OBJECT_INDEX || relation->definition == NULL) {
        return true;
    }
    const AstStatement *statement =
        definition_parse(relation->definition, rows->arena, &rows->engine->error);
    bool is_done = statement != NULL;
    *key = (Ids){0};
    for (size_t i = 0; is_done && i < statement->columns.count; i++) {
        size_t field = input_find_column(input, statement->columns.items[i].text);
        is_done = field == NO_COLUMN ||
                  arena_append(rows->arena, &key->items, &key->count, &field, sizeof field);
    }
    return is_done;
}

static bool show_key(SystemRows *rows, Ids key, Value *shown)
{
    Value *numbers = arena_allocate(rows->arena, key.count * sizeof *numbers);
    for (size_t i = 0; numbers != NULL && i < key.count; i++) {
        numbers[i] = value_of_count(key.items[i] + 1);
    }
    return numbers != NULL &&
           make_array(type_of(TYPE_SMALLINT), numbers, key.count, rows->arena, shown);
}

static bool show_query(SystemRows *rows, const Relation *relation, const char **query)
{
    const Definition *view = relation->definition;
    *query = relation->system != NULL ? relation->system->query : NULL;
    if (view == NULL || view->kind == AST_OBJECT_INDEX) {
        return true;
    }
    size_t start = sql_offset_after_as(&view->script, view->name_offset);
    const char *text =
        arena_copy_text(rows->arena, view->script.bytes + start, view->script.length - start);
    return text != NULL && hide_secrets(text, rows->arena, query);
}

static bool add_relation(SystemRows *rows, const Relation *relation)
{
    const Input *input = (const Input *)relation->input;
    bool has_rows = input != NULL && relation->kind != AST_OBJECT_INDEX;
    Ids key;
    Value shown_key;
    const char *query;
    if (!find_key(rows, relation, &key) || !show_key(rows, key, &shown_key) ||
        !show_query(rows, relation, &query)) {
        return false;
    }
    Value row[] = {
        value_of_integer(relation->oid),
        value_of_integer(schema_oid(relation->schema)),
        value_of_text(relation->name),
        value_of_text(object_kind_name(relation->kind)),
        value_of_integer(relation->indexed_oid),
        value_of_integer(relation->kind == AST_OBJECT_INDEX && relation->definition == NULL),
        shown_key,
        value_of_integer(has_rows && (key.count > 0 || input->indexes != NULL)),
        value_of_count(has_rows ? input_stored_rows(input) : 0),
        value_of_count(has_rows ? input_stored_bytes(input) : 0),
        value_of_text(query),
    };
    return system_add_row(rows, row, sizeof row / sizeof *row);
}

static bool fill_relations(SystemRows *rows)
{
    Relations relations;
    bool is_done = list_relations(&rows->engine->catalog, rows->arena, &relations);
    for (size_t i = 0; is_done && i < relations.count; i++) {
        is_done = add_relation(rows, &relations.items[i]);
    }
    return is_done;
}

static bool add_column(SystemRows *rows, const Relation *relation, size_t position,
                       const Column *column)
{
    bool is_index = relation->kind == AST_OBJECT_INDEX;
    Value row[] = {
        value_of_integer(relation->oid),
        value_of_count(position + 1),
        value_of_text(column->name),
        value_of_integer(pg_oid_of(column->type)),
        value_of_integer(pg_modifier_of(column->type)),
        value_of_integer(!is_index && column->is_not_null),
        value_of_text(is_index ? NULL : column->expression_text),
        value_of_integer(!is_index && column->computed != NULL),
    };
    return system_add_row(rows, row, sizeof row / sizeof *row);
}

static bool add_input_columns(SystemRows *rows, const Relation *relation, const InputSchema *input)
{
    bool is_done = true;
    for (size_t i = 0; is_done && i < input->column_count; i++) {
        is_done =
            !input_shows_column(input, i) || add_column(rows, relation, i, &input->columns[i]);
    }
    return is_done;
}

static bool add_index_columns(SystemRows *rows, const Relation *index)
{
    Ids key;
    bool is_done = find_key(rows, index, &key);
    for (size_t i = 0; is_done && i < key.count; i++) {
        is_done = add_column(rows, index, i, &index->input->columns[key.items[i]]);
    }
    return is_done;
}

/* `tables` has the system tables, with their columns but no rows. */
static bool add_system_view_columns(SystemRows *rows, const Relation *view, const Catalog *tables)
{
    Error *error = &rows->engine->error;
    ArenaMark mark = arena_mark(rows->arena);
    const AstStatement *statement = system_relation_parse(view->system, rows->arena, error);
    Survey survey;
    QueryPlan plan;
    PlanRequest request = {tables, statement, &survey, .now = &(Value){.is_null = true}};
    bool is_done = statement != NULL &&
                   survey_inputs(tables, statement, rows->arena, &survey, error) &&
                   plan_bind(&plan, &request, rows->arena, error);
    for (size_t i = 0; is_done && i < plan.bound.visible_count; i++) {
        is_done =
            add_column(rows, view, i,
                       &(Column){plan.bound.names[i], .type = plan.bound.outputs.items[i]->type});
    }
    arena_rewind(rows->arena, mark);
    return is_done;
}

static bool describe_system_tables(SystemRows *rows, Relations relations, Catalog *tables)
{
    for (size_t i = 0; i < relations.count; i++) {
        Relation *relation = &relations.items[i];
        if (relation->system == NULL || relation->kind != AST_OBJECT_TABLE) {
            continue;
        }
        InputSchema *schema = arena_allocate_zeroed(rows->arena, 1, sizeof *schema);
        relation->input = schema;
        if (schema == NULL ||
            !system_table_describe(relation->system, schema, rows->arena, &rows->engine->error) ||
            !arena_append(rows->arena, &tables->inputs, &tables->input_count, &schema,
                          sizeof(InputSchema *))) {
            return false;
        }
    }
    return true;
}

static bool add_columns(SystemRows *rows, const Relation *relation, const Catalog *system_tables)
{
    if (relation->kind == AST_OBJECT_INDEX) {
        return add_index_columns(rows, relation);
    }
    if (relation->input != NULL) {
        return add_input_columns(rows, relation, relation->input);
    }
    if (relation->system != NULL) {
        return add_system_view_columns(rows, relation, system_tables);
    }
    const Definition *view = relation->definition;
    return add_input_columns(
        rows, relation,
        &(InputSchema){.columns = view->columns, .column_count = view->column_count});
}

static bool fill_columns(SystemRows *rows)
{
    Relations relations;
    Catalog system_tables = {0};
    bool is_done = incident_stream(rows->engine) != NULL &&
                   list_relations(&rows->engine->catalog, rows->arena, &relations) &&
                   describe_system_tables(rows, relations, &system_tables);
    for (size_t i = 0; is_done && i < relations.count; i++) {
        is_done = add_columns(rows, &relations.items[i], &system_tables);
    }
    return is_done;
}

const SystemRelation RELATION_TABLES[] = {
    {"pg_catalog.weir_relations",
     .columns = "oid oid, schema oid, name text, kind text, indexed oid, is_primary_key boolean, "
                "key smallint[], has_index boolean, stored_rows bigint, stored_bytes bigint, "
                "query text",
     .fill = fill_relations},
    {"pg_catalog.weir_columns",
     .columns = "relation oid, position smallint, name text, type oid, modifier integer, "
                "is_not_null boolean, expression text, is_computed boolean",
     .fill = fill_columns},
    {0},
};
