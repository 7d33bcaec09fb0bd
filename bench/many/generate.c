/*
 * Prints the inputs of bench/many as CSV, with a row at each millisecond. README.md describes them.
 *
 * Each half has a seed of its own, so the halves, printed apart, hold the very rows of the whole.
 */
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "random.h"

enum {
    FIRST_SECOND = 1704067200, /* 2024-01-01 */
    SENSORS = 1000,
    LEVELS = 1000000,
    JOIN_KEYS = 250,
    RARE_PERCENT = 2,
    COMMON_PERCENT = 98,
};

typedef struct Kind {
    const char *name;
    const char *columns;
    void (*print_fields)(Random *random, bool is_first_half);
} Kind;

static int draw(Random *random, uint32_t limit)
{
    return (int)random_below(random, limit);
}

static bool happens(Random *random, bool is_rare)
{
    return draw(random, 100) < (is_rare ? RARE_PERCENT : COMMON_PERCENT);
}

/* Under the limit if it happens, and else as far above. */
static int draw_under(Random *random, int limit, bool is_rare)
{
    int offset = happens(random, is_rare) ? 0 : limit;
    return offset + draw(random, limit);
}

static void print_event(Random *random, bool is_first_half)
{
    (void)is_first_half;
    int sensor = draw(random, SENSORS);
    int level = draw(random, LEVELS);
    printf("%d,%d,%.2f", sensor, level, 100 * random_fraction(random));
}

static void print_numbers(Random *random, bool is_first_half)
{
    int a = draw_under(random, 500, is_first_half);
    int b = draw_under(random, 500, false);
    int c = draw_under(random, 500, !is_first_half);
    printf("%d,%d,%d", a, b, c);
}

static void print_message(Random *random, bool is_first_half)
{
    printf("request %d", draw(random, 1000000));
    printf(" by user%d@", draw(random, 10000));
    fputs(happens(random, is_first_half) ? "example.org" : "example.net", stdout);
    printf(" for /shop/%s/", happens(random, false) ? "items" : "carts");
    printf("%d", draw(random, 100000));
    printf(" ended with status %d", happens(random, !is_first_half) ? 503 : 200);
    printf(" after %d ms", draw(random, 1000));
}

static void print_pair(Random *random, bool is_first_half)
{
    (void)is_first_half;
    int a = draw(random, JOIN_KEYS);
    printf("%d,%d", a, draw(random, JOIN_KEYS));
}

static void print_left_key(Random *random, bool is_first_half)
{
    printf("%d", draw_under(random, JOIN_KEYS, is_first_half));
}

static void print_right_key(Random *random, bool is_first_half)
{
    printf("%d", draw_under(random, JOIN_KEYS, !is_first_half));
}

static const Kind KINDS[] = {
    {"events", "sensor,level,value", print_event},
    {"numbers", "a,b,c", print_numbers},
    {"messages", "message", print_message},
    {"pairs", "a,b", print_pair},
    {"lefts", "a", print_left_key},
    {"rights", "b", print_right_key},
};

static const Kind *find_kind(const char *name)
{
    for (size_t index = 0; index < sizeof KINDS / sizeof *KINDS; index++) {
        if (strcmp(KINDS[index].name, name) == 0) {
            return &KINDS[index];
        }
    }
    return NULL;
}

static void print_time(long long row)
{
    time_t second = FIRST_SECOND + row / 1000;
    struct tm parts;
    char text[32];
    strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S", gmtime_r(&second, &parts));
    printf("%s.%03lld,", text, row % 1000);
}

static void print_half(const Kind *kind, long long count, bool is_first_half)
{
    Random random = {2 * (uint64_t)(kind - KINDS) + is_first_half};
    long long end = is_first_half ? count / 2 : count;
    for (long long row = is_first_half ? 0 : count / 2; row < end && !ferror(stdout); row++) {
        print_time(row);
        kind->print_fields(&random, is_first_half);
        putchar('\n');
    }
}

int main(int argument_count, char **arguments)
{
    const Kind *kind = argument_count == 4 ? find_kind(arguments[1]) : NULL;
    char *rest = NULL;
    long long count = kind != NULL ? strtoll(arguments[2], &rest, 10) : 0;
    const char *part = count > 0 && *rest == '\0' ? arguments[3] : "";
    bool has_first = strcmp(part, "whole") == 0 || strcmp(part, "first") == 0;
    bool has_second = strcmp(part, "whole") == 0 || strcmp(part, "second") == 0;
    if (!has_first && !has_second) {
        fputs(
            "usage: generate events|numbers|messages|pairs|lefts|rights ROWS whole|first|second\n",
            stderr);
        return 2;
    }

    printf("ts,%s\n", kind->columns);
    if (has_first) {
        print_half(kind, count, true);
    }
    if (has_second) {
        print_half(kind, count, false);
    }
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "generate: %s\n", strerror(errno));
        return 1;
    }
    return 0;
}
