/* Lines over TCP. */
#ifndef WEIR_CONNECT_TCP_TCP_H
#define WEIR_CONNECT_TCP_TCP_H

#include "connect/courier/courier.h"

Source *tcp_open_source(const SourceConfig *config, const EndpointRequest *request, Error *error);

extern const Carrier TCP_CARRIER;

#endif
