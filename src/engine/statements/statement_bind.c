/* From a statement to a bound plan, with its inputs found and settled on the way. */
#include "engine/queries/view.h"

#include <poll.h>
#include <string.h>

#include "engine/durable/durable.h"
#include "engine/hosted/hosted.h"
#include "engine/placement/feed.h"
#include "engine/placement/placement.h"
#include "engine/statements/transaction.h"
#include "engine/system/system.h"

enum {
    LOAD_PATIENCE_MS = 3000,
};

static bool check_time_upstream(const Execution *execution, SurveyedInput *view,
                                const Survey *survey)
{
    Inputs upstream = {0};
    bool is_done = view->input->time_kind != TIME_SYSTEM ||
                   list_upstream(execution->engine, &(Survey){.inputs = view, .input_count = 1},
                                 execution->arena, &upstream);
    for (size_t i = 0; is_done && i < upstream.count; i++) {
        is_done = upstream.items[i]->schema.is_table ||
                  input_check_settled_time(upstream.items[i], view, survey);
    }
    return is_done;
}

/*
 * A file is inferred for the columns of one statement, and so belongs to that one. Standard input
 * and pipes cannot be read twice, and stay in the catalog.
 */
static bool settle_input(const Execution *execution, SurveyedInput *surveyed, const Survey *survey)
{
    weir *engine = execution->engine;
    if (surveyed->system != NULL) {
        Input *table = system_table_create(engine, surveyed->system);
        surveyed->input = table == NULL ? NULL : &table->schema;
        return table != NULL;
    }
    if (surveyed->input == NULL && !surveyed->is_file &&
        strcmp(surveyed->name.text, INCIDENTS_NAME) == 0) {
        Input *incidents = incident_stream(engine);
        surveyed->input = incidents == NULL ? NULL : &incidents->schema;
        return incidents != NULL;
    }
    if (surveyed->input == NULL) {
        bool may_be_shared =
            !surveyed->is_file && engine->stdin_file_count == 0 && !execution->is_last;

        /* One answer is of the file as it is now. */
        bool follows = engine->settings.follows;
        engine->settings.follows = follows && !execution_wants_one_answer(execution);
        Input *input = input_create_implicit(engine, surveyed, survey, may_be_shared);
        engine->settings.follows = follows;
        if (input == NULL) {
            return false;
        }
        input->is_anonymous = !input->reads_standard_input && !source_is_fleeting(input->source);
        surveyed->input = &input->schema;
    }
    Input *input = input_of(surveyed->input);
    input->schema.estimated_rows = input->table.rows.count;
    return input_is_view(input) ? check_time_upstream(execution, surveyed, survey)
                                : input_settle_time(input, surveyed, survey);
}

bool create_fed_inputs(weir *engine, Planner *planner)
{
    for (size_t i = 0; i < planner->input_count; i++) {
        if (planner->inputs[i]->feeder == NULL) {
            continue;
        }
        Input *input = input_create_fed(engine, planner->inputs[i]);
        if (input == NULL) {
            return false;
        }
        planner->inputs[i] = &input->schema;
    }
    return true;
}

static bool check_is_running(weir *engine, const Survey *survey)
{
    for (size_t i = 0; i < survey->input_count; i++) {
        AstName name = survey->inputs[i].name;
        const Input *input = input_of(survey->inputs[i].input);
        if (view_is_halted(input)) {
            engine_notice(engine, "weir_incidents says why; ALTER ... RESTART starts it afresh",
                          "\"%s\" has stopped, and shows what it held then", name.text);
        }
        if (input->has_stopped) {
            error_at(&engine->error, name.place, SQLSTATE_WRONG_STATE,
                     "materialized view \"%s\" has stopped", name.text);
            return error_hint(&engine->error,
                              "weir_incidents says why; CREATE OR REPLACE starts it again");
        }
    }
    return true;
}

/* Whoever has made a stream of a file may well expect each query to see all of it. */
static void notice_spent_files(const Execution *execution, const Survey *survey)
{
    weir *engine = execution->engine;
    for (size_t i = 0; i < survey->input_count && !folder_is_recovering(engine); i++) {
        const Input *input = input_of(survey->inputs[i].input);
        bool keeps_rows =
            input->schema.is_table || input->history.rows > 0 || input->history.ticks > 0;
        if (input->source != NULL && !input->source->is_live && input->source_is_started &&
            input->row_count > 0 && !keeps_rows) {
            engine_notice(engine,
                          "a stream is read once; to query a file again, name it in FROM, or use "
                          "CREATE TABLE ... FROM",
                          "this query does not see the rows that \"%s\" has already read",
                          input->schema.name);
        }
    }
}

