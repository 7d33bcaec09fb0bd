#include "engine/sessions/objects.h"

#include "engine/prepared/prepared.h"
#include "engine/sessions/session.h"
#include "engine/sessions/variables.h"
#include "engine/statements/transaction.h"

void session_objects_release(weir_session *session)
{
    cursors_close_all(session);
    named_statements_free_all(session);
    variables_release(session);
    shared_text_release(session->objects.unread.copy);
    session->objects = (SessionObjects){0};
}

void session_objects_end_transaction(weir_session *session, bool is_committed)
{
    cursors_end_transaction(session, is_committed);
    variables_end_transaction(session, is_committed);
}

bool session_check_room(weir_session *session, size_t count, const char *what, const char *cure)
{
    if (count < SESSION_MAX_OBJECTS) {
        return true;
    }
    Error *error = &session->engine->error;
    error_set(error, SQLSTATE_LIMIT_EXCEEDED, "a session has at most %d %s", SESSION_MAX_OBJECTS,
              what);
    return error_hint(error, "%s", cure);
}

/* There are no plans, sequences or temporary tables to discard. */
bool execute_discard(const Execution *execution)
{
    weir_session *session = execution->engine->session;
    if (strcmp(execution->statement->name.text, "all") != 0) {
        return true;
    }
    if (!transaction_refuse(execution->engine, "DISCARD ALL")) {
        return false;
    }
    cursors_close_all(session);
    named_statements_free_all(session);
    return variables_reset_all(session);
}
