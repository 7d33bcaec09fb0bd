/* weir_functions, which pg_proc is a view of: the functions and aggregates that a user has made. */
#include "engine/system/tables.h"

#include "expr/functions/quoting.h"
#include "expr/routine.h"
#include "format/pg_types.h"

/* A routine that the application has registered has no statement. */
static bool find_signature(SystemRows *rows, const Definition *definition, AstFunction *function)
{
    if (definition->script.bytes != NULL) {
        const AstStatement *statement =
            definition_parse(definition, rows->arena, &rows->engine->error);
        *function = statement != NULL ? statement->function : (AstFunction){0};
        return statement != NULL;
    }
    const Routine *routine = definition->routine;
    *function = (AstFunction){
        arena_allocate_zeroed(rows->arena, routine->parameter_count, sizeof(AstColumn)),
        routine->parameter_count, routine->result, .is_action = routine->code.kind == WEIR_ACTION};
    for (size_t i = 0; function->parameters != NULL && i < routine->parameter_count; i++) {
        function->parameters[i].type = routine->parameters[i];
    }
    return function->parameters != NULL;
}

typedef struct ShownParameters {
    Value types;
    Value names;
    const char *text;
} ShownParameters;

static void write_parameter(Buffer *text, const AstColumn *parameter)
{
    uint32_t oid = pg_oid_of(parameter->type);
    const PgType *type = pg_type_find(oid);
    buffer_append_text(text, text->length > 0 ? ", " : "");
    if (parameter->name.text != NULL) {
        append_quoted_name(text, parameter->name.text);
        buffer_append_byte(text, ' ');
    }
    buffer_format(text, "%s%s", type->sql_name, type->oid == oid ? "" : "[]");
}

static bool show_parameters(const AstFunction *function, Arena *arena, ShownParameters *shown)
{
    size_t count = function->parameter_count;
    Value *types = arena_allocate(arena, count * sizeof *types);
    Value *names = arena_allocate(arena, count * sizeof *names);
    if (types == NULL || names == NULL) {
        return false;
    }
    bool has_names = false;
    Buffer text;
    buffer_init(&text, arena->memory);
    for (size_t i = 0; i < count; i++) {
        const AstColumn *parameter = &function->parameters[i];
        types[i] = value_of_integer(pg_oid_of(parameter->type));
        names[i] = value_of_text(parameter->name.text != NULL ? parameter->name.text : "");
        has_names |= parameter->name.text != NULL;
        write_parameter(&text, parameter);
    }
    shown->text = take_text(&text, arena);
    shown->names = value_null();
    return shown->text != NULL &&
           make_array(type_of(TYPE_INTEGER), types, count, arena, &shown->types) &&
           (!has_names || make_array(type_of(TYPE_TEXT), names, count, arena, &shown->names));
}

static bool show_statement(const Definition *definition, Arena *arena, const char **shown)
{
    const Script *script = &definition->script;
    *shown = NULL;
    if (script->bytes == NULL) {
        return true;
    }
    const char *text = arena_copy_text(arena, script->bytes + definition->offset,
                                       script->length - definition->offset);
    return text != NULL && hide_secrets(text, arena, shown);
}

static bool add_function(SystemRows *rows, const Definition *definition)
{
    const Routine *routine = definition->routine;
    AstFunction function;
    ShownParameters parameters;
    const char *statement;
    if (!find_signature(rows, definition, &function) ||
        !show_parameters(&function, rows->arena, &parameters) ||
        !show_statement(definition, rows->arena, &statement)) {
        return false;
    }
    Value row[] = {
        value_of_integer(definition->oid),
        value_of_text(definition->name),
        value_of_text(object_kind_name(definition->kind)),
        value_of_text(routine != NULL ? "c" : "sql"),
        value_of_text(parameters.text),
        parameters.types,
        parameters.names,
        value_of_integer(function.is_action ? VOID_OID : pg_oid_of(function.result)),
        value_of_integer(routine != NULL ? routine->is_strict : function.is_strict),
        value_of_integer(routine != NULL ? routine->is_volatile : !function.says_stable),
        value_of_text(statement),
    };
    return system_add_row(rows, row, sizeof row / sizeof *row);
}

static bool fill_functions(SystemRows *rows)
{
    const Catalog *catalog = &rows->engine->catalog;
    bool is_done = true;
    for (size_t i = 0; is_done && i < catalog->definition_count; i++) {
        is_done = !definition_reference(catalog->definitions[i]).is_function ||
                  add_function(rows, catalog->definitions[i]);
        arena_clear(rows->arena);
    }
    return is_done;
}

const SystemRelation FUNCTION_TABLES[] = {
    {"pg_catalog.weir_functions",
     .columns = "oid oid, name text, kind text, language text, parameters text, "
                "parameter_types oid[], parameter_names text[], result_type oid, "
                "is_strict boolean, is_volatile boolean, statement text",
     .fill = fill_functions},
    {0},
};
