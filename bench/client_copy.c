/*
 * Sends a file to a COPY FROM STDIN, and prints the seconds until it was committed.
 *
 * psql goes through a file line by line, which takes about as long as Weir's side of the work.
 */
#include "postgres_client.h"
#include "timing.h"

enum {
    BLOCK_BYTES = 64 * 1024,
};

int main(int argument_count, char **arguments)
{
    FILE *file = argument_count == 4 ? fopen(arguments[3], "rb") : NULL;
    if (file == NULL) {
        fputs("usage: client_copy URL 'COPY ... FROM STDIN' FILE\n", stderr);
        return 2;
    }
    PGconn *connection = connect_to(arguments[1]);

    double start_seconds = wall_seconds();
    require_status(PQexec(connection, arguments[2]), PGRES_COPY_IN, connection);
    static char block[BLOCK_BYTES];
    for (size_t length = sizeof block; length == sizeof block;) {
        length = fread(block, 1, sizeof block, file);
        require(PQputCopyData(connection, block, (int)length) == 1, connection);
    }
    require(PQputCopyEnd(connection, ferror(file) ? "the file cannot be read" : NULL) == 1,
            connection);
    await_completion(connection);
    printf("%.6f\n", wall_seconds() - start_seconds);

    PQfinish(connection);
    fclose(file);
    return 0;
}
