/* What PostgreSQL's catalog says of a table. */
#ifndef WEIR_CONNECT_POSTGRES_TABLE_H
#define WEIR_CONNECT_POSTGRES_TABLE_H

#include "connect/postgres/connection.h"

typedef struct PgColumn {
    const char *name;
    int64_t number;
    uint32_t type; /* under any domain */
    int32_t modifier;
    bool is_generated;
    bool may_be_read;
    bool is_in_key; /* by which a change finds its row */
} PgColumn;

typedef struct PgTable {
    uint32_t oid;     /* 0 if there is no such table */
    const char *name; /* these two as SQL spells them; the first has the second */
    const char *schema;
    bool is_table; /* and not a view or the like */
    bool is_partitioned;
    bool is_logged;
    bool sends_old_rows; /* REPLICA IDENTITY FULL */
    bool has_key;
    bool may_be_read;
    bool hides_rows; /* from this user, by row-level security */
    bool has_heirs;  /* by INHERITS */
    bool may_be_published;
    const char
        *partitions; /* their oids and files, since the log does not say when one is truncated */
    PgColumn *columns;
    size_t column_count;
} PgTable;

/* `name` is as in SQL. The result lives in `arena`. */
bool pg_table_look_up(PgConnection *connection, const char *name, Arena *arena, PgTable *table,
                      Error *error);

/* One that is spelled just so, or else one that matches loosely, or else NULL. */
const PgColumn *pg_table_find_column(const PgTable *table, const char *name);

/* Returns false. */
bool pg_table_report_missing(const Link *link, const char *name, Error *error);

#endif
