/* Picks the connector for a location. */
#include "connect/connectors.h"

#include <strings.h>

#include "connect/files.h"
#include "connect/http/http.h"
#include "connect/kafka/kafka.h"
#include "connect/mqtt/mqtt.h"
#include "connect/nats/nats.h"
#include "connect/postgres/postgres.h"
#include "connect/tcp/tcp.h"
#include "connect/weir/weir_source.h"

static const SourceColumn KAFKA_COLUMNS[] = {
    {"_topic", TYPE_TEXT},
    {"_key", TYPE_TEXT},
    {PARTITION_COLUMN, TYPE_INTEGER},
    {"_offset", TYPE_BIGINT},
    {"_timestamp", TYPE_TIMESTAMPTZ},
    {"_arrival", TYPE_TIMESTAMPTZ},
    {0},
};
static const SourceColumn NATS_COLUMNS[] = {
    {"_topic", TYPE_TEXT},          {"_key", TYPE_TEXT},
    {"_offset", TYPE_BIGINT},       {"_timestamp", TYPE_TIMESTAMPTZ},
    {"_arrival", TYPE_TIMESTAMPTZ}, {0},
};
static const SourceColumn MQTT_COLUMNS[] = {
    {"_topic", TYPE_TEXT}, {"_key", TYPE_TEXT}, {"_arrival", TYPE_TIMESTAMPTZ}, {0}};
static const SourceColumn TCP_COLUMNS[] = {{"_arrival", TYPE_TIMESTAMPTZ}, {0}};

static const Connector POSTGRES = {
    {"postgres", "postgres://user:${PASSWORD}@host:5432/database", 5432, .may_lack_host = true},
    "libpq-dev",
    .is_described = true,
#ifdef WEIR_HAS_POSTGRES
    .open_source = postgres_open_source,
    .carrier = &POSTGRES_CARRIER,
#endif
};

static const Connector WEIR = {
    {"weir", "weir://user:${PASSWORD}@host:7432/name", 7432, .has_fragment = true},
    "libpq-dev",
    .is_described = true,
#ifdef WEIR_HAS_POSTGRES
    .open_source = provider_open_source,
#endif
};

static const Connector KAFKA = {
    {"kafka", "kafka://broker:9092,other:9092/topic", 9092, .takes_many_hosts = true},
    "librdkafka-dev",
    .columns = KAFKA_COLUMNS,
#ifdef WEIR_HAS_KAFKA
    .open_source = kafka_open_source,
    .carrier = &KAFKA_CARRIER,
#endif
};

static const Connector MQTT = {
    {"mqtt", "mqtt://user:${PASSWORD}@host:1883/a/topic", .default_port = 1883},
    "libmosquitto-dev",
    .columns = MQTT_COLUMNS,
#ifdef WEIR_HAS_MQTT
    .open_source = mqtt_open_source,
    .carrier = &MQTT_CARRIER,
#endif
};

static const Connector NATS = {
    {"nats", "nats://user:${PASSWORD}@host:4222/a.subject", 4222, .takes_many_hosts = true},
    "libnats-dev",
    .columns = NATS_COLUMNS,
#ifdef WEIR_HAS_NATS
    .open_source = nats_open_source,
    .carrier = &NATS_CARRIER,
#endif
};

static const Connector HTTP = {
    {"http", "http://host:8080/path", 80, .keeps_query = true},
    .package = "libcurl4-openssl-dev",
#ifdef WEIR_HAS_HTTP
    .carrier = &HTTP_CARRIER,
#endif
};

static const Connector HTTPS = {
    {"https", "https://host/path", 443, .keeps_query = true},
    .package = "libcurl4-openssl-dev",
#ifdef WEIR_HAS_HTTP
    .carrier = &HTTP_CARRIER,
#endif
};

static const Connector TCP = {
    {"tcp", .example = "tcp://host:port"},
    .columns = TCP_COLUMNS,
    .open_source = tcp_open_source,
    .carrier = &TCP_CARRIER,
};

static const Connector *const CONNECTORS[] = {&POSTGRES, &KAFKA, &MQTT, &NATS,
                                              &TCP,      &WEIR,  &HTTP, &HTTPS};

static const Connector *find_by_scheme(const char *uri)
{
    size_t length = uri_scheme_length(uri);
    length -= strncasecmp(uri, "postgresql:", length + 1) == 0 ? strlen("ql") : 0;
    for (size_t i = 0; length > 0 && i < sizeof CONNECTORS / sizeof(Connector *); i++) {
        const char *scheme = CONNECTORS[i]->form.scheme;
        if (strlen(scheme) == length && strncasecmp(uri, scheme, length) == 0) {
            return CONNECTORS[i];
        }
    }
    return NULL;
}

/* The message leaves out the rest of the URI, which may hold a password. */
static void refuse_scheme(const char *uri, bool is_for_target, Error *error)
{
    error_set(error, SQLSTATE_NOT_SUPPORTED, "%s at %s:// are not supported",
              is_for_target ? "targets" : "sources", excerpt_of(uri, uri_scheme_length(uri)).text);
    if (strncasecmp(uri, "mqtts:", strlen("mqtts:")) == 0) {
        error_hint(error, "write mqtt://host:8883/topic, and WITH (tls = true)");
        return;
    }
    error_hint(error,
               is_for_target
                   ? "there are postgres, kafka, mqtt, nats, tcp, http and https; or send the "
                     "rows to stdout, and pipe them to a client"
                   : "there are postgres, kafka, mqtt, nats, tcp and weir; or pipe the records "
                     "in from a client, for example: curl -sN URL | weir 'SELECT ... FROM stdin'");
}

const Connector *connector_find(const char *uri, bool is_for_target, Error *error)
{
    const Connector *connector = find_by_scheme(uri);
    bool is_one_way =
        is_for_target ? connector == &WEIR : connector == &HTTP || connector == &HTTPS;
    if (connector == NULL || is_one_way) {
        refuse_scheme(uri, is_for_target, error);
        return NULL;
    }
    if (connector->open_source == NULL && connector->carrier == NULL) {
        error_set(error, SQLSTATE_NOT_SUPPORTED, "this build of Weir has no connector for %s://",
                  connector->form.scheme);
        error_hint(error, "install %s, and build it again", connector->package);
        return NULL;
    }
    return connector;
}

const SourceColumn *source_columns_at(const char *location)
{
    const Connector *connector = find_by_scheme(location);
    return connector != NULL ? connector->columns : NULL;
}

bool source_is_described_at(const char *location)
{
    const Connector *connector = find_by_scheme(location);
    return connector != NULL && connector->is_described;
}

/* Only a location in SQL can be a URI, since the engine must know what comes with it. */
Source *source_open(const SourceConfig *config, Error *error)
{
    for (size_t i = 0; !config->is_at_uri && i < config->location_count; i++) {
        if (uri_scheme_length(config->locations[i]) > 0) {
            error_set(error, SQLSTATE_NOT_SUPPORTED, "a URI cannot stand among the files of stdin");
            error_hint(
                error, "name it in the query: FROM '%s://...'",
                excerpt_of(config->locations[i], uri_scheme_length(config->locations[i])).text);
            return NULL;
        }
    }
    if (!config->is_at_uri) {
        return files_open(config, error);
    }
    const Connector *connector = connector_find(config->locations[0], false, error);
    if (connector == NULL) {
        return NULL;
    }
    EndpointRequest request = {&connector->form, config->locations[0], config->options,
                               config->option_count, config->limits};
    return connector->open_source(config, &request, error);
}
