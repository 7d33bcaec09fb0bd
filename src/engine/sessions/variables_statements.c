/* SET, RESET and SHOW. */
#include "engine/sessions/variables.h"

#include "engine/queries/result.h"
#include "engine/sessions/session.h"
#include "engine/statements/statement.h"

bool execute_set(const Execution *execution)
{
    weir *engine = execution->engine;
    const AstVariables *variables = &execution->statement->variables;
    for (size_t i = 0; i < variables->count; i++) {
        AstOption item = variables->items[i];
        if (!variable_set(engine->session, item.name.text, item.value.text, variables->is_local)) {
            return error_locate(&engine->error, item.name.place);
        }
    }
    return true;
}

bool execute_reset(const Execution *execution)
{
    weir *engine = execution->engine;
    AstName name = execution->statement->name;
    if (name.text == NULL) {
        return variables_reset_all(engine->session);
    }
    return variable_set(engine->session, name.text, NULL, false) ||
           error_locate(&engine->error, name.place);
}

/* `texts` has one column after another, of which there are one or two. */
static bool answer(const Execution *execution, const char *const *names, size_t column_count,
                   String *texts, size_t row_count)
{
    Type types[] = {type_of(TYPE_TEXT), type_of(TYPE_TEXT)};
    Vector columns[] = {{.type = types[0], .values = texts},
                        {.type = types[1], .values = texts + row_count}};
    ResultShape shape = {
        WEIR_RESULT_CONTENTS, names, {types, column_count}, .named_count = column_count};
    Batch rows = {execution->only_describes ? 0 : row_count, columns, column_count,
                  .weights.all = 1};
    return result_answer(execution->engine, &shape, execution->handler, &rows);
}

static bool show_all(const Execution *execution)
{
    static const char *const names[] = {"name", "setting"};
    String *texts = arena_allocate(execution->arena, 2 * VARIABLE_COUNT * sizeof *texts);
    for (size_t i = 0; texts != NULL && i < VARIABLE_COUNT; i++) {
        const char *name = VARIABLES[i].name;
        const char *value = variable_get(execution->engine->session, name);
        texts[i] = string_of(name, strlen(name));
        texts[VARIABLE_COUNT + i] = string_of(value, strlen(value));
    }
    return texts != NULL && answer(execution, names, 2, texts, VARIABLE_COUNT);
}

bool execute_show(const Execution *execution)
{
    weir *engine = execution->engine;
    AstName name = execution->statement->name;
    if (name.text == NULL) {
        return show_all(execution);
    }
    const char *value = variable_get(engine->session, name.text);
    if (value == NULL) {
        report_unknown_variable(name.text, &engine->error);
        return error_locate(&engine->error, name.place);
    }
    const Variable *variable = variable_find(name.text);
    String text = string_of(value, strlen(value));
    return answer(execution, variable != NULL ? &variable->name : &name.text, 1, &text, 1);
}
