/* A `weir serve` of the runner's own, and a connection to it through libpq. */
#ifndef WEIR_SQLLOGICTEST_SERVER_H
#define WEIR_SQLLOGICTEST_SERVER_H

#include <stdio.h>
#include <sys/types.h>

#include "answer.h"

typedef struct Server {
    pid_t process;
    FILE *log; /* its standard error */
    struct pg_conn *connection;
    size_t query_count;
} Server;

/* Each setting is "name=value". The time limit is for one statement, and 0 is none. */
Server server_start(const char *program, const Texts *settings, unsigned timeout_seconds);

/* Gives up unless the server ends cleanly. */
void server_stop(Server *server);

/* Queries take the simple and the extended protocol in turn. */
Answer server_ask(Server *server, const Record *record, const char *sql);

#endif
