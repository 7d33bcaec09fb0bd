/* Kafka, through librdkafka. */
#ifndef WEIR_CONNECT_KAFKA_KAFKA_H
#define WEIR_CONNECT_KAFKA_KAFKA_H

#include "connect/courier/courier.h"

Source *kafka_open_source(const SourceConfig *config, const EndpointRequest *request, Error *error);

extern const Carrier KAFKA_CARRIER;

#endif
