/*
 * The columns of a step of a pipe.
 *
 * A step edits a copy of its input's scope, and its outputs are what * stands for there. A column
 * that it replaces, renames or drops stays behind as table.column, as in GoogleSQL.
 */
#include "plan/bind/selection.h"

#include <string.h>

#include "plan/bind/steps.h"

static bool is_copy_of(const ScopeColumn *column, const ScopeColumn *other)
{
    return strcmp(column->name, other->name) == 0 && expr_equals(column->expr, other->expr);
}

static bool is_among(const ScopeColumn *column, const ScopeColumn *others, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (is_copy_of(column, &others[i])) {
            return true;
        }
    }
    return false;
}

static bool list_keys(Selection *selection, Scope *keys)
{
    const Scope *input = &selection->from.scope;
    for (size_t i = 0; i < input->count; i++) {
        const ScopeColumn *key = &input->columns[i];
        ScopeColumn shown = {
            .name = key->name, .expr = key->expr, .matches_any_case = key->matches_any_case};
        if (scope_column_is_key(key) && !scope_add(selection->binder, keys, shown)) {
            return false;
        }
    }
    return true;
}

/* Adds columns after the keys. One that repeats a key is no longer shown. */
static bool add_after_keys(Binder *binder, Scope *scope, size_t key_count, Scope columns)
{
    for (size_t i = 0; i < columns.count; i++) {
        ScopeColumn column = columns.columns[i];
        column.needs_qualifier |= is_among(&column, scope->columns, key_count);
        if (!scope_add(binder, scope, column)) {
            return false;
        }
    }
    return true;
}

/* Binds the items as a select list, and takes them out of the outputs again. */
static bool bind_items(Selection *selection, Scope *items)
{
    BoundQuery *bound = selection->bound;
    bool is_done = bind_select_list(selection);
    for (size_t i = 0; is_done && i < bound->outputs.count; i++) {
        is_done = scope_add(selection->binder, items,
                            (ScopeColumn){.name = bound->names[i],
                                          .expr = bound->outputs.items[i],
                                          .matches_any_case = bound->matches_any_case[i]});
    }
    bound->outputs = (Exprs){0};
    return is_done;
}

static bool add_new_keys(Selection *selection, Scope items, Scope *keys)
{
    Error *error = selection->binder->planner->error;
    for (size_t i = 0; i < selection->select->item_count; i++) {
        const AstExpr *ast = selection->select->items[i].expr;
        if (ast->kind == AST_STAR) {
            error_at(error, ast->place, SQLSTATE_SYNTAX_ERROR, "DEMUX takes no *");
            return error_hint(error, "name the columns that tell the parts apart");
        }
        if (is_among(&items.columns[i], keys->columns, keys->count)) {
            error_at(error, ast->place, SQLSTATE_DUPLICATE_COLUMN,
                     "the rows are already divided by \"%s\"", items.columns[i].name);
            return error_hint(error, "name each column of DEMUX once");
        }
        if (!scope_add(selection->binder, keys, items.columns[i])) {
            return false;
        }
    }
    return true;
}

static AstName edited_name(const Selection *selection, const AstSelectItem *item)
{
    return selection->step->kind == AST_STEP_SET ? item->alias
                                                 : (AstName){item->expr->text, item->expr->place};
}

/* `keys` are those of DEMUX. Only DROP may name several columns at once. */
static bool check_edit(Selection *selection, Scope keys, size_t index)
{
    Binder *binder = selection->binder;
    Error *error = binder->planner->error;
    AstName name = edited_name(selection, &selection->select->items[index]);
    size_t matches = 0;
    const Scope *input = &selection->from.scope;
    for (size_t i = 0; i < input->count; i++) {
        const ScopeColumn *column = &input->columns[i];
        if (!scope_column_is_shown(column) || !scope_column_has_name(column, name.text)) {
            continue;
        }
        if (is_among(column, keys.columns, keys.count)) {
            error_at(error, name.place, SQLSTATE_INVALID_COLUMN_REFERENCE,
                     "\"%s\" tells the parts of DEMUX apart, so it cannot change", name.text);
            return error_hint(error, "put this step after MUX");
        }
        matches++;
    }
    if (matches == 1 || (matches > 1 && selection->step->kind == AST_STEP_DROP)) {
        return true;
    }
    /* If the name is unknown or ambiguous, binding it says so. */
    AstExpr reference = {AST_COLUMN, name.place, .text = name.text};
    if (bind_expr(binder, &selection->context, &reference) != NULL) {
        error_at(error, name.place, SQLSTATE_UNDEFINED_COLUMN,
                 "\"%s\" is not among the columns of the row", name.text);
        error_hint(error, "EXTEND adds a column");
    }
    return false;
}

