#include "connect/kafka/client.h"

#include <stdio.h>

enum {
    METADATA_WAIT_MS = 250, /* at a time, since it cannot be interrupted */
    LONGEST_TOPIC_BYTES = 249,
};

static bool is_among(const char *name, const char *const *parts)
{
    while (*parts != NULL && strstr(name, *parts) == NULL) {
        parts++;
    }
    return *parts != NULL;
}

static bool take_setting(KafkaClient *client, EndpointOption *option, Error *error)
{
    static const char *const SINGLE_WORDS[] = {"acks", "retries", "partitioner", NULL};
    static const char *const RUNS_CODE[] = {"plugin.",       "kerberos",    "ssl.engine",
                                            "ssl.providers", "oauthbearer", NULL};
    Endpoint *endpoint = &client->link->endpoint;
    KafkaSetting setting = {option->name, option->value};
    if (option->is_taken ||
        (strchr(option->name, '.') == NULL && !is_among(option->name, SINGLE_WORDS))) {
        return true;
    }
    option->is_taken = true;
    if (strstr(option->name, "bootstrap.servers") != NULL ||
        strstr(option->name, "broker.list") != NULL) {
        return option_refuse(option, "name the brokers in the URI", error);
    }
    if (endpoint_is_confined(endpoint) && is_among(option->name, RUNS_CODE)) {
        return option_forbid(option, error);
    }
    bool is_file = strstr(option->name, ".location") != NULL && strcmp(option->value, "probe") != 0;
    return (!is_file || endpoint_take_file(endpoint, option->name, &setting.value, error)) &&
           arena_append(&endpoint->arena, &client->settings, &client->setting_count, &setting,
                        sizeof setting);
}

