#include "connect/postgres/connection.h"

static void add_word(PgLogin *login, const char *keyword, const char *value)
{
    if (value != NULL && value[0] != '\0') {
        login->keywords[login->count] = keyword;
        login->values[login->count++] = value;
    }
}

/* Without a host in the URI, libpq uses a socket in a folder, and the system vouches for the user.
 */
static bool take_host(PgLogin *login, Endpoint *endpoint, Error *error)
{
    const char *host = endpoint->host;
    const EndpointOption *option = endpoint_take(endpoint, "host");
    if (option != NULL && host[0] != '\0') {
        return option_refuse(option, "name the host in the URI or here, but not in both", error);
    }
    const char *port = arena_format(&endpoint->arena, "%d", endpoint->port);
    add_word(login, "host", option != NULL ? option->value : host);
    add_word(login, "port", port);
    return port != NULL;
}

bool pg_login_init(PgLogin *login, Endpoint *endpoint, const char *database, Error *error)
{
    static const char *const PLAIN[] = {"sslmode",    "sslpassword",      "channel_binding",
                                        "gssencmode", "application_name", "options"};
    static const char *const FILES[] = {"sslrootcert", "sslcert", "sslkey", "sslcrl"};
    *login = (PgLogin){0};
    add_word(login, "dbname", database);
    add_word(login, "user", endpoint->user);

    /* Without one libpq would look in the environment, and hand what it finds to any host. */
    bool may_look = endpoint->limits.variables == NULL;
    bool has_password = endpoint->password != NULL && endpoint->password[0] != '\0';
    add_word(login, "password", has_password || may_look ? endpoint->password : "none");
    for (size_t i = 0; i < sizeof PLAIN / sizeof *PLAIN; i++) {
        const char *value = NULL;
        endpoint_take_text(endpoint, PLAIN[i], &value);
        add_word(login, PLAIN[i], value);
    }
    for (size_t i = 0; i < sizeof FILES / sizeof *FILES; i++) {
        const char *path = NULL;
        if (!endpoint_take_file(endpoint, FILES[i], &path, error)) {
            return false;
        }
        add_word(login, FILES[i], path);
    }
    return take_host(login, endpoint, error);
}

bool pg_login_equals(const PgLogin *left, const PgLogin *right)
{
    bool is_same = left->count == right->count;
    for (size_t i = 0; is_same && i < left->count; i++) {
        is_same = strcmp(left->keywords[i], right->keywords[i]) == 0 &&
                  strcmp(left->values[i], right->values[i]) == 0;
    }
    return is_same;
}
