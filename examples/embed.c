/* Keeps the mean temperature of each room over the last three ticks, and prints what is new. */
#include <stdio.h>
#include <string.h>

#include <weir.h>

static bool print_rows(void *context, weir_result *result, weir_rows *rows)
{
    (void)context;
    (void)result;
    const char *lines = weir_rows_format(rows, WEIR_CSV, NULL);
    return lines != NULL && fputs(lines, stdout) != EOF;
}

static bool send_reading(weir_appender *readings, int64_t time, const char *room, double celsius)
{
    return weir_append_int64(readings, time) == WEIR_OK &&
           weir_append_text(readings, room, strlen(room)) == WEIR_OK &&
           weir_append_double(readings, celsius) == WEIR_OK &&
           weir_appender_commit(readings) == WEIR_OK;
}

int main(void)
{
    const char *sql = "CREATE STREAM readings (t BIGINT, room TEXT, celsius FLOAT) TIME BY t;"
                      "SUBSCRIBE SELECT ISTREAM(room, avg(celsius))"
                      "          FROM readings [RANGE 3] GROUP BY room;";
    weir *engine = weir_open(NULL);
    if (engine == NULL) {
        return 1;
    }
    weir_appender *readings;
    bool is_done = weir_execute(engine, sql, &(weir_handler){.rows = print_rows}) == WEIR_OK &&
                   weir_appender_open(engine, "readings", &readings) == WEIR_OK &&
                   send_reading(readings, 1, "hall", 20) && send_reading(readings, 2, "hall", 23) &&
                   send_reading(readings, 5, "loft", 17) && weir_finish(engine) == WEIR_OK;
    if (!is_done) {
        fputs(weir_last_error(engine)->report, stderr);
    }
    weir_close(engine);
    return is_done ? 0 : 1;
}
