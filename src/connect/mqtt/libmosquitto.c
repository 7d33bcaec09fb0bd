#include "connect/mqtt/libmosquitto.h"

#include "connect/remote/library.h"

Libmosquitto libmosquitto;

static const LibrarySymbol SYMBOLS[] = {
    {"mosquitto_lib_init", (void *)&libmosquitto.lib_init},
    {"mosquitto_new", (void *)&libmosquitto.create},
    {"mosquitto_destroy", (void *)&libmosquitto.destroy},
    {"mosquitto_threaded_set", (void *)&libmosquitto.threaded_set},
    {"mosquitto_int_option", (void *)&libmosquitto.int_option},
    {"mosquitto_username_pw_set", (void *)&libmosquitto.username_pw_set},
    {"mosquitto_tls_set", (void *)&libmosquitto.tls_set},
    {"mosquitto_connect_bind_v5", (void *)&libmosquitto.connect_bind_v5},
    {"mosquitto_disconnect", (void *)&libmosquitto.disconnect},
    {"mosquitto_socket", (void *)&libmosquitto.socket},
    {"mosquitto_want_write", (void *)&libmosquitto.want_write},
    {"mosquitto_loop_read", (void *)&libmosquitto.loop_read},
    {"mosquitto_loop_write", (void *)&libmosquitto.loop_write},
    {"mosquitto_loop_misc", (void *)&libmosquitto.loop_misc},
    {"mosquitto_strerror", (void *)&libmosquitto.strerror},
    {"mosquitto_topic_matches_sub", (void *)&libmosquitto.topic_matches},
    {"mosquitto_reason_string", (void *)&libmosquitto.reason_string},
    {"mosquitto_connack_string", (void *)&libmosquitto.connack_string},
    {"mosquitto_connect_v5_callback_set", (void *)&libmosquitto.connect_v5_callback_set},
    {"mosquitto_subscribe_callback_set", (void *)&libmosquitto.subscribe_callback_set},
    {"mosquitto_message_v5_callback_set", (void *)&libmosquitto.message_v5_callback_set},
    {"mosquitto_publish_v5_callback_set", (void *)&libmosquitto.publish_v5_callback_set},
    {"mosquitto_log_callback_set", (void *)&libmosquitto.log_callback_set},
    {"mosquitto_subscribe", (void *)&libmosquitto.subscribe},
    {"mosquitto_publish_v5", (void *)&libmosquitto.publish_v5},
    {"mosquitto_property_add_int32", (void *)&libmosquitto.property_add_int32},
    {"mosquitto_property_add_string_pair", (void *)&libmosquitto.property_add_string_pair},
    {"mosquitto_property_read_string_pair", (void *)&libmosquitto.property_read_string_pair},
    {"mosquitto_property_free_all", (void *)&libmosquitto.property_free_all},
};

static void set_up(void *context)
{
    (void)context;
    libmosquitto.lib_init();
}

bool libmosquitto_load(Error *error)
{
    static const char *const names[] = {"libmosquitto.so.1", NULL};
    static ClientLibrary library = {names, "libmosquitto1", SYMBOLS,
                                    .symbol_count = sizeof SYMBOLS / sizeof *SYMBOLS,
                                    .set_up = set_up};
    return client_library_load(&library, error);
}
