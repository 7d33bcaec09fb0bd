#include "plan/survey.h"

#include "plan/recursion.h"
#include "sql/parser.h"
#include "sql/walk.h"

#include <string.h>

typedef struct Surveyor {
    const Catalog *catalog;
    const AstStatement *statement;
    Arena *arena;
    Error *error;
    Survey *survey;
    size_t depth;
    size_t chain_length; /* how much of the depth is set operations, passed on their left */
    size_t parts;
    size_t definition_depth;
    bool closes_windows;
    const char *windowed_column;
    const AstLoop *loop; /* the nearest one around */
    AstName system_call; /* the latest built-in function in SQL that a user's text has called */
    const AstFrom *recursion;
} Surveyor;

static bool survey_query(Surveyor *surveyor, const AstQuery *query, const WithScope *outer,
                         bool is_timed);

static bool note_columns(Surveyor *surveyor, const AstStatement *statement)
{
    Survey *survey = surveyor->survey;
    survey->reads_all_columns |= statement->mentions_all_columns;
    for (size_t i = 0; i < statement->mentioned_columns.count; i++) {
        const char *name = statement->mentioned_columns.items[i].text;
        survey->needs_time |= strcmp(name, "_time") == 0;
        if (!arena_append(surveyor->arena, &survey->columns, &survey->column_count, &name,
                          sizeof name)) {
            return false;
        }
    }
    return true;
}

static bool note_input(Surveyor *surveyor, SurveyedInput found)
{
    Survey *survey = surveyor->survey;
    if (found.input == NULL && !found.is_file && found.system == NULL &&
        strcmp(found.name.text, "stdin") != 0 && strcmp(found.name.text, INCIDENTS_NAME) != 0) {
        return report_missing_name(surveyor->catalog, found.name, surveyor->error);
    }
    for (size_t i = 0; i < survey->input_count; i++) {
        SurveyedInput *known = &survey->inputs[i];
        if (known->is_file == found.is_file && strcmp(known->name.text, found.name.text) == 0) {
            known->is_under_time_window |= found.is_under_time_window;
            known->windowed_column =
                known->windowed_column != NULL ? known->windowed_column : found.windowed_column;
            return true;
        }
    }
    return arena_append(surveyor->arena, &survey->inputs, &survey->input_count, &found,
                        sizeof found);
}

static bool add_reference(Arena *arena, References *references, Reference reference)
{
    return references_have(*references, reference) ||
           arena_append(arena, &references->items, &references->count, &reference,
                        sizeof reference);
}

static bool note_reference(Surveyor *surveyor, Reference reference)
{
    const AstStatement *statement = surveyor->statement;
    bool defines_view =
        statement->kind == AST_CREATE_VIEW || statement->kind == AST_CREATE_MATERIALIZED_VIEW;
    if ((reference.is_function ? statement->kind == AST_CREATE_FUNCTION : defines_view) &&
        strcmp(reference.name, statement->name.text) == 0) {
        error_at(surveyor->error, statement->name.place, SQLSTATE_INVALID_DEFINITION,
                 "%s \"%s\" would be defined by itself", defines_view ? "view" : "function",
                 reference.name);
        return error_hint(surveyor->error, "give the new %s another name",
                          defines_view ? "view" : "function");
    }
    Survey *survey = surveyor->survey;
    return add_reference(surveyor->arena, &survey->all_references, reference) &&
           (surveyor->definition_depth > 0 ||
            add_reference(surveyor->arena, &survey->references, reference));
}

static bool survey_definition(Surveyor *surveyor, const AstStatement *definition, bool is_timed)
{
    if (definition == NULL ||
        !note_reference(surveyor, (Reference){definition->name.text,
                                              definition->kind == AST_CREATE_FUNCTION})) {
        return false;
    }
    surveyor->definition_depth++;
    bool is_done =
        note_columns(surveyor, definition) &&
        (definition->query == NULL || survey_query(surveyor, definition->query, NULL, is_timed));
    surveyor->definition_depth--;
    return is_done;
}

