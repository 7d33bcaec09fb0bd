#include "connect/postgres/libpq.h"

#include "connect/remote/library.h"

Libpq libpq;

static const LibrarySymbol SYMBOLS[] = {
    {"PQconnectStartParams", (void *)&libpq.start_connecting},
    {"PQconnectPoll", (void *)&libpq.poll_connection},
    {"PQstatus", (void *)&libpq.status},
    {"PQerrorMessage", (void *)&libpq.complaint},
    {"PQconnectionNeedsPassword", (void *)&libpq.needs_password},
    {"PQconnectionUsedPassword", (void *)&libpq.used_password},
    {"PQserverVersion", (void *)&libpq.server_version},
    {"PQbackendPID", (void *)&libpq.backend_id},
    {"PQsetNoticeProcessor", (void *)&libpq.set_notice_processor},
    {"PQsetnonblocking", (void *)&libpq.set_nonblocking},
    {"PQsocket", (void *)&libpq.socket},
    {"PQfinish", (void *)&libpq.finish},
    {"PQsendQuery", (void *)&libpq.send},
    {"PQsendQueryParams", (void *)&libpq.send_with},
    {"PQflush", (void *)&libpq.flush},
    {"PQconsumeInput", (void *)&libpq.consume_input},
    {"PQisBusy", (void *)&libpq.is_busy},
    {"PQgetResult", (void *)&libpq.next_result},
    {"PQresultStatus", (void *)&libpq.result_status},
    {"PQresultErrorField", (void *)&libpq.error_field},
    {"PQntuples", (void *)&libpq.row_count},
    {"PQgetvalue", (void *)&libpq.value},
    {"PQgetisnull", (void *)&libpq.is_null},
    {"PQclear", (void *)&libpq.clear},
    {"PQgetCopyData", (void *)&libpq.copy_read},
    {"PQputCopyData", (void *)&libpq.copy_write},
    {"PQputCopyEnd", (void *)&libpq.copy_end},
    {"PQfreemem", (void *)&libpq.free_memory},
};

bool libpq_load(Error *error)
{
    static const char *const names[] = {"libpq.so.5", NULL};
    static ClientLibrary library = {names, "libpq5", SYMBOLS,
                                    .symbol_count = sizeof SYMBOLS / sizeof *SYMBOLS};
    return client_library_load(&library, error);
}
