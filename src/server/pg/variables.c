#include "server/pg/variables.h"

#include <ctype.h>
#include <strings.h>

#include "base/hash.h"

static const char *const REPORTED[REPORTED_VARIABLE_COUNT] = {
    "application_name",
    "client_encoding",
    "DateStyle",
    "default_transaction_read_only",
    "in_hot_standby",
    "integer_datetimes",
    "IntervalStyle",
    "is_superuser",
    "server_encoding",
    "server_version",
    "session_authorization",
    "standard_conforming_strings",
    "TimeZone",
};

/* `weir_session_set` takes these from the server, which must not pass them on from a client. */
static const char *const PROTECTED[] = {"user", "database", "read_only", "backend_pid"};

/* ---- At start-up ---------------------------------------------------------------------------- */

static bool set_one(Client *client, const char *name, const char *value)
{
    for (size_t i = 0; i < sizeof PROTECTED / sizeof *PROTECTED; i++) {
        if (strcasecmp(name, PROTECTED[i]) == 0) {
            return client_refuse(client, PG_FIXED_PARAMETER, "",
                                 "parameter \"%s\" cannot be changed", PROTECTED[i]);
        }
    }
    if (weir_session_set(client->session, name, value) == WEIR_OK) {
        return true;
    }
    const weir_error *error = weir_last_error(connection_engine(client->connection));

    /* JDBC always names its machine's zone. ParameterStatus tells it the one that it gets. */
    if (strcasecmp(name, "TimeZone") == 0 && strcmp(error->sqlstate, SQLSTATE_NOT_SUPPORTED) == 0) {
        client_send_report(client, 'N', "WARNING", error, NO_SQL);
        return true;
    }
    return client_report(client, error, NO_SQL);
}

/* Cuts the next word off, in place. A backslash makes the character after it part of the word. */
static char *take_word(char **text)
{
    char *next = *text;
    while (isspace((unsigned char)*next)) {
        next++;
    }
    char *word = next;
    char *end = next;
    while (*next != '\0' && !isspace((unsigned char)*next)) {
        next += *next == '\\' && next[1] != '\0';
        *end++ = *next++;
    }
    *text = next + (*next != '\0');
    *end = '\0';
    return word;
}

static bool set_option(Client *client, char *word, char **rest)
{
    char *name = NULL;
    if (strcmp(word, "-c") == 0) {
        name = take_word(rest);
    } else if (strncmp(word, "-c", 2) == 0 || strncmp(word, "--", 2) == 0) {
        name = word + 2;
    }
    char *equals = name != NULL ? strchr(name, '=') : NULL;
    if (equals == NULL) {
        return client_refuse(client, SQLSTATE_SYNTAX_ERROR, "write -c name=value or --name=value",
                             "\"%s\" is not valid in the options of a connection",
                             excerpt_of_name(name != NULL && *name != '\0' ? name : word).text);
    }
    *equals = '\0';
    for (char *dash = strchr(name, '-'); dash != NULL; dash = strchr(dash, '-')) {
        *dash = '_';
    }
    return set_one(client, name, equals + 1);
}

bool variables_set(Client *client, const char *name, const char *value)
{
    if (strcmp(name, "options") != 0) {
        return set_one(client, name, value);
    }
    char *copy = memory_copy_text(client->memory, value);
    if (copy == NULL) {
        return client_report_memory(client);
    }
    bool is_valid = true;
    char *rest = copy;
    for (char *word = take_word(&rest); is_valid && *word != '\0'; word = take_word(&rest)) {
        is_valid = set_option(client, word, &rest);
    }
    memory_free(copy);
    return is_valid;
}

/* ---- Later ---------------------------------------------------------------------------------- */

static const char *value_of(const Client *client, const char *name)
{
    const char *value = weir_session_get(client->session, name);
    return value != NULL ? value : "";
}

static void report(Client *client, const char *name, uint64_t *reported)
{
    const char *value = value_of(client, name);
    uint64_t hash = hash_bytes(1, value, strlen(value) + 1);
    if (hash != *reported) {
        *reported = hash;
        size_t start = message_begin(client->output, 'S');
        message_add_text(client->output, name);
        message_add_text(client->output, value);
        message_end(client->output, start);
    }
}

void variables_refresh(Client *client)
{
    Variables *variables = &client->variables;
    uint64_t version = weir_session_variable_version(client->session);
    if (version == variables->version) {
        return;
    }
    variables->version = version;
    for (size_t i = 0; i < REPORTED_VARIABLE_COUNT; i++) {
        report(client, REPORTED[i], &variables->reported[i]);
    }
    variables->timeout_ms = connection_statement_timeout_ms(client->connection);
    const char *least = value_of(client, "client_min_messages");
    variables->hides_warnings = strcasecmp(least, "error") == 0;
    variables->hides_notices = variables->hides_warnings || strcasecmp(least, "warning") == 0;
}