/* Within a built-in function, that function is what the user wrote. */
static void note_once_only(Surveyor *surveyor, AstName name)
{
    if (surveyor->survey->once_only.text == NULL) {
        surveyor->survey->once_only =
            script_is_system(name.place.script) ? surveyor->system_call : name;
    }
}

static bool survey_built_in_call(Surveyor *surveyor, const AstExpr *call)
{
    AstName name = {call->text, call->place};
    const SystemFunction *function = system_function_find(name.text, call->operands.count);
    if (function == NULL) {
        bool sleeps = strcmp(name.text, "pg_sleep") == 0;
        surveyor->survey->sleeps |= sleeps;
        if (sleeps || strcmp(name.text, "set_config") == 0 ||
            strcmp(name.text, "to_regclass") == 0 || strcmp(name.text, "to_regproc") == 0) {
            note_once_only(surveyor, name);
        }
        return true;
    }
    surveyor->system_call = script_is_system(name.place.script) ? surveyor->system_call : name;
    const AstStatement *definition =
        system_function_parse(function, surveyor->arena, surveyor->error);
    return definition != NULL && survey_query(surveyor, definition->query, NULL, false);
}

typedef struct ExprSurvey {
    Surveyor *surveyor;
    const WithScope *scope;
} ExprSurvey;

static bool goes_by_arrival(const AstExpr *call)
{
    bool is_by_time = strcmp(call->text, "first") == 0 || strcmp(call->text, "last") == 0;
    if (call->over == NULL) {
        return is_by_time && call->order_count == 0;
    }
    bool is_by_place = strcmp(call->text, "lag") == 0 || strcmp(call->text, "lead") == 0;
    return call->over->order_count == 0 &&
           (is_by_time || is_by_place || call->over->unit == AST_FRAME_ROWS);
}

static bool survey_expr(void *context, const AstExpr *expr)
{
    const ExprSurvey *place = context;
    Surveyor *surveyor = place->surveyor;
    bool is_call = expr->kind == AST_CALL;
    if ((is_call || (expr->kind == AST_COLUMN && expr->qualifier == NULL)) &&
        (strcmp(expr->text, "now") == 0 || strcmp(expr->text, "transaction_timestamp") == 0)) {
        surveyor->survey->reads_clock = true;
    }
    surveyor->survey->counts_on_order |= is_call && goes_by_arrival(expr);
    const Definition *function = is_call ? resolve_function(surveyor->catalog, expr) : NULL;
    if (function != NULL && function->routine != NULL) {
        return note_reference(surveyor, (Reference){expr->text, true});
    }
    if (function != NULL) {
        return survey_definition(
            surveyor, definition_parse(function, surveyor->arena, surveyor->error), false);
    }
    if (is_call) {
        return survey_built_in_call(surveyor, expr);
    }
    if (expr->kind == AST_CAST && alias_reads_catalog(type_alias(expr->type))) {
        note_once_only(surveyor, (AstName){type_alias_name(expr->type), expr->place});
    }
    return expr->query == NULL || survey_query(surveyor, expr->query, place->scope, false);
}

static bool is_time_window(const AstWindow *window)
{
    return window != NULL && (window->range.kind > AST_DURATION_UNBOUNDED ||
                              window->slide.kind != AST_DURATION_ABSENT);
}

static bool is_named(AstName name, const char *text)
{
    return name.text != NULL && strcmp(name.text, text) == 0;
}

static bool is_looped_over(const AstLoop *loop, const AstFrom *from)
{
    for (size_t i = 0; loop != NULL && i < loop->window_count; i++) {
        const char *stream = loop->windows[i].stream.text;
        if (is_named(from->name, stream) || is_named(from->alias, stream)) {
            return true;
        }
    }
    return false;
}

static bool has_as_of(const AstFrom *from)
{
    return from->modes != NULL && from->modes->as_of != NULL;
}