/* A write happens at once, and a source that has not been read yet would look empty to it. */
static bool check_sources_are_read(const Execution *execution, const Survey *survey,
                                   Inputs upstream)
{
    Error *error = &execution->engine->error;
    const AstStatement *statement = execution->statement;
    const char *cause = survey->has_tick ? "TICK" : NULL;
    for (size_t i = 0; i < upstream.count; i++) {
        const Input *input = upstream.items[i];
        bool is_read = input->has_ended || (input->source_is_started && input->source_is_dry);
        cause = input->source != NULL && !is_read ? input->schema.name : cause;
    }
    if (cause == NULL) {
        return true;
    }
    if (statement->kind == AST_INSERT) {
        error_at(error, statement->query->place, SQLSTATE_NOT_SUPPORTED,
                 "INSERT from a query that reads a source is not supported yet");
        return error_hint(error, "CREATE VIEW gives such a query a name that others can read");
    }
    error_at(error, statement->place, SQLSTATE_WRONG_STATE,
             "this change reads \"%s\", whose rows have not all come yet", cause);
    return error_hint(error, "sources are read after a script's last statement; select the changed "
                             "rows in a view instead");
}

static bool check_can_be_kept_current(const Survey *survey, Error *error)
{
    if (survey->once_only.text == NULL) {
        return true;
    }
    error_at(error, survey->once_only.place, SQLSTATE_NOT_SUPPORTED,
             "%s is only for a query that is answered once, and this one is continuous",
             survey->once_only.text);
    return error_hint(error, "read it with a plain SELECT that depends on no source; of the "
                             "system's relations, only weir_incidents is a stream");
}

/* A client is answered from what is stored. A file that only its query reads has nothing stored. */
static bool is_answered_at_once(const Execution *execution, const Survey *survey, Inputs upstream)
{
    AstStatementKind kind = execution->statement->kind;
    bool is_query = kind == AST_QUERY || (kind == AST_EXPLAIN && survey->once_only.text != NULL);
    if (!is_query || survey->has_tick) {
        return false;
    }
    if (!execution->is_for_client || kind == AST_EXPLAIN) {
        return !inputs_have_source(execution->engine, upstream);
    }
    bool reads_own_file = false;
    for (size_t i = 0; i < survey->input_count; i++) {
        const Input *input = input_of(survey->inputs[i].input);
        bool is_unread_file = input->source != NULL && !input->source->is_live &&
                              !input->source_is_started && !input->schema.is_table &&
                              execution->engine->session == &execution->engine->own_session;
        reads_own_file |= survey->inputs[i].is_file || is_unread_file;
    }
    return execution_wants_one_answer(execution) && !reads_own_file;
}

static bool is_loading(const Input *input)
{
    return input->schema.is_table &&
           (!input->is_anonymous || (input->description != NULL && input->readers != NULL)) &&
           input_is_being_read(input) &&
           (!input->source->is_live || (input->source->is_followed && !input->is_loaded));
}

/* Whoever blocks others waits only for as long as rows keep coming. */
static bool load_while_it_gives(Input *input)
{
    struct pollfd wait = {input->source->descriptor, .events = POLLIN};
    RemoteStatus status = {0};
    while (is_loading(input) && !status.is_down) {
        if (!engine_check_interrupt(input->engine) || !input_read_source(input)) {
            return false;
        }
        input_report_connection(input, &status);
        if (is_loading(input) && input->source_is_dry && !status.is_down &&
            poll(&wait, 1, LOAD_PATIENCE_MS) == 0) {
            break;
        }
    }
    return true;
}

static bool await_remote_table(Input *input)
{
    weir *engine = input->engine;
    if (engine->writer != NULL && !load_while_it_gives(input)) {
        return false;
    }
    if (!is_loading(input)) {
        return true;
    }
    RemoteStatus status;
    input_report_connection(input, &status);
    if (engine->writer == NULL && !status.is_down) {
        engine->pause = WEIR_BUSY;
    }
    error_set(&engine->error, SQLSTATE_WRONG_STATE, "\"%s\" is still being loaded%s%s",
              input->schema.name, status.is_down ? ", and its source is down: " : "", status.error);
    return error_hint(&engine->error, "ask again later; weir_inputs shows how far it has come");
}

/*
 * A client sees all of a table's file, or waits. It cannot wait while there is a writer, which may
 * be itself, so then the rest is read here.
 */
static bool await_files(weir *engine, Inputs upstream)
{
    for (size_t i = 0; i < upstream.count; i++) {
        Input *input = upstream.items[i];
        if (source_is_remote(input->source) && !await_remote_table(input)) {
            return false;
        }
        while (is_loading(input)) {
            if (engine->writer == NULL && input->schema.time_kind == TIME_SYSTEM) {
                engine->pause = WEIR_BUSY;
                return error_set(&engine->error, SQLSTATE_WRONG_STATE,
                                 "\"%s\" is still being loaded", input->schema.name);
            }
            if (!input_read_source(input)) {
                return false;
            }
        }
        if (input->source_has_failed) {
            engine_notice(engine, "weir_incidents says why",
                          "\"%s\" has only the rows that came before its source failed",
                          input->schema.name);
        }
    }
    return true;
}

