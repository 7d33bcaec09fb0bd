/* EXPLAIN, EXPLAIN ANALYZE and DESCRIBE. */
#ifndef WEIR_ENGINE_STATEMENTS_EXPLAIN_H
#define WEIR_ENGINE_STATEMENTS_EXPLAIN_H

#include "engine/queries/query.h"
#include "engine/statements/statement.h"

/* explain.c */

bool execute_explain(const Execution *execution);

/*
 * A continuous query whose plan is profiled gives no rows of its own. Its result is made by the
 * first of these, and gets the lines of EXPLAIN ANALYZE from the second, once its input has ended.
 */
weir_result *explain_create_result(weir *engine, bool is_live, const weir_handler *handler);
bool explain_deliver_profile(const Query *query);

/* explain_describe.c */

bool execute_describe(const Execution *execution);
bool execute_describe_file(const Execution *execution);

#endif
