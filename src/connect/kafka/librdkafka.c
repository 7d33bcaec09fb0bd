#include "connect/kafka/librdkafka.h"

#include "connect/remote/library.h"

Librdkafka librdkafka;

static const LibrarySymbol SYMBOLS[] = {
    {"rd_kafka_conf_new", (void *)&librdkafka.conf_new},
    {"rd_kafka_conf_destroy", (void *)&librdkafka.conf_destroy},
    {"rd_kafka_conf_set", (void *)&librdkafka.conf_set},
    {"rd_kafka_conf_set_opaque", (void *)&librdkafka.conf_set_opaque},
    {"rd_kafka_conf_set_error_cb", (void *)&librdkafka.conf_set_error_cb},
    {"rd_kafka_conf_set_log_cb", (void *)&librdkafka.conf_set_log_cb},
    {"rd_kafka_conf_set_dr_msg_cb", (void *)&librdkafka.conf_set_dr_msg_cb},
    {"rd_kafka_new", (void *)&librdkafka.create},
    {"rd_kafka_destroy_flags", (void *)&librdkafka.destroy_flags},
    {"rd_kafka_err2str", (void *)&librdkafka.err2str},
    {"rd_kafka_poll", (void *)&librdkafka.poll},
    {"rd_kafka_topic_new", (void *)&librdkafka.topic_new},
    {"rd_kafka_topic_destroy", (void *)&librdkafka.topic_destroy},
    {"rd_kafka_metadata", (void *)&librdkafka.metadata},
    {"rd_kafka_metadata_destroy", (void *)&librdkafka.metadata_destroy},
    {"rd_kafka_topic_partition_list_new", (void *)&librdkafka.topic_partition_list_new},
    {"rd_kafka_topic_partition_list_add", (void *)&librdkafka.topic_partition_list_add},
    {"rd_kafka_topic_partition_list_destroy", (void *)&librdkafka.topic_partition_list_destroy},
    {"rd_kafka_offsets_for_times", (void *)&librdkafka.offsets_for_times},
    {"rd_kafka_committed", (void *)&librdkafka.committed},
    {"rd_kafka_assign", (void *)&librdkafka.assign},
    {"rd_kafka_commit_queue", (void *)&librdkafka.commit_queue},
    {"rd_kafka_get_watermark_offsets", (void *)&librdkafka.get_watermark_offsets},
    {"rd_kafka_consumer_poll", (void *)&librdkafka.consumer_poll},
    {"rd_kafka_message_destroy", (void *)&librdkafka.message_destroy},
    {"rd_kafka_message_timestamp", (void *)&librdkafka.message_timestamp},
    {"rd_kafka_queue_get_consumer", (void *)&librdkafka.queue_get_consumer},
    {"rd_kafka_queue_get_main", (void *)&librdkafka.queue_get_main},
    {"rd_kafka_queue_new", (void *)&librdkafka.queue_new},
    {"rd_kafka_queue_poll_callback", (void *)&librdkafka.queue_poll_callback},
    {"rd_kafka_queue_destroy", (void *)&librdkafka.queue_destroy},
    {"rd_kafka_queue_io_event_enable", (void *)&librdkafka.queue_io_event_enable},
    {"rd_kafka_produceva", (void *)&librdkafka.produceva},
    {"rd_kafka_error_code", (void *)&librdkafka.error_code},
    {"rd_kafka_error_destroy", (void *)&librdkafka.error_destroy},
    {"rd_kafka_purge", (void *)&librdkafka.purge},
};

bool librdkafka_load(Error *error)
{
    static const char *const names[] = {"librdkafka.so.1", NULL};
    static ClientLibrary library = {names, "librdkafka1", SYMBOLS,
                                    .symbol_count = sizeof SYMBOLS / sizeof *SYMBOLS};
    return client_library_load(&library, error);
}
