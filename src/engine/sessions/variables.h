/*
 * A session's variables, with PostgreSQL's names, in any case.
 *
 * A variable takes only values that Weir honours, or that change no answer. A name with a dot is
 * the application's own, and takes any text.
 */
#ifndef WEIR_ENGINE_SESSIONS_VARIABLES_H
#define WEIR_ENGINE_SESSIONS_VARIABLES_H

#include "engine/engine.h"

typedef struct Variable Variable;

/* Gives the value as SHOW spells it, which may lie in the arena. NULL if it is refused. */
typedef const char *ReadValue(const Variable *variable, const char *text, Arena *arena,
                              Error *error);

struct Variable {
    const char *name;
    const char *initial;
    ReadValue *read;     /* NULL if it cannot be changed */
    const char *choices; /* for some readers: what it takes, with a comma after each */
    const char *reason;  /* why it takes no more than that */
};

/* variables_known.c */

/* In the order of their names. */
extern const Variable VARIABLES[];
extern const size_t VARIABLE_COUNT;

const Variable *variable_find(const char *name);

/* "on" or "off". */
const char *variable_read_boolean(const Variable *variable, const char *text, Arena *arena,
                                  Error *error);

/* variables.c */

/* As SHOW and current_setting(). NULL if there is none. Valid until the variable is next set. */
const char *variable_get(const weir_session *session, const char *name);

/* Visits the application's own variables, until `visit` returns false. */
bool variables_visit_own(const weir_session *session,
                         bool (*visit)(void *context, const char *name, const char *value),
                         void *context);

/* As SET and set_config(). A NULL value resets it. It fails with the engine's error. */
bool variable_set(weir_session *session, const char *name, const char *value, bool is_local);

/* Returns false. */
bool report_unknown_variable(const char *name, Error *error);

/* Fails if the role or the transaction is read-only. `command` is for the error. */
bool session_check_may_write(const weir_session *session, const char *command);
bool session_may_write(const weir_session *session);

bool variables_reset_all(weir_session *session);
void variables_end_transaction(weir_session *session, bool is_committed);
void variables_release(weir_session *session);

#endif
