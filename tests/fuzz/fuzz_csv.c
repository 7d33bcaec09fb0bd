/* The input is a CSV file, read with inferred columns and with declared ones. */
#include "fuzz/fuzz.h"
#include "fuzz/readers.h"

static const char *const SCRIPTS[] = {
    "SELECT * FROM stdin",
    "CREATE STREAM s " ALL_COLUMNS " FROM stdin WITH (format = 'csv'); SELECT * FROM s",
    "CREATE STREAM s (t BIGINT, k TEXT, v FLOAT) FROM stdin"
    " WITH (format = 'csv', delimiter = ',', header = false, null = 'NA'); SELECT k, v FROM s",
    NULL,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_file(SCRIPTS, data, size);
    return 0;
}
