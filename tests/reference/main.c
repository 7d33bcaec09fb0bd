/* Compares Weir with the definitions of its language, on one random scenario for each seed. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "generate.h"
#include "random.h"
#include "script.h"
#include "shrink.h"

enum {
    FAILURES_IN_FULL = 3
};

static const char USAGE[] = "usage: reference [--count N] [--seed S] [--write FOLDER]\n"
                            "Tries the N seeds from S on (300, from 1). --write leaves the last\n"
                            "scenario's files in FOLDER, cut down if it failed.\n";

static const Settings FIXED_SETTINGS[] = {
    {0},
    {.disables_rules = true},
    {.batch_rows = "1"},
    {.batch_rows = "3", .has_two_threads = true},
    {.has_constant_hash = true},
    {.batch_rows = "1", .reloads_state = true},
};

typedef struct Options {
    uint64_t count;
    uint64_t seed;
    const char *folder;
} Options;

static _Noreturn void refuse_usage(void)
{
    fputs(USAGE, stderr);
    exit(2);
}

static uint64_t parse_number(const char *text)
{
    char *end = NULL;
    uint64_t number = strtoull(text, &end, 10);
    if (end == text || *end != '\0') {
        refuse_usage();
    }
    return number;
}

static Options parse_options(int count, char **arguments)
{
    Options options = {.count = 300, .seed = 1};
    if (count % 2 == 0) {
        refuse_usage();
    }
    for (int index = 1; index < count; index += 2) {
        if (strcmp(arguments[index], "--count") == 0) {
            options.count = parse_number(arguments[index + 1]);
        } else if (strcmp(arguments[index], "--seed") == 0) {
            options.seed = parse_number(arguments[index + 1]);
        } else if (strcmp(arguments[index], "--write") == 0) {
            options.folder = arguments[index + 1];
        } else {
            refuse_usage();
        }
    }
    return options;
}

/* An answer with next to no changes proves little, so few of those are kept. */
static Scenario *make_scenario(Answer *answer)
{
    static const int depths[] = {0, 0, 1, 1, 1, 2, 2, 3};
    Request request = {.depth = ONE_OF(depths)};
    for (;;) {
        Scenario *scenario = make_history();
        scenario->query = make_query(scenario, request);
        if (evaluate_scenario(scenario, answer) && (answer->change_count > 2 || chance(10))) {
            return scenario;
        }
        clear_scratch();
    }
}

static Settings make_settings(const Scenario *scenario)
{
    static const char *const batch_rows[] = {NULL, "1", "2", "3", "7"};
    Settings settings = {.batch_rows = ONE_OF(batch_rows)};
    settings.has_two_threads = chance(40);
    settings.disables_rules = chance(40);
    settings.has_constant_hash = chance(50);
    settings.reloads_state = chance(60);
    settings.emits_final = !scenario->query->is_stream && chance(25);
    return settings;
}

static bool passes_all_settings(const Scenario *scenario, const Answer *answer, Failure *failure)
{
    Settings settings[LENGTH(FIXED_SETTINGS) + 2];
    for (size_t index = 0; index < LENGTH(settings); index++) {
        bool is_fixed = index < LENGTH(FIXED_SETTINGS);
        settings[index] = is_fixed ? FIXED_SETTINGS[index] : make_settings(scenario);
    }
    return passes_trial(scenario, answer, settings, LENGTH(settings), failure);
}

static void report_in_full(uint64_t seed, const Scenario *scenario, const Failure *failure)
{
    printf("FAILED seed %" PRIu64 ": weir run query.sql%s\n", seed,
           options_text(scenario, failure->settings));
    Files files = files_of(scenario);
    for (size_t index = 0; index < files.count; index++) {
        printf("-- %s --\n%s", files.items[index].name, files.items[index].text);
    }
    printf("-- difference --\n%s\n\n", failure->description);
}

static void report_briefly(uint64_t seed, const Scenario *scenario, const Failure *failure)
{
    printf("FAILED seed %" PRIu64 "%s: %.*s\n", seed, options_text(scenario, failure->settings),
           (int)strcspn(failure->description, "\n"), failure->description);
}

static bool passes_seed(uint64_t seed, bool reports_in_full, const char *folder)
{
    seed_random(seed);
    Answer answer;
    Failure failure;
    Scenario *scenario = make_scenario(&answer);

    bool passes = passes_all_settings(scenario, &answer, &failure);
    if (!passes && reports_in_full) {
        shrink_scenario(scenario, &failure);
        report_in_full(seed, scenario, &failure);
    } else if (!passes) {
        report_briefly(seed, scenario, &failure);
    }
    if (folder != NULL) {
        write_files(scenario, folder);
    }
    clear_scratch();
    return passes;
}

int main(int count, char **arguments)
{
    Options options = parse_options(count, arguments);
    uint64_t failed = 0;
    for (uint64_t index = 0; index < options.count; index++) {
        failed += !passes_seed(options.seed + index, failed < FAILURES_IN_FULL, options.folder);
    }
    printf("%" PRIu64 " passed, %" PRIu64 " failed\n", options.count - failed, failed);
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
