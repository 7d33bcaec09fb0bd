/*
 * A session keeps only the values that it has been given, each in a layer, and a variable shows
 * that of its highest layer. So ending a transaction only relabels and frees, and cannot fail.
 */
#include "engine/sessions/variables.h"

#include <strings.h>

#include "data/value_text.h"
#include "engine/sessions/session.h"

#define SQLSTATE_READ_ONLY "25006"
#define SQLSTATE_CANNOT_CHANGE "55P02"

enum {
    MAX_TEXT_BYTES = 8192, /* of a name, and of a value */
};

typedef enum Layer {
    LAYER_START, /* from `weir_session_set`; RESET goes back to it */
    LAYER_SESSION,
    LAYER_UNCOMMITTED,
    LAYER_LOCAL,
} Layer;

typedef struct Assignment {
    struct Assignment *next;
    Layer layer;
    const char *value;
    char name[]; /* and then the value */
} Assignment;

/* What the application says of a session. SQL can neither set nor show these names. */
static const Variable USER = {"user", .initial = "weir"};
static const Variable DATABASE = {"database", .initial = "weir"};
static const Variable BACKEND_PID = {"backend_pid", .initial = "0"};
static const Variable READ_ONLY = {"read_only", .initial = "off"};

static const Variable *find_trait(const char *name)
{
    static const Variable *const traits[] = {&USER, &DATABASE, &BACKEND_PID, &READ_ONLY};
    for (size_t i = 0; i < sizeof traits / sizeof traits[0]; i++) {
        if (strcmp(traits[i]->name, name) == 0) {
            return traits[i];
        }
    }
    return NULL;
}

static const char *assigned_value(const weir_session *session, const char *name, Layer highest,
                                  const char *otherwise)
{
    const Assignment *best = NULL;
    for (const Assignment *each = session->objects.assignments; each != NULL; each = each->next) {
        if (each->layer <= highest && (best == NULL || each->layer > best->layer) &&
            strcasecmp(each->name, name) == 0) {
            best = each;
        }
    }
    return best != NULL ? best->value : otherwise;
}

static const char *trait_of(const weir_session *session, const Variable *trait)
{
    return assigned_value(session, trait->name, LAYER_START, trait->initial);
}

static bool is_on(const char *value)
{
    return strcmp(value, "on") == 0;
}

static bool is_transaction_mode(const char *name)
{
    return strncmp(name, "transaction_", strlen("transaction_")) == 0;
}

/* A transaction has the default from before it began, unless it has set its own. */
static const char *transaction_mode(const weir_session *session, const char *name,
                                    const char *initial)
{
    char default_name[64] = "default_";
    strncat(default_name, name, sizeof default_name - sizeof "default_");
    return assigned_value(session, name, LAYER_LOCAL,
                          assigned_value(session, default_name, LAYER_SESSION, initial));
}

bool variables_visit_own(const weir_session *session,
                         bool (*visit)(void *context, const char *name, const char *value),
                         void *context)
{
    bool is_done = true;
    for (const Assignment *each = session->objects.assignments; is_done && each != NULL;
         each = each->next) {
        bool is_in_force = strchr(each->name, '.') != NULL &&
                           assigned_value(session, each->name, LAYER_LOCAL, NULL) == each->value;
        is_done = !is_in_force || visit(context, each->name, each->value);
    }
    return is_done;
}

const char *variable_get(const weir_session *session, const char *name)
{
    const Variable *variable = variable_find(name);
    if (variable == NULL) {
        return strchr(name, '.') == NULL ? NULL : assigned_value(session, name, LAYER_LOCAL, NULL);
    }
    if (strcmp(variable->name, "session_authorization") == 0) {
        return trait_of(session, &USER);
    }
    if (strstr(variable->name, "_read_only") != NULL && is_on(trait_of(session, &READ_ONLY))) {
        return "on";
    }
    return is_transaction_mode(variable->name)
               ? transaction_mode(session, variable->name, variable->initial)
               : assigned_value(session, name, LAYER_LOCAL, variable->initial);
}

