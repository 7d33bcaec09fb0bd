#include "server/openssl.h"

#include "base/shared_library.h"

/* It brings libcrypto with it. */
static const char *const LIBRARY_NAMES[] = {"libssl.so." OPENSSL_MSTR(OPENSSL_SHLIB_VERSION), NULL};

/* Written once, and never unloaded. */
static OpenSsl library;
static LoadResult result;

static const LibrarySymbol SYMBOLS[] = {
    {"CRYPTO_memcmp", (void *)&library.CRYPTO_memcmp},
    {"EVP_DecodeBlock", (void *)&library.EVP_DecodeBlock},
    {"EVP_EncodeBlock", (void *)&library.EVP_EncodeBlock},
    {"EVP_sha256", (void *)&library.EVP_sha256},
    {"HMAC", (void *)&library.HMAC},
    {"PKCS5_PBKDF2_HMAC", (void *)&library.PKCS5_PBKDF2_HMAC},
    {"SHA256", (void *)&library.SHA256},
    {"BIO_free", (void *)&library.BIO_free},
    {"BIO_new", (void *)&library.BIO_new},
    {"BIO_read", (void *)&library.BIO_read},
    {"BIO_s_mem", (void *)&library.BIO_s_mem},
    {"BIO_write", (void *)&library.BIO_write},
    {"ERR_clear_error", (void *)&library.ERR_clear_error},
    {"ERR_peek_error", (void *)&library.ERR_peek_error},
    {"ERR_reason_error_string", (void *)&library.ERR_reason_error_string},
    {"EVP_get_digestbyname", (void *)&library.EVP_get_digestbyname},
    {"OBJ_nid2sn", (void *)&library.OBJ_nid2sn},
    {"X509_digest", (void *)&library.X509_digest},
    {"X509_get_signature_info", (void *)&library.X509_get_signature_info},
    {"SSL_CTX_check_private_key", (void *)&library.SSL_CTX_check_private_key},
    {"SSL_CTX_ctrl", (void *)&library.SSL_CTX_ctrl},
    {"SSL_CTX_free", (void *)&library.SSL_CTX_free},
    {"SSL_CTX_get0_certificate", (void *)&library.SSL_CTX_get0_certificate},
    {"SSL_CTX_new", (void *)&library.SSL_CTX_new},
    {"SSL_CTX_set_default_passwd_cb_userdata",
     (void *)&library.SSL_CTX_set_default_passwd_cb_userdata},
    {"SSL_CTX_set_num_tickets", (void *)&library.SSL_CTX_set_num_tickets},
    {"SSL_CTX_set_options", (void *)&library.SSL_CTX_set_options},
    {"SSL_CTX_use_PrivateKey_file", (void *)&library.SSL_CTX_use_PrivateKey_file},
    {"SSL_CTX_use_certificate_chain_file", (void *)&library.SSL_CTX_use_certificate_chain_file},
    {"SSL_free", (void *)&library.SSL_free},
    {"SSL_get_error", (void *)&library.SSL_get_error},
    {"SSL_is_init_finished", (void *)&library.SSL_is_init_finished},
    {"SSL_new", (void *)&library.SSL_new},
    {"SSL_read", (void *)&library.SSL_read},
    {"SSL_set_accept_state", (void *)&library.SSL_set_accept_state},
    {"SSL_set_bio", (void *)&library.SSL_set_bio},
    {"SSL_shutdown", (void *)&library.SSL_shutdown},
    {"SSL_write", (void *)&library.SSL_write},
    {"TLS_server_method", (void *)&library.TLS_server_method},
};

bool openssl_load(Error *error)
{
    if (!result.is_loaded) {
        result = shared_library_load(LIBRARY_NAMES, SYMBOLS, sizeof SYMBOLS / sizeof *SYMBOLS);
    }
    if (result.is_loaded) {
        return true;
    }
    error_set(error, SQLSTATE_UNDEFINED_FILE, "passwords and TLS need OpenSSL: %s", result.failure);
    return error_hint(error, "install it; on Debian: sudo apt-get install libssl3");
}

const OpenSsl *openssl(void)
{
    return &library;
}
