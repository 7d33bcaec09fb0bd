/*
 * Runs Linear Road once, checks every answer, and prints the measures as JSON.
 *
 * A wrong answer ends it with status 1. A missed deadline is only reported.
 */
#include <getopt.h>
#include <inttypes.h>
#include <limits.h>

#include "feed.h"
#include "resident.h"
#include "validator.h"

enum {
    MAX_EXPRESSWAYS = 10000,

    /* Of one expressway in a second. Few reports call for more than one. */
    MAX_ANSWERS = 2 * MAX_REPORTS,
};

static const char USAGE[] =
    "usage: drive [OPTION ...] SCRIPT\n"
    "  --expressways L  default 1\n"
    "  --threads N      default 1\n"
    "  --from SECOND    default 0; after a later start, the first 120 seconds are a warm-up\n"
    "  --until SECOND   default 10800\n"
    "  --megabytes M    give up, and print null, if the process grows past this\n"
    "  --explain        print the operators' counts at the end, to standard error\n";

typedef struct Options {
    int expressway_count;
    const char *threads;
    int first_second;
    int end_second;
    long most_bytes;
    bool explains;
    const char *script;
} Options;

static _Noreturn void refuse(void)
{
    fputs(USAGE, stderr);
    exit(2);
}

static int parse_number(const char *text, int least, int most)
{
    char *end = NULL;
    long number = strtol(text, &end, 10);
    if (end == text || *end != '\0' || number < least || number > most) {
        refuse();
    }
    return (int)number;
}

static int first_measured_second(const Options *options)
{
    return options->first_second == 0 ? 0 : options->first_second + WARM_UP_SECONDS;
}

static Options parse_options(int argument_count, char **arguments)
{
    static const struct option NAMES[] = {
        {"expressways", required_argument, NULL, 'l'},
        {"threads", required_argument, NULL, 't'},
        {"from", required_argument, NULL, 'f'},
        {"until", required_argument, NULL, 'u'},
        {"megabytes", required_argument, NULL, 'm'},
        {"explain", no_argument, NULL, 'e'},
        {0},
    };
    Options options = {
        .expressway_count = 1, .threads = "1", .end_second = RUN_SECONDS, .most_bytes = LONG_MAX};
    int letter = 0;
    while ((letter = getopt_long(argument_count, arguments, "", NAMES, NULL)) != -1) {
        switch (letter) {
        case 'l':
            options.expressway_count = parse_number(optarg, 1, MAX_EXPRESSWAYS);
            break;
        case 't':
            options.threads = optarg;
            break;
        case 'f':
            options.first_second = parse_number(optarg, 0, RUN_SECONDS);
            break;
        case 'u':
            options.end_second = parse_number(optarg, 1, RUN_SECONDS);
            break;
        case 'm':
            options.most_bytes = parse_number(optarg, 1, INT_MAX) * 1000000L;
            break;
        case 'e':
            options.explains = true;
            break;
        default:
            refuse();
        }
    }
    if (optind != argument_count - 1 || options.end_second <= first_measured_second(&options)) {
        refuse();
    }
    options.script = arguments[optind];
    return options;
}

static FILE *open_file(const char *path)
{
    FILE *file = fopen(path, "r");
    if (file == NULL) {
        fprintf(stderr, "linear_road: cannot open %s\n", path);
        exit(EXIT_FAILURE);
    }
    return file;
}

static char *read_script(const char *path)
{
    FILE *file = open_file(path);
    char *text = NULL;
    size_t capacity = 0;
    if (getdelim(&text, &capacity, '\0', file) < 0) {
        fprintf(stderr, "linear_road: %s has no text\n", path);
        exit(EXIT_FAILURE);
    }
    fclose(file);
    return text;
}

/* "VmRSS:" is the resident memory now, and "VmHWM:" the most that there has been. */
static long memory_bytes(const char *label)
{
    FILE *status = open_file("/proc/self/status");
    long kilobytes = 0;
    char line[256];
    while (fgets(line, sizeof line, status) != NULL) {
        if (strncmp(line, label, strlen(label)) == 0) {
            kilobytes = strtol(line + strlen(label), NULL, 10);
        }
    }
    fclose(status);
    return kilobytes * 1024;
}

