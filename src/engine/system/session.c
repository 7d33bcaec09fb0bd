/* weir_session and weir_variables, which show the session that asks; and set_config(). */
#include "engine/system/tables.h"

#include <stdlib.h>

#include "engine/sessions/variables.h"

static bool fill_session(SystemRows *rows)
{
    weir_session *session = rows->engine->session;
    Value row[] = {
        value_of_text(weir_session_get(session, "user")),
        value_of_text(weir_session_get(session, "database")),
        value_of_integer((int32_t)strtol(weir_session_get(session, "backend_pid"), NULL, 10)),
        value_of_integer(strcmp(weir_session_get(session, "read_only"), "on") == 0),
    };
    return system_add_row(rows, row, sizeof row / sizeof *row);
}

/* `known` is NULL for one of the application's own. */
static bool add_variable(SystemRows *rows, const char *name, const char *value,
                         const Variable *known)
{
    Value row[] = {
        value_of_text(name),
        value_of_text(value),
        value_of_text(known == NULL ? NULL : known->initial),
        value_of_integer(known != NULL && known->read == NULL),
    };
    return system_add_row(rows, row, sizeof row / sizeof *row);
}

static bool add_own_variable(void *context, const char *name, const char *value)
{
    return add_variable(context, name, value, NULL);
}

static bool fill_variables(SystemRows *rows)
{
    const weir_session *session = rows->engine->session;
    bool is_done = true;
    for (size_t i = 0; is_done && i < VARIABLE_COUNT; i++) {
        const char *name = VARIABLES[i].name;
        is_done = add_variable(rows, name, variable_get(session, name), &VARIABLES[i]);
    }
    return is_done && variables_visit_own(session, add_own_variable, rows);
}

const SystemRelation SESSION_TABLES[] = {
    {"pg_catalog.weir_session",
     .columns = "role text, database text, process_id integer, is_read_only boolean",
     .fill = fill_session},
    {"pg_catalog.weir_variables",
     .columns = "name text, setting text, initial text, is_fixed boolean", .fill = fill_variables},
    {0},
};

static bool is_constant_setting(const Expr *expr)
{
    bool is = expr_is_call(expr, "set_config");
    for (size_t i = 0; is && i < expr->operand_count; i++) {
        is = expr->operands[i]->kind == EXPR_CONSTANT;
    }
    return is && !expr->operands[0]->constant.is_null;
}

static const char *copy_constant(const Expr *text, Arena *arena)
{
    const String *string = &text->constant.as.string;
    return arena_copy_text(arena, string_bytes(string), string->length);
}

static const Expr *carry_out_setting(weir *engine, const Expr *call, ExprBuilder builder)
{
    const char *name = copy_constant(call->operands[0], builder.arena);
    const char *value = copy_constant(call->operands[1], builder.arena);
    if (name == NULL || value == NULL ||
        !variable_set(engine->session, name, call->operands[1]->constant.is_null ? NULL : value,
                      call->operands[2]->constant.as.integer != 0)) {
        return NULL;
    }
    const char *now = variable_get(engine->session, name);
    value = now == NULL ? value : arena_copy_text(builder.arena, now, strlen(now));
    return value == NULL ? NULL : expr_constant(builder, call->type, value_of_text(value));
}

bool system_carry_out_settings(weir *engine, const AstQuery *query, QueryPlan *plan)
{
    const AstSelect *select = &query->select;
    if (query->kind != AST_SELECT || select->from != NULL || select->where != NULL ||
        select->having != NULL || query->limit != NULL || query->offset != NULL) {
        return true;
    }
    for (size_t i = 0; i < plan->bound.visible_count; i++) {
        const Expr **output = &plan->bound.outputs.items[i];
        if (is_constant_setting(*output)) {
            *output = carry_out_setting(engine, *output, planner_builder(&plan->planner));
        }
        if (*output == NULL) {
            return false;
        }
    }
    return true;
}
