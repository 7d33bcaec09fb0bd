/*
 * One walk over a finished tree. It notes the columns and parameters that are mentioned, and
 * proves that later readers may recurse: no path is deeper than SQL_MAX_DEPTH, and a full walk
 * takes time in proportion to the text, although BETWEEN SYMMETRIC shares its operands.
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
                 "BETWEEN SYMMETRIC is nested too deeply");
        return error_hint(survey->error, "compute the inner tests in a subquery");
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
    mention_all_if(survey, expr->kind == AST_STAR);
    if (expr->parameter > survey->statement->parameter_count) {
        survey->statement->parameter_count = expr->parameter;
    }
    return survey_expr(survey, expr->subject, depth + 1) &&
           survey_exprs(survey, expr->operands, depth + 1);
}

static bool survey_from(Survey *survey, const AstFrom *from, size_t depth)
{
    if (from == NULL) {
        return true;
    }
    mention_all_if(survey, from->is_natural || from->column_aliases.count > 0);
    return visit(survey, from->place, depth) && survey_query(survey, from->query, depth + 1) &&
           (from->window == NULL || survey_exprs(survey, from->window->partition, depth + 1)) &&
           survey_from(survey, from->left, depth + 1) &&
           survey_from(survey, from->right, depth + 1) &&
           survey_expr(survey, from->on, depth + 1) && mention_each(survey, from->using_columns);
}

static bool survey_select(Survey *survey, const AstSelect *select, size_t depth)
{
    for (size_t i = 0; i < select->item_count; i++) {
        if (!survey_expr(survey, select->items[i].expr, depth)) {
            return false;
        }
    }
    return survey_from(survey, select->from, depth) && survey_expr(survey, select->where, depth) &&
           survey_exprs(survey, select->group_by, depth) &&
           survey_expr(survey, select->having, depth);
}

static bool survey_query(Survey *survey, const AstQuery *query, size_t depth)
{
    if (query == NULL) {
        return true;
    }
    bool is_sound = visit(survey, query->place, depth);
    for (size_t i = 0; is_sound && i < query->with_count; i++) {
        mention_all_if(survey, query->with[i].column_aliases.count > 0);
        is_sound = survey_query(survey, query->with[i].query, depth + 1);
    }
    for (size_t i = 0; is_sound && i < query->row_count; i++) {
        is_sound = survey_exprs(survey, query->rows[i], depth + 1);
    }
    is_sound = is_sound && survey_select(survey, &query->select, depth + 1) &&
               survey_query(survey, query->left, depth + 1) &&
               survey_query(survey, query->right, depth + 1);
    for (size_t i = 0; is_sound && i < query->order_count; i++) {
        is_sound = survey_expr(survey, query->order[i].expr, depth + 1);
    }
    return is_sound;
}

bool survey_statement(AstStatement *statement, Arena *arena, Error *error)
{
    size_t length = statement->end - statement->place.offset;
    Survey survey = {statement, arena, error, length * VISITS_FOR_EACH_BYTE};
    const AstCreateInput *input = &statement->input;
    bool is_view = statement->kind == AST_CREATE_VIEW;
    mention_all_if(&survey, is_view && statement->columns.count > 0);
    return (is_view || mention_each(&survey, statement->columns)) &&
           mention_each(&survey, input->primary_key) && mention(&survey, input->time.column) &&
           mention_each(&survey, input->time.per) && survey_expr(&survey, statement->time, 1) &&
           survey_query(&survey, statement->query, 1);
}