static void give_up_if_too_large(const Options *options)
{
    if (memory_bytes("VmHWM:") > options->most_bytes) {
        puts("null");
        exit(EXIT_SUCCESS);
    }
}

static double p99_delay_seconds(const Measures *measures)
{
    uint64_t total = 0;
    for (int kind = 0; kind < ANSWER_KINDS; kind++) {
        total += measures->answer_counts[kind];
    }
    int ms = 0;
    for (uint64_t seen = measures->delay_counts[0]; seen * 100 < total * 99;) {
        seen += measures->delay_counts[++ms];
    }
    return ms / 1000.0;
}

static void print_measures(const Measures *measures)
{
    const uint64_t *answers = measures->answer_counts;
    printf(" \"reports\": %" PRIu64 ", \"tolls\": %" PRIu64 ", \"alerts\": %" PRIu64
           ", \"balances\": %" PRIu64 ", \"spendings\": %" PRIu64 ",\n",
           measures->report_count, answers[TOLL_NOTIFICATION], answers[ACCIDENT_ALERT],
           answers[ACCOUNT_BALANCE], answers[DAILY_SPENDING]);
    printf(" \"wall_seconds\": %.6f, \"cpu_seconds\": %.6f, \"slowest_seconds\": %.6f,\n",
           measures->wall_seconds, measures->cpu_seconds, measures->slowest_seconds);
    printf(" \"worst_delay_seconds\": %.6f, \"p99_delay_seconds\": %.6f}\n",
           measures->worst_delay_seconds, p99_delay_seconds(measures));
}

int main(int argument_count, char **arguments)
{
    Options options = parse_options(argument_count, arguments);
    char *sql = read_script(options.script);
    Traffic *traffic = traffic_new(options.expressway_count, options.first_second);
    Validator *validator = validator_new(options.expressway_count);
    Answers expected = answers_new((size_t)options.expressway_count * MAX_ANSWERS);
    Feed *feed = allocate_resident(1, sizeof *feed);
    feed->received = answers_new(expected.capacity);
    long harness_bytes = memory_bytes("VmRSS:");

    feed_open(feed, sql, options.threads);
    for (int expressway = 0; expressway < options.expressway_count; expressway++) {
        feed_history(feed, expressway,
                     options.first_second - options.expressway_count + expressway);
        give_up_if_too_large(&options);
    }
    double load_seconds = feed->measures.wall_seconds;
    long loaded_bytes = memory_bytes("VmRSS:") - harness_bytes;
    feed_reset_measures(feed);

    double warm_up_slowest_seconds = 0;
    for (int time = options.first_second; time < options.end_second; time++) {
        if (time == first_measured_second(&options)) {
            warm_up_slowest_seconds = feed->measures.slowest_seconds;
            feed_reset_measures(feed);
        }
        const Second *second = traffic_next(traffic);
        feed_second(feed, second);
        validator_expect(validator, second, &expected);
        if (!answers_match(&expected, &feed->received)) {
            exit(EXIT_FAILURE);
        }
        give_up_if_too_large(&options);
    }

    printf("{\"peak_bytes\": %ld, \"loaded_bytes\": %ld, \"harness_bytes\": %ld,\n",
           memory_bytes("VmHWM:") - harness_bytes, loaded_bytes, harness_bytes);
    printf(" \"load_seconds\": %.6f, \"warm_up_slowest_seconds\": %.6f,\n", load_seconds,
           warm_up_slowest_seconds);
    print_measures(&feed->measures);
    if (options.explains) {
        feed_explain(feed);
    }

    weir_close(feed->engine);
    answers_free(&feed->received);
    answers_free(&expected);
    validator_free(validator);
    traffic_free(traffic);
    free(feed);
    free(sql);
    return EXIT_SUCCESS;
}
