/* The functions of libmosquitto that the connector needs. */
#ifndef WEIR_CONNECT_MQTT_LIBMOSQUITTO_H
#define WEIR_CONNECT_MQTT_LIBMOSQUITTO_H

#include <mosquitto.h>
#include <mqtt_protocol.h>

#include "base/error.h"

typedef struct Libmosquitto {
    __typeof__(mosquitto_lib_init) *lib_init;
    __typeof__(mosquitto_new) *create;
    __typeof__(mosquitto_destroy) *destroy;
    __typeof__(mosquitto_threaded_set) *threaded_set;
    __typeof__(mosquitto_int_option) *int_option;
    __typeof__(mosquitto_username_pw_set) *username_pw_set;
    __typeof__(mosquitto_tls_set) *tls_set;
    __typeof__(mosquitto_connect_bind_v5) *connect_bind_v5;
    __typeof__(mosquitto_disconnect) *disconnect;
    __typeof__(mosquitto_socket) *socket;
    __typeof__(mosquitto_want_write) *want_write;
    __typeof__(mosquitto_loop_read) *loop_read;
    __typeof__(mosquitto_loop_write) *loop_write;
    __typeof__(mosquitto_loop_misc) *loop_misc;
    __typeof__(mosquitto_strerror) *strerror;
    __typeof__(mosquitto_topic_matches_sub) *topic_matches;
    __typeof__(mosquitto_reason_string) *reason_string;
    __typeof__(mosquitto_connack_string) *connack_string;
    __typeof__(mosquitto_connect_v5_callback_set) *connect_v5_callback_set;
    __typeof__(mosquitto_subscribe_callback_set) *subscribe_callback_set;
    __typeof__(mosquitto_message_v5_callback_set) *message_v5_callback_set;
    __typeof__(mosquitto_publish_v5_callback_set) *publish_v5_callback_set;
    __typeof__(mosquitto_log_callback_set) *log_callback_set;
    __typeof__(mosquitto_subscribe) *subscribe;
    __typeof__(mosquitto_publish_v5) *publish_v5;
    __typeof__(mosquitto_property_add_int32) *property_add_int32;
    __typeof__(mosquitto_property_add_string_pair) *property_add_string_pair;
    __typeof__(mosquitto_property_read_string_pair) *property_read_string_pair;
    __typeof__(mosquitto_property_free_all) *property_free_all;
} Libmosquitto;

/* Its functions are there once `libmosquitto_load` has succeeded. */
extern Libmosquitto libmosquitto;

bool libmosquitto_load(Error *error);

#endif
