/* What kind of statement it is: its tag in PostgreSQL's protocol, and whether it changes anything.
 */
#include "engine/statements/statement.h"

static const char *const COMMANDS[] = {
    [AST_QUERY] = "SELECT",
    [AST_SUBSCRIBE] = "SUBSCRIBE",
    [AST_EXPLAIN] = "EXPLAIN",
    [AST_CREATE_VIEW] = "CREATE VIEW",
    [AST_CREATE_MATERIALIZED_VIEW] = "CREATE MATERIALIZED VIEW",
    [AST_CREATE_INDEX] = "CREATE INDEX",
    [AST_CREATE_SINK] = "CREATE SINK",
    [AST_CREATE_RULE] = "CREATE RULE",
    [AST_INSERT] = "INSERT",
    [AST_UPDATE] = "UPDATE",
    [AST_DELETE] = "DELETE",
    [AST_TRUNCATE] = "TRUNCATE TABLE",
    [AST_BEGIN] = "BEGIN",
    [AST_COMMIT] = "COMMIT",
    [AST_ROLLBACK] = "ROLLBACK",
    [AST_HEARTBEAT] = "HEARTBEAT",
    [AST_COPY] = "COPY",
    [AST_CHECKPOINT] = "CHECKPOINT",
    [AST_BACKUP] = "BACKUP",
    [AST_DESCRIBE] = "DESCRIBE",
    [AST_DECLARE] = "DECLARE CURSOR",
    [AST_FETCH] = "FETCH",
    [AST_MOVE] = "MOVE",
    [AST_PREPARE] = "PREPARE",
    [AST_EXECUTE] = "EXECUTE",
    [AST_SET] = "SET",
    [AST_SHOW] = "SHOW",
    [AST_RESET] = "RESET",
};

static const struct {
    const char *drop;
    const char *alter;
} OBJECT_COMMANDS[] = {
    [AST_OBJECT_STREAM] = {"DROP STREAM", "ALTER STREAM"},
    [AST_OBJECT_TABLE] = {"DROP TABLE", "ALTER TABLE"},
    [AST_OBJECT_VIEW] = {"DROP VIEW", "ALTER VIEW"},
    [AST_OBJECT_MATERIALIZED_VIEW] = {"DROP MATERIALIZED VIEW", "ALTER MATERIALIZED VIEW"},
    [AST_OBJECT_INDEX] = {"DROP INDEX", "ALTER INDEX"},
    [AST_OBJECT_FUNCTION] = {"DROP FUNCTION", "ALTER FUNCTION"},
    [AST_OBJECT_AGGREGATE] = {"DROP AGGREGATE", "ALTER AGGREGATE"},
    [AST_OBJECT_SINK] = {"DROP SINK", "ALTER SINK"},
    [AST_OBJECT_RULE] = {"DROP RULE", "ALTER RULE"},
};

static const char *command_of_discard(const char *what)
{
    if (strcmp(what, "all") == 0) {
        return "DISCARD ALL";
    }
    if (strcmp(what, "plans") == 0) {
        return "DISCARD PLANS";
    }
    return strcmp(what, "temp") == 0 ? "DISCARD TEMP" : "DISCARD SEQUENCES";
}

const char *command_of(const AstStatement *statement)
{
    switch (statement->kind) {
    case AST_CREATE_INPUT:
        return statement->input.is_table ? "CREATE TABLE" : "CREATE STREAM";
    case AST_CREATE_FUNCTION:
        return statement->function.is_aggregate ? "CREATE AGGREGATE" : "CREATE FUNCTION";
    case AST_DROP:
        return OBJECT_COMMANDS[statement->object_kind].drop;
    case AST_RESTART:
    case AST_ADD_COLUMNS:
        return OBJECT_COMMANDS[statement->object_kind].alter;
    case AST_CLOSE:
        return statement->name.text != NULL ? "CLOSE CURSOR" : "CLOSE CURSOR ALL";
    case AST_DEALLOCATE:
        return statement->name.text != NULL ? "DEALLOCATE" : "DEALLOCATE ALL";
    case AST_DISCARD:
        return command_of_discard(statement->name.text);
    default:
        return COMMANDS[statement->kind];
    }
}

/* A kind that is not listed counts as a change. What EXECUTE runs is asked about in its turn. */
bool command_only_reads(const AstStatement *statement)
{
    switch (statement->kind) {
    case AST_QUERY:
    case AST_SUBSCRIBE:
    case AST_EXPLAIN:
    case AST_DESCRIBE:
    case AST_BEGIN:
    case AST_COMMIT:
    case AST_ROLLBACK:
    case AST_DECLARE:
    case AST_FETCH:
    case AST_MOVE:
    case AST_CLOSE:
    case AST_PREPARE:
    case AST_EXECUTE:
    case AST_DEALLOCATE:
    case AST_SET:
    case AST_SHOW:
    case AST_RESET:
    case AST_DISCARD:
        return true;
    case AST_COPY:
        return !statement->copy.is_from && statement->copy.path.text == NULL;
    default:
        return false;
    }
}

static bool ends_in_stream(const AstQuery *query)
{
    switch (query->kind) {
    case AST_ISTREAM:
    case AST_DSTREAM:
    case AST_RSTREAM:
    case AST_EVER:
    case AST_EMIT_ON_CLOSE:
    case AST_LOOP:
        return true;
    case AST_NESTED:
    case AST_REFRESH:
        return ends_in_stream(query->left);
    default:
        return false;
    }
}

bool execution_wants_one_answer(const Execution *execution)
{
    const AstStatement *statement = execution->statement;
    return execution->is_for_client && statement->kind == AST_QUERY &&
           !ends_in_stream(statement->query);
}
