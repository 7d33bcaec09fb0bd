/* The input is a file of JSON Lines or Debezium's events, with inferred and declared columns. */
#include "fuzz/fuzz.h"
#include "fuzz/readers.h"

static const char *const SCRIPTS[] = {
    "SELECT * FROM stdin",
    "CREATE STREAM s " ALL_COLUMNS " FROM stdin WITH (format = 'jsonl'); SELECT * FROM s",
    "CREATE TABLE r " ALL_COLUMNS " FROM stdin WITH (format = 'debezium'); SELECT * FROM r",
    NULL,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_file(SCRIPTS, data, size);
    return 0;
}
