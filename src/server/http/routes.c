#include "server/http/routes.h"

#include <string.h>
#include <strings.h>

#include "server/http/access.h"

static const char TYPE_TEXT[] = "text/plain; charset=utf-8";

static void show_health(Exchange *exchange)
{
    exchange->reply.type = TYPE_TEXT;
    buffer_append_text(&exchange->reply.body, "ok\n");
    reply_end(&exchange->reply, 200);
}

static const Route HEALTH_ROUTE = {"/healthz", HTTP_GET, .is_public = true, .start = show_health};

static const Route *const ROUTES[] = {
    &SQL_ROUTE,    &INGEST_ROUTE,  &SUBSCRIBE_ROUTE, &WATCH_ROUTE, &CHECK_ROUTE,
    &UPLOAD_ROUTE, &METRICS_ROUTE, &HEALTH_ROUTE,    &PAGE_ROUTE,  &ASSET_ROUTE,
};

static bool takes_name(const Route *route)
{
    size_t length = strlen(route->path);
    return length > 1 && route->path[length - 1] == '/';
}

static const Route *find_route(weir_string path)
{
    for (size_t i = 0; i < sizeof ROUTES / sizeof(const Route *); i++) {
        const Route *route = ROUTES[i];
        size_t length = strlen(route->path);
        bool has_fitting_length = takes_name(route) ? path.length > length : path.length == length;
        if (has_fitting_length && memcmp(path.bytes, route->path, length) == 0) {
            return route;
        }
    }
    return NULL;
}

static bool take_name(Exchange *exchange, const Route *route)
{
    weir_string path = request_path(&exchange->request);
    size_t start = strlen(route->path);
    const char *name =
        exchange_unescape(exchange, (weir_string){path.bytes + start, path.length - start});
    exchange->name = (weir_string){name, name != NULL ? strlen(name) : 0};
    return name != NULL;
}

static bool check_method(Exchange *exchange, const Route *route)
{
    llhttp_method_t method = exchange->request.method;
    if (method == route->method || (method == HTTP_HEAD && route->is_public)) {
        return true;
    }
    const char *name = llhttp_method_name(route->method);
    if (method == HTTP_OPTIONS) {
        buffer_format(&exchange->reply.headers,
                      "Allow: %s\r\nAccess-Control-Allow-Methods: %s\r\n"
                      "Access-Control-Allow-Headers: Authorization, Content-Type\r\n"
                      "Access-Control-Max-Age: 600\r\n",
                      name, name);
        reply_end(&exchange->reply, 204);
        return false;
    }
    buffer_format(&exchange->reply.headers, "Allow: %s\r\n", name);
    Error error = {0};
    error_set(&error, SQLSTATE_PROTOCOL_VIOLATION, "%s takes %s, not %s", route->path, name,
              llhttp_method_name(method));
    return exchange_refuse(exchange, 405, &error);
}

static bool is_listed(const char *const *names, weir_string name)
{
    while (*names != NULL && !string_equals(name, *names)) {
        names++;
    }
    return *names != NULL;
}

static bool check_parameters(Exchange *exchange, const Route *route)
{
    const char *next = route->parameters == NULL ? "" : request_query(&exchange->request);
    while (*next != '\0') {
        weir_string name = {next, strcspn(next, "=&")};
        if (name.length > 0 && !is_listed(route->parameters, name)) {
            NameList known = {0};
            for (const char *const *each = route->parameters; *each != NULL; each++) {
                name_list_add(&known, *each);
            }
            Error error = {0};
            error_set(&error, SQLSTATE_INVALID_PARAMETER, "%s has no parameter \"%s\"", route->path,
                      excerpt_of(name.bytes, name.length).text);
            error_hint(&error, "it takes %s", known.text);
            return exchange_refuse(exchange, 400, &error);
        }
        next += strcspn(next, "&");
        next += *next == '&';
    }
    return true;
}

static bool check_encoding(Exchange *exchange)
{
    const char *encoding = request_header(&exchange->request, "Content-Encoding");
    if (encoding == NULL || strcasecmp(encoding, "identity") == 0) {
        return true;
    }
    Error error = {0};
    error_set(&error, SQLSTATE_NOT_SUPPORTED, "a body cannot have the Content-Encoding \"%s\"",
              excerpt_of(encoding, strlen(encoding)).text);
    error_hint(&error, "send it uncompressed");
    return exchange_refuse(exchange, 415, &error);
}

static bool log_in(Exchange *exchange, Role role)
{
    exchange->progress.session = connection_log_in(exchange->connection, role, NULL, NULL);
    if (exchange->progress.session == NULL) {
        reply_fail(&exchange->reply, connection_error(exchange->connection));
    }
    return exchange->progress.session != NULL;
}

static bool refuse_path(Exchange *exchange, weir_string path)
{
    Error error = {0};
    error_set(&error, SQLSTATE_UNDEFINED_OBJECT, "there is nothing at \"%s\"",
              excerpt_of(path.bytes, path.length).text);
    error_hint(&error, "the console is at /, and SQL goes to POST /v1/sql");
    return exchange_refuse(exchange, 404, &error);
}

static bool admit(Exchange *exchange, const Route *route)
{
    if (route->is_public) {
        return check_method(exchange, route) && (!takes_name(route) || take_name(exchange, route));
    }
    Role role;
    return access_check_origin(exchange) && check_method(exchange, route) &&
           access_find_role(exchange, &role) && check_parameters(exchange, route) &&
           check_encoding(exchange) && (!takes_name(route) || take_name(exchange, route)) &&
           log_in(exchange, role);
}

const Route *routes_admit(Exchange *exchange)
{
    weir_string path = request_path(&exchange->request);
    const Route *route = find_route(path);
    bool is_admitted = access_check_host(exchange) &&
                       (route != NULL ? admit(exchange, route) : refuse_path(exchange, path));
    return is_admitted ? route : NULL;
}
