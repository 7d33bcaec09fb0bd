/* A consumer or a producer, and what both need to know of their topic. */
#ifndef WEIR_CONNECT_KAFKA_CLIENT_H
#define WEIR_CONNECT_KAFKA_CLIENT_H

#include "connect/kafka/librdkafka.h"
#include "connect/remote/link.h"

typedef struct KafkaSetting {
    const char *name;
    const char *value;
} KafkaSetting;

typedef struct KafkaClient {
    Link *link;
    void *owner;
    KafkaSetting *settings; /* the user's */
    size_t setting_count;

    rd_kafka_t *handle;
    rd_kafka_topic_t *topic;
    rd_kafka_queue_t *main_queue;
    rd_kafka_resp_err_t trouble; /* that the connection cannot go on after */
    char complaint[320];         /* the library's latest */
} KafkaClient;

/* Takes the options that have a dot, which are the library's own. */
bool kafka_client_configure(KafkaClient *client, Link *link, void *owner, Error *error);

typedef struct KafkaRole {
    rd_kafka_type_t type;
    const KafkaSetting *defaults; /* both lists end in one without a name */
    const KafkaSetting *fixed;    /* which the user may not give */
    void (*on_delivery)(rd_kafka_t *handle, const rd_kafka_message_t *message, void *client);
} KafkaRole;

bool kafka_client_open(KafkaClient *client, const KafkaRole *role, Error *error);
void kafka_client_close(KafkaClient *client);

/* Serves the library's callbacks. Fails if all the brokers are gone, or the login is refused. */
bool kafka_client_poll(KafkaClient *client, Error *error);
bool kafka_client_count_partitions(KafkaClient *client, size_t *count, Error *error);

/* Has the queue wake the link when it gets something. */
void kafka_client_watch(KafkaClient *client, rd_kafka_queue_t *queue);

/* Returns false. */
bool kafka_client_fail(KafkaClient *client, rd_kafka_resp_err_t code, Error *error);

#endif
