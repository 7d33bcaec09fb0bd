#include "feed.h"

#include <stdio.h>
#include <string.h>

#include "../columns.h"
#include "../timing.h"

static const ColumnSpec REPORT_COLUMNS[] = {
    {"t", COLUMN_INT64},    {"vehicle", COLUMN_INT64}, {"speed", COLUMN_INT64},
    {"xway", COLUMN_INT64}, {"lane", COLUMN_INT64},    {"dir", COLUMN_INT64},
    {"seg", COLUMN_INT64},  {"pos", COLUMN_INT64},
};

/* A request for a balance has only the first three. */
static const ColumnSpec REQUEST_COLUMNS[] = {
    {"t", COLUMN_INT64},    {"id", COLUMN_INT64},  {"vehicle", COLUMN_INT64},
    {"xway", COLUMN_INT64}, {"day", COLUMN_INT64},
};

static const ColumnSpec HISTORY_COLUMNS[] = {
    {"vehicle", COLUMN_INT64},
    {"xway", COLUMN_INT64},
    {"tolls", COLUMN_BYTES},
};

enum {
    REPORT_WIDTH = sizeof REPORT_COLUMNS / sizeof *REPORT_COLUMNS,
    BALANCE_WIDTH = 3,
    SPENDING_WIDTH = sizeof REQUEST_COLUMNS / sizeof *REQUEST_COLUMNS,
    HISTORY_WIDTH = sizeof HISTORY_COLUMNS / sizeof *HISTORY_COLUMNS,
};

static _Noreturn void fail(const char *problem)
{
    fprintf(stderr, "linear_road: %s\n", problem);
    exit(EXIT_FAILURE);
}

static void check(const Feed *feed, weir_status status)
{
    if (status == WEIR_ERROR) {
        fail(weir_last_error(feed->engine)->report);
    }
}

/* ---- The simulated clock -------------------------------------------------------------------- */

