/* Reading a connector's options. A message shows a value only as it was written. */
#include "connect/remote/endpoint.h"

#include <strings.h>

#include "data/integer_text.h"
#include "data/value_text.h"
#include "engine/settings.h"
#include "sql/parser.h"

enum {
    NANOSECONDS_PER_MILLISECOND = 1000000,
};

bool option_refuse(const EndpointOption *option, const char *hint, Error *error)
{
    error_at(error, option->place, SQLSTATE_INVALID_PARAMETER,
             "invalid value for option \"%s\": \"%s\"", option->name,
             excerpt_of(option->written, strlen(option->written)).text);
    return error_hint(error, "%s", hint);
}

bool option_forbid(const EndpointOption *option, Error *error)
{
    error_at(error, option->place, SQLSTATE_PATH_REFUSED, "a client may not give the option \"%s\"",
             option->name);
    return error_hint(error, "put the statement into the script that the server starts with");
}

bool endpoint_is_confined(const Endpoint *endpoint)
{
    return endpoint->limits.paths != NULL && path_is_limited(endpoint->limits.paths, PATH_OF_FILE);
}

const EndpointOption *endpoint_take(Endpoint *endpoint, const char *name)
{
    const EndpointOption *last = NULL;
    name_list_add(&endpoint->known, name);
    for (size_t i = 0; i < endpoint->option_count; i++) {
        if (strcasecmp(endpoint->options[i].name, name) == 0) {
            endpoint->options[i].is_taken = true;
            last = &endpoint->options[i];
        }
    }
    return last;
}

void endpoint_take_text(Endpoint *endpoint, const char *name, const char **text)
{
    const EndpointOption *option = endpoint_take(endpoint, name);
    *text = option != NULL ? option->value : *text;
}

bool endpoint_take_flag(Endpoint *endpoint, const char *name, bool *flag, Error *error)
{
    const EndpointOption *option = endpoint_take(endpoint, name);
    int64_t truth = *flag;
    if (option != NULL && boolean_parse(option->value, strlen(option->value), &truth) != PARSE_OK) {
        return option_refuse(option, "write true or false", error);
    }
    *flag = truth != 0;
    return true;
}

bool endpoint_take_size(Endpoint *endpoint, const char *name, size_t *bytes, Error *error)
{
    const EndpointOption *option = endpoint_take(endpoint, name);
    return option == NULL || settings_parse_size(option->value, bytes) ||
           option_refuse(option, "write a size such as '64MB'", error);
}

bool endpoint_take_duration(Endpoint *endpoint, const char *name, int64_t *duration_ms,
                            Error *error)
{
    const EndpointOption *option = endpoint_take(endpoint, name);
    if (option == NULL) {
        return true;
    }
    AstDuration duration;
    Error ignored;
    error_clear(&ignored);
    if (!sql_parse_duration(option->value, &endpoint->arena, &duration, &ignored) ||
        duration.kind != AST_DURATION_NANOSECONDS ||
        duration.amount < NANOSECONDS_PER_MILLISECOND) {
        return option_refuse(option, "write a length of time with its unit, such as '30 seconds'",
                             error);
    }
    *duration_ms = duration.amount / NANOSECONDS_PER_MILLISECOND;
    return true;
}

bool endpoint_take_choice(Endpoint *endpoint, const char *name, const char *const *words,
                          int *choice, Error *error)
{
    const EndpointOption *option = endpoint_take(endpoint, name);
    NameList list = {0};
    for (int i = 0; option != NULL && words[i] != NULL; i++) {
        if (strcasecmp(option->value, words[i]) == 0) {
            *choice = i;
            return true;
        }
        name_list_add(&list, words[i]);
    }
    const char *hint = arena_format(&endpoint->arena, "it is one of %s", list.text);
    return option == NULL || (hint != NULL && option_refuse(option, hint, error));
}

bool endpoint_take_file(Endpoint *endpoint, const char *name, const char **path, Error *error)
{
    const EndpointOption *option = endpoint_take(endpoint, name);
    if (option == NULL) {
        return true;
    }
    *path = path_find(endpoint->limits.paths, PATH_OF_FILE, option->value, &endpoint->arena, error);
    return *path != NULL || error_locate(error, option->place);
}

bool endpoint_take_tls_files(Endpoint *endpoint, TlsFiles *files, Error *error)
{
    return endpoint_take_file(endpoint, "ca_file", &files->authority, error) &&
           endpoint_take_file(endpoint, "cert_file", &files->certificate, error) &&
           endpoint_take_file(endpoint, "key_file", &files->key, error);
}

bool endpoint_take_start(Endpoint *endpoint, Start *start, Error *error)
{
    const EndpointOption *option = endpoint_take(endpoint, "start");
    if (option == NULL) {
        return true;
    }
    const char *text = option->value;
    Datum time;
    if (strcasecmp(text, "earliest") == 0 || strcasecmp(text, "latest") == 0) {
        start->kind = strcasecmp(text, "latest") == 0 ? START_LATEST : START_EARLIEST;
    } else if (integer_parse(text, strlen(text), &start->at) == PARSE_OK && start->at >= 0) {
        start->kind = START_AT_OFFSET;
    } else if (value_parse(type_of(TYPE_TIMESTAMPTZ), text, strlen(text), NULL, &time) ==
                   PARSE_OK &&
               time.integer > 0 && time.integer < INT64_MAX / 1000) {
        *start = (Start){START_AT_TIME, time.integer};
    } else {
        return option_refuse(option, "write 'earliest', 'latest', an offset or a timestamp", error);
    }
    return true;
}

bool endpoint_take_latest(Endpoint *endpoint, bool *is_latest, Error *error)
{
    static const char *const WORDS[] = {"earliest", "latest", NULL};
    int choice = START_EARLIEST;
    bool is_valid = endpoint_take_choice(endpoint, "start", WORDS, &choice, error);
    *is_latest = choice == START_LATEST;
    return is_valid;
}

bool endpoint_check_rest(const Endpoint *endpoint, Error *error)
{
    for (size_t i = 0; i < endpoint->option_count; i++) {
        const EndpointOption *option = &endpoint->options[i];
        if (!option->is_taken) {
            error_at(error, option->place, SQLSTATE_INVALID_PARAMETER,
                     "%s:// has no option \"%s\" here", endpoint->form->scheme,
                     excerpt_of(option->name, strlen(option->name)).text);
            return error_hint(error, "its options are %s", endpoint->known.text);
        }
    }
    return true;
}