static bool check_answer_will_come(const Execution *execution, const Survey *survey)
{
    Error *error = &execution->engine->error;
    for (size_t i = 0; execution_wants_one_answer(execution) && i < survey->input_count; i++) {
        const SurveyedInput *surveyed = &survey->inputs[i];
        if (surveyed->is_file && source_is_remote(input_of(surveyed->input)->source)) {
            error_at(error, surveyed->name.place, SQLSTATE_NOT_SUPPORTED,
                     "this source has no end, so the query would never answer");
            return error_hint(error, "put SUBSCRIBE before it, or read a table that is FROM it");
        }
    }
    return true;
}

/* A plain view or a function is checked as if it were answered at once, which asks the least. */
static bool choose_moment(const Execution *execution, const Survey *survey, bool is_write,
                          const Value **now)
{
    weir *engine = execution->engine;
    const AstStatement *statement = execution->statement;
    Inputs upstream;
    bool is_client_read = execution->is_for_client && !execution->only_describes &&
                          (is_write || execution_wants_one_answer(execution));
    if (!list_upstream(engine, survey, execution->arena, &upstream) ||
        (is_client_read && !await_files(engine, upstream)) ||
        (is_write && !execution->only_describes &&
         !check_sources_are_read(execution, survey, upstream))) {
        return false;
    }
    bool runs_once = is_write || is_answered_at_once(execution, survey, upstream);
    if (!runs_once && !check_answer_will_come(execution, survey)) {
        return false;
    }
    bool runs = !execution->only_describes;
    if ((runs && runs_once && !views_prepare_to_be_read(engine, upstream, statement->place)) ||
        !check_is_running(engine, survey)) {
        return false;
    }
    if (runs && (statement->kind == AST_QUERY || statement->kind == AST_SUBSCRIBE)) {
        notice_spent_files(execution, survey);
    }

    /* A batch would not end until a continuous query in it did. */
    bool goes_on = !runs_once && (statement->kind == AST_QUERY || statement->kind == AST_SUBSCRIBE);
    if (runs && goes_on && engine->session->transaction.is_implicit &&
        !transaction_settle(engine)) {
        return false;
    }
    if (!runs_once && statement->kind != AST_CREATE_VIEW &&
        statement->kind != AST_CREATE_FUNCTION) {
        return check_can_be_kept_current(survey, &engine->error);
    }
    Value clock = clock_of_survey(engine, survey);
    *now = arena_copy(execution->arena, &clock, sizeof clock);
    return *now != NULL;
}

QueryPlan *execution_bind(const Execution *execution, const Input *target, Ids written_fields)
{
    weir *engine = execution->engine;
    Survey survey;
    const AstStatement *bound = NULL;
    Feed *feed = NULL;
    if (execution->statement->after.text != NULL) {
        feed = feed_create(execution, &bound);
    } else {
        bound = placement_split(execution);
    }
    QueryPlan *plan = bound != NULL ? arena_allocate(execution->arena, sizeof *plan) : NULL;
    bool is_bound = plan != NULL && survey_inputs(&engine->catalog, bound, execution->arena,
                                                  &survey, &engine->error);
    for (size_t i = 0; is_bound && i < survey.input_count; i++) {
        is_bound = settle_input(execution, &survey.inputs[i], &survey);
    }
    PlanRequest request = {&engine->catalog,
                           bound,
                           &survey,
                           execution->parameters,
                           engine->settings.disabled_rules,
                           .target = target == NULL ? NULL : &target->schema,
                           .written_fields = written_fields};
    request.wall_clock_ns = transaction_clock_ns(engine);
    is_bound = is_bound && choose_moment(execution, &survey, target != NULL, &request.now) &&
               plan_bind(plan, &request, execution->arena, &engine->error) &&
               (target == NULL || job_check_write(engine, plan)) &&
               create_fed_inputs(engine, &plan->planner);
    for (Input *input = engine->plain_inputs; input != NULL; input = input->next_plain) {
        if (input->is_anonymous) {
            catalog_remove_input(&engine->catalog, &input->schema);
        }
    }
    if (is_bound) {
        plan->feed = feed;
    }
    const AstStatement *statement = execution->statement;
    bool may_set = statement->kind == AST_QUERY && !execution->only_describes;
    return is_bound && (!may_set || system_carry_out_settings(engine, statement->query, plan))
               ? plan
               : NULL;
}

static bool offer_connections(weir *engine, const Query *old)
{
    bool is_done = true;
    for (size_t i = 0; is_done && old != NULL && !old->has_ended && i < old->input_count; i++) {
        Input *input = old->readers[i].input;
        bool is_at_uri = input->schema.is_file && source_is_remote(input->source);
        is_done = !is_at_uri ||
                  catalog_find_input(&engine->catalog, input->schema.name, true) != NULL ||
                  catalog_add_input(&engine->catalog, &input->schema);
    }
    return is_done;
}

QueryPlan *execution_bind_successor(const Execution *execution, const Query *old)
{
    return offer_connections(execution->engine, old) ? execution_bind(execution, NULL, (Ids){0})
                                                     : NULL;
}