static bool survey_system_relation(Surveyor *surveyor, AstName name, const Named *named)
{
    note_once_only(surveyor, name);
    SurveyedInput table = {
        named->input, {named->system->name, name.place}, .system = named->system};
    return named->query != NULL ? survey_query(surveyor, named->query, NULL, false)
                                : note_input(surveyor, table);
}

static bool survey_name(Surveyor *surveyor, const AstFrom *from, const WithScope *scope,
                        bool is_timed)
{
    Named named;
    if (!resolve_name(surveyor->catalog, scope, from, surveyor->arena, &named, surveyor->error)) {
        return false;
    }
    surveyor->recursion = surveyor->recursion != NULL ? surveyor->recursion : named.recursion;
    if (named.system != NULL) {
        return survey_system_relation(surveyor, from->name, &named);
    }
    if (named.query == NULL) {
        SurveyedInput found = {named.input,
                               from->name,
                               from->kind == AST_FROM_FILE,
                               is_timed,
                               .windowed_column = surveyor->windowed_column,
                               .stands_for = from->stands_for.text};
        const char *declared =
            from->kind == AST_FROM_FILE ? from->stands_for.text : from->name.text;
        return note_input(surveyor, found) &&
               (declared == NULL || note_reference(surveyor, (Reference){declared, false}));
    }
    return named.view != NULL ? survey_definition(surveyor, named.view, is_timed)
                              : survey_query(surveyor, named.query, &named.scope, is_timed);
}

static void note_length(Survey *survey, AstDuration length)
{
    survey->has_real_lengths |= length.kind == AST_DURATION_NANOSECONDS;
    survey->has_tick_lengths |= length.kind == AST_DURATION_TICKS && length.amount > 0;
}

static bool survey_from(Surveyor *surveyor, const AstFrom *from, const WithScope *scope,
                        bool is_timed)
{
    is_timed |=
        is_time_window(from->window) || from->is_asof || is_looped_over(surveyor->loop, from);
    surveyor->survey->needs_time |= is_timed || has_as_of(from);
    note_length(surveyor->survey, from->window != NULL ? from->window->range : from->size);
    surveyor->survey->counts_on_order |= from->window != NULL && from->window->has_rows;
    surveyor->survey->makes_streams |= from->kind == AST_FROM_STREAM;
    surveyor->survey->has_tick |= from->kind == AST_FROM_TICK;
    switch (from->kind) {
    case AST_FROM_JOIN:
    case AST_FROM_CONTINUE:
        return survey_from(surveyor, from->left, scope, is_timed || has_as_of(from->right)) &&
               survey_from(surveyor, from->right, scope, is_timed);
    case AST_FROM_HOP:
    case AST_FROM_SESSION: {
        bool names_time = surveyor->closes_windows && from->time->kind == AST_COLUMN &&
                          from->left->kind != AST_FROM_QUERY;
        surveyor->windowed_column = names_time ? from->time->text : NULL;
        bool is_done =
            survey_from(surveyor, from->left, scope, is_timed || surveyor->closes_windows);
        surveyor->windowed_column = NULL;
        return is_done;
    }
    case AST_FROM_QUERY:
    case AST_FROM_STEPS:
        return survey_query(surveyor, from->query, scope, is_timed);
    case AST_FROM_STREAM:
        return survey_query(surveyor, from->query, scope, false);
    case AST_FROM_NAME:
    case AST_FROM_FILE:
        return survey_name(surveyor, from, scope, is_timed);
    default:
        return true;
    }
}

