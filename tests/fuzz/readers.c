#include "fuzz/readers.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz/sandbox.h"

typedef struct Outcome {
    bool was_cut_short;
    bool has_succeeded;
    uint64_t digest;
    uint64_t incident_count;
} Outcome;

static Outcome close_with_outcome(Sandbox *sandbox, bool has_succeeded)
{
    uint64_t incident_count = weir_incident_count(sandbox->engine);
    sandbox_close(sandbox);
    return (Outcome){sandbox->was_cut_short, has_succeeded, sandbox->digest, incident_count};
}

static void require_same(Outcome first, Outcome second, const char *script)
{
    bool is_same = first.has_succeeded == second.has_succeeded;
    if (is_same && first.has_succeeded) {
        is_same = first.digest == second.digest && first.incident_count == second.incident_count;
    }
    if (!is_same && !first.was_cut_short && !second.was_cut_short) {
        fprintf(stderr, "%s\n", script);
        require(false, "one outcome, however the input is divided");
    }
}

static Outcome read_file(const char *path, const char *script, const char *batch_rows)
{
    Sandbox sandbox;
    sandbox_open(&sandbox);
    sandbox_set(&sandbox, "batch_rows", batch_rows);
    require(weir_set_stdin_files(sandbox.engine, &path, 1) == WEIR_OK, "a file to read");

    weir_status status = sandbox_execute(&sandbox, script) ? WEIR_OK : WEIR_ERROR;
    while (status == WEIR_OK) {
        status = weir_poll(sandbox.engine, 0);
    }
    return close_with_outcome(&sandbox, sandbox_check(&sandbox, status) &&
                                            sandbox_check(&sandbox, weir_finish(sandbox.engine)));
}

void fuzz_file(const char *const *scripts, const uint8_t *data, size_t size)
{
    int file = memfd_create("input", MFD_CLOEXEC);
    require(file >= 0 && write(file, data, size) == (ssize_t)size, "a file in memory");
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", file);

    for (const char *const *script = scripts; *script != NULL; script++) {
        require_same(read_file(path, *script, "64"), read_file(path, *script, "1"), *script);
    }
    close(file);
}

static Outcome copy_in_pieces(const char *sql, const uint8_t *data, size_t size, size_t piece_size)
{
    Sandbox sandbox;
    sandbox_open(&sandbox);
    weir_statement *statement;
    weir_rows *rows;
    require(sandbox_execute(&sandbox, "CREATE TABLE r " ALL_COLUMNS) &&
                weir_prepare(sandbox.engine, sql, &statement) == WEIR_OK &&
                weir_step(statement, &rows) == WEIR_INPUT,
            sql);

    weir_status status = WEIR_OK;
    for (size_t done = 0; done < size && status == WEIR_OK; done += piece_size) {
        size_t length = size - done < piece_size ? size - done : piece_size;
        status = weir_copy_write(statement, data + done, length);
    }
    bool is_copied = sandbox_check(&sandbox, status) &&
                     sandbox_check(&sandbox, weir_copy_end(statement)) &&
                     sandbox_check(&sandbox, weir_step(statement, &rows));
    weir_finalize(statement);

    sandbox_execute(&sandbox, "SELECT * FROM r");
    require(is_copied || sandbox.digest == 0, "that a COPY which fails writes nothing");
    return close_with_outcome(&sandbox, is_copied);
}

void fuzz_copy(const char *const *statements, const uint8_t *data, size_t size)
{
    for (const char *const *sql = statements; *sql != NULL; sql++) {
        require_same(copy_in_pieces(*sql, data, size, size),
                     copy_in_pieces(*sql, data, size, 1 + size % 7), *sql);
    }
}
