/*
 * Runs a script on the host of support/cluster.h.
 *
 *   hosted SQL SEED [SETTING=VALUE ...] [feed:INPUT=ROWS ...]
 *
 * With last_turn=N it stops then, and prints a savepoint. With savepoint=FILE it goes on from one.
 * Otherwise it prints the results, and on standard error the incidents. The status is 1 for a
 * failure, and 4 if the script is refused as not for a host.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/cluster.h"

enum {
    MOST_ARGUMENTS = 32,
    CRASH_COUNT = 4,
    EXIT_REFUSED = 4,
    MOST_SAVEPOINT_BYTES = 1 << 20,
};

static const char FEED_PREFIX[] = "feed:";

static weir_string read_savepoint(const char *path)
{
    static char bytes[MOST_SAVEPOINT_BYTES];
    FILE *file = fopen(path, "rb");
    if (file == NULL) {
        perror(path);
        exit(2);
    }
    weir_string savepoint = {bytes, fread(bytes, 1, sizeof bytes, file)};
    fclose(file);
    return savepoint;
}

int main(int count, char **arguments)
{
    if (count < 3 || count > MOST_ARGUMENTS) {
        fputs("usage: hosted SQL SEED [SETTING=VALUE ...] [feed:INPUT=ROWS ...]\n", stderr);
        return 2;
    }
    Setting settings[MOST_ARGUMENTS];
    FedInput inputs[MOST_ARGUMENTS];
    ClusterPlan plan = {arguments[1], settings, .inputs = inputs,
                        .seed = strtoull(arguments[2], NULL, 10), .crash_count = CRASH_COUNT};
    for (int i = 3; i < count; i++) {
        char *value = arguments[i];
        const char *name = strsep(&value, "=");
        if (strncmp(name, FEED_PREFIX, strlen(FEED_PREFIX)) == 0) {
            inputs[plan.input_count++] = (FedInput){name + strlen(FEED_PREFIX), value};
        } else if (strcmp(name, "last_turn") == 0) {
            plan.last_turn = strtoul(value, NULL, 10);
        } else if (strcmp(name, "savepoint") == 0) {
            plan.savepoint = read_savepoint(value);
        } else {
            settings[plan.setting_count++] = (Setting){name, value};
        }
    }
    ClusterOutcome outcome;
    int status = cluster_run(&plan, &outcome) ? EXIT_SUCCESS : EXIT_FAILURE;
    const Buffer *printed = plan.last_turn > 0 ? &outcome.savepoint : &outcome.output;
    fwrite(printed->length > 0 ? printed->bytes : "", 1, printed->length, stdout);
    fputs(buffer_text(&outcome.incidents), stderr);
    fputs(buffer_text(&outcome.error), stderr);
    cluster_outcome_release(&outcome);
    return strcmp(outcome.sqlstate, "0A000") == 0 ? EXIT_REFUSED : status;
}
