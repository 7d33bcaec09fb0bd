/* The input is a CSV file or a log, with inferred and declared columns, and the data of a COPY. */
#include "fuzz/fuzz.h"
#include "fuzz/readers.h"

static const char *const SCRIPTS[] = {
    "SELECT * FROM stdin",
    "CREATE STREAM s " ALL_COLUMNS " FROM stdin WITH (format = 'csv'); SELECT * FROM s",
    "CREATE STREAM s (t BIGINT, k TEXT, v FLOAT) FROM stdin"
    " WITH (format = 'csv', delimiter = ',', header = false, null = 'NA'); SELECT k, v FROM s",
    "CREATE STREAM s FROM stdin WITH (regex = '^(?<a>.\\d*)(?<b>[^,]*)?'); SELECT * FROM s",
    NULL,
};

static const char *const COPIES[] = {
    "COPY r FROM STDIN",
    "COPY r FROM STDIN (FORMAT csv, HEADER)",
    "COPY r (t, k, v) FROM STDIN (FORMAT csv, QUOTE '''', ESCAPE '\\', NULL 'NA')",
    "COPY r FROM STDIN (FORMAT binary)",
    NULL,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_file(SCRIPTS, data, size);
    fuzz_copy(COPIES, data, size);
    return 0;
}
