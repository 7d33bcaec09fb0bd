/* An engine that runs SQL: in this process, or in a server of its own. */
#ifndef WEIR_SQLLOGICTEST_DATABASE_H
#define WEIR_SQLLOGICTEST_DATABASE_H

#include <weir.h>

#include "answer.h"
#include "server.h"

typedef struct DatabaseOptions {
    const char *program;      /* the `weir` that is to serve, or NULL */
    Texts settings;           /* each is "name=value" */
    unsigned timeout_seconds; /* for one statement; 0 for no limit */
    bool is_tracing;          /* prints each statement before it runs */
} DatabaseOptions;

typedef struct Database {
    weir *engine; /* NULL if there is a server */
    Server server;
    const DatabaseOptions *options;
} Database;

Database database_open(const DatabaseOptions *options);
void database_close(Database *database);

/* Runs `sql`, which is the record's own or stands in for it. */
Answer database_run(Database *database, const Record *record, const char *sql);

#endif
