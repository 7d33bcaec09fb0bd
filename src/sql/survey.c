/*
 * One walk over a finished tree. It notes the columns and parameters that are mentioned, and
 * proves that later readers may recurse: no path is deeper than SQL_MAX_DEPTH and
 * SQL_MAX_SET_OPERATIONS allow, and a full walk takes time in proportion to the text, although
 * BETWEEN SYMMETRIC and named windows share nodes.
 */
#include "sql/grammar.h"

#include "sql/parser.h"

enum {
    VISITS_FOR_EACH_BYTE = 8,
};

typedef struct Survey {
    AstStatement *statement;
    Arena *arena;
    Error *error;
    size_t visits_left;
    size_t chain_length;
    const AstQuery *passed_on; /* a step that gives the next one only the columns that it names */
} Survey;

static bool survey_query(Survey *survey, const AstQuery *query, size_t depth);
static bool survey_expr(Survey *survey, const AstExpr *expr, size_t depth);

static bool visit(Survey *survey, Place place, size_t depth)
{
    if (depth > SQL_MAX_DEPTH) {
        return parser_too_deep(survey->error, place);
    }
    if (survey->visits_left == 0) {
        error_at(survey->error, place, SQLSTATE_TOO_COMPLEX,
                 "BETWEEN SYMMETRIC or a named window repeats too much of the statement");
        return error_hint(survey->error, "compute the repeated expressions in a subquery");
    }
    survey->visits_left--;
    return true;
}

static bool mention(Survey *survey, AstName name)
{
    AstNames *names = &survey->statement->mentioned_columns;
    return name.text == NULL ||
           arena_append(survey->arena, &names->items, &names->count, &name, sizeof name);
}

static bool mention_each(Survey *survey, AstNames names)
{
    for (size_t i = 0; i < names.count; i++) {
        if (!mention(survey, names.items[i])) {
            return false;
        }
    }
    return true;
}

static void mention_all_if(Survey *survey, bool condition)
{
    if (condition) {
        survey->statement->mentions_all_columns = true;
    }
}

static bool survey_exprs(Survey *survey, AstExprs exprs, size_t depth)
{
    for (size_t i = 0; i < exprs.count; i++) {
        if (!survey_expr(survey, exprs.items[i], depth)) {
            return false;
        }
    }
    return true;
}

static bool survey_order(Survey *survey, const AstOrder *order, size_t count, size_t depth)
{
    for (size_t i = 0; i < count; i++) {
        if (!survey_expr(survey, order[i].expr, depth)) {
            return false;
        }
    }
    return true;
}

static bool survey_over(Survey *survey, const AstOver *over, size_t depth)
{
    if (over == NULL) {
        return true;
    }
    survey->statement->mentions_all_columns = true;
    return survey_exprs(survey, over->partition, depth) &&
           survey_order(survey, over->order, over->order_count, depth) &&
           survey_expr(survey, over->start.offset, depth) &&
           survey_expr(survey, over->end.offset, depth);
}

/* In a function's body, $n is a parameter of the function. */
static bool survey_parameter(Survey *survey, const AstExpr *expr)
{
    AstStatement *statement = survey->statement;
    if (statement->kind != AST_CREATE_FUNCTION) {
        if (expr->parameter > statement->parameter_count) {
            statement->parameter_count = expr->parameter;
        }
        return true;
    }
    if (expr->parameter > statement->function.parameter_count) {
        error_at(survey->error, expr->place, SQLSTATE_UNDEFINED_PARAMETER,
                 "the function has no parameter $%zu", expr->parameter);
        return error_hint(survey->error, "declare it in the parentheses after the function's name");
    }
    return true;
}

static bool survey_expr(Survey *survey, const AstExpr *expr, size_t depth)
{
    if (expr == NULL) {
        return true;
    }
    if (!visit(survey, expr->place, depth)) {
        return false;
    }
    if (expr->kind == AST_COLUMN) {
        return mention(survey, (AstName){expr->text, expr->place});
    }
    if (expr->kind == AST_PARAMETER) {
        return survey_parameter(survey, expr);
    }
    mention_all_if(survey, expr->kind == AST_STAR);
    return survey_expr(survey, expr->subject, depth + 1) &&
           survey_exprs(survey, expr->operands, depth + 1) &&
           survey_query(survey, expr->query, depth + 1) &&
           survey_order(survey, expr->order, expr->order_count, depth + 1) &&
           survey_expr(survey, expr->filter, depth + 1) &&
           survey_over(survey, expr->over, depth + 1);
}

