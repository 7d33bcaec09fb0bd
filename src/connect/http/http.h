/* Webhooks, through libcurl. */
#ifndef WEIR_CONNECT_HTTP_HTTP_H
#define WEIR_CONNECT_HTTP_HTTP_H

#include "connect/courier/courier.h"

extern const Carrier HTTP_CARRIER;

#endif
