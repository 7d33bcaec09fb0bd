#include "plan/system.h"

#include "sql/parser.h"

const AstStatement *system_text_parse(const char *text, Arena *arena, Error *error)
{
    Script *script = text == NULL ? NULL : arena_allocate(arena, sizeof *script);
    if (script == NULL) {
        return NULL;
    }
    *script = system_script(text);
    size_t offset = 0;
    AstStatement *statement;
    return sql_parse_statement(script, &offset, arena, &statement, error) ? statement : NULL;
}

const AstStatement *system_relation_parse(const SystemRelation *relation, Arena *arena,
                                          Error *error)
{
    const char *text =
        relation->query != NULL
            ? arena_format(arena, "CREATE VIEW \"%s\" AS %s", relation->name, relation->query)
            : arena_format(arena, "CREATE TABLE \"%s\" (%s)", relation->name, relation->columns);
    return system_text_parse(text, arena, error);
}

const AstStatement *system_function_parse(const SystemFunction *function, Arena *arena,
                                          Error *error)
{
    const char *text =
        arena_format(arena, "CREATE FUNCTION \"%s\"(%s) RETURNS %s BEGIN ATOMIC SELECT %s; END",
                     function->name, function->parameters, function->result, function->query);
    return system_text_parse(text, arena, error);
}

bool refuse_change_to_system(AstName name, Error *error)
{
    error_at(error, name.place, SQLSTATE_WRONG_OBJECT_TYPE,
             "\"%s\" is a system table, and can only be read", name.text);
    return error_hint(error, "it shows the state of the engine, and follows that by itself");
}