static bool survey_modes(Survey *survey, const AstModes *modes, size_t depth)
{
    if (modes == NULL) {
        return true;
    }
    for (size_t i = 0; i < modes->column_count; i++) {
        if (!mention(survey, modes->columns[i].column)) {
            return false;
        }
    }
    return survey_expr(survey, modes->as_of, depth);
}

static bool survey_sample(Survey *survey, const AstSample *sample, size_t depth)
{
    return sample == NULL || (mention(survey, (AstName){"_seq", sample->place}) &&
                              survey_expr(survey, sample->percent, depth) &&
                              survey_expr(survey, sample->seed, depth));
}

/* Whether a step has all the columns of its pipe's inputs, as if it began with SELECT *. */
static bool has_all_columns(const AstQuery *query)
{
    for (; query->step.kind >= AST_STEP_ROWS; query = query->select.from->query) {
        if (query->select.from->kind != AST_FROM_STEPS) {
            return true;
        }
    }
    return false;
}

/* LIMIT, DISTINCT and a window of rows may compare whole rows. */
static bool only_passes_on(const AstFrom *from)
{
    const AstQuery *query = from->query;
    return from->kind == AST_FROM_STEPS && query->limit == NULL && query->offset == NULL &&
           !query->select.is_distinct && (from->window == NULL || !from->window->has_rows);
}

static bool survey_step(Survey *survey, const AstQuery *query)
{
    mention_all_if(survey, query != survey->passed_on && has_all_columns(query));
    for (size_t i = 0; query->step.kind == AST_STEP_SET && i < query->select.item_count; i++) {
        if (!mention(survey, query->select.items[i].alias)) {
            return false;
        }
    }
    return true;
}

static bool survey_from(Survey *survey, const AstFrom *from, size_t depth)
{
    if (from == NULL) {
        return true;
    }
    survey->passed_on = only_passes_on(from) ? from->query : NULL;
    bool renames_columns = from->column_aliases.count > 0 && from->kind != AST_FROM_FUNCTION;
    mention_all_if(survey, from->is_natural || renames_columns || from->kind == AST_FROM_CONTINUE);
    return visit(survey, from->place, depth) && survey_query(survey, from->query, depth + 1) &&
           (from->window == NULL || survey_exprs(survey, from->window->partition, depth + 1)) &&
           survey_modes(survey, from->modes, depth + 1) &&
           survey_sample(survey, from->sample, depth + 1) &&
           survey_from(survey, from->left, depth + 1) &&
           survey_from(survey, from->right, depth + 1) &&
           survey_expr(survey, from->on, depth + 1) && mention_each(survey, from->using_columns) &&
           survey_expr(survey, from->call, depth + 1) &&
           survey_exprs(survey, from->partition, depth + 1) &&
           survey_expr(survey, from->time, depth + 1) && survey_expr(survey, from->zone, depth + 1);
}

static bool survey_items(Survey *survey, const AstSelectItem *items, size_t count, size_t depth)
{
    for (size_t i = 0; i < count; i++) {
        if (!survey_expr(survey, items[i].expr, depth)) {
            return false;
        }
    }
    return true;
}

static bool survey_select(Survey *survey, const AstSelect *select, size_t depth)
{
    return survey_exprs(survey, select->distinct_on, depth) &&
           survey_items(survey, select->items, select->item_count, depth) &&
           survey_from(survey, select->from, depth) && survey_expr(survey, select->where, depth) &&
           survey_exprs(survey, select->group_by, depth) &&
           survey_expr(survey, select->having, depth);
}

/* Only the finished statement shows whether a VALUES is the whole source of an INSERT. */
static bool check_defaults(Survey *survey, const AstQuery *values, AstExprs row)
{
    const AstStatement *statement = survey->statement;
    if (statement->kind == AST_INSERT && values == statement->query && values->order_count == 0 &&
        values->limit == NULL && values->offset == NULL) {
        return true;
    }
    for (size_t i = 0; i < row.count; i++) {
        if (row.items[i]->kind == AST_DEFAULT) {
            error_at(survey->error, row.items[i]->place, SQLSTATE_SYNTAX_ERROR,
                     "DEFAULT has no meaning here");
            return error_hint(survey->error, DEFAULT_HINT);
        }
    }
    return true;
}