static double process_cpu_seconds(void)
{
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

/* A turn is the engine's work on what arrives at one moment. */
static void start_turn(Feed *feed, double arrival_seconds)
{
    if (feed->clock_seconds < arrival_seconds) {
        feed->clock_seconds = arrival_seconds;
    }
    feed->turn_cpu_seconds = process_cpu_seconds();
    feed->turn_wall_seconds = wall_seconds();
}

static double end_turn(Feed *feed)
{
    double seconds = wall_seconds() - feed->turn_wall_seconds;
    feed->measures.cpu_seconds += process_cpu_seconds() - feed->turn_cpu_seconds;
    feed->measures.wall_seconds += seconds;
    feed->clock_seconds += seconds;
    return seconds;
}

void feed_reset_measures(Feed *feed)
{
    memset(&feed->measures, 0, sizeof feed->measures);
    feed->clock_seconds = 0;
}

/* ---- Answers -------------------------------------------------------------------------------- */

static void tally_delay(Measures *measures, double seconds)
{
    if (seconds > measures->worst_delay_seconds) {
        measures->worst_delay_seconds = seconds;
    }
    size_t ms = seconds > 0 ? (size_t)(seconds * 1000) + 1 : 0;
    measures->delay_counts[ms < LONGEST_TALLIED_MS ? ms : LONGEST_TALLIED_MS]++;
}

static bool open_subscription(void *context, weir_result *result)
{
    Feed *feed = context;
    if (feed->subscription_count == ANSWER_KINDS ||
        weir_result_get_kind(result) != WEIR_RESULT_STREAM ||
        weir_result_column_count(result) != 1 + ANSWER_VALUES) {
        fail("the script must subscribe to four streams, each of three columns");
    }
    feed->subscriptions[feed->subscription_count++] = result;
    return true;
}

static bool receive(void *context, weir_result *result, weir_rows *rows)
{
    Feed *feed = context;
    double now_seconds = feed->clock_seconds + wall_seconds() - feed->turn_wall_seconds;
    Answer answer = {0};
    while (feed->subscriptions[answer.kind] != result) {
        answer.kind++;
    }
    size_t count = weir_rows_count(rows);
    for (size_t row = 0; row < count; row++) {
        answer.time = (int32_t)weir_rows_int64(rows, row, 0);
        for (size_t value = 0; value < ANSWER_VALUES; value++) {
            answer.values[value] = weir_rows_int64(rows, row, 1 + value);
            if (answer.values[value] == 0 && weir_rows_is_null(rows, row, 1 + value)) {
                fail("an answer has a NULL");
            }
        }
        answers_add(&feed->received, answer);
        tally_delay(&feed->measures, now_seconds - answer.time);
    }
    feed->measures.answer_counts[answer.kind] += count;
    return true;
}

static void fail_on_incident(void *context, const weir_incident *incident)
{
    (void)context;
    fail(incident->message);
}

void feed_open(Feed *feed, const char *sql, const char *threads)
{
    feed->engine = weir_open(NULL);
    if (feed->engine == NULL) {
        fail("out of memory");
    }
    weir *engine = feed->engine;
    weir_listen(engine, &(weir_listener){.incident = fail_on_incident});
    check(feed, weir_set(engine, "threads", threads));
    weir_handler handler = {.context = feed, .open = open_subscription, .rows = receive};
    check(feed, weir_execute(engine, sql, &handler));
    check(feed, weir_appender_open(engine, "reports", &feed->reports));
    check(feed, weir_appender_open(engine, "balance_requests", &feed->balance_requests));
    check(feed, weir_appender_open(engine, "spending_requests", &feed->spending_requests));
}

/* ---- Input ---------------------------------------------------------------------------------- */

static void add_row(Batches *batches, const int64_t *values, size_t count)
{
    for (size_t column = 0; column < count; column++) {
        batches_add_int64(batches, values[column]);
    }
}

static Batches *report_batches(const Second *second)
{
    Batches *batches = batches_new(REPORT_COLUMNS, REPORT_WIDTH, DEFAULT_BATCH_ROWS);
    for (size_t index = 0; index < second->report_count; index++) {
        const Report *report = &second->reports[index];
        int64_t row[] = {second->time, report->vehicle,   report->speed_mph, report->expressway,
                         report->lane, report->direction, report->segment,   report->position_feet};
        add_row(batches, row, REPORT_WIDTH);
    }
    batches_cut(batches);
    return batches;
}

static Batches *request_batches(int time, const Request *requests, size_t count, size_t width)
{
    Batches *batches = batches_new(REQUEST_COLUMNS, width, DEFAULT_BATCH_ROWS);
    for (size_t index = 0; index < count; index++) {
        const Request *request = &requests[index];
        int64_t row[] = {time, request->id, request->vehicle, request->expressway, request->day};
        add_row(batches, row, width);
    }
    batches_cut(batches);
    return batches;
}

static Batches *history_batches(int expressway)
{
    Batches *batches = batches_new(HISTORY_COLUMNS, HISTORY_WIDTH, DEFAULT_BATCH_ROWS);
    for (int32_t number = 0; number < VEHICLES_PER_EXPRESSWAY; number++) {
        int32_t vehicle = expressway * VEHICLES_PER_EXPRESSWAY + number;
        char tolls[HISTORY_DAYS];
        for (int day = 1; day <= HISTORY_DAYS; day++) {
            tolls[day - 1] = (char)history_toll(vehicle, day);
        }
        batches_add_int64(batches, vehicle);
        batches_add_int64(batches, expressway);
        batches_add_text(batches, tolls, HISTORY_DAYS);
    }
    batches_cut(batches);
    return batches;
}

static void push(const Feed *feed, weir_appender *appender, const Batches *batches)
{
    for (size_t index = 0; index < batches_count(batches); index++) {
        check(feed, weir_appender_commit_arrow(appender, batches_schema(batches),
                                               batches_at(batches, index)));
    }
}

void feed_history(Feed *feed, int expressway, int time)
{
    weir_appender *appender = NULL;
    check(feed, weir_appender_open(feed->engine, "history", &appender));
    Batches *batches = history_batches(expressway);
    start_turn(feed, time);
    push(feed, appender, batches);
    check(feed, weir_heartbeat(feed->engine, "spending_requests", time));
    end_turn(feed);
    batches_free(batches);
    weir_appender_close(appender);
}

void feed_second(Feed *feed, const Second *second)
{
    int time = second->time;
    Batches *reports = report_batches(second);
    Batches *balances =
        request_batches(time, second->balance_requests, second->balance_count, BALANCE_WIDTH);
    Batches *spendings =
        request_batches(time, second->spending_requests, second->spending_count, SPENDING_WIDTH);

    start_turn(feed, time);
    push(feed, feed->reports, reports);
    push(feed, feed->balance_requests, balances);
    push(feed, feed->spending_requests, spendings);
    double seconds = end_turn(feed);

    start_turn(feed, time + 1);
    check(feed, weir_heartbeat(feed->engine, "reports", time));
    check(feed, weir_heartbeat(feed->engine, "balance_requests", time));
    check(feed, weir_heartbeat(feed->engine, "spending_requests", time));
    seconds += end_turn(feed);

    if (seconds > feed->measures.slowest_seconds) {
        feed->measures.slowest_seconds = seconds;
    }
    feed->measures.report_count += second->report_count;
    batches_free(reports);
    batches_free(balances);
    batches_free(spendings);
}

/* ---- Plans ---------------------------------------------------------------------------------- */

static bool print_rows(void *context, weir_result *result, weir_rows *rows)
{
    (void)context;
    (void)result;
    const char *lines = weir_rows_format(rows, WEIR_CSV, NULL);
    return lines != NULL && fputs(lines, stderr) >= 0;
}

void feed_explain(Feed *feed)
{
    check(feed, weir_execute(feed->engine,
                             "SELECT view, rows_in, rows_out, state_rows, state_bytes,"
                             " repeat('  ', depth::INT) || detail FROM weir_operators;"
                             "SELECT name, stored_rows, state_bytes FROM weir_views;"
                             "SELECT name, stored_rows, state_bytes FROM weir_inputs",
                             &(weir_handler){.rows = print_rows}));
}
