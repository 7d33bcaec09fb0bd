/*
 * Inserts numbers into `pings` one at a time, and times each until a second connection has it.
 * Prints the median and the 99th percentile, in seconds.
 *
 * The subscription is a COPY TO STDOUT whose lines are the numbers, or else a LISTEN.
 */
#include <poll.h>
#include <string.h>

#include "postgres_client.h"
#include "timing.h"

enum {
    WARM_UP_COUNT = 100,
    PATIENCE_MS = 60000,
};

static long receive_line(PGconn *subscriber)
{
    char *line;
    require(PQgetCopyData(subscriber, &line, false) > 0, subscriber);
    long number = strtol(line, NULL, 10);
    PQfreemem(line);
    return number;
}

static long receive_notification(PGconn *subscriber)
{
    PGnotify *notification;
    while ((notification = PQnotifies(subscriber)) == NULL) {
        struct pollfd socket = {.fd = PQsocket(subscriber), .events = POLLIN};
        require(poll(&socket, 1, PATIENCE_MS) == 1 && PQconsumeInput(subscriber) == 1, subscriber);
    }
    long number = strtol(notification->extra, NULL, 10);
    PQfreemem(notification);
    return number;
}

static double time_ping(PGconn *writer, PGconn *subscriber, bool is_copy, long number)
{
    char text[24];
    snprintf(text, sizeof text, "%ld", number);
    const char *values[] = {text};

    double start_seconds = wall_seconds();
    require(PQsendQueryPrepared(writer, "ping", 1, values, NULL, NULL, 0) == 1, writer);
    long received = is_copy ? receive_line(subscriber) : receive_notification(subscriber);
    double seconds = wall_seconds() - start_seconds;

    require(received == number, subscriber);
    await_completion(writer);
    return seconds;
}

int main(int argument_count, char **arguments)
{
    long count = argument_count == 4 ? strtol(arguments[3], NULL, 10) : 0;
    double *seconds = count > 0 ? calloc((size_t)count, sizeof *seconds) : NULL;
    if (seconds == NULL) {
        fputs("usage: client_latency URL SUBSCRIPTION COUNT\n", stderr);
        return 2;
    }
    PGconn *writer = connect_to(arguments[1]);
    PGconn *subscriber = connect_to(arguments[1]);
    bool is_copy = strncmp(arguments[2], "COPY", 4) == 0;
    require_status(PQexec(subscriber, arguments[2]), is_copy ? PGRES_COPY_OUT : PGRES_COMMAND_OK,
                   subscriber);
    require_status(PQprepare(writer, "ping", "INSERT INTO pings VALUES ($1)", 0, NULL),
                   PGRES_COMMAND_OK, writer);

    for (long number = -WARM_UP_COUNT; number < count; number++) {
        seconds[number < 0 ? 0 : number] = time_ping(writer, subscriber, is_copy, number);
    }
    double median = median_of(seconds, count);
    printf("%.9f %.9f\n", median, seconds[count * 99 / 100]);

    PQfinish(subscriber);
    PQfinish(writer);
    free(seconds);
    return 0;
}
