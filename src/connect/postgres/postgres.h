/* PostgreSQL, through libpq. */
#ifndef WEIR_CONNECT_POSTGRES_POSTGRES_H
#define WEIR_CONNECT_POSTGRES_POSTGRES_H

#include "connect/courier/courier.h"

Source *postgres_open_source(const SourceConfig *config, const EndpointRequest *request,
                             Error *error);

extern const Carrier POSTGRES_CARRIER;

#endif
