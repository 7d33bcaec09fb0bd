/*
 * A URI with its options, taken apart, and with the values of its ${VARIABLES}.
 *
 *   scheme://[user[:password]@]host[:port][,host[:port]...][/path][?option=value&...]
 *
 * A connector takes the options that it knows while it is opened. After that an endpoint never
 * changes, so any thread may read it.
 */
#ifndef WEIR_CONNECT_REMOTE_ENDPOINT_H
#define WEIR_CONNECT_REMOTE_ENDPOINT_H

#include "engine/source.h"

/* How one scheme's URIs are written. */
typedef struct UriForm {
    const char *scheme;
    const char *example;
    int default_port; /* 0 if it must be given */
    bool takes_many_hosts;
    bool may_lack_host;
    bool keeps_query;  /* it is part of the path, and nothing there is decoded */
    bool has_fragment; /* else # is a character like any other */
} UriForm;

typedef struct EndpointOption {
    const char *name;
    const char *value;
    const char *written; /* with the names of its variables */
    Place place;         /* valid only while the connector is opened */
    bool is_taken;
} EndpointOption;

typedef struct Secret {
    const char *value;
    const char *stand_in;
} Secret;

typedef struct Endpoint {
    Arena arena;
    const UriForm *form;
    const char *shown; /* for messages */
    const char *user;  /* these two may be NULL */
    const char *password;
    const char *hosts; /* each with its port */
    const char *host;  /* the first, without brackets */
    int port;
    const char *path;     /* without its first slash */
    const char *fragment; /* or NULL */

    EndpointOption *options;
    size_t option_count;
    NameList known;      /* the names that have been asked for */
    RemoteLimits limits; /* valid only while the connector is opened */
    Secret *secrets;
    size_t secret_count;
} Endpoint;

typedef struct EndpointRequest {
    const UriForm *form;
    const char *uri;
    const SourceOption *options;
    size_t option_count;
    RemoteLimits limits;
} EndpointRequest;

/* endpoint.c */

/* Release it also after a failure. */
bool endpoint_init(Endpoint *endpoint, const EndpointRequest *request, Memory *memory,
                   Error *error);
void endpoint_release(Endpoint *endpoint);

/* Takes its password and the values of its variables out of what a library has said. */
void endpoint_scrub(const Endpoint *endpoint, Error *error);

/* For a path that the connector cannot use. Returns false. */
bool endpoint_refuse(const Endpoint *endpoint, const char *problem, Error *error);

/* endpoint_options.c. These leave the result alone if the option is not given. */

/* The last of that name, or NULL. */
const EndpointOption *endpoint_take(Endpoint *endpoint, const char *name);
void endpoint_take_text(Endpoint *endpoint, const char *name, const char **text);
bool endpoint_take_flag(Endpoint *endpoint, const char *name, bool *flag, Error *error);
bool endpoint_take_size(Endpoint *endpoint, const char *name, size_t *bytes, Error *error);
bool endpoint_take_duration(Endpoint *endpoint, const char *name, int64_t *duration_ms,
                            Error *error);

/* Its place among `words`, which end in NULL. */
bool endpoint_take_choice(Endpoint *endpoint, const char *name, const char *const *words,
                          int *choice, Error *error);

/* A path that the engine's rules allow, in a form that can be opened. */
bool endpoint_take_file(Endpoint *endpoint, const char *name, const char **path, Error *error);

/* Fails if any option has not been taken. */
bool endpoint_check_rest(const Endpoint *endpoint, Error *error);

/* These two return false. */
bool option_refuse(const EndpointOption *option, const char *hint, Error *error);
bool option_forbid(const EndpointOption *option, Error *error);

/* Whether the SQL is a client's, which must not make use of the machine's own files and programs.
 */
bool endpoint_is_confined(const Endpoint *endpoint);

/* Where a log of messages is first read from. */
typedef enum StartKind {
    START_EARLIEST,
    START_LATEST,
    START_AT_OFFSET,
    START_AT_TIME,
} StartKind;

typedef struct Start {
    StartKind kind;
    int64_t at; /* an offset, or microseconds */
} Start;

bool endpoint_take_start(Endpoint *endpoint, Start *start, Error *error);

/* The same option, where there are only the two ends to start at. */
bool endpoint_take_latest(Endpoint *endpoint, bool *is_latest, Error *error);

/* The files of a connection with TLS. Each may be NULL. */
typedef struct TlsFiles {
    const char *authority;
    const char *certificate;
    const char *key;
} TlsFiles;

bool endpoint_take_tls_files(Endpoint *endpoint, TlsFiles *files, Error *error);

#endif
