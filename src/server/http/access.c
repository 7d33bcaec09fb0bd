#include "server/http/access.h"

#include <arpa/inet.h>
#include <string.h>
#include <strings.h>

#define SQLSTATE_NO_PRIVILEGE "42501"
#define SQLSTATE_BAD_PASSWORD "28P01"

static bool set_has(NameSet set, const char *name)
{
    for (size_t i = 0; i < set.count; i++) {
        if (strcasecmp(set.names[i], name) == 0) {
            return true;
        }
    }
    return false;
}

static bool is_known_host(const Policy *policy, const char *name)
{
    struct in6_addr address;
    return strcasecmp(name, "localhost") == 0 || inet_pton(AF_INET, name, &address) == 1 ||
           inet_pton(AF_INET6, name, &address) == 1 || set_has(policy->hosts, name);
}

bool access_check_host(Exchange *exchange)
{
    Error error = {0};
    const char *host = request_header(&exchange->request, "Host");
    if (host == NULL) {
        error_set(&error, SQLSTATE_PROTOCOL_VIOLATION, "the request has no Host header");
        return !exchange->request.is_version_1_1 || exchange_refuse(exchange, 400, &error);
    }
    bool has_brackets = host[0] == '[';
    host += has_brackets;
    size_t length = strcspn(host, has_brackets ? "]" : ":");
    const char *name = arena_copy_text(&exchange->arena, host, length);
    if (name == NULL) {
        return exchange_run_out_of_memory(exchange);
    }
    if (is_known_host(connection_policy(exchange->connection), name)) {
        return true;
    }
    error_set(&error, SQLSTATE_NO_PRIVILEGE, "the server does not answer to the name \"%s\"",
              excerpt_of(name, length).text);
    error_hint(&error, "use its IP address, or start it with --allow-host NAME");
    return exchange_refuse(exchange, 403, &error);
}

static bool is_own_origin(const Exchange *exchange, const char *origin)
{
    const char *host = request_header(&exchange->request, "Host");
    const char *scheme = connection_policy(exchange->connection)->has_tls ? "https://" : "http://";
    size_t length = strlen(scheme);
    return host != NULL && strncmp(origin, scheme, length) == 0 &&
           strcasecmp(origin + length, host) == 0;
}

/* A browser sends no Origin for an image or a link, but it does say whose they are. */
static bool is_from_another_site(const Request *request)
{
    const char *site = request_header(request, "Sec-Fetch-Site");
    return site != NULL && strcmp(site, "same-origin") != 0 && strcmp(site, "none") != 0;
}

bool access_check_origin(Exchange *exchange)
{
    const char *origin = request_header(&exchange->request, "Origin");
    if (origin != NULL && set_has(connection_policy(exchange->connection)->origins, origin)) {
        buffer_format(&exchange->reply.headers,
                      "Access-Control-Allow-Origin: %s\r\nVary: Origin\r\n", origin);
        return true;
    }
    if (origin != NULL ? is_own_origin(exchange, origin)
                       : !is_from_another_site(&exchange->request)) {
        return true;
    }
    Error error = {0};
    error_set(&error, SQLSTATE_NO_PRIVILEGE, "a web page of another site may not use this server");
    error_hint(&error, "start the server with --allow-origin %s",
               origin != NULL ? excerpt_of(origin, strlen(origin)).text : "ORIGIN");
    return exchange_refuse(exchange, 403, &error);
}

/* What follows the scheme, or NULL if it is another. */
static const char *credentials_in(const char *authorization, const char *scheme)
{
    size_t length = strlen(scheme);
    if (authorization == NULL || strncasecmp(authorization, scheme, length) != 0) {
        return NULL;
    }
    return authorization + length + strspn(authorization + length, " ");
}

/* Up to the first byte that is not of base64's alphabet. `bytes` is as long as the text. */
static size_t decode_base64(const char *text, char *bytes)
{
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    size_t digit_count = strspn(text, alphabet);
    size_t length = 0;
    uint32_t bits = 0;
    for (size_t i = 0; i < digit_count; i++) {
        bits = bits << 6 | (uint32_t)(strchr(alphabet, text[i]) - alphabet);
        if (i % 4 != 0) {
            bytes[length++] = (char)(bits >> (6 - 2 * (i % 4)));
        }
    }
    return length;
}

/* Basic authentication sends "user:password", and the user is of no account. */
static weir_string basic_password(const char *encoded, char *bytes)
{
    size_t length = decode_base64(encoded, bytes);
    const char *colon = memchr(bytes, ':', length);
    if (colon == NULL) {
        return (weir_string){"", 0};
    }
    return (weir_string){colon + 1, (size_t)(bytes + length - colon - 1)};
}

static bool find_match(const char *const secrets[ROLE_COUNT], weir_string given, Role *role)
{
    bool is_writer = secret_matches(secrets[ROLE_WRITER], given.bytes, given.length);
    bool is_reader = secret_matches(secrets[ROLE_READER], given.bytes, given.length);
    *role = is_writer ? ROLE_WRITER : ROLE_READER;
    return is_writer || is_reader;
}

static bool refuse_stranger(Exchange *exchange, bool has_tried)
{
    const Policy *policy = connection_policy(exchange->connection);
    buffer_append_text(&exchange->reply.headers, "WWW-Authenticate: Bearer realm=\"weir\"\r\n");
    if (policy_has_password(policy)) {
        buffer_append_text(&exchange->reply.headers,
                           "WWW-Authenticate: Basic realm=\"weir\", charset=\"UTF-8\"\r\n");
    }
    Error error = {0};
    error_set(&error, SQLSTATE_BAD_PASSWORD,
              has_tried ? "the token or password is wrong" : "a token or password is needed");
    error_hint(&error, "send \"Authorization: Bearer TOKEN\", or a password by basic "
                       "authentication");
    return exchange_refuse(exchange, 401, &error);
}

bool access_find_role(Exchange *exchange, Role *role)
{
    const Policy *policy = connection_policy(exchange->connection);
    *role = ROLE_WRITER;
    if (!policy_has_secret(policy)) {
        return true;
    }
    const char *authorization = request_header(&exchange->request, "Authorization");
    const char *token = credentials_in(authorization, "Bearer ");
    const char *basic = credentials_in(authorization, "Basic ");
    const Credentials *credentials = &policy->credentials;
    if (token != NULL &&
        find_match(credentials->tokens, (weir_string){token, strlen(token)}, role)) {
        return true;
    }
    if (basic == NULL) {
        return refuse_stranger(exchange, authorization != NULL);
    }
    char *room = arena_allocate(&exchange->arena, strlen(basic) + 1);
    if (room == NULL) {
        return exchange_run_out_of_memory(exchange);
    }
    return find_match(credentials->passwords, basic_password(basic, room), role) ||
           refuse_stranger(exchange, true);
}
