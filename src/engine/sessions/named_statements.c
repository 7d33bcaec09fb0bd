/* PREPARE, EXECUTE and DEALLOCATE. As in PostgreSQL, a rollback undoes none of them. */
#include "engine/sessions/objects.h"

#include "engine/sessions/session.h"
#include "engine/statements/statement.h"
#include "engine/statements/transaction.h"
#include "sql/parser.h"

#define SQLSTATE_UNDEFINED_STATEMENT "26000"
#define SQLSTATE_DUPLICATE_STATEMENT "42P05"

/* It keeps only text, since a continuous query would take a tree over. */
typedef struct NamedStatement {
    struct NamedStatement *next;
    const char *name;
    char text[]; /* of the whole PREPARE, and then the name */
} NamedStatement;

static void deallocate(NamedStatement **link)
{
    NamedStatement *named = *link;
    *link = named->next;
    memory_free(named);
}

void named_statements_free_all(weir_session *session)
{
    while (session->objects.named_statements != NULL) {
        deallocate(&session->objects.named_statements);
    }
}

/* The link to it, or else the one at the end. `count` gets the statements before that. */
static NamedStatement **search(const Execution *execution, size_t *count)
{
    NamedStatement **link = &execution->engine->session->objects.named_statements;
    for (*count = 0; *link != NULL && strcmp((*link)->name, execution->statement->name.text) != 0;
         ++*count) {
        link = &(*link)->next;
    }
    return link;
}

static NamedStatement **find(const Execution *execution)
{
    size_t count;
    NamedStatement **link = search(execution, &count);
    if (*link != NULL) {
        return link;
    }
    Error *error = &execution->engine->error;
    AstName name = execution->statement->name;
    error_at(error, name.place, SQLSTATE_UNDEFINED_STATEMENT,
             "prepared statement \"%s\" does not exist", name.text);
    error_hint(error, "PREPARE makes one, for its own session only");
    return NULL;
}

/* Each is a NULL of the type that PREPARE gives it, if any. */
static Parameter *make_parameters(const AstStatement *prepare, Arena *arena, size_t *count)
{
    size_t typed_count = prepare->parameter_type_count;
    size_t used_count = prepare->inner->parameter_count;
    *count = typed_count > used_count ? typed_count : used_count;
    Parameter *parameters = arena_allocate(arena, *count * sizeof *parameters);
    for (size_t i = 0; parameters != NULL && i < *count; i++) {
        Type type = i < typed_count ? prepare->parameter_types[i] : type_of(TYPE_UNKNOWN);
        parameters[i] = (Parameter){.is_bound = true, .type = type, .value = value_null()};
    }
    return parameters;
}

static bool check_makes_sense(const Execution *execution)
{
    Execution trial = *execution;
    trial.statement = execution->statement->inner;
    trial.handler = NULL;
    trial.only_describes = true;
    trial.parameters.items =
        make_parameters(execution->statement, execution->arena, &trial.parameters.count);
    return trial.parameters.items != NULL && statement_execute(&trial);
}

bool execute_prepare(const Execution *execution)
{
    weir *engine = execution->engine;
    const AstStatement *statement = execution->statement;
    size_t count;
    NamedStatement **link = search(execution, &count);
    if (*link != NULL) {
        error_at(&engine->error, statement->name.place, SQLSTATE_DUPLICATE_STATEMENT,
                 "prepared statement \"%s\" already exists", statement->name.text);
        return error_hint(&engine->error, "choose another name, or DEALLOCATE it first");
    }
    if (!session_check_room(engine->session, count, "prepared statements",
                            "DEALLOCATE those that are done with") ||
        !check_makes_sense(execution)) {
        return false;
    }
    size_t length = statement->end - statement->place.offset;
    size_t name_size = strlen(statement->name.text) + 1;
    NamedStatement *named =
        memory_allocate(&engine->memory, sizeof *named + length + 1 + name_size);
    if (named == NULL) {
        return false;
    }
    named->next = NULL;
    memcpy(named->text, statement->place.script->bytes + statement->place.offset, length);
    named->text[length] = '\0';
    named->name = memcpy(named->text + length + 1, statement->name.text, name_size);
    *link = named;
    return true;
}

/* Without a type of its own, a parameter stands for its argument as that is. */
static bool evaluate_argument(const Execution *execution, const AstExpr *ast, Parameter *parameter)
{
    weir *engine = execution->engine;
    Value now = value_of_integer(transaction_clock_ns(engine) / 1000);
    PlanRequest request = {&engine->catalog, .parameters = execution->parameters, .now = &now};
    RowBinder binder;
    row_binder_init(&binder, &request, execution->arena, &engine->error);
    const Expr *expr =
        bind_expr(&binder.binder, &(ExprContext){&binder.scope, .clause = "EXECUTE"}, ast);
    bool keeps_digits = expr != NULL && expr->type.kind == TYPE_DECIMAL &&
                        type_equals(parameter->type, type_of(TYPE_DECIMAL));
    if (parameter->type.kind != TYPE_UNKNOWN && !keeps_digits) {
        expr = expr_cast(planner_builder(&binder.planner), expr, parameter->type, CAST_ASSIGNMENT);
    }
    if (expr == NULL ||
        !expr_evaluate_constant(expr, execution->arena, &parameter->value, &engine->error)) {
        return error_locate(&engine->error, ast->place);
    }
    parameter->type = expr->type;
    return true;
}

static bool evaluate_arguments(const Execution *execution, const AstStatement *prepare,
                               Parameters *parameters)
{
    const AstStatement *statement = execution->statement;
    Error *error = &execution->engine->error;
    size_t count = statement->query == NULL ? 0 : statement->query->select.item_count;
    Parameter *items = make_parameters(prepare, execution->arena, &parameters->count);
    if (items == NULL) {
        return false;
    }
    if (count != parameters->count) {
        error_at(error, statement->name.place, SQLSTATE_SYNTAX_ERROR,
                 "\"%s\" has %zu parameter%s, but is given %zu", statement->name.text,
                 parameters->count, parameters->count == 1 ? "" : "s", count);
        return error_hint(error, "give it one value for each");
    }
    for (size_t i = 0; i < count; i++) {
        if (!evaluate_argument(execution, statement->query->select.items[i].expr, &items[i])) {
            return false;
        }
    }
    parameters->items = items;
    return true;
}

bool execute_named(const Execution *execution)
{
    weir *engine = execution->engine;
    NamedStatement **link = find(execution);
    if (link == NULL) {
        return false;
    }
    Script script = engine_script(engine, (*link)->text);
    script.name = (*link)->name;
    size_t offset = 0;
    AstStatement *prepare;
    Execution inner = *execution;
    if (!sql_parse_statement(&script, &offset, execution->arena, &prepare, &engine->error) ||
        !evaluate_arguments(execution, prepare, &inner.parameters)) {
        return false;
    }
    inner.statement = prepare->inner;
    if (execution->outcome != NULL) {
        execution->outcome->command = command_of(inner.statement);
    }
    return statement_execute(&inner);
}

bool execute_deallocate(const Execution *execution)
{
    if (execution->statement->name.text == NULL) {
        named_statements_free_all(execution->engine->session);
        return true;
    }
    NamedStatement **link = find(execution);
    if (link != NULL) {
        deallocate(link);
    }
    return link != NULL;
}
