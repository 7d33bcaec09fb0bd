/* The functions of librdkafka that the connector needs. */
#ifndef WEIR_CONNECT_KAFKA_LIBRDKAFKA_H
#define WEIR_CONNECT_KAFKA_LIBRDKAFKA_H

#include <librdkafka/rdkafka.h>

#include "base/error.h"

typedef struct Librdkafka {
    __typeof__(rd_kafka_conf_new) *conf_new;
    __typeof__(rd_kafka_conf_destroy) *conf_destroy;
    __typeof__(rd_kafka_conf_set) *conf_set;
    __typeof__(rd_kafka_conf_set_opaque) *conf_set_opaque;
    __typeof__(rd_kafka_conf_set_error_cb) *conf_set_error_cb;
    __typeof__(rd_kafka_conf_set_log_cb) *conf_set_log_cb;
    __typeof__(rd_kafka_conf_set_dr_msg_cb) *conf_set_dr_msg_cb;
    __typeof__(rd_kafka_new) *create;
    __typeof__(rd_kafka_destroy_flags) *destroy_flags;
    __typeof__(rd_kafka_err2str) *err2str;
    __typeof__(rd_kafka_poll) *poll;
    __typeof__(rd_kafka_topic_new) *topic_new;
    __typeof__(rd_kafka_topic_destroy) *topic_destroy;
    __typeof__(rd_kafka_metadata) *metadata;
    __typeof__(rd_kafka_metadata_destroy) *metadata_destroy;
    __typeof__(rd_kafka_topic_partition_list_new) *topic_partition_list_new;
    __typeof__(rd_kafka_topic_partition_list_add) *topic_partition_list_add;
    __typeof__(rd_kafka_topic_partition_list_destroy) *topic_partition_list_destroy;
    __typeof__(rd_kafka_offsets_for_times) *offsets_for_times;
    __typeof__(rd_kafka_committed) *committed;
    __typeof__(rd_kafka_assign) *assign;
    __typeof__(rd_kafka_commit_queue) *commit_queue;
    __typeof__(rd_kafka_get_watermark_offsets) *get_watermark_offsets;
    __typeof__(rd_kafka_consumer_poll) *consumer_poll;
    __typeof__(rd_kafka_message_destroy) *message_destroy;
    __typeof__(rd_kafka_message_timestamp) *message_timestamp;
    __typeof__(rd_kafka_queue_get_consumer) *queue_get_consumer;
    __typeof__(rd_kafka_queue_get_main) *queue_get_main;
    __typeof__(rd_kafka_queue_new) *queue_new;
    __typeof__(rd_kafka_queue_poll_callback) *queue_poll_callback;
    __typeof__(rd_kafka_queue_destroy) *queue_destroy;
    __typeof__(rd_kafka_queue_io_event_enable) *queue_io_event_enable;
    __typeof__(rd_kafka_produceva) *produceva;
    __typeof__(rd_kafka_error_code) *error_code;
    __typeof__(rd_kafka_error_destroy) *error_destroy;
    __typeof__(rd_kafka_purge) *purge;
} Librdkafka;

/* Its functions are there once `librdkafka_load` has succeeded. */
extern Librdkafka librdkafka;

bool librdkafka_load(Error *error);

#endif
