#include "server/tls.h"

#include <string.h>

#include "server/openssl.h"

enum {
    RECORD_BYTES = 16 * 1024,
};

struct TlsIdentity {
    SSL_CTX *context;
    unsigned char hash[EVP_MAX_MD_SIZE];
    unsigned hash_length;
};

struct Tls {
    SSL *ssl;
    BIO *incoming; /* both belong to `ssl` */
    BIO *outgoing;
    bool has_failed;
};

static bool fail_to_load(Error *error, const char *what, const char *path)
{
    unsigned long code = openssl()->ERR_peek_error();
    const char *reason = ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code))
                                                : openssl()->ERR_reason_error_string(code);
    error_set(error, SQLSTATE_INVALID_PARAMETER, "cannot use \"%s\" as the TLS %s: %s", path, what,
              reason != NULL ? reason : "OpenSSL gives no reason");
    return error_hint(error, "give a certificate and its key as PEM files, without a passphrase");
}

static bool configure(SSL_CTX *context)
{
    static char no_passphrase[] = "";
    const OpenSsl *library = openssl();
    library->SSL_CTX_set_default_passwd_cb_userdata(context, no_passphrase);
    library->SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
    library->SSL_CTX_ctrl(context, SSL_CTRL_MODE, SSL_MODE_RELEASE_BUFFERS, NULL);
    library->SSL_CTX_ctrl(context, SSL_CTRL_SET_SESS_CACHE_MODE, SSL_SESS_CACHE_OFF, NULL);
    return library->SSL_CTX_set_num_tickets(context, 0) == 1 &&
           library->SSL_CTX_ctrl(context, SSL_CTRL_SET_MIN_PROTO_VERSION, TLS1_2_VERSION, NULL) ==
               1;
}

static bool load_files(SSL_CTX *context, const char *certificate_path, const char *key_path,
                       Error *error)
{
    const OpenSsl *library = openssl();
    if (library->SSL_CTX_use_certificate_chain_file(context, certificate_path) != 1) {
        return fail_to_load(error, "certificate", certificate_path);
    }
    if (library->SSL_CTX_use_PrivateKey_file(context, key_path, SSL_FILETYPE_PEM) != 1 ||
        library->SSL_CTX_check_private_key(context) != 1) {
        return fail_to_load(error, "key", key_path);
    }
    return true;
}

static void hash_certificate(TlsIdentity *identity)
{
    const OpenSsl *library = openssl();
    X509 *certificate = library->SSL_CTX_get0_certificate(identity->context);
    int digest_id = NID_undef;
    if (library->X509_get_signature_info(certificate, &digest_id, NULL, NULL, NULL) != 1) {
        return;
    }
    if (digest_id == NID_md5 || digest_id == NID_sha1) {
        digest_id = NID_sha256;
    }
    const EVP_MD *digest = library->EVP_get_digestbyname(library->OBJ_nid2sn(digest_id));
    if (digest == NULL ||
        library->X509_digest(certificate, digest, identity->hash, &identity->hash_length) != 1) {
        identity->hash_length = 0;
    }
}

TlsIdentity *tls_identity_load(const char *certificate_path, const char *key_path, Memory *memory,
                               Error *error)
{
    TlsIdentity *identity =
        openssl_load(error) ? memory_allocate_zeroed(memory, 1, sizeof *identity) : NULL;
    if (identity == NULL) {
        return NULL;
    }
    identity->context = openssl()->SSL_CTX_new(openssl()->TLS_server_method());
    if (identity->context == NULL || !configure(identity->context) ||
        !load_files(identity->context, certificate_path, key_path, error)) {
        tls_identity_free(identity);
        return NULL;
    }
    hash_certificate(identity);
    return identity;
}

void tls_identity_free(TlsIdentity *identity)
{
    if (identity != NULL) {
        openssl()->SSL_CTX_free(identity->context);
        memory_free(identity);
    }
}

weir_string tls_identity_hash(const TlsIdentity *identity)
{
    return (weir_string){(const char *)identity->hash, identity->hash_length};
}

Tls *tls_open(const TlsIdentity *identity, Memory *memory)
{
    const OpenSsl *library = openssl();
    Tls *tls = memory_allocate_zeroed(memory, 1, sizeof *tls);
    if (tls == NULL) {
        return NULL;
    }
    tls->ssl = library->SSL_new(identity->context);
    tls->incoming = library->BIO_new(library->BIO_s_mem());
    tls->outgoing = library->BIO_new(library->BIO_s_mem());
    if (tls->ssl == NULL || tls->incoming == NULL || tls->outgoing == NULL) {
        library->BIO_free(tls->incoming);
        library->BIO_free(tls->outgoing);
        tls_close(tls);
        return NULL;
    }
    library->SSL_set_bio(tls->ssl, tls->incoming, tls->outgoing);
    library->SSL_set_accept_state(tls->ssl);
    return tls;
}

void tls_close(Tls *tls)
{
    if (tls != NULL) {
        openssl()->SSL_free(tls->ssl);
        memory_free(tls);
    }
}

bool tls_receive(Tls *tls, const char *bytes, size_t length)
{
    return openssl()->BIO_write(tls->incoming, bytes, (int)length) == (int)length;
}

TlsStatus tls_read(Tls *tls, char *bytes, size_t capacity, size_t *length)
{
    openssl()->ERR_clear_error();
    int count = openssl()->SSL_read(tls->ssl, bytes, (int)capacity);
    if (count > 0) {
        *length = (size_t)count;
        return TLS_DATA;
    }
    int cause = openssl()->SSL_get_error(tls->ssl, count);
    if (cause == SSL_ERROR_WANT_READ) {
        return TLS_NEEDS_MORE;
    }
    tls->has_failed = cause != SSL_ERROR_ZERO_RETURN;
    return tls->has_failed ? TLS_FAILED : TLS_ENDED;
}

bool tls_flush(Tls *tls, Buffer *wire)
{
    for (;;) {
        char *end = buffer_reserve(wire, RECORD_BYTES);
        int count = end == NULL ? 0 : openssl()->BIO_read(tls->outgoing, end, RECORD_BYTES);
        if (count <= 0) {
            return end != NULL;
        }
        wire->length += (size_t)count;
    }
}

static bool is_established(const Tls *tls)
{
    return !tls->has_failed && openssl()->SSL_is_init_finished(tls->ssl);
}

/* A record at a time, since a memory BIO never gives back what it has grown to. */
bool tls_write(Tls *tls, const char *bytes, size_t length, Buffer *wire)
{
    for (size_t offset = 0; offset < length; offset += RECORD_BYTES) {
        int count = length - offset < RECORD_BYTES ? (int)(length - offset) : RECORD_BYTES;
        if (!is_established(tls) ||
            openssl()->SSL_write(tls->ssl, bytes + offset, count) != count ||
            !tls_flush(tls, wire)) {
            return false;
        }
    }
    return true;
}

bool tls_say_goodbye(Tls *tls, Buffer *wire)
{
    if (is_established(tls)) {
        openssl()->SSL_shutdown(tls->ssl);
    }
    return tls_flush(tls, wire);
}
