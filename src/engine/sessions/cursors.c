/*
 * Cursors. DECLARE runs its query at once, so a cursor is just a name for an Inbox: the whole of a
 * one-time query's, or what a continuous one has made since the last FETCH.
 */
#include "engine/sessions/objects.h"

#include "engine/prepared/inbox.h"
#include "engine/sessions/session.h"
#include "engine/statements/statement.h"

#define SQLSTATE_NO_TRANSACTION "25P01"
#define SQLSTATE_UNDEFINED_CURSOR "34000"
#define SQLSTATE_DUPLICATE_CURSOR "42P03"

enum {
    MOST_WAITING_BYTES = 64 * 1024 * 1024, /* besides those of the snapshot */
};

typedef struct SessionCursor {
    struct SessionCursor *next;
    Inbox inbox;
    bool is_held;
    bool is_committed; /* the transaction that declared it is */
    char name[];
} SessionCursor;

static void close_cursor(SessionCursor **link)
{
    SessionCursor *cursor = *link;
    *link = cursor->next;
    inbox_clear(&cursor->inbox);
    memory_free(cursor);
}

void cursors_close_all(weir_session *session)
{
    while (session->objects.cursors != NULL) {
        close_cursor(&session->objects.cursors);
    }
}

void cursors_end_transaction(weir_session *session, bool is_committed)
{
    for (SessionCursor **link = &session->objects.cursors; *link != NULL;) {
        SessionCursor *cursor = *link;
        cursor->is_committed |= is_committed;
        if (cursor->is_held && cursor->is_committed) {
            link = &cursor->next;
        } else {
            close_cursor(link);
        }
    }
}

size_t cursors_backlog(const weir_session *session)
{
    size_t bytes = 0;
    for (const SessionCursor *cursor = session->objects.cursors; cursor != NULL;
         cursor = cursor->next) {
        bytes += inbox_backlog(&cursor->inbox);
    }
    return bytes;
}

/* NULL, with an error, if the statement names no cursor. */
static SessionCursor **find_cursor(const Execution *execution)
{
    weir *engine = execution->engine;
    AstName name = execution->statement->name;
    for (SessionCursor **link = &engine->session->objects.cursors; *link != NULL;
         link = &(*link)->next) {
        if (strcmp((*link)->name, name.text) == 0) {
            return link;
        }
    }
    error_at(&engine->error, name.place, SQLSTATE_UNDEFINED_CURSOR, "cursor \"%s\" does not exist",
             name.text);
    error_hint(&engine->error, "a cursor ends with its transaction, unless it is WITH HOLD");
    return NULL;
}

/* A batch is a transaction too, but of no use to a cursor that is its last statement. */
static bool has_lasting_transaction(const Execution *execution)
{
    const Transaction *transaction = &execution->engine->session->transaction;
    if (!transaction->is_implicit) {
        return transaction->is_open;
    }
    const AstStatement *statement = execution->statement;
    const char *rest = statement->place.script->bytes + statement->end;
    return rest[strspn(rest, " \t\r\n;")] != '\0';
}

static bool check_can_declare(const Execution *execution)
{
    weir_session *session = execution->engine->session;
    Error *error = &execution->engine->error;
    AstName name = execution->statement->name;
    if (!execution->statement->cursor.is_held && !has_lasting_transaction(execution)) {
        error_set(error, SQLSTATE_NO_TRANSACTION, "a cursor needs a transaction");
        return error_hint(error, "BEGIN first, or declare it WITH HOLD");
    }
    size_t count = 0;
    for (const SessionCursor *cursor = session->objects.cursors; cursor != NULL;
         cursor = cursor->next) {
        if (strcmp(cursor->name, name.text) == 0) {
            error_at(error, name.place, SQLSTATE_DUPLICATE_CURSOR, "cursor \"%s\" already exists",
                     name.text);
            return error_hint(error, "choose another name, or CLOSE it first");
        }
        count++;
    }
    return session_check_room(session, count, "cursors", "CLOSE those that are done with");
}

/* Whatever `emit` says of how results are printed, a subscription is fetched as changes. */
static bool run_query(const Execution *query)
{
    Settings *settings = &query->engine->settings;
    Emit emit = settings->emit;
    settings->emit = query->statement->kind == AST_SUBSCRIBE ? EMIT_CHANGES : emit;
    bool is_done = statement_execute(query);
    settings->emit = emit;
    return is_done;
}

