/* The functions of libnats that the connector needs. */
#ifndef WEIR_CONNECT_NATS_LIBNATS_H
#define WEIR_CONNECT_NATS_LIBNATS_H

#include <nats/nats.h>

#include "base/error.h"

typedef struct Libnats {
    __typeof__(natsStatus_GetText) *status_text;
    __typeof__(nats_GetLastError) *last_error;
    __typeof__(nats_ReleaseThreadMemory) *release_thread_memory;
    __typeof__(natsOptions_Create) *options_create;
    __typeof__(natsOptions_Destroy) *options_destroy;
    __typeof__(natsOptions_SetServers) *set_servers;
    __typeof__(natsOptions_SetUserInfo) *set_user;
    __typeof__(natsOptions_SetToken) *set_token;
    __typeof__(natsOptions_SetUserCredentialsFromFiles) *set_credentials;
    __typeof__(natsOptions_SetName) *set_name;
    __typeof__(natsOptions_SetTimeout) *set_timeout;
    __typeof__(natsOptions_SetAllowReconnect) *set_reconnects;
    __typeof__(natsOptions_SetPingInterval) *set_ping_interval;
    __typeof__(natsOptions_SetErrorHandler) *set_error_handler;
    __typeof__(natsOptions_SetSecure) *set_secure;
    __typeof__(natsOptions_LoadCATrustedCertificates) *load_authority;
    __typeof__(natsOptions_LoadCertificatesChain) *load_certificate;
    __typeof__(natsConnection_Connect) *connect;
    __typeof__(natsConnection_Destroy) *disconnect;
    __typeof__(natsConnection_IsClosed) *is_closed;
    __typeof__(natsConnection_JetStream) *open_context;
    __typeof__(natsConnection_Request) *request;
    __typeof__(jsCtx_Destroy) *close_context;
    __typeof__(js_GetStreamInfo) *stream_info;
    __typeof__(jsStreamInfo_Destroy) *stream_info_destroy;
    __typeof__(js_SubscribeSync) *subscribe;
    __typeof__(natsSubscription_NextMsg) *next_message;
    __typeof__(natsSubscription_GetConsumerInfo) *consumer_info;
    __typeof__(jsConsumerInfo_Destroy) *consumer_info_destroy;
    __typeof__(natsSubscription_SetPendingLimits) *set_pending_limits;
    __typeof__(natsSubscription_Destroy) *unsubscribe;
    __typeof__(natsMsg_Create) *message_create;
    __typeof__(natsMsg_Destroy) *message_destroy;
    __typeof__(natsMsg_GetSubject) *subject;
    __typeof__(natsMsg_GetData) *data;
    __typeof__(natsMsg_GetDataLength) *data_length;
    __typeof__(natsMsg_GetMetaData) *metadata;
    __typeof__(jsMsgMetaData_Destroy) *metadata_destroy;
    __typeof__(natsMsgHeader_Get) *header;
    __typeof__(natsMsgHeader_Set) *set_header;
    __typeof__(js_PublishMsg) *publish;
    __typeof__(js_PublishMsgAsync) *publish_later;
    __typeof__(js_PublishAsyncComplete) *await_published;
    __typeof__(nats_Open) *open;
} Libnats;

/* Its functions are there once `libnats_load` has succeeded. */
extern Libnats libnats;

bool libnats_load(Error *error);

#endif
