/* MQTT, through libmosquitto. */
#ifndef WEIR_CONNECT_MQTT_MQTT_H
#define WEIR_CONNECT_MQTT_MQTT_H

#include "connect/courier/courier.h"

Source *mqtt_open_source(const SourceConfig *config, const EndpointRequest *request, Error *error);

extern const Carrier MQTT_CARRIER;

#endif