bool session_may_write(const weir_session *session)
{
    return !is_on(trait_of(session, &READ_ONLY)) &&
           !is_on(transaction_mode(session, "transaction_read_only", "off"));
}

bool session_check_may_write(const weir_session *session, const char *command)
{
    Error *error = &session->engine->error;
    if (is_on(trait_of(session, &READ_ONLY))) {
        error_set(error, SQLSTATE_READ_ONLY, "cannot execute %s as a read-only user", command);
        return error_hint(error, "connect as a user who may write");
    }
    if (is_on(transaction_mode(session, "transaction_read_only", "off"))) {
        error_set(error, SQLSTATE_READ_ONLY, "cannot execute %s in a read-only transaction",
                  command);
        return error_hint(error, "BEGIN READ WRITE starts one that may write");
    }
    return true;
}

/* Of one name, or of all if it is NULL. */
static void forget(weir_session *session, const char *name, Layer lowest, Layer highest)
{
    for (Assignment **link = &session->objects.assignments; *link != NULL;) {
        Assignment *each = *link;
        if (each->layer >= lowest && each->layer <= highest &&
            (name == NULL || strcasecmp(each->name, name) == 0)) {
            *link = each->next;
            memory_free(each);
            session->objects.variable_version++;
        } else {
            link = &each->next;
        }
    }
}

static bool check_fits(weir_session *session, const char *name, const char *value)
{
    Error *error = &session->engine->error;
    if (strlen(name) > MAX_TEXT_BYTES || strlen(value) > MAX_TEXT_BYTES) {
        error_set(error, SQLSTATE_LIMIT_EXCEEDED,
                  "a variable's name and its value have at most %d bytes each", MAX_TEXT_BYTES);
        return error_hint(error, "keep longer texts in a table");
    }
    if (!text_is_valid_utf8(value, strlen(value))) {
        return error_set(error, SQLSTATE_INVALID_ENCODING, "a variable's value must be UTF-8");
    }
    size_t count = 0;
    for (const Assignment *each = session->objects.assignments; each != NULL; each = each->next) {
        count += strchr(each->name, '.') != NULL;
    }
    return strchr(name, '.') == NULL || assigned_value(session, name, LAYER_LOCAL, NULL) != NULL ||
           session_check_room(session, count, "variables of its own", "keep them in a table");
}

static bool assign(weir_session *session, const char *name, const char *value, Layer layer)
{
    if (value == NULL || !check_fits(session, name, value)) {
        return false;
    }
    size_t name_size = strlen(name) + 1;
    size_t value_size = strlen(value) + 1;
    Assignment *made =
        memory_allocate(&session->engine->memory, sizeof *made + name_size + value_size);
    if (made == NULL) {
        return false;
    }
    made->layer = layer;
    memcpy(made->name, name, name_size);
    made->value = memcpy(made->name + name_size, value, value_size);
    forget(session, made->name, layer, LAYER_LOCAL);
    made->next = session->objects.assignments;
    session->objects.assignments = made;
    session->objects.variable_version++;
    return true;
}

bool report_unknown_variable(const char *name, Error *error)
{
    error_set(error, SQLSTATE_UNDEFINED_OBJECT, "unrecognized configuration parameter \"%s\"",
              excerpt_of(name, strlen(name)).text);
    return error_hint(error, "SHOW ALL lists them; the name of one of your own has a dot: app.x");
}

/* The value to store. NULL if it is refused. */
static const char *read_value(weir_session *session, const Variable *variable, const char *text)
{
    weir *engine = session->engine;
    if (text == NULL) {
        return assigned_value(session, variable->name, LAYER_START, variable->initial);
    }
    if (variable->read == NULL) {
        error_set(&engine->error, SQLSTATE_CANNOT_CHANGE, "%s cannot be changed", variable->name);
        return NULL;
    }
    const char *value = variable->read(variable, text, &engine->scratch, &engine->error);
    if (value != NULL && strstr(variable->name, "_read_only") != NULL && !is_on(value) &&
        is_on(trait_of(session, &READ_ONLY))) {
        error_set(&engine->error, SQLSTATE_READ_ONLY, "a read-only user cannot choose READ WRITE");
        error_hint(&engine->error, "connect as a user who may write");
        return NULL;
    }
    return value;
}

