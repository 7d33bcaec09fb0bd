/* The prepared statements and portals of a connection. The empty name is the unnamed one's. */
#ifndef WEIR_SERVER_PG_PORTALS_H
#define WEIR_SERVER_PG_PORTALS_H

#include "server/pg/client.h"

enum {
    TYPE_BYTES = 4,
    MAX_STATEMENTS = 10000, /* that have a name */
    MAX_STATEMENT_BYTES = 64 << 20,
    MAX_PORTALS = 1000,
    MAX_NAME_BYTES = 1000,
};

/* Whether more than spaces and semicolons follow `offset`. */
bool sql_goes_on(weir_string sql, size_t offset);

/* `declared` has four bytes for each type. It replaces the unnamed statement. NULL on failure. */
Prepared *prepared_open(Client *client, const char *name, weir_string sql, weir_string declared);

/* Takes its name away. Its portals go on. `prepared` may be NULL. */
void prepared_close(Client *client, Prepared *prepared);
void prepared_close_all(Client *client);

/* Finds `types`, if it has none. Its spare then has the columns, as they are now. */
bool prepared_describe(Client *client, Prepared *prepared);

/* The type that was found or else declared for a parameter, from 0. It is 0 if there is none. */
uint32_t prepared_type(const Prepared *prepared, size_t parameter);

/* It replaces the unnamed portal. NULL on failure. */
Portal *portal_open(Client *client, const char *name, Prepared *source, weir_string formats);

/* `portal` may be NULL, and so may `spared`. */
void portal_close(Client *client, Portal *portal);
void portal_close_all(Client *client, const Portal *spared);

#endif