static bool check_limits(Surveyor *surveyor, const AstQuery *query)
{
    if (surveyor->chain_length > SQL_MAX_SET_OPERATIONS) {
        return report_long_chain(surveyor->error, query->place);
    }
    if (surveyor->depth - surveyor->chain_length > MAX_QUERY_DEPTH) {
        error_at(surveyor->error, query->place, SQLSTATE_TOO_COMPLEX,
                 "queries are nested more than %d deep, counting views", MAX_QUERY_DEPTH);
        return error_hint(surveyor->error, "merge some of the levels");
    }
    if (++surveyor->parts > MAX_QUERY_PARTS) {
        error_at(surveyor->error, surveyor->statement->place, SQLSTATE_TOO_COMPLEX,
                 "the statement has more than %d subqueries, counting each use of a view or a WITH",
                 MAX_QUERY_PARTS);
        return error_hint(surveyor->error, "split it into several queries");
    }
    return true;
}

static bool survey_left(Surveyor *surveyor, const AstQuery *query, const WithScope *scope,
                        bool is_timed)
{
    size_t links = ast_is_set_operation(query->kind) ? 1 : 0;
    surveyor->chain_length += links;
    bool is_done = survey_query(surveyor, query->left, scope, is_timed);
    surveyor->chain_length -= links;
    return is_done;
}

static bool survey_query(Surveyor *surveyor, const AstQuery *query, const WithScope *outer,
                         bool is_timed)
{
    WithScope scope = {query->with, query->with_count, outer, NULL};
    const AstFrom *from = query->kind == AST_SELECT ? query->select.from : NULL;
    surveyor->survey->makes_streams |= query->kind == AST_ISTREAM || query->kind == AST_DSTREAM ||
                                       query->kind == AST_RSTREAM || query->kind == AST_EVER ||
                                       query->kind == AST_LOOP;
    surveyor->survey->needs_time |= query->kind == AST_REFRESH || query->kind == AST_LOOP;
    note_length(surveyor->survey, query->period);
    const AstLoop *outer_loop = surveyor->loop;
    surveyor->loop = query->loop != NULL ? query->loop : outer_loop;
    bool closed_windows = surveyor->closes_windows;
    surveyor->closes_windows |= query->kind == AST_EMIT_ON_CLOSE;
    surveyor->depth++;
    bool is_done =
        check_limits(surveyor, query) &&
        (from == NULL || survey_from(surveyor, from, &scope, is_timed)) &&
        (query->left == NULL || survey_left(surveyor, query, &scope, is_timed)) &&
        (query->right == NULL || survey_query(surveyor, query->right, &scope, is_timed)) &&
        ast_walk_query(query, (AstVisitor){survey_expr, &(ExprSurvey){surveyor, &scope}});
    surveyor->depth--;
    surveyor->closes_windows = closed_windows;
    surveyor->loop = outer_loop;
    return is_done;
}

static bool reads_only_catalogs(const Survey *survey)
{
    bool does = survey->once_only.text != NULL;
    for (size_t i = 0; i < survey->input_count; i++) {
        does &= survey->inputs[i].system != NULL;
    }
    return does;
}

bool survey_inputs(const Catalog *catalog, const AstStatement *statement, Arena *arena,
                   Survey *survey, Error *error)
{
    *survey = (Survey){0};
    Surveyor surveyor = {catalog, statement, arena, error, .survey = survey};
    AstVisitor calls = {survey_expr, &(ExprSurvey){&surveyor, NULL}};
    bool is_done =
        note_columns(&surveyor, statement) &&
        (statement->query == NULL || survey_query(&surveyor, statement->query, NULL, false)) &&
        ast_walk_expr(statement->rule.then.call, calls) &&
        ast_walk_expr(statement->rule.on_clear.call, calls);
    survey->needs_time |= survey->has_tick;
    return is_done && (surveyor.recursion == NULL || reads_only_catalogs(survey) ||
                       refuse_recursion_at(surveyor.recursion->name, error));
}

bool survey_part(const Catalog *catalog, const AstQuery *query, const WithScope *scope,
                 Arena *arena, Survey *survey, Error *error)
{
    *survey = (Survey){0};
    AstStatement statement = {.kind = AST_QUERY, .place = query->place};
    Surveyor surveyor = {catalog, &statement, arena, error, .survey = survey};
    return survey_query(&surveyor, query, scope, false);
}
