/* The server: an event loop that owns an engine, and serves it to sockets until it is signalled. */
#ifndef WEIR_SERVER_SERVER_H
#define WEIR_SERVER_SERVER_H

#include "base/error.h"
#include "base/memory.h"
#include "server/address.h"
#include "server/policy.h"
#include "weir.h"

typedef enum Door {
    DOOR_POSTGRES,
    DOOR_HTTP,
    DOOR_COUNT,
} Door;

/* What the server needs of the program around it. */
typedef struct ServerHost {
    void *context;

    /* An engine with `sync=deferred`, ready for clients. NULL on failure. */
    weir *(*open_engine)(void *context, Error *error);

    /* With the addresses that are in use. That of a door that is off is NULL. */
    void (*announce)(void *context, const char *const addresses[DOOR_COUNT]);

    /* All that the engine has handed to the host so far is now durable, or else lost. */
    void (*settle)(void *context, bool is_durable);

    weir_listener log;
} ServerHost;

typedef struct ServerConfig {
    const Address *addresses[DOOR_COUNT]; /* NULL for off */
    const char *certificate_path;         /* NULL for no TLS */
    const char *key_path;
    bool is_durable; /* so that an engine which is opened again has lost nothing */
    Policy policy;
    ServerHost host;
} ServerConfig;

/* Whether nobody beyond this machine could get in without a secret. */
bool server_check_exposure(const ServerConfig *config, Error *error);

/* Returns true after SIGTERM or SIGINT, once all is stored. It ignores SIGPIPE and SIGXFSZ. */
bool server_run(const ServerConfig *config, Memory *memory, Error *error);

#endif