static bool survey_loop(Survey *survey, const AstLoop *loop, size_t depth)
{
    if (loop == NULL) {
        return true;
    }
    for (size_t i = 0; i < loop->window_count; i++) {
        if (!survey_expr(survey, loop->windows[i].left, depth) ||
            !survey_expr(survey, loop->windows[i].right, depth)) {
            return false;
        }
    }
    return survey_expr(survey, loop->start, depth) && survey_expr(survey, loop->condition, depth) &&
           survey_expr(survey, loop->step, depth);
}

static bool survey_left(Survey *survey, const AstQuery *query, size_t depth)
{
    if (!ast_is_set_operation(query->kind)) {
        return survey_query(survey, query->left, depth + 1);
    }
    if (survey->chain_length == SQL_MAX_SET_OPERATIONS) {
        return report_long_chain(survey->error, query->place);
    }
    survey->chain_length++;
    bool is_sound = survey_query(survey, query->left, depth);
    survey->chain_length--;
    return is_sound;
}

static bool survey_query(Survey *survey, const AstQuery *query, size_t depth)
{
    if (query == NULL) {
        return true;
    }
    bool is_sound = visit(survey, query->place, depth) && survey_step(survey, query);
    for (size_t i = 0; is_sound && i < query->with_count; i++) {
        mention_all_if(survey, query->with[i].column_aliases.count > 0);
        is_sound = survey_query(survey, query->with[i].query, depth + 1);
    }
    for (size_t i = 0; is_sound && i < query->row_count; i++) {
        is_sound = check_defaults(survey, query, query->rows[i]) &&
                   survey_exprs(survey, query->rows[i], depth + 1);
    }
    return is_sound && survey_select(survey, &query->select, depth + 1) &&
           survey_left(survey, query, depth) && survey_query(survey, query->right, depth + 1) &&
           survey_order(survey, query->order, query->order_count, depth + 1) &&
           survey_expr(survey, query->limit, depth + 1) &&
           survey_expr(survey, query->offset, depth + 1) &&
           survey_loop(survey, query->loop, depth + 1);
}

static bool survey_input(Survey *survey, const AstCreateInput *input)
{
    for (size_t i = 0; i < input->column_count; i++) {
        if (!survey_expr(survey, input->columns[i].default_value, 1) ||
            !survey_expr(survey, input->columns[i].computed, 1)) {
            return false;
        }
    }
    const AstEvents *events = input->events;
    if (events != NULL && !(mention_each(survey, events->per) && mention(survey, events->until))) {
        return false;
    }
    return mention_each(survey, input->primary_key) && mention(survey, input->time.column) &&
           mention_each(survey, input->time.per);
}

static bool survey_write(Survey *survey, const AstWrite *write)
{
    /* An UPDATE's values are in its query. */
    bool has_own_values = write->on_conflict == AST_CONFLICT_UPDATES;
    for (size_t i = 0; i < write->assignment_count; i++) {
        if (!mention(survey, write->assignments[i].column) ||
            (has_own_values && !survey_expr(survey, write->assignments[i].value, 1))) {
            return false;
        }
    }
    return mention_each(survey, write->conflict_columns) &&
           survey_expr(survey, write->conflict_condition, 1) &&
           survey_items(survey, write->returning, write->returning_count, 1);
}

static bool survey_rule(Survey *survey, const AstRule *rule)
{
    return mention_each(survey, rule->per) && survey_expr(survey, rule->then.call, 1) &&
           survey_expr(survey, rule->on_clear.call, 1);
}

bool survey_statement(AstStatement *statement, Arena *arena, Error *error)
{
    size_t length = statement->end - statement->place.offset;
    Survey survey = {statement, arena, error, .visits_left = length * VISITS_FOR_EACH_BYTE};
    bool is_view =
        statement->kind == AST_CREATE_VIEW || statement->kind == AST_CREATE_MATERIALIZED_VIEW;
    mention_all_if(&survey, is_view && statement->columns.count > 0);
    return (is_view || mention_each(&survey, statement->columns)) &&
           survey_input(&survey, &statement->input) && survey_expr(&survey, statement->time, 1) &&
           survey_query(&survey, statement->query, 1) && survey_write(&survey, &statement->write) &&
           survey_rule(&survey, &statement->rule);
}
