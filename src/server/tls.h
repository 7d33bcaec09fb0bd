/* TLS between bytes in memory, with no socket of its own. */
#ifndef WEIR_SERVER_TLS_H
#define WEIR_SERVER_TLS_H

#include "base/buffer.h"
#include "base/error.h"
#include "weir.h"

/* A certificate with its key. */
typedef struct TlsIdentity TlsIdentity;

/* The server's end of one connection. */
typedef struct Tls Tls;

typedef enum TlsStatus {
    TLS_DATA,
    TLS_NEEDS_MORE,
    TLS_ENDED,
    TLS_FAILED,
} TlsStatus;

/* Both files are PEM. */
TlsIdentity *tls_identity_load(const char *certificate_path, const char *key_path, Memory *memory,
                               Error *error);
void tls_identity_free(TlsIdentity *identity);

/* For `tls-server-end-point` (RFC 5929). Empty if the certificate's signature names no hash. */
weir_string tls_identity_hash(const TlsIdentity *identity);

Tls *tls_open(const TlsIdentity *identity, Memory *memory);
void tls_close(Tls *tls);

/* Takes what came from the peer. Call `tls_read` until that needs more, and then `tls_flush`. */
bool tls_receive(Tls *tls, const char *bytes, size_t length);
TlsStatus tls_read(Tls *tls, char *bytes, size_t capacity, size_t *length);

/* These append what is to be sent to the peer. Writing fails before the handshake has ended. */
bool tls_write(Tls *tls, const char *bytes, size_t length, Buffer *wire);
bool tls_flush(Tls *tls, Buffer *wire);
bool tls_say_goodbye(Tls *tls, Buffer *wire);

#endif
