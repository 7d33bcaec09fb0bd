/* A script's own continuous queries, which go on from one run to the next. */
#include "engine/durable/script.h"

#include <string.h>

#include "engine/outputs/outlet.h"

/* As `execution_bind` will find, but without making any input. */
static bool is_continuous(const Execution *execution, bool *is)
{
    weir *engine = execution->engine;
    Survey survey;
    Inputs upstream;
    if (!survey_inputs(&engine->catalog, execution->statement, execution->arena, &survey,
                       &engine->error)) {
        return false;
    }
    *is = execution->statement->kind == AST_SUBSCRIBE || survey.has_tick;
    size_t known_count = 0;
    for (size_t i = 0; i < survey.input_count; i++) {
        SurveyedInput input = survey.inputs[i];
        bool is_file = input.is_file || strcmp(input.name.text, "stdin") == 0;
        engine->script_run->names_files |= is_file;
        *is |= is_file ||
               (strcmp(input.name.text, INCIDENTS_NAME) == 0 && engine_has_open_source(engine));
        survey.inputs[known_count] = input;
        known_count += input.input != NULL;
    }
    survey.input_count = known_count;
    if (!list_upstream(engine, &survey, execution->arena, &upstream)) {
        return false;
    }
    *is |= inputs_have_source(engine, upstream);
    return true;
}

bool script_start_query(const Execution *execution, uint64_t mark)
{
    weir *engine = execution->engine;
    engine->query_mark = mark;
    bool is_done = journal_statement(execution, statement_execute);
    engine->query_mark = 0;
    return is_done;
}

static Query *find_dormant(const weir *engine, uint64_t mark)
{
    Query *query = engine->queries;
    while (query != NULL &&
           (query->has_ended || !query->is_dormant || !marks_are_equal(query->mark, mark) ||
            script_has_edited(engine->script_run, query))) {
        query = query->next;
    }
    return query;
}

static bool take_up(const Execution *execution, Query *query)
{
    static const char *const emit_names[] = {
        [WEIR_RESULT_CONTENTS] = "final",
        [WEIR_RESULT_STREAM] = "changes",
        [WEIR_RESULT_CHANGES] = "changes",
        [WEIR_RESULT_COUNT] = "none",
    };
    weir *engine = execution->engine;
    if (!query_suits_settings(query)) {
        error_at(&engine->error, execution->statement->place, SQLSTATE_WRONG_STATE,
                 "the data folder has this query with another kind of output");
        return error_hint(&engine->error,
                          "go on with --emit %s; a materialized view can be read in any way",
                          emit_names[query->result->kind]);
    }
    for (size_t i = 0; i < query->input_count; i++) {
        Input *input = query->readers[i].input;
        AstCreateInput implicit = {.source = {"stdin", execution->statement->place}};
        if (input->declaration == NULL && !input_turn_to_standard_input(input, &implicit)) {
            return false;
        }
    }
    query->is_dormant = false;
    query->result->handler = execution->handler != NULL ? *execution->handler : (weir_handler){0};
    if (!result_open(query->result)) {
        query_end(query);
    }
    return true;
}

bool script_query(const Execution *execution, uint64_t key)
{
    weir *engine = execution->engine;
    bool goes_on;
    if (!is_continuous(execution, &goes_on)) {
        return false;
    }
    if (!goes_on) {
        return statement_execute(execution);
    }
    engine->script_run->has_continuous_query = true;
    uint64_t mark = mark_for_script(key, engine->script_run->name);
    Query *query = find_dormant(engine, mark);
    if (query != NULL) {
        return take_up(execution, query);
    }
    uint64_t last_id = engine->last_id;
    bool is_done = script_start_query(execution, mark);
    script_notice_missed_rows(engine, last_id);
    return is_done;
}

static void notice_if_left_out(weir *engine, const Query *query)
{
    const ScriptRun *run = engine->script_run;
    const char *name = query->outlet->name;
    const Definition *definition =
        catalog_find_definition(&engine->catalog, (Reference){name, false});
    if (run->has_definitions && definition != NULL && !script_creates(run, name, 0) &&
        mark_for_script(0, definition->script.name) == mark_for_script(0, run->name)) {
        engine_notice(engine, "DROP ends it", "%s is not in the script any more, but goes on",
                      query_name(query).text);
    }
}

/* A command that only looks at what is there leaves all as it is. */
void script_drop_old_queries(weir *engine)
{
    const ScriptRun *run = engine->script_run;
    bool is_whole = run->has_definitions || run->names_files;
    for (Query *query = engine->queries; is_whole && query != NULL; query = query->next) {
        if (!query->has_ended && query->outlet != NULL) {
            notice_if_left_out(engine, query);
        }
        if (!query->has_ended && query->is_dormant &&
            query->mark == mark_for_script(query->mark, run->name)) {
            engine_notice(engine, "CREATE MATERIALIZED VIEW keeps a query whatever the script says",
                          "the query that an earlier run had at %s is not in this script, and its "
                          "state is dropped",
                          query->position.text);
            journal_stop(query, "it is not in the script");
            query_end(query);
        }
    }
}
