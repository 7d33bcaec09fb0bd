#include "plan/survey.h"

#include <string.h>

typedef struct Surveyor {
    const Catalog *catalog;
    const AstStatement *statement;
    Arena *arena;
    Error *error;
    Survey *survey;
    size_t depth;
    size_t parts;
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

static bool note_input(Surveyor *surveyor, const AstFrom *from, InputSchema *input, bool is_timed)
{
    Survey *survey = surveyor->survey;
    SurveyedInput found = {input, from->name, from->kind == AST_FROM_FILE, is_timed};
    if (input == NULL && !found.is_file && strcmp(from->name.text, "stdin") != 0) {
        return report_unknown_name(surveyor->catalog, from->name, surveyor->error);
    }
    for (size_t i = 0; i < survey->input_count; i++) {
        SurveyedInput *known = &survey->inputs[i];
        if (known->is_file == found.is_file && strcmp(known->name.text, found.name.text) == 0) {
            known->is_under_time_window |= is_timed;
            return true;
        }
    }
    return arena_append(surveyor->arena, &survey->inputs, &survey->input_count, &found,
                        sizeof found);
}

static bool survey_view(Surveyor *surveyor, const AstStatement *view)
{
    const AstStatement *statement = surveyor->statement;
    if (statement->kind == AST_CREATE_VIEW && strcmp(view->name.text, statement->name.text) == 0) {
        error_at(surveyor->error, statement->name.place, SQLSTATE_INVALID_DEFINITION,
                 "view \"%s\" would be defined by itself", statement->name.text);
        return error_hint(surveyor->error, "give the new view another name");
    }
    return note_columns(surveyor, view);
}

static bool is_time_window(const AstWindow *window)
{
    return window != NULL && (window->range.kind > AST_DURATION_UNBOUNDED ||
                              window->slide.kind != AST_DURATION_ABSENT);
}

static bool survey_from(Surveyor *surveyor, const AstFrom *from, const WithScope *scope,
                        bool is_timed)
{
    is_timed |= is_time_window(from->window);
    surveyor->survey->needs_time |= is_timed;
    if (from->kind == AST_FROM_JOIN) {
        return survey_from(surveyor, from->left, scope, is_timed) &&
               survey_from(surveyor, from->right, scope, is_timed);
    }
    if (from->kind == AST_FROM_QUERY) {
        return survey_query(surveyor, from->query, scope, is_timed);
    }
    Named named;
    if (!resolve_name(surveyor->catalog, scope, from, surveyor->arena, &named, surveyor->error)) {
        return false;
    }
    if (named.query == NULL) {
        return note_input(surveyor, from, named.input, is_timed);
    }
    return (named.view == NULL || survey_view(surveyor, named.view)) &&
           survey_query(surveyor, named.query, &named.scope, is_timed);
}

static bool check_limits(Surveyor *surveyor, const AstQuery *query)
{
    if (surveyor->depth > MAX_QUERY_DEPTH) {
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

static bool survey_query(Surveyor *surveyor, const AstQuery *query, const WithScope *outer,
                         bool is_timed)
{
    WithScope scope = {query->with, query->with_count, outer};
    const AstFrom *from = query->kind == AST_SELECT ? query->select.from : NULL;
    surveyor->survey->makes_streams |=
        query->kind == AST_ISTREAM || query->kind == AST_DSTREAM || query->kind == AST_RSTREAM;
    surveyor->depth++;
    bool is_done = check_limits(surveyor, query) &&
                   (from == NULL || survey_from(surveyor, from, &scope, is_timed)) &&
                   (query->left == NULL || survey_query(surveyor, query->left, &scope, is_timed)) &&
                   (query->right == NULL || survey_query(surveyor, query->right, &scope, is_timed));
    surveyor->depth--;
    return is_done;
}

bool survey_inputs(const Catalog *catalog, const AstStatement *statement, Arena *arena,
                   Survey *survey, Error *error)
{
    *survey = (Survey){0};
    Surveyor surveyor = {catalog, statement, arena, error, survey, 0, 0};
    return note_columns(&surveyor, statement) &&
           survey_query(&surveyor, statement->query, NULL, false);
}

bool survey_part(const Catalog *catalog, const AstQuery *query, const WithScope *scope,
                 Arena *arena, Survey *survey, Error *error)
{
    *survey = (Survey){0};
    AstStatement statement = {.kind = AST_QUERY, .place = query->place};
    Surveyor surveyor = {catalog, &statement, arena, error, survey, 0, 0};
    return survey_query(&surveyor, query, scope, false);
}
