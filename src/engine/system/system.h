/* What the rest of the engine sees of the system tables. */
#ifndef WEIR_ENGINE_SYSTEM_SYSTEM_H
#define WEIR_ENGINE_SYSTEM_SYSTEM_H

#include "engine/queries/query.h"
#include "plan/system.h"

/*
 * An anonymous table that has the rows of this moment, and never changes. It is in the catalog
 * until it is taken out.
 */
Input *system_table_create(weir *engine, const SystemRelation *relation);

/* Carries out the calls of set_config in a bound query that is sure to give just one row. */
bool system_carry_out_settings(weir *engine, const AstQuery *query, QueryPlan *plan);

/* Keeps the reason for `weir_views`, if the query has a name. */
void monitor_note_stop(const Query *query, const char *cause);

/* Keeps the columns of a plain view, since to bind it again could mean reading its files. */
bool system_note_view_columns(Definition *view, AstNames aliases, const BoundQuery *bound);

/* The text with the credentials and the query of each URI in it masked. NULL stays NULL. */
bool hide_secrets(const char *text, Arena *arena, const char **shown);

#endif
