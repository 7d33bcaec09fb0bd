/*
 * Case 1 of Plale and Schwan's dQUOB paper: a client is sent the atmospheric data that its latest
 * request asks for, while the latest latency is low. examples/papers/dquob/case-1.sql says how the
 * printed rule is read.
 *
 * There is a data event at each tick. The batches of the three streams end at the same ticks.
 */
#include <stdlib.h>

#include "random.h"
#include "trial.h"

enum {
    LARGE_GRID_BYTES = 304000, /* the paper's */
    LARGE_BATCH_ROWS = 16,
    SMALL_GRID_BYTES = 32,
    GRID_OFFSETS = 4096,

    TICKS_PER_REQUEST = 1000, /* on average */
    TICKS_PER_REPORT = 100,
    LEVEL_COUNT = 37,
    LATENCY_LIMIT = 60,

    /* The constants of the rule. */
    CLIENT_AID = 1001,
    LOWEST_LEVEL = 30,
    HIGHEST_LATENCY = 50,
};

enum {
    DATA,
    REQUESTS,
    REPORTS
};

/* Each stream starts with the same two columns. */
enum {
    TIME,
    AID
};
enum {
    DATA_LATITUDE = 2,
    DATA_LEVEL,
    DATA_GRID,
    DATA_COLUMN_COUNT
};
enum {
    REQUEST_MIN = 2,
    REQUEST_MAX,
    REQUEST_COLUMN_COUNT
};
enum {
    REPORT_LATENCY = 2,
    REPORT_COLUMN_COUNT
};

/* ---- The input ----------------------------------------------------------------------------- */

static const ColumnSpec DATA_COLUMNS[DATA_COLUMN_COUNT] = {
    {"t", COLUMN_INT64},         {"aid", COLUMN_INT64},  {"lat_min", COLUMN_INT64},
    {"level_min", COLUMN_INT64}, {"grid", COLUMN_BYTES},
};

static const ColumnSpec REQUEST_COLUMNS[REQUEST_COLUMN_COUNT] = {
    {"t", COLUMN_INT64},
    {"aid", COLUMN_INT64},
    {"lat_min", COLUMN_INT64},
    {"lat_max", COLUMN_INT64},
};

static const ColumnSpec REPORT_COLUMNS[REPORT_COLUMN_COUNT] = {
    {"t", COLUMN_INT64},
    {"aid", COLUMN_INT64},
    {"latency", COLUMN_INT64},
};

/* After the first tick, one event in ten is another client's. */
static void start_event(Batches *stream, Random *random, int64_t time)
{
    bool is_other = time > 0 && random_below(random, 10) == 0;
    batches_add_int64(stream, time);
    batches_add_int64(stream, is_other ? CLIENT_AID + 1 : CLIENT_AID);
}

/* A request is for what lies north of one latitude or south of another. */
static void add_steering(Batches **inputs, Random *random, int64_t time)
{
    if (time == 0 || random_below(random, TICKS_PER_REQUEST) == 0) {
        start_event(inputs[REQUESTS], random, time);
        batches_add_int64(inputs[REQUESTS], (int64_t)random_below(random, 90));
        batches_add_int64(inputs[REQUESTS], -(int64_t)random_below(random, 90));
    }
    if (time == 0 || random_below(random, TICKS_PER_REPORT) == 0) {
        start_event(inputs[REPORTS], random, time);
        batches_add_int64(inputs[REPORTS], 1 + (int64_t)random_below(random, LATENCY_LIMIT));
    }
}

static void generate(Batches **inputs, size_t row_count, size_t grid_bytes, size_t batch_rows)
{
    Random random = {1};
    char *letters = allocate(grid_bytes + GRID_OFFSETS, 1);
    for (size_t i = 0; i < grid_bytes + GRID_OFFSETS; i++) {
        letters[i] = (char)('a' + random_below(&random, 26));
    }
    inputs[DATA] = batches_new(DATA_COLUMNS, DATA_COLUMN_COUNT, batch_rows);
    inputs[REQUESTS] = batches_new(REQUEST_COLUMNS, REQUEST_COLUMN_COUNT, batch_rows);
    inputs[REPORTS] = batches_new(REPORT_COLUMNS, REPORT_COLUMN_COUNT, batch_rows);
    for (size_t row = 0; row < row_count; row++) {
        add_steering(inputs, &random, (int64_t)row);
        start_event(inputs[DATA], &random, (int64_t)row);
        batches_add_int64(inputs[DATA], (int64_t)random_below(&random, 180) - 90);
        batches_add_int64(inputs[DATA], (int64_t)random_below(&random, LEVEL_COUNT));
        batches_add_text(inputs[DATA], letters + random_below(&random, GRID_OFFSETS), grid_bytes);
        if ((row + 1) % batch_rows == 0 || row + 1 == row_count) {
            batches_cut(inputs[DATA]);
            batches_cut(inputs[REQUESTS]);
            batches_cut(inputs[REPORTS]);
        }
    }
    free(letters);
}

