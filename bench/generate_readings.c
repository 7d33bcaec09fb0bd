/* Prints a sensor's readings as CSV: one a second, a daily wave with noise on it. */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "random.h"

enum {
    FIRST_SECOND = 1704067200, /* 2024-01-01 */
    SECONDS_PER_DAY = 86400,
};

static void print_reading(Random *random, long long elapsed_seconds)
{
    time_t second = FIRST_SECOND + elapsed_seconds;
    struct tm parts;
    char time_text[32];
    strftime(time_text, sizeof time_text, "%Y-%m-%d %H:%M:%S", gmtime_r(&second, &parts));

    double wave = sin(2 * M_PI * (double)elapsed_seconds / SECONDS_PER_DAY);
    printf("%s,%.3f\n", time_text, 68 + 10 * wave + 4 * random_fraction(random));
}

int main(int argument_count, char **arguments)
{
    char *rest = NULL;
    long long count = argument_count == 2 ? strtoll(arguments[1], &rest, 10) : 0;
    if (count <= 0 || *rest != '\0') {
        fputs("usage: generate_readings ROWS > readings.csv\n", stderr);
        return 2;
    }

    Random random = {0};
    puts("timestamp,value");
    for (long long row = 0; row < count && !ferror(stdout); row++) {
        print_reading(&random, row);
    }
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "generate_readings: %s\n", strerror(errno));
        return 1;
    }
    return 0;
}
