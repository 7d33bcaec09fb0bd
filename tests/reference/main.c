/* Compares Weir with the definitions of its language, on one random scenario for each seed. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "models.h"
#include "random.h"
#include "script.h"
#include "sharing.h"
#include "shrink.h"

enum {
    FAILURES_IN_FULL = 3
};

static const char USAGE[] =
    "usage: reference [--family cql|views|models|sharing] [--count N] [--seed S]\n"
    "                 [--brief] [--write FOLDER]\n"
    "Tries the N seeds from S on (300, from 1). --brief prints one line for each failure, and\n"
    "cuts none down. --write leaves the last scenario's files in FOLDER.\n";

static const Settings FIXED_SETTINGS[] = {
    {0},
    {.disables_rules = true},
    {.batch_rows = "1", .sharing = "always", .adaptation = "random"},
    {.batch_rows = "3", .has_two_threads = true},
    {.has_constant_hash = true, .sharing = "always", .adaptation = "random"},
    {.batch_rows = "1", .reloads_state = true},
    {.batch_rows = "1", .restart_seed = 1},
};

static const Settings SHARING_SETTINGS[LENGTH(FIXED_SETTINGS)] = {
    {.sharing = "never", .adaptation = "never"},
    {0},
    {.sharing = "always", .adaptation = "random"},
    {.sharing = "always", .adaptation = "random", .batch_rows = "3", .has_two_threads = true},
    {.sharing = "always", .adaptation = "random", .has_constant_hash = true},
    {.sharing = "always", .adaptation = "random", .batch_rows = "1", .reloads_state = true},
    {.sharing = "always", .adaptation = "random", .batch_rows = "1", .restart_seed = 1},
};

typedef struct Combinations {
    Settings items[LENGTH(FIXED_SETTINGS) + 2];
} Combinations;

typedef struct Options {
    Family family;
    bool is_brief;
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

static Family parse_family(const char *text)
{
    if (strcmp(text, "views") == 0) {
        return FAMILY_VIEWS;
    }
    if (strcmp(text, "models") == 0) {
        return FAMILY_MODELS;
    }
    if (strcmp(text, "sharing") == 0) {
        return FAMILY_SHARING;
    }
    if (strcmp(text, "cql") != 0) {
        refuse_usage();
    }
    return FAMILY_CQL;
}

static void set_option(Options *options, const char *name, const char *value)
{
    if (strcmp(name, "--family") == 0) {
        options->family = parse_family(value);
    } else if (strcmp(name, "--count") == 0) {
        options->count = parse_number(value);
    } else if (strcmp(name, "--seed") == 0) {
        options->seed = parse_number(value);
    } else if (strcmp(name, "--write") == 0) {
        options->folder = value;
    } else {
        refuse_usage();
    }
}

static Options parse_options(int count, char **arguments)
{
    Options options = {.count = 300, .seed = 1};
    for (int index = 1; index < count; index++) {
        if (strcmp(arguments[index], "--brief") == 0) {
            options.is_brief = true;
        } else if (index + 1 < count) {
            set_option(&options, arguments[index], arguments[index + 1]);
            index++;
        } else {
            refuse_usage();
        }
    }
    return options;
}

static Scenario *make_candidate(Family family, Request request)
{
    if (family != FAMILY_CQL) {
        return family == FAMILY_VIEWS ? make_views_scenario() : make_models_scenario();
    }
    Scenario *scenario = make_history(FAMILY_CQL);
    scenario->query = make_query(scenario, request);
    return scenario;
}

/* An answer with next to no changes proves little, so few of those are kept. */
static Scenario *make_scenario(Family family, Answer *answer)
{
    static const int depths[] = {0, 0, 1, 1, 1, 2, 2, 3};
    Request request = {.depth = ONE_OF(depths)};
    for (;;) {
        Scenario *scenario = make_candidate(family, request);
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
    settings.restart_seed = chance(50) ? (unsigned)random_between(1, 1000) : 0;
    settings.sharing = chance(75) ? "always" : NULL;
    settings.adaptation = chance(75) ? "random" : NULL;
    settings.emits_final = scenario->family != FAMILY_SHARING && !scenario->query->is_stream &&
                           !is_on_system_time(scenario) && chance(25);
    return settings;
}

static Combinations make_combinations(const Scenario *scenario)
{
    const Settings *fixed = scenario->family == FAMILY_SHARING ? SHARING_SETTINGS : FIXED_SETTINGS;
    Combinations all;
    for (size_t index = 0; index < LENGTH(all.items); index++) {
        all.items[index] = index < LENGTH(FIXED_SETTINGS) ? fixed[index] : make_settings(scenario);
    }
    return all;
}

static void report_in_full(uint64_t seed, const Scenario *scenario, Files files,
                           const Failure *failure)
{
    printf("FAILED seed %" PRIu64 ": weir run query.sql%s\n", seed,
           options_text(scenario, failure->settings));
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

static bool passes_scenario(const Options *options, uint64_t seed, bool reports_in_full)
{
    Answer answer;
    Failure failure;
    Scenario *scenario = make_scenario(options->family, &answer);
    Combinations all = make_combinations(scenario);

    bool passes = passes_trial(scenario, &answer, all.items, LENGTH(all.items), &failure);
    if (!passes && reports_in_full) {
        shrink_scenario(scenario, &failure);
        report_in_full(seed, scenario, files_of(scenario), &failure);
    } else if (!passes) {
        report_briefly(seed, scenario, &failure);
    }
    if (options->folder != NULL) {
        write_files(scenario, options->folder);
    }
    return passes;
}

static bool passes_ensemble(const Options *options, uint64_t seed, bool reports_in_full,
                            Tally *tally)
{
    Failure failure;
    Ensemble *ensemble = make_ensemble();
    Combinations all = make_combinations(ensemble->inputs);

    bool passes = passes_rehearsal(ensemble, all.items, LENGTH(all.items), tally, &failure);
    if (!passes && reports_in_full) {
        shrink_ensemble(ensemble, &failure);
        Files files = {.items = {{"query.sql", ensemble_script(ensemble)}}, .count = 1};
        report_in_full(seed, ensemble->inputs, files, &failure);
    } else if (!passes) {
        report_briefly(seed, ensemble->inputs, &failure);
    }
    if (options->folder != NULL) {
        write_file(options->folder, "query.sql", ensemble_script(ensemble));
    }
    return passes;
}

int main(int count, char **arguments)
{
    Options options = parse_options(count, arguments);
    Tally tally = {0};
    uint64_t failed = 0;
    for (uint64_t index = 0; index < options.count; index++) {
        bool reports_in_full = !options.is_brief && failed < FAILURES_IN_FULL;
        uint64_t seed = options.seed + index;
        seed_random(seed);
        failed += options.family == FAMILY_SHARING
                      ? !passes_ensemble(&options, seed, reports_in_full, &tally)
                      : !passes_scenario(&options, seed, reports_in_full);
        clear_scratch();
    }
    if (options.family == FAMILY_SHARING && options.is_brief) {
        print_tally(&tally);
    }
    printf("%" PRIu64 " passed, %" PRIu64 " failed\n", options.count - failed, failed);
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