static void generate_large(Batches **inputs, size_t row_count)
{
    generate(inputs, row_count, LARGE_GRID_BYTES, LARGE_BATCH_ROWS);
}

static void generate_small(Batches **inputs, size_t row_count)
{
    generate(inputs, row_count, SMALL_GRID_BYTES, DEFAULT_BATCH_ROWS);
}

/* ---- Weir ---------------------------------------------------------------------------------- */

static const char SCRIPT[] =
    "CREATE STREAM data_ev (t BIGINT, aid BIGINT, lat_min BIGINT, level_min BIGINT, grid BYTEA)"
    "  TIME BY t;"
    "CREATE STREAM request_ev (t BIGINT, aid BIGINT, lat_min BIGINT, lat_max BIGINT)"
    "  TIME BY t INTERVAL EVENTS PER (aid);"
    "CREATE STREAM perf_ev (t BIGINT, aid BIGINT, latency BIGINT)"
    "  TIME BY t INTERVAL EVENTS PER (aid);"
    "CREATE RULE C:2 ON data_ev, request_ev, perf_ev"
    "  IF SELECT d.* FROM data_ev AS d, request_ev AS r, perf_ev AS p"
    "     WHERE (d.lat_min >= r.lat_min OR d.lat_min <= r.lat_max) AND d.level_min >= 30"
    "       AND r.aid = 1001 AND p.aid = 1001 AND p.latency <= 50 AND d.aid = r.aid"
    "  THEN SEND TO 'stdout'";

typedef struct Feed {
    const char *name;
    const Batches *batches;
    weir_appender *appender;
    size_t next;
} Feed;

/* The heartbeat says that nothing more will come through `time`, so the data need not wait. */
static void feed_through(const Trial *trial, Feed *feed, int64_t time)
{
    if (feed->next < batches_count(feed->batches) &&
        column_int64s(batches_at(feed->batches, feed->next), TIME)[0] <= time) {
        commit_batch(trial, feed->appender, feed->batches, feed->next++);
    }
    require(trial, weir_heartbeat(trial->engine, feed->name, time));
}

static void run_weir(Trial *trial)
{
    open_engine(trial);
    execute(trial, SCRIPT);
    Feed requests = {"request_ev", trial->inputs[REQUESTS], open_appender(trial, "request_ev"), 0};
    Feed reports = {"perf_ev", trial->inputs[REPORTS], open_appender(trial, "perf_ev"), 0};
    weir_appender *data = open_appender(trial, "data_ev");

    start_clock(trial);
    for (size_t i = 0; i < batches_count(trial->inputs[DATA]); i++) {
        const struct ArrowArray *batch = batches_at(trial->inputs[DATA], i);
        int64_t last_time = column_int64s(batch, TIME)[batch->length - 1];
        feed_through(trial, &requests, last_time);
        feed_through(trial, &reports, last_time);
        commit_batch(trial, data, trial->inputs[DATA], i);
    }
    finish_engine(trial);
}

/* ---- The loop ------------------------------------------------------------------------------ */

/* A place in a stream of requests or of reports. */
typedef struct Cursor {
    const Batches *batches;
    size_t batch;
    int64_t row;
} Cursor;

typedef struct Loop {
    Cursor requests;
    Cursor reports;
    int64_t next_steering_time;

    /* From the client's latest request and report. Before the first ones, nothing passes. */
    int64_t north_of;
    int64_t south_of;
    int64_t latency;

    Answer *answer;
} Loop;