/* The item that names the column, or NULL. */
static bool find_edit(Selection *selection, const ScopeColumn *column, const AstSelectItem **found)
{
    Error *error = selection->binder->planner->error;
    *found = NULL;
    for (size_t i = 0; scope_column_is_shown(column) && i < selection->select->item_count; i++) {
        const AstSelectItem *item = &selection->select->items[i];
        AstName name = edited_name(selection, item);
        if (!scope_column_has_name(column, name.text)) {
            continue;
        }
        if (*found != NULL) {
            error_at(error, name.place, SQLSTATE_DUPLICATE_COLUMN, "this step names \"%s\" twice",
                     name.text);
            return error_hint(error, "keep one");
        }
        *found = item;
    }
    return true;
}

static bool add_replacement(Selection *selection, const ScopeColumn *column,
                            const AstSelectItem *edit, Scope *scope)
{
    ScopeColumn added = {.name = edit->alias.text, .expr = column->expr};
    if (selection->step->kind == AST_STEP_SET) {
        added.name = column->name;
        added.matches_any_case = column->matches_any_case;
        added.expr = bind_expr(selection->binder, &selection->context, edit->expr);
    }
    return selection->step->kind == AST_STEP_DROP || scope_add(selection->binder, scope, added);
}

static bool apply_edits(Selection *selection, Scope keys, Scope *edited)
{
    for (size_t i = 0; i < selection->select->item_count; i++) {
        if (!check_edit(selection, keys, i)) {
            return false;
        }
    }
    for (size_t i = 0; i < selection->from.scope.count; i++) {
        ScopeColumn column = selection->from.scope.columns[i];
        const AstSelectItem *edit;
        if (!find_edit(selection, &column, &edit)) {
            return false;
        }
        column.needs_qualifier |= edit != NULL;
        if (!scope_add(selection->binder, edited, column) ||
            (edit != NULL && !add_replacement(selection, &column, edit, edited))) {
            return false;
        }
    }
    return true;
}

/* The alias stands for the row as it is now, so what only an older one could reach is gone. */
static void apply_step_alias(Scope *scope, const char *alias)
{
    for (size_t i = 0; i < scope->count; i++) {
        scope->columns[i].table = scope->columns[i].needs_qualifier ? NULL : alias;
    }
}

/* A key that ROLLUP or its kin names several times is still one column. */
static void hide_repeated_keys(const AstSelect *select, Scope items)
{
    size_t key_count = select->set_count > 0 ? select->group_by.count : 0;
    for (size_t i = 0; i < key_count && i < items.count; i++) {
        items.columns[i].needs_qualifier = is_among(&items.columns[i], items.columns, i);
    }
}

static bool make_scope(Selection *selection, Scope *scope)
{
    AstStepKind kind = selection->step->kind;
    Scope kept = kind >= AST_STEP_ROWS ? selection->from.scope : (Scope){0};
    Scope items = {0};
    bool is_done = list_keys(selection, scope);
    if (kind == AST_STEP_SET || kind == AST_STEP_DROP || kind == AST_STEP_RENAME) {
        kept = (Scope){0};
        is_done = is_done && apply_edits(selection, *scope, &kept);
    } else {
        is_done = is_done && bind_items(selection, &items);
    }
    if (is_done && kind == AST_STEP_DEMUX) {
        is_done = add_new_keys(selection, items, scope);
        items = (Scope){0};
    }
    size_t key_count = scope->count;
    if (is_done) {
        hide_repeated_keys(selection->select, items);
    }
    return is_done && add_after_keys(selection->binder, scope, key_count, kept) &&
           add_after_keys(selection->binder, scope, key_count, items);
}

bool bind_step_list(Selection *selection)
{
    Scope *scope = &selection->passed;
    if (!make_scope(selection, scope)) {
        return false;
    }
    if (selection->step->kind == AST_STEP_AS) {
        apply_step_alias(scope, selection->step->alias.text);
    }
    for (size_t i = 0; i < scope->count; i++) {
        const ScopeColumn *column = &scope->columns[i];
        if (scope_column_is_shown(column) &&
            !selection_add_output(selection, column->expr, column->name, column->matches_any_case,
                                  selection->place)) {
            return false;
        }
    }
    selection->bound->visible_count = selection->bound->outputs.count;
    return true;
}

bool keep_step_order(Selection *selection)
{
    BoundQuery *bound = selection->bound;
    const ShownOrder *shown = &selection->from.shown_order;
    SortKey *keys = arena_copy(selection->binder->planner->arena, shown->order.keys,
                               shown->order.count * sizeof *keys);
    for (size_t i = 0; keys != NULL && i < shown->order.count; i++) {
        const Expr *value = shown->values.items[keys[i].column];
        keys[i].column = exprs_find(bound->outputs, value);
        if (keys[i].column == NO_COLUMN) {
            keys[i].column = bound->outputs.count;
            if (!selection_add_output(selection, value, "?column?", false, selection->place)) {
                return false;
            }
        }
    }
    bound->order = (SortOrder){keys, shown->order.count};
    bound->is_limited = true;
    return keys != NULL;
}
