/* Making and freeing prepared statements. */
#include "engine/prepared/prepared.h"

#include "engine/handles.h"
#include "engine/sessions/session.h"
#include "engine/target.h"
#include "sql/parser.h"

static SharedText *copy_text(weir *engine, const char *sql, size_t length)
{
    Script script = engine_script(engine, "");
    size_t name_size = strlen(script.name) + 1;
    SharedText *text = memory_allocate(&engine->memory, sizeof *text + length + 1 + name_size);
    if (text == NULL) {
        return NULL;
    }
    script.bytes = memcpy(text->bytes, sql, length);
    script.length = length;
    text->bytes[length] = '\0';
    script.name = memcpy(text->bytes + length + 1, script.name, name_size);
    text->holders = 1;
    text->script = script;
    return text;
}

void shared_text_release(SharedText *text)
{
    if (text != NULL && --text->holders == 0) {
        memory_free(text);
    }
}

void statement_free(weir_statement *statement)
{
    *statement->link = statement->next;
    if (statement->next != NULL) {
        statement->next->link = statement->link;
    }
    statement_reset(statement);
    watch_free(statement->watch);
    for (size_t i = 0; i < statement->parameter_count; i++) {
        buffer_release(&statement->slots[i].bytes);
    }
    arena_release(&statement->arena);
    shared_text_release(statement->text);
    memory_free(statement);
}

void statements_free_of(const weir_session *session)
{
    for (weir_statement *statement = session->engine->statements; statement != NULL;) {
        weir_statement *next = statement->next;
        if (statement->session == session) {
            statement_free(statement);
        }
        statement = next;
    }
}

/* It takes the caller's hold on the text, which may be NULL. */
static weir_statement *create(weir_session *session, SharedText *text)
{
    weir *engine = session->engine;
    weir_statement *statement =
        text == NULL ? NULL : memory_allocate(&engine->memory, sizeof *statement);
    if (statement == NULL) {
        shared_text_release(text);
        return NULL;
    }
    *statement =
        (weir_statement){session, engine, engine->statements, &engine->statements, .text = text};
    if (statement->next != NULL) {
        statement->next->link = &statement->next;
    }
    engine->statements = statement;
    arena_init(&statement->arena, &engine->memory);
    inbox_init(&statement->inbox, engine);
    return statement;
}

/* A sink or a rule outlives the statement that would have to hold its rows. */
static bool check_action(const AstAction *action, Error *error)
{
    if (action->kind != AST_ACTION_SEND || !target_is_stdout(&action->target)) {
        return true;
    }
    error_at(error, action->target.name.place, SQLSTATE_NOT_SUPPORTED,
             "a prepared statement cannot send rows to stdout");
    return error_hint(error, "run it with weir_execute, whose handler gets the rows, or SUBSCRIBE");
}

static bool make_parameters(weir_statement *statement)
{
    Arena *arena = &statement->arena;
    size_t count = statement->tree->parameter_count;
    statement->parameters = arena_allocate_zeroed(arena, count, sizeof *statement->parameters);
    statement->slots = arena_allocate_zeroed(arena, count, sizeof *statement->slots);
    if (statement->parameters == NULL || statement->slots == NULL) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        buffer_init(&statement->slots[i].bytes, arena->memory);
    }
    statement->parameter_count = count;
    return true;
}

/* The tree stays NULL at the end of the text. */
static bool parse(weir_statement *statement, size_t *offset)
{
    Error *error = &statement->engine->error;
    AstStatement *tree;
    if (!sql_parse_statement(&statement->text->script, offset, &statement->arena, &tree, error)) {
        return false;
    }
    statement->tree = tree;
    return tree == NULL ||
           (check_action(&tree->rule.then, error) && check_action(&tree->rule.on_clear, error) &&
            make_parameters(statement));
}

static bool parse_only_statement(weir_statement *statement)
{
    weir *engine = statement->engine;
    size_t offset = 0;
    AstStatement *second;
    if (!parse(statement, &offset) ||
        !sql_parse_statement(&statement->text->script, &offset, &engine->scratch, &second,
                             &engine->error)) {
        return false;
    }
    if (statement->tree == NULL || second != NULL) {
        error_at(&engine->error, second != NULL ? second->place : (Place){0}, SQLSTATE_SYNTAX_ERROR,
                 "a prepared statement is exactly one statement");
        return error_hint(&engine->error, "weir_execute runs a whole script");
    }
    return true;
}

weir_status weir_prepare(weir *engine, const char *sql, weir_statement **statement)
{
    *statement = NULL;
    if (!engine_enter(engine)) {
        return WEIR_ERROR;
    }
    weir_statement *made = create(engine->session, copy_text(engine, sql, strlen(sql)));
    if (made != NULL && parse_only_statement(made)) {
        *statement = made;
    } else if (made != NULL) {
        statement_free(made);
    }
    return engine_leave(engine, *statement != NULL);
}

/*
 * A long script is prepared a statement at a time, and copying it for each would take quadratic
 * time. So the session holds on to the copy, which does for a call that goes on where the last one
 * stopped.
 */
static SharedText *take_text(weir_session *session, const char *sql, size_t length, size_t offset)
{
    UnreadText unread = session->objects.unread;
    session->objects.unread = (UnreadText){0};
    if (unread.copy != NULL && unread.original == sql && unread.offset == offset &&
        unread.copy->script.length == length) {
        return unread.copy;
    }
    shared_text_release(unread.copy);
    return copy_text(session->engine, sql, length);
}

static bool prepare_next(weir_session *session, const char *sql, size_t length, size_t *offset,
                         weir_statement **statement)
{
    weir_statement *made = create(session, take_text(session, sql, length, *offset));
    if (made == NULL) {
        return false;
    }
    made->is_for_client = true;
    bool is_done = parse(made, offset);
    if (!is_done || made->tree == NULL) {
        statement_free(made);
        return is_done;
    }
    if (*offset < length) {
        made->text->holders++;
        session->objects.unread = (UnreadText){made->text, sql, *offset};
    }
    *statement = made;
    return true;
}

weir_status weir_session_prepare(weir_session *session, const char *sql, size_t length,
                                 size_t *offset, weir_statement **statement)
{
    *statement = NULL;
    if (!session_enter(session)) {
        return WEIR_ERROR;
    }
    bool is_done = *offset >= length || prepare_next(session, sql, length, offset, statement);
    return engine_leave(session->engine, is_done);
}

void weir_finalize(weir_statement *statement)
{
    if (statement != NULL && session_enter(statement->session)) {
        weir *engine = statement->engine;
        statement_free(statement);
        engine_leave(engine, true);
    }
}
