/* The input is a file of JSON, of JSON Lines or of Debezium's events, and the data of a COPY. */
#include "fuzz/fuzz.h"
#include "fuzz/readers.h"

static const char *const SCRIPTS[] = {
    "SELECT * FROM stdin",
    "CREATE STREAM s " ALL_COLUMNS " FROM stdin WITH (format = 'jsonl'); SELECT * FROM s",
    "CREATE TABLE r " ALL_COLUMNS " FROM stdin WITH (format = 'debezium'); SELECT * FROM r",
    "CREATE STREAM s FROM stdin WITH (root = 'a.b'); SELECT * FROM s",
    NULL,
};

static const char *const COPIES[] = {
    "COPY r FROM STDIN (FORMAT jsonl)",
    "COPY r FROM STDIN (FORMAT json)",
    NULL,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_file(SCRIPTS, data, size);
    fuzz_copy(COPIES, data, size);
    return 0;
}