bool execute_declare(const Execution *execution)
{
    weir *engine = execution->engine;
    weir_session *session = engine->session;
    const AstStatement *statement = execution->statement;
    Execution query = *execution;
    query.statement = statement->inner;
    query.handler = NULL;
    if (execution->only_describes) {
        return statement_execute(&query);
    }
    size_t name_size = strlen(statement->name.text) + 1;
    SessionCursor *cursor = check_can_declare(execution)
                                ? memory_allocate(&engine->memory, sizeof *cursor + name_size)
                                : NULL;
    if (cursor == NULL) {
        return false;
    }
    cursor->next = NULL;
    cursor->is_held = statement->cursor.is_held;
    memcpy(cursor->name, statement->name.text, name_size);
    inbox_init(&cursor->inbox, engine);

    weir_handler handler = inbox_handler(&cursor->inbox);
    query.handler = &handler;
    if (!run_query(&query) || cursor->inbox.has_lost_rows) {
        close_cursor(&cursor);
        return false;
    }
    cursor->next = session->objects.cursors;
    session->objects.cursors = cursor;
    cursor->is_committed = !session->transaction.is_open;
    cursor->inbox.most_bytes = inbox_backlog(&cursor->inbox) + MOST_WAITING_BYTES;
    return true;
}

/* Without a result, the rows are only passed over. */
static bool take_rows(const Execution *execution, Inbox *inbox, uint64_t count, weir_result *result)
{
    size_t batch_rows = execution->engine->settings.batch_rows;
    while (count > 0) {
        Batch rows = inbox_take(inbox, count < batch_rows ? (size_t)count : batch_rows);
        if (rows.count == 0) {
            return true;
        }
        count -= rows.count;
        execution_count_rows(execution, rows.count);
        if (result != NULL && !result_deliver(result, &rows)) {
            return false;
        }
    }
    return true;
}

static bool answer_fetch(const Execution *execution, Inbox *inbox, uint64_t count)
{
    const weir_result *source = inbox->result;
    ResultShape shape = {WEIR_RESULT_CONTENTS,
                         source->names,
                         {source->types, source->column_count},
                         .named_count = source->column_count};
    weir_result *result = result_create(execution->engine, &shape, execution->handler);
    if (result == NULL) {
        return false;
    }
    bool is_done =
        (result_open(result) && take_rows(execution, inbox, count, result)) || result->is_refused;
    result_close(result);
    result_release(result);
    return is_done;
}

/* A script cannot wait, since nothing would happen while it did. There FETCH gives what there is.
 */
bool execute_fetch(const Execution *execution)
{
    weir *engine = execution->engine;
    const AstStatement *statement = execution->statement;
    SessionCursor **link = find_cursor(execution);
    if (link == NULL) {
        return false;
    }
    Inbox *inbox = &(*link)->inbox;
    uint64_t count = statement->cursor.count;
    if (execution->only_describes) {
        return statement->kind == AST_MOVE || answer_fetch(execution, inbox, 0);
    }
    if (count == 0 && inbox->taken_count > 0 && statement->kind == AST_FETCH) {
        error_set(&engine->error, SQLSTATE_WRONG_STATE, "a cursor cannot give its last row again");
        return error_hint(&engine->error, "it moves only forward: fetch 1 row or more");
    }
    if (!inbox_check(inbox)) {
        return false;
    }
    if (statement->kind == AST_MOVE) {
        return take_rows(execution, inbox, count, NULL);
    }
    bool waits =
        execution->prepared != NULL && count > 0 && inbox_is_open(inbox) && !inbox_has_rows(inbox);
    if (!answer_fetch(execution, inbox, count)) {
        return false;
    }
    if (waits) {
        engine->pause = WEIR_WAIT;
    }
    return !waits;
}

bool execute_close(const Execution *execution)
{
    if (execution->statement->name.text == NULL) {
        cursors_close_all(execution->engine->session);
        return true;
    }
    SessionCursor **link = find_cursor(execution);
    if (link != NULL) {
        close_cursor(link);
    }
    return link != NULL;
}