static int64_t value_at(const Cursor *cursor, size_t column)
{
    return column_int64s(batches_at(cursor->batches, cursor->batch), column)[cursor->row];
}

static int64_t next_time(const Cursor *cursor)
{
    return cursor->batch < batches_count(cursor->batches) ? value_at(cursor, TIME) : INT64_MAX;
}

static void advance(Cursor *cursor)
{
    if (++cursor->row == batches_at(cursor->batches, cursor->batch)->length) {
        cursor->batch++;
        cursor->row = 0;
    }
}

static void steer_through(Loop *loop, int64_t time)
{
    int64_t request_time;
    while ((request_time = next_time(&loop->requests)) <= time) {
        if (value_at(&loop->requests, AID) == CLIENT_AID) {
            loop->north_of = value_at(&loop->requests, REQUEST_MIN);
            loop->south_of = value_at(&loop->requests, REQUEST_MAX);
        }
        advance(&loop->requests);
    }
    int64_t report_time;
    while ((report_time = next_time(&loop->reports)) <= time) {
        if (value_at(&loop->reports, AID) == CLIENT_AID) {
            loop->latency = value_at(&loop->reports, REPORT_LATENCY);
        }
        advance(&loop->reports);
    }
    loop->next_steering_time = request_time < report_time ? request_time : report_time;
}

/* Gives the count of `rows`. No branch could predict the tests, so they are made without one. */
static size_t pick_wanted(Loop *loop, const struct ArrowArray *data, uint32_t *rows)
{
    const int64_t *times = column_int64s(data, TIME);
    const int64_t *aids = column_int64s(data, AID);
    const int64_t *latitudes = column_int64s(data, DATA_LATITUDE);
    const int64_t *levels = column_int64s(data, DATA_LEVEL);
    uint32_t row_count = (uint32_t)data->length;
    size_t count = 0;
    for (uint32_t row = 0; row < row_count;) {
        steer_through(loop, times[row]);
        Loop now = *loop;
        bool is_prompt = now.latency <= HIGHEST_LATENCY;
        for (; row < row_count && times[row] < now.next_steering_time; row++) {
            bool is_inside = (latitudes[row] >= now.north_of) | (latitudes[row] <= now.south_of);
            rows[count] = row;
            count +=
                is_prompt & is_inside & (levels[row] >= LOWEST_LEVEL) & (aids[row] == CLIENT_AID);
        }
    }
    return count;
}

static void send_wanted(Loop *loop, const struct ArrowArray *data)
{
    const int64_t *times = column_int64s(data, TIME);
    Texts grids = column_texts(data, DATA_GRID);
    uint32_t rows[DEFAULT_BATCH_ROWS];
    size_t count = pick_wanted(loop, data, rows);
    for (size_t i = 0; i < count; i++) {
        uint32_t row = rows[i];
        if (i + PREFETCH_ROWS < count) {
            __builtin_prefetch(text_at(grids, rows[i + PREFETCH_ROWS]).bytes);
        }
        answer_int64(loop->answer, times[row]); /* as `_time` */
        answer_int64(loop->answer, times[row]);
        answer_int64(loop->answer, column_int64s(data, AID)[row]);
        answer_int64(loop->answer, column_int64s(data, DATA_LATITUDE)[row]);
        answer_int64(loop->answer, column_int64s(data, DATA_LEVEL)[row]);
        answer_bytes(loop->answer, text_at(grids, row));
        answer_end_row(loop->answer);
    }
}

static void run_loop(Trial *trial)
{
    Loop loop = {
        .requests = {trial->inputs[REQUESTS]},
        .reports = {trial->inputs[REPORTS]},
        .north_of = INT64_MAX,
        .south_of = INT64_MIN,
        .latency = INT64_MAX,
        .answer = &trial->answer,
    };
    start_clock(trial);
    for (size_t i = 0; i < batches_count(trial->inputs[DATA]); i++) {
        send_wanted(&loop, batches_at(trial->inputs[DATA], i));
    }
    stop_clock(trial);
}

const Workload DQUOB_WORKLOADS[] = {
    {"dquob-large", generate_large, .sides = {{"weir", run_weir}, {"loop", run_loop}}},
    {"dquob-small", generate_small, .sides = {{"weir", run_weir}, {"loop", run_loop}}},
    {NULL},
};
