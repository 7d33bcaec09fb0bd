#include "server.h"

#include <fcntl.h>
#include <libpq-fe.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define READY "weir is ready"
#define HOST "127.0.0.1"

static _Noreturn void become_server(const char *program, const Texts *settings, int log)
{
    Texts words = words_of("weir serve --listen " HOST ":0 --http off");
    for (size_t index = 0; index < settings->count; index++) {
        texts_add(&words, format_text("--set=%s", settings->items[index]));
    }
    texts_add(&words, NULL);
    unsetenv("WEIR_PASSWORD");
    unsetenv("WEIR_READ_PASSWORD");
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* the runner may give up at any point */
    dup2(log, STDERR_FILENO);
    execv(program, words.items);
    perror(program);
    _exit(EXIT_FAILURE);
}

static long read_port(FILE *log)
{
    char line[1024];
    Texts lines = {0};
    while (fgets(line, sizeof line, log) != NULL) {
        const char *address = strstr(line, HOST ":");
        if (strncmp(line, READY, strlen(READY)) == 0 && address != NULL) {
            texts_release(&lines);
            return strtol(address + strlen(HOST ":"), NULL, 10);
        }
        texts_add(&lines, format_text("%s", line));
    }
    give_up("the server did not start:\n%s", texts_join(&lines, 0, lines.count, ""));
}

static void ignore_notice(void *context, const char *message)
{
    (void)context;
    (void)message;
}

Server server_start(const char *program, const Texts *settings, unsigned timeout_seconds)
{
    int ends[2];
    Server server = {.process = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1};
    if (server.process < 0) {
        give_up("no process could be started");
    }
    if (server.process == 0) {
        become_server(program, settings, ends[1]);
    }
    close(ends[1]);
    server.log = fdopen(ends[0], "r");
    if (server.log == NULL) {
        give_up("out of memory");
    }
    char *target = format_text("host=" HOST " port=%ld user=weir sslmode=disable "
                               "gssencmode=disable options=--statement_timeout=%us",
                               read_port(server.log), timeout_seconds);
    server.connection = PQconnectdb(target);
    free(target);
    if (PQstatus(server.connection) != CONNECTION_OK) {
        give_up("%s", PQerrorMessage(server.connection));
    }
    PQsetNoticeProcessor(server.connection, ignore_notice, NULL);
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    return server;
}

/* The server would stop if the pipe filled. */
static void drop_log(const Server *server)
{
    char bytes[4096];
    while (read(fileno(server->log), bytes, sizeof bytes) > 0) {
    }
}

void server_stop(Server *server)
{
    PQfinish(server->connection);
    int status = 0;
    kill(server->process, SIGTERM);
    waitpid(server->process, &status, 0);
    fclose(server->log);
    if (status != 0) {
        give_up("the server ended with wait status %d", status);
    }
}

static void collect_rows(Answer *answer, const Record *record, const PGresult *result)
{
    answer->column_count = (size_t)PQnfields(result);
    for (int row = 0; row < PQntuples(result); row++) {
        for (int column = 0; column < PQnfields(result); column++) {
            answer_add(answer, record, PQftype(result, column),
                       PQgetisnull(result, row, column) ? NULL : PQgetvalue(result, row, column));
        }
    }
}

Answer server_ask(Server *server, const Record *record, const char *sql)
{
    bool is_query = record->kind == RECORD_QUERY;
    PGresult *result = is_query && server->query_count++ % 2 == 1
                           ? PQexecParams(server->connection, sql, 0, NULL, NULL, NULL, NULL, 0)
                           : PQexec(server->connection, sql);
    if (result == NULL || PQstatus(server->connection) != CONNECTION_OK) {
        give_up("%s:%zu: %s", record->file, record->line, PQerrorMessage(server->connection));
    }
    Answer answer = {0};
    const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    if (sqlstate != NULL) {
        answer_fail(&answer, sqlstate, PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY));
    } else if (PQresultStatus(result) == PGRES_FATAL_ERROR) {
        give_up("%s:%zu: %s", record->file, record->line, PQresultErrorMessage(result));
    } else if (is_query) {
        collect_rows(&answer, record, result);
    }
    PQclear(result);
    drop_log(server);
    return answer;
}
