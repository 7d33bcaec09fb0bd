/* A connection through libpq, for a link's thread. Every wait ends when the link is stopping. */
#ifndef WEIR_CONNECT_POSTGRES_CONNECTION_H
#define WEIR_CONNECT_POSTGRES_CONNECTION_H

#include "connect/postgres/libpq.h"
#include "connect/remote/link.h"

enum {
    MOST_LOGIN_WORDS = 32,
};

/* libpq's keywords and their values. */
typedef struct PgLogin {
    const char *keywords[MOST_LOGIN_WORDS];
    const char *values[MOST_LOGIN_WORDS];
    size_t count;
} PgLogin;

/* Takes the endpoint's options for libpq. `database` may be empty. */
bool pg_login_init(PgLogin *login, Endpoint *endpoint, const char *database, Error *error);
bool pg_login_equals(const PgLogin *left, const PgLogin *right);

typedef struct PgConnection {
    Link *link;
    PGconn *handle; /* NULL while it is closed */
    int64_t end_ms; /* when a wait fails; 0 for never */

    /* Called now and then during a wait. May be NULL. */
    bool (*tend)(void *context, Error *error);
    void *context;
} PgConnection;

typedef enum PgPurpose {
    PG_FOR_WEIR,
    PG_FOR_SQL, /* these two print values as Weir reads them */
    PG_FOR_REPLICATION,
} PgPurpose;

bool pg_connect(PgConnection *connection, const PgLogin *login, PgPurpose purpose, Error *error);
void pg_close(PgConnection *connection);

/*
 * The last result, or the one that starts a COPY, which the caller clears. NULL on failure, and the
 * error then has the server's SQLSTATE. `parameters` end in NULL, and may be NULL.
 */
PGresult *pg_query(PgConnection *connection, const char *sql, const char *const *parameters,
                   Error *error);

/* Makes the SQL as printf does, and drops the result. */
bool pg_run(PgConnection *connection, Error *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Waits up to so long for input, and takes it in. */
bool pg_await_input(PgConnection *connection, int64_t timeout_ms, Error *error);

typedef enum PgCopying {
    PG_COPY_FAILED,
    PG_COPY_DRY,
    PG_COPY_DATA,
    PG_COPY_DONE,
} PgCopying;

/* It does not wait. The caller frees the data. */
PgCopying pg_copy_read(PgConnection *connection, char **bytes, size_t *length, Error *error);
bool pg_copy_write(PgConnection *connection, const char *bytes, size_t length, Error *error);
bool pg_copy_end(PgConnection *connection, Error *error);

/* In double quotes, whatever it is. */
void pg_append_name(Buffer *sql, const char *name);

static inline bool pg_is_true(const PGresult *result, int row, int column)
{
    return libpq.value(result, row, column)[0] == 't';
}

#endif