static bool set_in_layer(weir_session *session, const char *name, const char *text, Layer layer)
{
    const Variable *variable = variable_find(name);
    if (variable == NULL && strchr(name, '.') == NULL) {
        return report_unknown_variable(name, &session->engine->error);
    }
    const char *value = text != NULL ? text : assigned_value(session, name, LAYER_START, "");
    if (variable != NULL) {
        value = read_value(session, variable, text);
        layer = is_transaction_mode(variable->name) ? LAYER_LOCAL : layer;
    }
    if (value != NULL && layer == LAYER_LOCAL && !session->transaction.is_open) {
        engine_notice(session->engine, "BEGIN first",
                      "outside a transaction, setting %s for the transaction has no effect", name);
        return true;
    }
    return assign(session, name, value, layer);
}

static Layer layer_of_set(const weir_session *session)
{
    return session->transaction.is_open ? LAYER_UNCOMMITTED : LAYER_SESSION;
}

bool variable_set(weir_session *session, const char *name, const char *value, bool is_local)
{
    return set_in_layer(session, name, value, is_local ? LAYER_LOCAL : layer_of_set(session));
}

/* The first name that does not show what RESET would give it, or NULL. */
static const char *find_changed(const weir_session *session, const char **start)
{
    for (const Assignment *each = session->objects.assignments; each != NULL; each = each->next) {
        const Variable *variable = variable_find(each->name);
        if (each->layer == LAYER_START ||
            (variable != NULL && is_transaction_mode(variable->name))) {
            continue;
        }
        *start = assigned_value(session, each->name, LAYER_START,
                                variable != NULL ? variable->initial : "");
        if (strcmp(*start, assigned_value(session, each->name, LAYER_LOCAL, "")) != 0) {
            return each->name;
        }
    }
    return NULL;
}

bool variables_reset_all(weir_session *session)
{
    if (!session->transaction.is_open) {
        forget(session, NULL, LAYER_SESSION, LAYER_LOCAL);
    }
    const char *start;
    for (const char *name; (name = find_changed(session, &start)) != NULL;) {
        if (!assign(session, name, start, LAYER_UNCOMMITTED)) {
            return false;
        }
    }
    return true;
}

void variables_end_transaction(weir_session *session, bool is_committed)
{
    for (Assignment *each = session->objects.assignments; each != NULL; each = each->next) {
        if (is_committed && each->layer == LAYER_UNCOMMITTED) {
            forget(session, each->name, LAYER_SESSION, LAYER_SESSION);
            each->layer = LAYER_SESSION;
        }
    }
    forget(session, NULL, LAYER_UNCOMMITTED, LAYER_LOCAL);
}

void variables_release(weir_session *session)
{
    forget(session, NULL, LAYER_START, LAYER_LOCAL);
}

weir_status weir_session_set(weir_session *session, const char *name, const char *value)
{
    if (!session_enter(session)) {
        return WEIR_ERROR;
    }
    weir *engine = session->engine;
    const Variable *trait = find_trait(name);
    if (trait == &READ_ONLY) {
        value = variable_read_boolean(trait, value, &engine->scratch, &engine->error);
    }
    return engine_leave(engine, trait != NULL ? assign(session, name, value, LAYER_START)
                                              : set_in_layer(session, name, value, LAYER_START));
}

const char *weir_session_get(weir_session *session, const char *name)
{
    const Variable *trait = find_trait(name);
    return trait != NULL ? trait_of(session, trait) : variable_get(session, name);
}

uint64_t weir_session_variable_version(const weir_session *session)
{
    return session->objects.variable_version;
}
