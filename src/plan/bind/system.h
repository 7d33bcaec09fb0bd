/* Binding what PostgreSQL's catalogs need: their types' aliases, and their functions. */
#ifndef WEIR_PLAN_BIND_SYSTEM_H
#define WEIR_PLAN_BIND_SYSTEM_H

#include "plan/bind/binder.h"

/* object_names.c. The names are those of the moment of binding. */

/* From a text to the object of that name. Without `must_exist`, one that is unknown gives NULL. */
const Expr *read_object_name(Binder *binder, const Expr *text, TypeAlias alias, bool must_exist);

/* From an object, or an array of them, to text. */
const Expr *show_object_name(Binder *binder, const Expr *object);

/* bind_alias.c. Each passes a NULL on, and leaves an expression with no alias as it is. */

/* As `expr_cast`, for types with or without an alias. */
const Expr *cast_with_aliases(Binder *binder, const Expr *operand, Type type, CastContext context);

/* The text that an object or a vector is shown as. */
const Expr *show_alias(Binder *binder, const Expr *expr);
bool show_aliases(Binder *binder, Exprs exprs);

/* Makes the operands what an ordinary function can take, and says if a vector's subscripts count.
 */
bool settle_aliases(Binder *binder, const char *function, Exprs operands, bool *counts_from_zero);

/* A call of an ordinary function. */
const Expr *call_on_aliases(Binder *binder, const char *name, Exprs operands);

/* bind_system_call.c */

/* False if the call is not of a system function. Otherwise `*result` is NULL on failure. */
bool bind_system_call(Binder *binder, const ExprContext *context, const AstExpr *ast,
                      Exprs operands, const Expr **result);

#endif
