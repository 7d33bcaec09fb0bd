/* The statements that change the catalog. Each passes here, so that it is logged before it runs. */
#include "engine/durable/durable.h"

#include "engine/statements/transaction.h"

static bool run(const Execution *execution)
{
    switch (execution->statement->kind) {
    case AST_RESTART:
        return execute_restart(execution);
    case AST_DROP:
        return execute_drop(execution);
    case AST_ADD_COLUMNS:
        return execute_add_columns(execution);
    default:
        return execute_create(execution);
    }
}

/* A batch commits first if the statement cannot be undone: no commit may fall inside its entry. */
bool execute_definition(const Execution *execution)
{
    weir *engine = execution->engine;
    const AstStatement *statement = execution->statement;
    bool can_be_undone = statement->kind != AST_RESTART && statement->kind != AST_DROP &&
                         statement->kind != AST_ADD_COLUMNS && !statement->or_replace;
    bool settles = engine->session->transaction.is_implicit && !can_be_undone;
    return (!settles || transaction_settle(engine)) && transaction_claim(engine) &&
           journal_statement(execution, run);
}
