/* POST /v1/check: finds the first mistake in SQL, and runs nothing. */
#include <string.h>

#include "server/http/script.h"

enum {
    MOST_BOUND_STATEMENTS = 100, /* the rest are only parsed, since all else waits meanwhile */
};

static const char *const PARAMETERS[] = {NULL};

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
    script_read(exchange);
}

static void resume(Exchange *exchange)
{
    Progress *progress = &exchange->progress;
    bool knows_names = true;
    while (!exchange->reply.has_ended && script_prepare_next(exchange)) {
        knows_names = knows_names && progress->statement_count <= MOST_BOUND_STATEMENTS;
        if (progress->statement == NULL) {
            buffer_format(&exchange->reply.body, "{\"statement_count\":%zu}\n",
                          progress->statement_count);
            reply_end(&exchange->reply, 200);
        } else if (knows_names && weir_describe(progress->statement) != WEIR_OK) {
            exchange_fail_as_engine(exchange);
        } else {
            knows_names =
                knows_names && !changes_names(weir_statement_command(progress->statement));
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
