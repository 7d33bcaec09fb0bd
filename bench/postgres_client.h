/* What the benchmarks that are clients of a server share. Any failure ends the program. */
#ifndef WEIR_BENCH_POSTGRES_CLIENT_H
#define WEIR_BENCH_POSTGRES_CLIENT_H

#include <libpq-fe.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static inline void require(bool holds, const PGconn *connection)
{
    if (!holds) {
        fprintf(stderr, "the server's answer is not as expected: %s\n", PQerrorMessage(connection));
        exit(1);
    }
}

static inline PGconn *connect_to(const char *url)
{
    PGconn *connection = PQconnectdb(url);
    require(PQstatus(connection) == CONNECTION_OK, connection);
    return connection;
}

/* Frees the result. */
static inline void require_status(PGresult *result, ExecStatusType status, const PGconn *connection)
{
    require(PQresultStatus(result) == status, connection);
    PQclear(result);
}

/* Waits for the end of the command that has been sent. */
static inline void await_completion(PGconn *connection)
{
    require_status(PQgetResult(connection), PGRES_COMMAND_OK, connection);
    require(PQgetResult(connection) == NULL, connection);
}

#endif
