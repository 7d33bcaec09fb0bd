/* The connectors for URIs. One whose library was missing at build time has no functions. */
#ifndef WEIR_CONNECT_CONNECTORS_H
#define WEIR_CONNECT_CONNECTORS_H

#include "connect/remote/endpoint.h"

typedef struct Connector {
    UriForm form;
    const char *package; /* Debian's, with the headers that it is built from */
    const SourceColumn *columns;
    bool is_described;
    Source *(*open_source)(const SourceConfig *config, const EndpointRequest *request,
                           Error *error);
    const struct Carrier *carrier;
} Connector;

/* NULL, with an error, unless the URI's scheme has one that can serve as that end. */
const Connector *connector_find(const char *uri, bool is_for_target, Error *error);

#endif
