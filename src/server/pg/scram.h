/*
 * The server's side of SCRAM-SHA-256 (RFC 5802 and 7677), with `tls-server-end-point` channel
 * binding (RFC 5929).
 *
 *   client   n,,n=,r=NONCE                      `scram_challenge` reads this
 *   server   r=NONCE+MORE,s=SALT,i=4096         and writes this
 *   client   c=BINDING,r=NONCE+MORE,p=PROOF     `scram_verify` reads this
 *   server   v=SIGNATURE                        and writes this
 */
#ifndef WEIR_SERVER_PG_SCRAM_H
#define WEIR_SERVER_PG_SCRAM_H

#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"
#include "server/policy.h"
#include "weir.h"

#define SCRAM_MECHANISM "SCRAM-SHA-256"
#define SCRAM_BOUND_MECHANISM "SCRAM-SHA-256-PLUS"

enum {
    SCRAM_KEY_BYTES = 32,
    SCRAM_SALT_BYTES = 16,
};

typedef struct ScramKeys {
    bool is_set;
    uint8_t stored[SCRAM_KEY_BYTES];
    uint8_t server[SCRAM_KEY_BYTES];
} ScramKeys;

/* All that the server needs of its passwords. They share a salt, so one proof tells which it is. */
typedef struct ScramSecrets {
    bool is_derived;
    uint8_t salt[SCRAM_SALT_BYTES];
    ScramKeys keys[ROLE_COUNT];
} ScramSecrets;

typedef struct Scram {
    const ScramSecrets *secrets;
    Buffer transcript; /* what both sides sign */
    Buffer expected;   /* how the client's second message must start */
} Scram;

/* With a random salt. It takes milliseconds, so keep the result. */
bool scram_derive(ScramSecrets *secrets, const Credentials *credentials, Memory *memory);

void scram_init(Scram *scram, const ScramSecrets *secrets, Memory *memory);
void scram_release(Scram *scram);

/* `binding` is the hash of the server's certificate, or empty if none was offered. */
bool scram_challenge(Scram *scram, const char *mechanism, weir_string binding, weir_string message,
                     Buffer *reply, Error *error);

/* `*role` is that of the password that the client knows, or else ROLE_COUNT with no reply. */
bool scram_verify(Scram *scram, weir_string message, Buffer *reply, Role *role, Error *error);

#endif
