#include "plan/names.h"

#include <string.h>

#include "plan/recursion.h"

/* RECURSIVE brings into sight the queries of a list that a plain WITH hides. */
static bool refuse_recursion(const WithScope *scope, AstName name, Error *error)
{
    size_t end = scope->items == NULL ? 0 : scope->items[0].recursive_count;
    for (size_t i = scope->count; i < end; i++) {
        if (strcmp(scope->items[i].name.text, name.text) == 0) {
            return refuse_recursion_at(name, error);
        }
    }
    return true;
}

static bool resolve_with(const WithScope *scope, size_t position, Arena *arena, Named *named,
                         Error *error)
{
    const AstWith *with = &scope->items[position];
    named->recursion = find_recursion(with);
    named->query = named->recursion == NULL ? with->query : unroll_recursion(with, arena, error);
    named->column_aliases = with->column_aliases;
    named->scope = (WithScope){scope->items, position, scope->outer, scope->enclosing};
    return named->query != NULL;
}

/* Without a schema, a user's object comes first. */
static bool resolve_system_name(const Catalog *catalog, const AstFrom *from, Arena *arena,
                                Named *named, Error *error)
{
    const char *name = from->name.text;
    bool has_system_schema = schema_take_prefix(&name) != SCHEMA_PUBLIC;
    if (from->has_schema ? !has_system_schema : named->input != NULL) {
        return true;
    }
    named->system = system_relation_find(from->name.text);
    if (named->system == NULL) {
        return true;
    }
    if (named->system->query == NULL) {
        named->input = catalog_find_input(catalog, named->system->name, false);
        return true;
    }
    named->view = system_relation_parse(named->system, arena, error);
    named->query = named->view == NULL ? NULL : named->view->query;
    return named->query != NULL;
}

bool resolve_name(const Catalog *catalog, const WithScope *scope, const AstFrom *from, Arena *arena,
                  Named *named, Error *error)
{
    const char *name = from->name.text;
    *named = (Named){0};
    if (from->kind == AST_FROM_FILE) {
        named->input = catalog_find_input(catalog, name, true);
        return true;
    }
    for (; scope != NULL && !from->has_schema; scope = scope->outer) {
        for (size_t i = 0; i < scope->count; i++) {
            if (strcmp(scope->items[i].name.text, name) == 0) {
                return resolve_with(scope, i, arena, named, error);
            }
        }
        if (!refuse_recursion(scope, from->name, error)) {
            return false;
        }
    }
    const Definition *view = catalog_find_definition(catalog, (Reference){name, false});
    if (view == NULL || view->kind != AST_OBJECT_VIEW) {
        named->input = catalog_find_input(catalog, name, false);
        return resolve_system_name(catalog, from, arena, named, error);
    }
    named->view = definition_parse(view, arena, error);
    if (named->view == NULL) {
        return false;
    }
    named->materialized = view->materialized;
    named->query = named->view->query;
    named->column_aliases = named->view->columns;
    return true;
}

const Definition *resolve_function(const Catalog *catalog, const AstExpr *call)
{
    return catalog == NULL || call_is_built_in(call)
               ? NULL
               : catalog_find_definition(catalog, (Reference){call->text, true});
}

bool report_unknown_name(const Catalog *catalog, AstName name, Error *error)
{
    return system_relation_find(name.text) != NULL ? refuse_change_to_system(name, error)
                                                   : report_missing_name(catalog, name, error);
}

bool report_missing_name(const Catalog *catalog, AstName name, Error *error)
{
    error_at(error, name.place, SQLSTATE_UNDEFINED_TABLE,
             "there is no stream, table or view named \"%s\"",
             excerpt_of(name.text, strlen(name.text)).text);
    NameList known = {0};
    for (size_t i = 0; i < catalog->input_count; i++) {
        if (!catalog->inputs[i]->is_file && strcmp(catalog->inputs[i]->name, INCIDENTS_NAME) != 0) {
            name_list_add(&known, catalog->inputs[i]->name);
        }
    }
    for (size_t i = 0; i < catalog->definition_count; i++) {
        if (catalog->definitions[i]->kind == AST_OBJECT_VIEW) {
            name_list_add(&known, catalog->definitions[i]->name);
        }
    }
    if (known.count > 0) {
        return error_hint(error, "those that exist: %s", known.text);
    }
    return error_hint(error,
                      "create it first, or read FROM stdin, or FROM a 'file' in single quotes");
}
