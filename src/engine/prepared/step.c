/* Running a prepared statement, and handing out its rows. */
#include "engine/prepared/prepared.h"

#include "engine/sessions/session.h"
#include "engine/sessions/work.h"
#include "sql/parser.h"

void statement_reset(weir_statement *statement)
{
    work_free(&statement->work);
    copy_input_free(statement->copy_input);
    statement->copy_input = NULL;
    watch_clear(statement->watch);
    inbox_clear(&statement->inbox);
    statement->outcome = (Outcome){0};
    statement->state = RUN_NONE;
}

/* Their queries outlive the statement, and a plan refers to its tree. */
static bool needs_own_tree(AstStatementKind kind)
{
    return kind == AST_CREATE_MATERIALIZED_VIEW || kind == AST_CREATE_SINK ||
           kind == AST_CREATE_RULE || kind == AST_DECLARE;
}

static const AstStatement *tree_to_run(weir_statement *statement, Arena *arena)
{
    if (!needs_own_tree(statement->tree->kind)) {
        return statement->tree;
    }
    size_t offset = statement->tree->place.offset;
    AstStatement *tree;
    return sql_parse_statement(&statement->text->script, &offset, arena, &tree,
                               &statement->engine->error)
               ? tree
               : NULL;
}

bool statement_run(weir_statement *statement, Parameters parameters, bool only_describes)
{
    weir *engine = statement->engine;
    Arena arena;
    arena_init(&arena, &engine->memory);
    weir_handler handler = inbox_handler(&statement->inbox);
    Execution execution = {
        .engine = engine,
        .statement = tree_to_run(statement, &arena),
        .arena = &arena,
        .parameters = parameters,
        .handler = &handler,
        .is_last = true,
        .is_for_client = statement->is_for_client,
        .only_describes = only_describes,
        .prepared = statement,
        .outcome = &statement->outcome,
    };
    bool is_watched = statement->watch != NULL && !only_describes;
    bool is_done =
        execution.statement != NULL &&
        (is_watched ? watch_execute(statement->watch, &execution) : statement_execute(&execution));
    arena_release(&arena);
    return is_done;
}

/* WEIR_OK once it has run to its end. */
static weir_status run(weir_statement *statement)
{
    weir *engine = statement->engine;
    if (statement->state == RUN_NONE) {
        statement_reset(statement);
    }
    statement->outcome = (Outcome){0};
    engine->work = statement->is_for_client ? &statement->work : NULL;
    Parameters parameters = {statement->parameters, statement->parameter_count};
    bool is_done = engine_check_interrupt(engine) && statement_run(statement, parameters, false);
    weir_status pause = is_done ? WEIR_OK : engine->pause;
    engine->pause = WEIR_OK;
    engine->work = NULL;
    if (pause != WEIR_OK) {
        error_clear(&engine->error);
        statement->state = RUN_PAUSED;
        return pause;
    }
    work_free(&statement->work);
    statement->state = RUN_ANSWERING;
    return statements_conclude(engine, is_done) ? WEIR_OK : WEIR_ERROR;
}

/* A query of the application's own that is stopped just ends: its listener hears why. */
static weir_status hand_out(weir_statement *statement, weir_rows **rows)
{
    Inbox *inbox = &statement->inbox;
    if ((statement->is_for_client || inbox->has_lost_rows) && !inbox_check(inbox)) {
        return WEIR_ERROR;
    }
    Batch batch = statement->watch != NULL
                      ? (Batch){0}
                      : inbox_take(inbox, statement->engine->settings.batch_rows);
    if (batch.count > 0) {
        statement->rows = (weir_rows){inbox->result, batch.count, batch.columns};
        *rows = &statement->rows;
        return WEIR_ROWS;
    }
    if (inbox_is_open(inbox)) {
        return WEIR_WAIT;
    }
    statement->state = RUN_NONE;
    return WEIR_DONE;
}

weir_status weir_step(weir_statement *statement, weir_rows **rows)
{
    *rows = NULL;
    if (!session_enter(statement->session)) {
        return WEIR_ERROR;
    }
    weir_status status = statement->state == RUN_ANSWERING ? WEIR_OK : run(statement);
    if (status == WEIR_OK) {
        status = hand_out(statement, rows);
    }
    if (status == WEIR_ERROR) {
        statement_reset(statement);
    }
    engine_leave(statement->engine, status != WEIR_ERROR);
    return status;
}

void weir_work(weir_statement *statement)
{
    work_run(statement->work);
}

void weir_cancel(weir_statement *statement)
{
    work_cancel(statement->work);
}

void weir_reset(weir_statement *statement)
{
    if (statement != NULL && session_enter(statement->session)) {
        statement_reset(statement);
        engine_leave(statement->engine, true);
    }
}

const weir_result *weir_statement_result(const weir_statement *statement)
{
    return statement->inbox.result;
}

const char *weir_statement_command(const weir_statement *statement)
{
    const char *command = statement->outcome.command;
    return command != NULL ? command : command_of(statement->tree);
}

const char *weir_statement_name(const weir_statement *statement)
{
    return statement->tree->kind == AST_DEALLOCATE ? statement->tree->name.text : NULL;
}

uint64_t weir_statement_row_count(const weir_statement *statement)
{
    const Inbox *inbox = &statement->inbox;
    return inbox->result != NULL ? inbox->taken_count : statement->outcome.row_count;
}

size_t weir_statement_backlog(const weir_statement *statement)
{
    return inbox_backlog(&statement->inbox);
}

size_t weir_session_backlog(const weir_session *session)
{
    size_t bytes = cursors_backlog(session);
    for (const weir_statement *statement = session->engine->statements; statement != NULL;
         statement = statement->next) {
        bytes += statement->session == session ? weir_statement_backlog(statement) : 0;
    }
    return bytes;
}
