#include "server/doors.h"

#include "server/http/protocol.h"
#include "server/pg/protocol.h"

enum {
    QUEUE_LENGTH = 1024,
};

static const char *const OPTION_NAMES[DOOR_COUNT] = {"--listen", "--http"};

static bool has_secret_for(const Policy *policy, Door door)
{
    return door == DOOR_HTTP ? policy_has_secret(policy) : policy_has_password(policy);
}

bool server_check_exposure(const ServerConfig *config, Error *error)
{
    for (Door door = 0; door < DOOR_COUNT; door++) {
        const Address *address = config->addresses[door];
        if (address == NULL || address_is_loopback(address) ||
            has_secret_for(&config->policy, door)) {
            continue;
        }
        error_set(error, SQLSTATE_INVALID_PARAMETER,
                  "%s %s can be reached from other machines, and there is no %s",
                  OPTION_NAMES[door], address_text(address).text,
                  door == DOOR_HTTP ? "token or password" : "password");
        return error_hint(error, "set %s, or listen on 127.0.0.1",
                          door == DOOR_HTTP ? "WEIR_TOKEN or --token-file"
                                            : "WEIR_PASSWORD or --password-file");
    }
    return true;
}

static void admit(Entrance *entrance)
{
    bool is_http = entrance->door == DOOR_HTTP;
    entrance->has_unaccepted = !sockets_accept(entrance->sockets, (uv_stream_t *)&entrance->tcp,
                                               is_http ? &HTTP_PROTOCOL : &PG_PROTOCOL,
                                               is_http && entrance->sockets->identity != NULL);
}

static void on_knock(uv_stream_t *listener, int status)
{
    if (status == 0) {
        admit(listener->data);
    }
}

static bool listen_at(Entrance *entrance, const Address *address, Error *error)
{
    Address actual;
    int length = sizeof actual;
    int status = uv_tcp_bind(&entrance->tcp, &address->any, 0);
    if (status == 0) {
        status = uv_listen((uv_stream_t *)&entrance->tcp, QUEUE_LENGTH, on_knock);
    }
    if (status == 0) {
        status = uv_tcp_getsockname(&entrance->tcp, &actual.any, &length);
    }
    if (status != 0) {
        error_set(error, SQLSTATE_IO_ERROR, "cannot listen on %s: %s", address_text(address).text,
                  uv_strerror(status));
        return error_hint(error, "choose another address with %s", OPTION_NAMES[entrance->door]);
    }
    entrance->address = address_text(&actual);
    return true;
}

bool doors_open(Doors *doors, const ServerConfig *config, uv_loop_t *loop, Sockets *sockets,
                Error *error)
{
    for (Door door = 0; door < DOOR_COUNT; door++) {
        if (config->addresses[door] == NULL) {
            continue;
        }
        Entrance *entrance = &doors->entrances[door];
        *entrance = (Entrance){.door = door, .sockets = sockets, .is_open = true};
        uv_tcp_init(loop, &entrance->tcp);
        entrance->tcp.data = entrance;
        if (!listen_at(entrance, config->addresses[door], error)) {
            return false;
        }
    }
    return true;
}

void doors_close(Doors *doors)
{
    for (Door door = 0; door < DOOR_COUNT; door++) {
        Entrance *entrance = &doors->entrances[door];
        if (entrance->is_open) {
            uv_close((uv_handle_t *)&entrance->tcp, NULL);
        }
        entrance->is_open = false;
        entrance->has_unaccepted = false;
    }
}

const char *doors_address(const Doors *doors, Door door)
{
    return doors->entrances[door].is_open ? doors->entrances[door].address.text : NULL;
}

bool doors_catch_up(Doors *doors)
{
    bool has_caught_up = true;
    for (Door door = 0; door < DOOR_COUNT; door++) {
        Entrance *entrance = &doors->entrances[door];
        if (entrance->has_unaccepted) {
            admit(entrance);
        }
        has_caught_up = has_caught_up && !entrance->has_unaccepted;
    }
    return has_caught_up;
}
