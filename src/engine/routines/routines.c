#include "engine/routines/routines.h"

#include "engine/queries/query.h"

static Routine *routine_create(weir *engine, const weir_routine *code,
                               const AstStatement *statement)
{
    size_t name_bytes = strlen(statement->name.text) + 1;
    Routine *routine = memory_allocate_zeroed(&engine->memory, 1, sizeof *routine + name_bytes);
    if (routine == NULL) {
        return NULL;
    }
    bool is_action = code->kind == WEIR_ACTION;
    routine->code = *code;
    routine->parameter_count = descriptor_argument_count(code);
    for (size_t i = 0; i < routine->parameter_count; i++) {
        routine->parameters[i] = descriptor_type(code->arguments[i]);
    }
    routine->result = is_action ? type_of(TYPE_BOOLEAN) : descriptor_type(code->result);
    routine->is_strict = statement->function.is_strict || (!code->takes_nulls && !is_action);
    routine->is_volatile = statement->function.says_volatile || code->is_volatile;
    memcpy(routine->name, statement->name.text, name_bytes);
    routine->next = engine->routines;
    engine->routines = routine;
    return routine;
}

static Routine *routine_load(const Execution *execution)
{
    weir *engine = execution->engine;
    void *library;
    const weir_routine *code = library_find_routine(execution, &library);
    Routine *routine =
        code != NULL && descriptor_check_declaration(code, execution->statement, &engine->error)
            ? routine_create(engine, code, execution->statement)
            : NULL;
    if (routine == NULL) {
        library_unload(library);
        return NULL;
    }
    routine->library = library;
    return routine;
}

Definition *routine_define(const Execution *execution, const weir_routine *registered)
{
    weir *engine = execution->engine;
    const AstStatement *statement = execution->statement;

    /* A library that was dropped earlier in this script may have been built anew. */
    routines_free_unused(engine);
    Routine *routine = registered != NULL ? routine_create(engine, registered, statement)
                                          : routine_load(execution);
    if (routine == NULL) {
        return NULL;
    }
    Definition *definition = definition_create(
        &engine->catalog,
        statement->function.is_aggregate ? AST_OBJECT_AGGREGATE : AST_OBJECT_FUNCTION,
        routine->name, statement, (References){0});
    if (definition != NULL) {
        definition->routine = routine;
        routine->is_defined = true;
    }
    return definition;
}

static bool may_be_called(const weir *engine, const Routine *routine)
{
    Reference reference = {routine->name, true};
    bool may = routine->is_defined || trunks_may_call_routines(engine);
    for (const Query *query = engine->queries; !may && query != NULL; query = query->next) {
        may = references_have(query->plan->survey.all_references, reference) ||
              references_have(query->plan->binder.functions, reference);
    }
    return may;
}

void routines_free_unused(weir *engine)
{
    for (Routine **link = &engine->routines; *link != NULL;) {
        Routine *routine = *link;
        if (may_be_called(engine, routine)) {
            link = &routine->next;
            continue;
        }
        *link = routine->next;
        library_unload(routine->library);
        memory_free(routine);
    }
}
