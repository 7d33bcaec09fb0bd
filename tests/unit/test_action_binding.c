/* What `bind_action` gives a rule to evaluate. */
#include "support/harness.h"

#include "engine/engine.h"
#include "expr/evaluate.h"
#include "plan/bind/routines.h"
#include "sql/parser.h"

enum {
    ROW_COUNT = 3,
};

typedef struct Outcome {
    size_t row_count;
    size_t failure_count;
} Outcome;

static void act(weir_call *call)
{
    Outcome *outcome = call->context;
    outcome->row_count += call->count;
    if (call->arguments[0].nulls[0]) {
        call->set_error(call, WEIR_ALL_ROWS, "no number");
    }
}

static bool count_failure(void *context, const Error *failure, Time time)
{
    (void)time;
    assert_string_equal(failure->message, "f: no number");
    ((Outcome *)context)->failure_count++;
    return true;
}

/* Registers f, binds the only item of the SELECT as a CALL, and evaluates that on one batch. */
static Outcome call_on_batch(weir *engine, weir_routine_kind kind, const char *select)
{
    Outcome outcome = {0};
    weir_routine routine = {WEIR_ROUTINE_VERSION, kind,     {WEIR_INTEGER},
                            WEIR_INTEGER,         &outcome, .run = act};
    assert_int_equal(weir_register(engine, "f", &routine), WEIR_OK);

    Arena *arena = &engine->scratch;
    Script script = engine_script(engine, select);
    AstStatement *statement;
    assert_true(sql_parse_statement(&script, &(size_t){0}, arena, &statement, &engine->error));
    RowBinder binder;
    row_binder_init(&binder, &(PlanRequest){.catalog = &engine->catalog}, arena, &engine->error);
    const Expr *action =
        bind_action(&binder.binder, &(ExprContext){&binder.scope, .clause = "CALL"},
                    statement->query->select.items[0].expr);
    assert_non_null(action);
    assert_int_equal(outcome.row_count, 0);

    Batch batch = {.count = ROW_COUNT, .weights.all = 1};
    Evaluation evaluation = {
        .batch = &batch, .arena = arena, .failures = {count_failure, &outcome}};
    Vector unread;
    assert_true(expr_evaluate(&evaluation, action, &unread));
    return outcome;
}

static void constant_arguments_still_act_for_each_row(void **state)
{
    const Harness *harness = *state;
    const weir_routine_kind kinds[] = {WEIR_FUNCTION, WEIR_ACTION};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        Outcome outcome = call_on_batch(harness->engine, kinds[i], "SELECT f(1 + 1)");
        assert_int_equal(outcome.row_count, ROW_COUNT);
        assert_int_equal(outcome.failure_count, 0);
    }
}

static void an_action_sees_nulls_and_each_row_can_fail(void **state)
{
    const Harness *harness = *state;
    Outcome outcome = call_on_batch(harness->engine, WEIR_ACTION, "SELECT f(NULL)");
    assert_int_equal(outcome.row_count, ROW_COUNT);
    assert_int_equal(outcome.failure_count, ROW_COUNT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HARNESS_TEST(constant_arguments_still_act_for_each_row),
        HARNESS_TEST(an_action_sees_nulls_and_each_row_can_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
