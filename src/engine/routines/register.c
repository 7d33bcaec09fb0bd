/* Routines that the application gives. */
#include "engine/routines/routines.h"

#include "engine/statements/transaction.h"

static bool check_registration(const char *name, const weir_routine *routine, Error *error)
{
    if (name == NULL || name[0] == '\0' || !text_is_valid_utf8(name, strlen(name)) ||
        routine == NULL) {
        return error_set(error, SQLSTATE_INVALID_PARAMETER,
                         "weir_register needs a name in UTF-8, and a routine");
    }
    return descriptor_check(routine, name, error);
}

static bool register_routine(weir *engine, const char *name, const weir_routine *routine)
{
    if (!check_registration(name, routine, &engine->error) || !transaction_check(engine)) {
        return false;
    }
    AstStatement statement = {.kind = AST_CREATE_FUNCTION,
                              .name.text = name,
                              .or_replace = true,
                              .function.is_aggregate = routine->kind == WEIR_AGGREGATE};
    Arena arena;
    arena_init(&arena, &engine->memory);
    bool is_done =
        execute_create(&(Execution){engine, &statement, &arena, .registered = routine}) &&
        sequencer_publish(engine);
    arena_release(&arena);
    transaction_note_outcome(engine, is_done);
    return is_done;
}

weir_status weir_register(weir *engine, const char *name, const weir_routine *routine)
{
    return engine_enter(engine) ? engine_leave(engine, register_routine(engine, name, routine))
                                : WEIR_ERROR;
}
