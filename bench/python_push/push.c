/*
 * The C side: it makes bids, and pushes them as Arrow batches. push.py is its twin.
 *
 *   push ROWS                         writes the bids, one whole column of int64s after another
 *   push ROWS BATCH_ROWS SETUP READ   prints the seconds that pushing took, and then READ's rows
 */
#include <stdio.h>

#include "columns.h"
#include "random.h"
#include "timing.h"

enum {
    COLUMN_COUNT = 4,
    MICROSECONDS_APART = 100,
    AUCTION_COUNT = 1000,
    BIDDER_COUNT = 100000,
    PRICE_LIMIT = 1000000,
};

static const ColumnSpec COLUMNS[COLUMN_COUNT] = {
    {"at", COLUMN_TIMESTAMP},
    {"auction", COLUMN_INT64},
    {"bidder", COLUMN_INT64},
    {"price", COLUMN_INT64},
};

static Batches *make_bids(long rows, long batch_rows)
{
    Batches *batches = batches_new(COLUMNS, COLUMN_COUNT, (size_t)batch_rows);
    Random random = {1};
    for (long row = 0; row < rows; row++) {
        batches_add_int64(batches, row * MICROSECONDS_APART);
        batches_add_int64(batches, (int64_t)random_below(&random, AUCTION_COUNT));
        batches_add_int64(batches, (int64_t)random_below(&random, BIDDER_COUNT));
        batches_add_int64(batches, (int64_t)random_below(&random, PRICE_LIMIT));
    }
    batches_cut(batches);
    return batches;
}

static int write_bids(long rows)
{
    Batches *batches = make_bids(rows, rows);
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        fwrite(column_int64s(batches_at(batches, 0), i), sizeof(int64_t), (size_t)rows, stdout);
    }
    batches_free(batches);
    return fflush(stdout) != 0 || ferror(stdout);
}

static void require(weir *engine, weir_status status)
{
    if (status == WEIR_ERROR) {
        fprintf(stderr, "%s\n", weir_last_error(engine)->report);
        exit(1);
    }
}

static bool print_rows(void *context, weir_result *result, weir_rows *rows)
{
    (void)context;
    (void)result;
    const char *lines = weir_rows_format(rows, WEIR_CSV, NULL);
    return lines != NULL && fputs(lines, stdout) >= 0;
}

static int push_bids(long rows, long batch_rows, const char *setup, const char *read)
{
    Batches *batches = make_bids(rows, batch_rows);
    weir *engine = weir_open(NULL);
    weir_appender *appender;
    require(engine, weir_execute(engine, setup, NULL));
    require(engine, weir_appender_open(engine, "bids", &appender));

    double start = wall_seconds();
    for (size_t i = 0; i < batches_count(batches); i++) {
        require(engine, weir_appender_commit_arrow(appender, batches_schema(batches),
                                                   batches_at(batches, i)));
    }
    printf("%.9f\n", wall_seconds() - start);

    require(engine, weir_execute(engine, read, &(weir_handler){.rows = print_rows}));
    bool has_incidents = weir_incident_count(engine) > 0;
    weir_close(engine);
    batches_free(batches);
    return has_incidents;
}

int main(int argument_count, char **arguments)
{
    long rows = argument_count > 1 ? strtol(arguments[1], NULL, 10) : 0;
    long batch_rows = argument_count == 5 ? strtol(arguments[2], NULL, 10) : 0;
    if (rows > 0 && argument_count == 2) {
        return write_bids(rows);
    }
    if (rows > 0 && batch_rows > 0) {
        return push_bids(rows, batch_rows, arguments[3], arguments[4]);
    }
    fprintf(stderr, "usage: push ROWS [BATCH_ROWS SETUP READ]\n");
    return 2;
}
