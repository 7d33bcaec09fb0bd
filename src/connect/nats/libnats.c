#include "connect/nats/libnats.h"

#include "connect/remote/library.h"

#define SPELL_AS_IS(number) #number
#define SPELL(number) SPELL_AS_IS(number)

Libnats libnats;

static const LibrarySymbol SYMBOLS[] = {
    {"natsStatus_GetText", (void *)&libnats.status_text},
    {"nats_GetLastError", (void *)&libnats.last_error},
    {"nats_ReleaseThreadMemory", (void *)&libnats.release_thread_memory},
    {"natsOptions_Create", (void *)&libnats.options_create},
    {"natsOptions_Destroy", (void *)&libnats.options_destroy},
    {"natsOptions_SetServers", (void *)&libnats.set_servers},
    {"natsOptions_SetUserInfo", (void *)&libnats.set_user},
    {"natsOptions_SetToken", (void *)&libnats.set_token},
    {"natsOptions_SetUserCredentialsFromFiles", (void *)&libnats.set_credentials},
    {"natsOptions_SetName", (void *)&libnats.set_name},
    {"natsOptions_SetTimeout", (void *)&libnats.set_timeout},
    {"natsOptions_SetAllowReconnect", (void *)&libnats.set_reconnects},
    {"natsOptions_SetPingInterval", (void *)&libnats.set_ping_interval},
    {"natsOptions_SetErrorHandler", (void *)&libnats.set_error_handler},
    {"natsOptions_SetSecure", (void *)&libnats.set_secure},
    {"natsOptions_LoadCATrustedCertificates", (void *)&libnats.load_authority},
    {"natsOptions_LoadCertificatesChain", (void *)&libnats.load_certificate},
    {"natsConnection_Connect", (void *)&libnats.connect},
    {"natsConnection_Destroy", (void *)&libnats.disconnect},
    {"natsConnection_IsClosed", (void *)&libnats.is_closed},
    {"natsConnection_JetStream", (void *)&libnats.open_context},
    {"natsConnection_Request", (void *)&libnats.request},
    {"jsCtx_Destroy", (void *)&libnats.close_context},
    {"js_GetStreamInfo", (void *)&libnats.stream_info},
    {"jsStreamInfo_Destroy", (void *)&libnats.stream_info_destroy},
    {"js_SubscribeSync", (void *)&libnats.subscribe},
    {"natsSubscription_NextMsg", (void *)&libnats.next_message},
    {"natsSubscription_GetConsumerInfo", (void *)&libnats.consumer_info},
    {"jsConsumerInfo_Destroy", (void *)&libnats.consumer_info_destroy},
    {"natsSubscription_SetPendingLimits", (void *)&libnats.set_pending_limits},
    {"natsSubscription_Destroy", (void *)&libnats.unsubscribe},
    {"natsMsg_Create", (void *)&libnats.message_create},
    {"natsMsg_Destroy", (void *)&libnats.message_destroy},
    {"natsMsg_GetSubject", (void *)&libnats.subject},
    {"natsMsg_GetData", (void *)&libnats.data},
    {"natsMsg_GetDataLength", (void *)&libnats.data_length},
    {"natsMsg_GetMetaData", (void *)&libnats.metadata},
    {"jsMsgMetaData_Destroy", (void *)&libnats.metadata_destroy},
    {"natsMsgHeader_Get", (void *)&libnats.header},
    {"natsMsgHeader_Set", (void *)&libnats.set_header},
    {"js_PublishMsg", (void *)&libnats.publish},
    {"js_PublishMsgAsync", (void *)&libnats.publish_later},
    {"js_PublishAsyncComplete", (void *)&libnats.await_published},
    {"nats_Open", (void *)&libnats.open},
};

static void set_up(void *context)
{
    (void)context;
    libnats.open(-1);
}

bool libnats_load(Error *error)
{
    /* Its structures change between minor versions, so only that of the header will do. */
    static const char *const names[] = {
        "libnats.so." SPELL(NATS_VERSION_MAJOR) "." SPELL(NATS_VERSION_MINOR), NULL};
    static ClientLibrary library = {names, "libnats3.4", SYMBOLS,
                                    .symbol_count = sizeof SYMBOLS / sizeof *SYMBOLS,
                                    .set_up = set_up};
    return client_library_load(&library, error);
}
