/* The functions of libpq that the connectors need. */
#ifndef WEIR_CONNECT_POSTGRES_LIBPQ_H
#define WEIR_CONNECT_POSTGRES_LIBPQ_H

#include <libpq-fe.h>

#include "base/error.h"

typedef struct Libpq {
    __typeof__(PQconnectStartParams) *start_connecting;
    __typeof__(PQconnectPoll) *poll_connection;
    __typeof__(PQstatus) *status;
    __typeof__(PQerrorMessage) *complaint;
    __typeof__(PQconnectionNeedsPassword) *needs_password;
    __typeof__(PQconnectionUsedPassword) *used_password;
    __typeof__(PQserverVersion) *server_version;
    __typeof__(PQbackendPID) *backend_id;
    __typeof__(PQsetNoticeProcessor) *set_notice_processor;
    __typeof__(PQsetnonblocking) *set_nonblocking;
    __typeof__(PQsocket) *socket;
    __typeof__(PQfinish) *finish;
    __typeof__(PQsendQuery) *send;
    __typeof__(PQsendQueryParams) *send_with;
    __typeof__(PQflush) *flush;
    __typeof__(PQconsumeInput) *consume_input;
    __typeof__(PQisBusy) *is_busy;
    __typeof__(PQgetResult) *next_result;
    __typeof__(PQresultStatus) *result_status;
    __typeof__(PQresultErrorField) *error_field;
    __typeof__(PQntuples) *row_count;
    __typeof__(PQgetvalue) *value;
    __typeof__(PQgetisnull) *is_null;
    __typeof__(PQclear) *clear;
    __typeof__(PQgetCopyData) *copy_read;
    __typeof__(PQputCopyData) *copy_write;
    __typeof__(PQputCopyEnd) *copy_end;
    __typeof__(PQfreemem) *free_memory;
} Libpq;

/* Its functions are there once `libpq_load` has succeeded. */
extern Libpq libpq;

bool libpq_load(Error *error);

#endif
