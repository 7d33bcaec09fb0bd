/* NATS JetStream, through libnats. */
#ifndef WEIR_CONNECT_NATS_NATS_H
#define WEIR_CONNECT_NATS_NATS_H

#include "connect/courier/courier.h"

Source *nats_open_source(const SourceConfig *config, const EndpointRequest *request, Error *error);

extern const Carrier NATS_CARRIER;

#endif
