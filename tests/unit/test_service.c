/* The server's core and HTTP with no socket: each allocation failing, and each byte damaged. */
#include <stdlib.h>
#include <string.h>

#include "server/http/protocol.h"
#include "server/pg/protocol.h"
#include "server/service.h"
#include "support/harness.h"

/* One client of a service of its own. */
typedef struct Visit {
    const Protocol *protocol;
    Policy policy;
    bool is_remote;
    long failing_allocation; /* counted from 1; 0 if none fails */

    long allocation_count;
    char answer[16 * 1024];
    size_t answer_length;
} Visit;

typedef struct Example {
    const char *request;
    const char *answer_end;
} Example;

static const Example EXAMPLES[] = {
    {"POST /v1/sql HTTP/1.1\r\nHost: [::1]\r\nAuthorization: Basic OnB3\r\n"
     "Content-Length: 37\r\n\r\n{\"sql\":\"SELECT $1,$1\",\"params\":[\"x\"]}",
     "\"?column?:2\":\"x\"}],\"command\":\"SELECT\",\"row_count\":1}]}\n"},
    {"POST /v1/ingest/%74?format=csv HTTP/1.1\r\nHost: localhost\r\nAuthorization: Basic OnB3\r\n"
     "Transfer-Encoding: chunked\r\n\r\n4\r\nk\n1\n\r\n0\r\n\r\n",
     "{\"row_count\":1}\n"},
    {"GET /v1/subscribe/t HTTP/1.1\r\nHost: localhost:1\r\nAuthorization: Basic OnB3\r\n"
     "Origin: http://localhost:1\r\n\r\n",
     "event: live\ndata: {}\n\n\r\n"},
    {"GET /metrics HTTP/1.0\r\nAuthorization: Basic OnB3\r\n\r\n", "unsent_messages gauge\n"},
};

static void *resize(void *context, void *block, size_t size)
{
    Visit *visit = context;
    if (size == 0) {
        free(block);
        return NULL;
    }
    return ++visit->allocation_count == visit->failing_allocation ? NULL : realloc(block, size);
}

static size_t keep_answer(void *link, const char *bytes, size_t length)
{
    Visit *visit = link;
    assert_true(visit->answer_length + length < sizeof visit->answer);
    memcpy(visit->answer + visit->answer_length, bytes, length);
    visit->answer_length += length;
    return 0;
}

static void pay_visit(Visit *visit, weir *engine, const char *request, size_t length)
{
    static const Transport transport = {.send = keep_answer};
    Memory memory;
    memory_init_root(&memory, (Allocator){resize, visit});
    Service *service = service_open(engine, &visit->policy, &transport, &memory);
    Connection *connection =
        service == NULL ? NULL
                        : service_connect(service, visit->protocol, visit, !visit->is_remote);
    if (connection != NULL) {
        service_receive(connection, request, length);
        while (service_delay(service) == 0) {
            service_run(service, 0);
            service_release(service);
        }
    }
    service_close(service);
    assert_int_equal(memory_used_bytes(&memory), 0);
}

static Visit http_visit(void)
{
    Visit visit = {.protocol = &HTTP_PROTOCOL, .policy = policy_default()};
    visit.policy.credentials.passwords[ROLE_WRITER] = "pw";
    return visit;
}

static bool answer_ends_in(const Visit *visit, const char *end)
{
    size_t length = strlen(end);
    return visit->answer_length >= length &&
           strcmp(visit->answer + visit->answer_length - length, end) == 0;
}

static void sweep(Harness *harness, const Example *example)
{
    for (long failing = 1;; failing++) {
        Visit visit = http_visit();
        visit.failing_allocation = failing;
        pay_visit(&visit, harness->engine, example->request, strlen(example->request));
        bool is_whole = answer_ends_in(&visit, example->answer_end);
        if (visit.allocation_count < failing) {
            assert_true(is_whole);
            return;
        }
        if (!is_whole && visit.answer_length > 0 && strstr(visit.answer, "\"53200\"") == NULL) {
            fail_msg("allocation %ld failed, and the answer is:\n%s", failing, visit.answer);
        }
    }
}

static void without_memory_the_answer_is_whole_or_an_error_or_none(void **state)
{
    harness_execute(*state, "CREATE TABLE t (k INTEGER)");
    for (size_t i = 0; i < sizeof EXAMPLES / sizeof *EXAMPLES; i++) {
        sweep(*state, &EXAMPLES[i]);
    }
}

static void damage_each_byte(Harness *harness, const char *original, char damage)
{
    size_t length = strlen(original);
    for (size_t i = 0; i < length; i++) {
        char request[256];
        memcpy(request, original, length + 1);
        request[i] = damage;
        Visit visit = http_visit();
        pay_visit(&visit, harness->engine, request, length);
        assert_true(visit.answer_length == 0 || strncmp(visit.answer, "HTTP/1.1 ", 9) == 0);
        assert_null(strstr(visit.answer, "HTTP/1.1 5"));
    }
}

static void a_damaged_request_is_never_a_failure_of_the_server(void **state)
{
    static const char damages[] = "\0\n :%?\"\xff";
    harness_execute(*state, "CREATE TABLE t (k INTEGER)");
    for (size_t i = 0; i < 3; i++) {
        for (size_t k = 0; k < sizeof damages - 1; k++) {
            damage_each_byte(*state, EXAMPLES[i].request, damages[k]);
        }
    }
}

static void with_tls_on_offer_only_a_local_client_may_do_without(void **state)
{
    static const char startup[] = "\0\0\0\x13\0\3\0\0user\0weir\0";
    const Harness *harness = *state;
    for (int is_remote = 0; is_remote <= 1; is_remote++) {
        Visit visit = {&PG_PROTOCOL, policy_default(), .is_remote = is_remote};
        visit.policy.has_tls = true;
        pay_visit(&visit, harness->engine, startup, sizeof startup);
        assert_int_equal(visit.answer[0], is_remote ? 'E' : 'R');
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HARNESS_TEST(without_memory_the_answer_is_whole_or_an_error_or_none),
        HARNESS_TEST(a_damaged_request_is_never_a_failure_of_the_server),
        HARNESS_TEST(with_tls_on_offer_only_a_local_client_may_do_without),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
