/*
 * The input is what a client of the PostgreSQL protocol sends. Its first byte has options:
 *
 *   bit 0      a start-up packet is sent first, so that the rest reaches a session
 *   bits 1-2   with both, the server has a password, whose keys are slow to derive
 *   bits 3-7   the size of the pieces in which the rest arrives, or 0 for one piece
 *
 * Its second byte says which of the server's allocations fails, or is 0 for none.
 */
#include <string.h>

#include "fuzz/fuzz.h"
#include "fuzz/sandbox.h"
#include "server/openssl.h"
#include "server/pg/message.h"
#include "server/pg/protocol.h"
#include "server/service.h"

enum {
    STARTS_UP = 1,
    HAS_PASSWORD = 6,
    PIECE_SHIFT = 3,
    MAX_MESSAGE_BYTES = 2000,
    MAX_TURNS = 8, /* for each piece, since a subscription may never rest */
    TURN_MS = 10,
};

static const char STARTUP[] = "\0\0\0\x13\0\3\0\0user\0weir\0";

static const char SCHEMA[] = "CREATE TABLE t (k INTEGER PRIMARY KEY, v TEXT);"
                             "INSERT INTO t VALUES (1, 'a'), (2, NULL), (3, 'c');"
                             "CREATE STREAM s (n BIGINT, x DOUBLE PRECISION) RETAIN 5 ROWS";

typedef struct Peer {
    Connection *connection; /* NULL once the server has hung up */
    bool has_had_message;
    int64_t now_ms;
} Peer;

/* The context counts down to the failure. */
static void *resize_or_fail(void *context, void *block, size_t size)
{
    uint8_t *countdown = context;
    if (size > 0 && *countdown > 0 && --*countdown == 0) {
        return NULL;
    }
    Allocator system = allocator_of_system();
    return system.resize(system.context, block, size);
}

static void check_report(weir_string body)
{
    Fields fields = fields_of(body.bytes, body.length);
    bool has_code = false;
    bool has_message = false;
    for (char part = fields_byte(&fields); part != '\0'; part = fields_byte(&fields)) {
        size_t length = strlen(fields_text(&fields));
        has_code |= part == 'C' && length == 5;
        has_message |= part == 'M' && length > 0;
    }
    require(fields_are_done(&fields) && has_code && has_message, "a code and a message");
}

static void check_row(weir_string body)
{
    Fields fields = fields_of(body.bytes, body.length);
    for (size_t count = fields_uint16(&fields); count > 0; count--) {
        fields_value(&fields);
    }
    require(fields_are_done(&fields), "as many values as the row says");
}

static size_t check_output(void *link, const char *bytes, size_t length)
{
    Peer *peer = link;
    Fields output = fields_of(bytes, length);
    while (!fields_are_done(&output)) {
        char type = fields_byte(&output);
        if (type == 'N' && !peer->has_had_message) {
            continue; /* the answer to a request for encryption */
        }
        peer->has_had_message = true;
        weir_string body = fields_bytes(&output, fields_uint32(&output) - MESSAGE_LENGTH_BYTES);
        require(!output.failed && strchr("123CDEGHIKNRSTZcdnstv", type) != NULL, "whole messages");
        if (type == 'E' || type == 'N') {
            check_report(body);
        } else if (type == 'D') {
            check_row(body);
        }
    }
    return 0;
}

static void hang_up(void *link)
{
    Peer *peer = link;
    peer->connection = NULL;
}

static void deliver(Service *service, Peer *peer, const char *bytes, size_t length)
{
    if (peer->connection == NULL) {
        return;
    }
    service_receive(peer->connection, bytes, length);
    for (int turn = 0; turn < MAX_TURNS && service_delay(service) == 0; turn++) {
        peer->now_ms += TURN_MS;
        service_run(service, peer->now_ms);
        service_release(service);
    }
}

static void serve(Sandbox *sandbox, Memory *memory, uint8_t options, const char *bytes, size_t size)
{
    Policy policy = policy_default();
    policy.limits.message_bytes = MAX_MESSAGE_BYTES;
    if ((options & HAS_PASSWORD) == HAS_PASSWORD) {
        require(openssl_load(&(Error){0}), "OpenSSL");
        policy.credentials.passwords[ROLE_WRITER] = "pencil";
    }
    Transport transport = {.send = check_output, .hang_up = hang_up};
    Service *service = service_open(sandbox->engine, &policy, &transport, memory);
    if (service == NULL) {
        return;
    }
    Peer peer = {0};
    peer.connection = service_connect(service, &PG_PROTOCOL, &peer, true);
    if ((options & STARTS_UP) != 0) {
        deliver(service, &peer, STARTUP, sizeof STARTUP);
    }
    size_t piece = options >> PIECE_SHIFT != 0 ? options >> PIECE_SHIFT : size;
    for (size_t offset = 0; offset < size; offset += piece) {
        deliver(service, &peer, bytes + offset, piece < size - offset ? piece : size - offset);
    }
    service_close(service);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2) {
        return 0;
    }
    uint8_t countdown = data[1];
    Memory memory;
    memory_init_root(&memory, (Allocator){resize_or_fail, &countdown});
    Sandbox sandbox;
    sandbox_open(&sandbox);
    sandbox_set(&sandbox, "allow_files", "");
    sandbox_set(&sandbox, "allow_plugins", "");
    if (sandbox_execute(&sandbox, SCHEMA)) {
        serve(&sandbox, &memory, data[0], (const char *)data + 2, size - 2);
    }
    sandbox_close(&sandbox);
    require(memory_used_bytes(&memory) == 0, "that a closed service holds no memory");
    return 0;
}
