/* POST /v1/check: finds the first mistake in SQL, and runs nothing. */
#include <string.h>

#include "server/http/script.h"

static const char *const PARAMETERS[] = {NULL};

typedef struct Checking {
    bool has_lost_track; /* of the names that there will be */
} Checking;

/* What follows such a statement may name things that are not there until it has run. */
static bool changes_names(const char *command)
{
    static const char *const VERBS[] = {"CREATE", "ALTER", "DROP", "PREPARE", "DECLARE"};
    for (size_t i = 0; i < sizeof VERBS / sizeof *VERBS; i++) {
        if (strncmp(command, VERBS[i], strlen(VERBS[i])) == 0) {
            return true;
        }
    }
    return false;
}

static void start(Exchange *exchange)
{
    exchange->progress.state = arena_allocate_zeroed(&exchange->arena, 1, sizeof(Checking));
    if (exchange->progress.state == NULL) {
        exchange_run_out_of_memory(exchange);
    } else {
        script_read(exchange);
    }
}

static void resume(Exchange *exchange)
{
    Progress *progress = &exchange->progress;
    Checking *checking = progress->state;
    while (!exchange->reply.has_ended && !connection_should_pause(exchange->connection) &&
           script_prepare_next(exchange)) {
        if (progress->statement == NULL) {
            buffer_format(&exchange->reply.body, "{\"statement_count\":%zu}\n",
                          progress->statement_count);
            reply_end(&exchange->reply, 200);
        } else if (!checking->has_lost_track && weir_describe(progress->statement) != WEIR_OK) {
            exchange_fail_as_engine(exchange);
        } else {
            checking->has_lost_track |= changes_names(weir_statement_command(progress->statement));
        }
    }
}

const Route CHECK_ROUTE = {
    .path = "/v1/check",
    .method = HTTP_POST,
    .parameters = PARAMETERS,
    .start = start,
    .resume = resume,
};
