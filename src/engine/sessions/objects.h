/* What a session has besides its transaction: variables, cursors, and what PREPARE has named. */
#ifndef WEIR_ENGINE_SESSIONS_OBJECTS_H
#define WEIR_ENGINE_SESSIONS_OBJECTS_H

#include <weir.h>

typedef struct Execution Execution;

enum {
    SESSION_MAX_OBJECTS = 1000, /* of each kind */
};

/* The SQL that `weir_session_prepare` is partway through. */
typedef struct UnreadText {
    struct SharedText *copy;
    const char *original;
    size_t offset;
} UnreadText;

/* It starts zeroed. */
typedef struct SessionObjects {
    struct Assignment *assignments;
    uint64_t variable_version;
    struct SessionCursor *cursors;
    struct NamedStatement *named_statements;
    UnreadText unread;
} SessionObjects;

/* objects.c */

void session_objects_release(weir_session *session);

/* For the end of each transaction that was open. It cannot fail. */
void session_objects_end_transaction(weir_session *session, bool is_committed);

/* Fails if there are SESSION_MAX_OBJECTS already. `what` is plural. */
bool session_check_room(weir_session *session, size_t count, const char *what, const char *cure);
bool execute_discard(const Execution *execution);

/* cursors.c */

bool execute_declare(const Execution *execution);
bool execute_fetch(const Execution *execution); /* and MOVE */
bool execute_close(const Execution *execution);
void cursors_close_all(weir_session *session);
void cursors_end_transaction(weir_session *session, bool is_committed);
size_t cursors_backlog(const weir_session *session);

/* named_statements.c */

bool execute_prepare(const Execution *execution);
bool execute_named(const Execution *execution);
bool execute_deallocate(const Execution *execution);
void named_statements_free_all(weir_session *session);

/* variables_statements.c */

bool execute_set(const Execution *execution); /* also the modes of a BEGIN that has begun */
bool execute_reset(const Execution *execution);
bool execute_show(const Execution *execution);

#endif
