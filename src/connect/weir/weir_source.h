/* A stream, a table, a view or a query of another Weir, through libpq. */
#ifndef WEIR_CONNECT_WEIR_WEIR_SOURCE_H
#define WEIR_CONNECT_WEIR_WEIR_SOURCE_H

#include "connect/remote/endpoint.h"

Source *provider_open_source(const SourceConfig *config, const EndpointRequest *request,
                             Error *error);

#endif
