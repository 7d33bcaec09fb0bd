#include "connect/remote/endpoint.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "engine/system/system.h"

enum {
    LONGEST_URI_BYTES = 1 << 20,
    MOST_OPTIONS = 256,
    SHORTEST_SCRUBBED_BYTES = 4, /* a variable's shorter value would be found all over a message */
    LARGEST_PORT = 65535,
};

static const char NAME_BYTES[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

bool endpoint_refuse(const Endpoint *endpoint, const char *problem, Error *error)
{
    error_set(error, SQLSTATE_INVALID_PARAMETER, "\"%.200s\" %s", endpoint->shown, problem);
    return error_hint(error, "the form is %s", endpoint->form->example);
}

/* `list` has commas between its items, and * stands for any. */
static bool is_allowed(const char *list, const char *name, size_t length)
{
    for (const char *item = list; item != NULL && *item != '\0';) {
        item += strspn(item, ", ");
        size_t item_length = strcspn(item, ", ");
        if ((item_length == length && strncasecmp(item, name, length) == 0) ||
            (item_length == 1 && item[0] == '*')) {
            return true;
        }
        item += item_length;
    }
    return list == NULL;
}

/* ---- Variables ------------------------------------------------------------------------------ */

static bool add_secret(Endpoint *endpoint, const char *value, const char *stand_in)
{
    Secret secret = {arena_copy_text(&endpoint->arena, value, strlen(value)), stand_in};
    return secret.value != NULL && stand_in != NULL &&
           arena_append(&endpoint->arena, &endpoint->secrets, &endpoint->secret_count, &secret,
                        sizeof secret);
}

static bool append_variable(Endpoint *endpoint, const char *start, size_t length, Buffer *text,
                            Error *error)
{
    const char *name = arena_copy_text(&endpoint->arena, start, length);
    if (name == NULL) {
        return false;
    }
    if (!is_allowed(endpoint->limits.variables, name, length)) {
        error_set(error, SQLSTATE_PATH_REFUSED, "this server lets no client use ${%.100s}", name);
        return error_hint(error, "start it with --allow-variables %.100s", name);
    }
    const char *value = getenv(name);
    if (value == NULL) {
        error_set(error, SQLSTATE_UNDEFINED_OBJECT, "the environment variable %.100s is not set",
                  name);
        return error_hint(error, "set it for Weir's own process, before that starts");
    }
    buffer_append_text(text, value);
    return strlen(value) < SHORTEST_SCRUBBED_BYTES ||
           add_secret(endpoint, value, arena_format(&endpoint->arena, "${%s}", name));
}

/* NULL on failure. $${ stands for ${. */
static char *expand(Endpoint *endpoint, const char *text, Error *error)
{
    Buffer expanded;
    buffer_init(&expanded, endpoint->arena.memory);
    bool is_done = text != NULL;
    while (is_done && *text != '\0') {
        size_t length = strncmp(text, "${", 2) == 0 ? strspn(text + 2, NAME_BYTES) : 0;
        if (length > 0 && text[length + 2] == '}') {
            is_done = append_variable(endpoint, text + 2, length, &expanded, error);
            text += length + 3;
        } else {
            bool is_escaped = strncmp(text, "$${", 3) == 0;
            buffer_append(&expanded, text + is_escaped, 1 + is_escaped);
            text += is_escaped ? 3 : 1;
        }
    }
    char *copy = is_done && buffer_text(&expanded) != NULL
                     ? arena_copy_text(&endpoint->arena, expanded.bytes, expanded.length)
                     : NULL;
    buffer_release(&expanded);
    return copy;
}

static void replace_all(char *text, size_t size, Secret secret)
{
    size_t length = strlen(secret.value);
    char rest[sizeof((Error *)NULL)->message];
    for (char *found = text; length > 0 && (found = strstr(found, secret.value)) != NULL;) {
        snprintf(rest, sizeof rest, "%s", found + length);
        snprintf(found, size - (size_t)(found - text), "%s%s", secret.stand_in, rest);
        found += strnlen(found, strlen(secret.stand_in));
    }
}

void endpoint_scrub(const Endpoint *endpoint, Error *error)
{
    for (size_t i = 0; i < endpoint->secret_count; i++) {
        replace_all(error->message, sizeof error->message, endpoint->secrets[i]);
        replace_all(error->detail, sizeof error->detail, endpoint->secrets[i]);
        replace_all(error->hint, sizeof error->hint, endpoint->secrets[i]);
    }
}

/* ---- The parts ------------------------------------------------------------------------------ */

/* In place. A % that starts no escape stands for itself. */
static char *decode(char *text)
{
    char *next = text;
    for (const char *read = text; text != NULL && *read != '\0'; next++) {
        bool is_escape = read[0] == '%' && isxdigit((unsigned char)read[1]) &&
                         isxdigit((unsigned char)read[2]) && strncmp(read, "%00", 3) != 0;
        *next = (char)(is_escape ? strtol((char[]){read[1], read[2], '\0'}, NULL, 16) : *read);
        read += is_escape ? 3 : 1;
    }
    if (text != NULL) {
        *next = '\0';
    }
    return text;
}

/* Ends the text at the first `mark`, and gives what follows that, or NULL. */
static char *cut(char *text, char mark)
{
    char *found = strchr(text, mark);
    if (found != NULL) {
        *found++ = '\0';
    }
    return found;
}

/* Returns what follows it, or NULL. A variable's value is taken as it is. */
static char *take_login(Endpoint *endpoint, char *rest, bool expands, Error *error)
{
    char *at = memrchr(rest, '@', strcspn(rest, "/?"));
    if (at == NULL) {
        return rest;
    }
    *at = '\0';
    char *password = decode(cut(rest, ':'));
    endpoint->user = expands ? expand(endpoint, decode(rest), error) : decode(rest);
    endpoint->password = expands && password != NULL ? expand(endpoint, password, error) : password;
    return endpoint->user == NULL || (password != NULL && endpoint->password == NULL) ? NULL
                                                                                      : at + 1;
}

static bool add_option(Endpoint *endpoint, EndpointOption option, Error *error)
{
    if (endpoint->option_count == MOST_OPTIONS) {
        return error_at(error, option.place, SQLSTATE_LIMIT_EXCEEDED,
                        "a connector takes at most %d options", MOST_OPTIONS);
    }
    option.name = arena_copy_text(&endpoint->arena, option.name, strlen(option.name));
    option.written = arena_copy_text(&endpoint->arena, option.value, strlen(option.value));
    option.value = expand(endpoint, option.value, error);
    if (option.value == NULL) {
        return error_locate(error, option.place);
    }
    return option.name != NULL && option.written != NULL &&
           arena_append(&endpoint->arena, &endpoint->options, &endpoint->option_count, &option,
                        sizeof option);
}

static bool take_query(Endpoint *endpoint, char *query, Error *error)
{
    for (char *next; query != NULL && *query != '\0'; query = next) {
        next = cut(query, '&');
        const char *value = decode(cut(query, '='));
        if (value == NULL) {
            return endpoint_refuse(endpoint, "has an option without a value", error);
        }
        if (!add_option(endpoint, (EndpointOption){decode(query), .value = value}, error)) {
            return false;
        }
    }
    return true;
}

static bool check_host(const Endpoint *endpoint, const char *host, int port, Error *error)
{
    char with_port[300];
    snprintf(with_port, sizeof with_port, "%.256s:%d", host, port);
    const char *allowed = endpoint->limits.hosts;
    if (is_allowed(allowed, host, strlen(host)) ||
        is_allowed(allowed, with_port, strlen(with_port))) {
        return true;
    }
    error_set(error, SQLSTATE_PATH_REFUSED, "this server lets no client connect to \"%.200s\"",
              endpoint->shown);
    return error_hint(error, "name that host in the server's --allow-connect");
}

static bool take_host(Endpoint *endpoint, char *host, Buffer *hosts, Error *error)
{
    bool has_brackets = host[0] == '[' && strchr(host, ']') != NULL;
    char *tail = has_brackets ? cut(host++, ']') : NULL;
    const char *digits = cut(has_brackets ? tail : host, ':');
    long port = digits != NULL ? strtol(digits, NULL, 10) : endpoint->form->default_port;
    size_t length = 0;
    while (strchr(has_brackets ? ":." : ".-", host[length]) != NULL
               ? host[length] != '\0'
               : strchr(NAME_BYTES, host[length]) != NULL) {
        length++;
    }
    if (host[length] != '\0' || (length == 0 && !endpoint->form->may_lack_host) ||
        (has_brackets && tail[0] != '\0')) {
        return endpoint_refuse(endpoint, "has no valid host", error);
    }
    if (port < 1 || port > LARGEST_PORT ||
        (digits != NULL && digits[strspn(digits, "0123456789")] != '\0')) {
        return endpoint_refuse(endpoint, "has no valid port", error);
    }
    if (endpoint->host == NULL) {
        endpoint->host = host;
        endpoint->port = (int)port;
    }
    buffer_format(hosts, has_brackets ? "%s[%s]:%ld" : "%s%s:%ld", hosts->length > 0 ? "," : "",
                  host, port);
    return check_host(endpoint, host, (int)port, error);
}

static bool take_hosts(Endpoint *endpoint, char *list, Error *error)
{
    Buffer hosts;
    buffer_init(&hosts, endpoint->arena.memory);
    bool is_done = true;
    for (char *next; is_done && list != NULL; list = next) {
        next = endpoint->form->takes_many_hosts ? cut(list, ',') : NULL;
        is_done = take_host(endpoint, list, &hosts, error);
    }
    endpoint->hosts = is_done && buffer_text(&hosts) != NULL
                          ? arena_copy_text(&endpoint->arena, hosts.bytes, hosts.length)
                          : NULL;
    buffer_release(&hosts);
    return endpoint->hosts != NULL;
}

/* The login and the options are cut off first, so their variables may hold any character. */
static bool take_apart(Endpoint *endpoint, char *uri, Error *error)
{
    bool keeps_query = endpoint->form->keeps_query;
    char *rest = take_login(endpoint, uri + uri_scheme_length(uri) + strlen("://"), true, error);
    if (rest == NULL || (!keeps_query && !take_query(endpoint, cut(rest, '?'), error))) {
        return false;
    }
    rest = expand(endpoint, rest, error);
    rest = rest != NULL && endpoint->user == NULL ? take_login(endpoint, rest, false, error) : rest;
    if (rest == NULL || (!keeps_query && !take_query(endpoint, cut(rest, '?'), error))) {
        return false;
    }
    char *path = rest + strcspn(rest, "/?");
    path = arena_copy_text(&endpoint->arena, path + (*path == '/'), strlen(path + (*path == '/')));
    rest[strcspn(rest, "/?")] = '\0';
    endpoint->path = keeps_query ? path : decode(path);
    return path != NULL && take_hosts(endpoint, rest, error);
}

static bool take_login_options(Endpoint *endpoint)
{
    endpoint_take_text(endpoint, "user", &endpoint->user);
    endpoint_take_text(endpoint, "password", &endpoint->password);
    return endpoint->password == NULL || strlen(endpoint->password) < SHORTEST_SCRUBBED_BYTES ||
           add_secret(endpoint, endpoint->password, "***");
}

bool endpoint_init(Endpoint *endpoint, const EndpointRequest *request, Memory *memory, Error *error)
{
    *endpoint = (Endpoint){.form = request->form, .limits = request->limits};
    arena_init(&endpoint->arena, memory);
    size_t length = strlen(request->uri);
    if (length > LONGEST_URI_BYTES) {
        return error_set(error, SQLSTATE_LIMIT_EXCEEDED, "a URI has at most %d bytes",
                         LONGEST_URI_BYTES);
    }
    char *uri = arena_copy_text(&endpoint->arena, request->uri, length);
    endpoint->fragment = uri != NULL && request->form->has_fragment ? cut(uri, '#') : NULL;
    const char *whole = uri != NULL ? arena_copy_text(&endpoint->arena, uri, strlen(uri)) : NULL;
    bool is_done = whole != NULL && hide_secrets(whole, &endpoint->arena, &endpoint->shown) &&
                   take_apart(endpoint, uri, error);
    for (size_t i = 0; is_done && i < request->option_count; i++) {
        SourceOption given = request->options[i];
        is_done = add_option(
            endpoint, (EndpointOption){given.name, given.value, .place = given.place}, error);
    }
    return is_done && take_login_options(endpoint);
}

void endpoint_release(Endpoint *endpoint)
{
    arena_release(&endpoint->arena);
}