bool kafka_client_configure(KafkaClient *client, Link *link, void *owner, Error *error)
{
    static const char TOPIC_BYTES[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    Endpoint *endpoint = &link->endpoint;
    size_t length = strspn(endpoint->path, TOPIC_BYTES);
    client->link = link;
    client->owner = owner;
    name_list_add(&endpoint->known, "and librdkafka's own, such as 'security.protocol'");
    if (length == 0 || length > LONGEST_TOPIC_BYTES || endpoint->path[length] != '\0') {
        return endpoint_refuse(endpoint, "names no valid topic", error);
    }
    for (size_t i = 0; i < endpoint->option_count; i++) {
        if (!take_setting(client, &endpoint->options[i], error)) {
            return false;
        }
    }
    return true;
}

/* ---- Opening -------------------------------------------------------------------------------- */

static void note_error(rd_kafka_t *handle, int code, const char *reason, void *context)
{
    KafkaClient *client = context;
    (void)handle;
    if (code != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN || client->complaint[0] == '\0') {
        snprintf(client->complaint, sizeof client->complaint, "%s", reason);
    }
    bool is_trouble = code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN ||
                      code == RD_KAFKA_RESP_ERR__FATAL || code == RD_KAFKA_RESP_ERR__AUTHENTICATION;
    if (is_trouble && client->trouble == RD_KAFKA_RESP_ERR_NO_ERROR) {
        client->trouble = (rd_kafka_resp_err_t)code;
    }
}

static void drop_log_line(const rd_kafka_t *handle, int level, const char *facility,
                          const char *text)
{
    (void)handle;
    (void)level;
    (void)facility;
    (void)text;
}

static bool set(rd_kafka_conf_t *configuration, KafkaSetting setting, Error *error)
{
    char complaint[256];
    if (setting.value == NULL ||
        librdkafka.conf_set(configuration, setting.name, setting.value, complaint,
                            sizeof complaint) == RD_KAFKA_CONF_OK) {
        return true;
    }
    error_set(error, SQLSTATE_INVALID_PARAMETER, "librdkafka does not take \"%.100s\": %s",
              setting.name, complaint);
    return error_hint(error, "its CONFIGURATION.md lists the settings");
}

static bool set_all(const KafkaClient *client, const KafkaRole *role,
                    rd_kafka_conf_t *configuration, Error *error)
{
    const Endpoint *endpoint = &client->link->endpoint;
    bool has_login = endpoint->user != NULL;
    const KafkaSetting common[] = {
        {"bootstrap.servers", endpoint->hosts},
        {"client.id", "weir"},
        {"socket.keepalive.enable", "true"},
        {"socket.nagle.disable", "true"},
        {"security.protocol", has_login ? "sasl_ssl" : NULL},
        {"sasl.mechanisms", "PLAIN"},
        {"sasl.username", endpoint->user},
        {"sasl.password", endpoint->password},
    };
    bool is_set = true;
    for (size_t i = 0; is_set && i < sizeof common / sizeof *common; i++) {
        is_set = set(configuration, common[i], error);
    }
    for (const KafkaSetting *setting = role->defaults; is_set && setting->name != NULL; setting++) {
        is_set = set(configuration, *setting, error);
    }
    for (size_t i = 0; is_set && i < client->setting_count; i++) {
        is_set = set(configuration, client->settings[i], error);
    }
    for (const KafkaSetting *setting = role->fixed; is_set && setting->name != NULL; setting++) {
        is_set = set(configuration, *setting, error);
    }
    return is_set;
}

void kafka_client_watch(KafkaClient *client, rd_kafka_queue_t *queue)
{
    static const uint64_t one = 1;
    librdkafka.queue_io_event_enable(queue, client->link->wake_descriptor, &one, sizeof one);
}

bool kafka_client_open(KafkaClient *client, const KafkaRole *role, Error *error)
{
    if (!librdkafka_load(error)) {
        return false;
    }
    rd_kafka_conf_t *configuration = librdkafka.conf_new();
    librdkafka.conf_set_opaque(configuration, client);
    librdkafka.conf_set_error_cb(configuration, note_error);
    librdkafka.conf_set_log_cb(configuration, drop_log_line);
    if (role->on_delivery != NULL) {
        librdkafka.conf_set_dr_msg_cb(configuration, role->on_delivery);
    }
    client->trouble = RD_KAFKA_RESP_ERR_NO_ERROR;
    client->complaint[0] = '\0';
    bool is_set = set_all(client, role, configuration, error);
    client->handle = is_set ? librdkafka.create(role->type, configuration, client->complaint,
                                                sizeof client->complaint)
                            : NULL;
    if (client->handle == NULL) {
        librdkafka.conf_destroy(configuration);
        return error_set(error, SQLSTATE_INVALID_PARAMETER, "librdkafka cannot start: %s",
                         client->complaint);
    }
    client->main_queue = librdkafka.queue_get_main(client->handle);
    kafka_client_watch(client, client->main_queue);
    client->topic = librdkafka.topic_new(client->handle, client->link->endpoint.path, NULL);
    return client->topic != NULL;
}

void kafka_client_close(KafkaClient *client)
{
    if (client->handle == NULL) {
        return;
    }
    if (client->topic != NULL) {
        librdkafka.topic_destroy(client->topic);
    }
    librdkafka.queue_destroy(client->main_queue);
    librdkafka.destroy_flags(client->handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
    client->handle = NULL;
    client->topic = NULL;
}

/* ---- In use --------------------------------------------------------------------------------- */

bool kafka_client_fail(KafkaClient *client, rd_kafka_resp_err_t code, Error *error)
{
    return link_has_failed(client->link, librdkafka.err2str(code), error);
}

bool kafka_client_poll(KafkaClient *client, Error *error)
{
    librdkafka.poll(client->handle, 0);
    if (client->trouble == RD_KAFKA_RESP_ERR__AUTHENTICATION) {
        return link_refused_login(client->link, client->complaint, error);
    }
    return client->trouble == RD_KAFKA_RESP_ERR_NO_ERROR ||
           link_cannot_connect(client->link, client->complaint, error);
}

static bool may_pass(rd_kafka_resp_err_t code)
{
    return code == RD_KAFKA_RESP_ERR__TRANSPORT || code == RD_KAFKA_RESP_ERR__TIMED_OUT ||
           code == RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
}

/* A slow network gets longer and longer waits. */
bool kafka_client_count_partitions(KafkaClient *client, size_t *count, Error *error)
{
    Link *link = client->link;
    int64_t end_ms = steady_clock_ms() + CONNECT_TIMEOUT_MS;
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR__TIMED_OUT;
    for (int wait_ms = METADATA_WAIT_MS;
         may_pass(code) && steady_clock_ms() < end_ms && !link_is_stopping(link);
         wait_ms += METADATA_WAIT_MS) {
        const struct rd_kafka_metadata *metadata;
        code = librdkafka.metadata(client->handle, 0, client->topic, &metadata, wait_ms);
        if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
            code = metadata->topic_cnt == 1 ? metadata->topics[0].err
                                            : RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
            *count = metadata->topic_cnt == 1 ? (size_t)metadata->topics[0].partition_cnt : 0;
            librdkafka.metadata_destroy(metadata);
        }
        if (!kafka_client_poll(client, error)) {
            return false;
        }
        link_wait(link, -1, 0,
                  code == RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE ? METADATA_WAIT_MS : 0);
    }
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR || may_pass(code)) {
        const char *cause = client->complaint[0] != '\0' ? client->complaint : "no broker answers";
        return code == RD_KAFKA_RESP_ERR_NO_ERROR || link_cannot_connect(link, cause, error);
    }
    error_set(error, SQLSTATE_UNDEFINED_OBJECT, "the topic of %.200s cannot be used: %s",
              link->endpoint.shown, librdkafka.err2str(code));
    return error_hint(error, "create the topic, and let this user at it");
}
