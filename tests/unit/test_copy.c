/* COPY through weir.h, the binary forms of values, and the limits on paths. */
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "data/bytea_text.h"
#include "format/pg_binary.h"
#include "format/pg_types.h"
#include "support/sweep.h"

/* A buffer that is not the engine's. */
static Buffer new_buffer(void)
{
    static Memory memory;
    if (memory.allocator.resize == NULL) {
        memory_init_root(&memory, allocator_of_system());
    }
    Buffer buffer;
    buffer_init(&buffer, &memory);
    return buffer;
}

static weir_status step(weir_statement *statement)
{
    weir_rows *rows;
    return weir_step(statement, &rows);
}

/* NULL on failure. The engine frees it. */
static weir_statement *begin_copy(Harness *harness, const char *sql)
{
    weir_statement *statement;
    bool waits =
        weir_prepare(harness->engine, sql, &statement) == WEIR_OK && step(statement) == WEIR_INPUT;
    return waits ? statement : NULL;
}

static weir_status send_all(weir_statement *statement, weir_string data, size_t piece_bytes)
{
    weir_status status = statement != NULL ? WEIR_OK : WEIR_ERROR;
    for (size_t offset = 0; status == WEIR_OK && offset < data.length; offset += piece_bytes) {
        size_t left = data.length - offset;
        status = weir_copy_write(statement, data.bytes + offset,
                                 left < piece_bytes ? left : piece_bytes);
    }
    return status == WEIR_OK && weir_copy_end(statement) == WEIR_OK ? step(statement) : WEIR_ERROR;
}

static weir_status send_text(weir_statement *statement, const char *text)
{
    return send_all(statement, (weir_string){text, strlen(text)}, 3);
}

static bool copy_out(Harness *harness, const char *sql, Buffer *data)
{
    weir_statement *statement;
    weir_rows *rows;
    buffer_clear(data);
    weir_status status = weir_prepare(harness->engine, sql, &statement);
    status = status == WEIR_OK ? weir_step(statement, &rows) : status;
    if (status == WEIR_ERROR) {
        return false;
    }
    weir_copy copy = weir_statement_copy(statement);
    assert_int_equal(copy.direction, WEIR_COPY_TO_STDOUT);
    buffer_append(data, copy.header.bytes, copy.header.length);
    for (; status == WEIR_ROWS; status = weir_step(statement, &rows)) {
        for (size_t row = 0, length; row < weir_rows_count(rows); row++) {
            const char *bytes = weir_copy_row(statement, rows, row, &length);
            assert_non_null(bytes);
            buffer_append(data, bytes, length);
        }
    }
    buffer_append(data, copy.trailer.bytes, copy.trailer.length);
    return status != WEIR_ERROR;
}

static void assert_refused(Harness *harness, weir_status status, const char *sqlstate,
                           const char *part)
{
    harness_assert_error(harness, status, sqlstate);
    const char *report = weir_last_error(harness->engine)->report;
    if (strstr(report, part) == NULL) {
        fail_msg("no \"%s\" in:\n%s", part, report);
    }
}

static void assert_answer(Harness *harness, const char *sql, const char *csv)
{
    harness_execute(harness, sql);
    harness_assert_output(harness, csv);
}

/* ---- Binary forms --------------------------------------------------------------------------- */

static bool read_hex(uint32_t oid, const char *hex, Buffer *text, Error *error)
{
    char bytes[64];
    size_t length = strlen(hex) / 2;
    for (size_t i = 0; i < length; i++) {
        bytes[i] = (char)strtol((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, NULL, 16);
    }
    buffer_clear(text);
    error_clear(error);
    return pg_binary_as_text(text, oid, bytes, length, error);
}

/* The forms are what PostgreSQL 15's send functions give. */
static void values_have_postgresqls_binary_forms(void **state)
{
    static const struct {
        const char *sql;
        uint32_t oid;
        int32_t modifier;
        const char *hex;
    } forms[] = {
        {"SELECT (-12345.678)::numeric(12,4)", 1700, 786440, "0003000140000004000109291a7c"},
        {"SELECT 0::numeric(5,2)", 1700, 327686, "0000000000000002"},
        {"SELECT '0.00001'::numeric", 1700, -1, "0001fffe0000000503e8"},
        {"SELECT '10000'::numeric", 1700, -1, "00010001000000000001"},
        {"SELECT repeat('9', 38)::numeric(38)", 1700, 2490372,
         "000a0009000000000063270f270f270f270f270f270f270f270f270f"},
        {"SELECT 1.5::real", 700, -1, "3fc00000"},
        {"SELECT 'NaN'::float8", 701, -1, "7ff8000000000000"},
        {"SELECT date '1999-12-31'", 1082, -1, "ffffffff"},
        {"SELECT '2024-03-01 10:00:00.5'::timestamptz(3)", 1184, 3, "0002b595352fc920"},
        {"SELECT interval '1 year -2 days 3 s'", 1186, -1, "00000000002dc6c0fffffffe0000000c"},
        {"SELECT '{\"a\":[1]}'::jsonb", 3802, -1, "017b2261223a205b315d7d"},
        {"SELECT '{1,NULL}'::int2[]", 1005, -1,
         "0000000100000001000000150000000200000001000000020001ffffffff"},
        {"SELECT '{}'::text[]", 1009, -1, "000000000000000000000019"},
        {"SELECT '{é}'::varchar(3)[]", 1015, 7,
         "000000010000000000000413000000010000000100000002c3a9"},
    };
    Harness *harness = *state;
    Buffer text = new_buffer();
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        weir_statement *statement;
        weir_rows *rows;
        assert_int_equal(weir_prepare(harness->engine, forms[i].sql, &statement), WEIR_OK);
        assert_int_equal(weir_step(statement, &rows), WEIR_ROWS);
        const weir_result *result = weir_statement_result(statement);
        assert_int_equal(weir_result_column_oid(result, 0), forms[i].oid);
        assert_int_equal(weir_result_column_modifier(result, 0), forms[i].modifier);

        size_t length;
        char hex[128] = "";
        const char *bytes = weir_rows_binary(rows, 0, 0, &length);
        bytea_encode_hex(hex, bytes, length);
        assert_string_equal(hex, forms[i].hex);

        Error error;
        Type type;
        assert_true(read_hex(forms[i].oid, hex, &text, &error));
        assert_string_equal(buffer_text(&text), weir_rows_text(rows, 0, 0, NULL));
        assert_true(pg_type_read(forms[i].oid, forms[i].modifier, &type));
        assert_int_equal(pg_modifier_of(type), forms[i].modifier);
    }
    buffer_release(&text);
}

static void bad_binary_values_are_refused(void **state)
{
    static const struct {
        uint32_t oid;
        const char *hex;
        const char *sqlstate;
    } forms[] = {
        {PG_OID_INT4, "000001", "22P03"},
        {PG_OID_TEXT, "61ff", "22021"},
        {PG_OID_TEXT, "6100", "22021"},
        {PG_OID_NUMERIC, "00010000000000002710", "22P03"},
        {PG_OID_NUMERIC, "00020000000000000001", "22P03"},
        {PG_OID_NUMERIC, "00000000c0000000", "0A000"},
        {PG_OID_TIMESTAMP, "7fffffffffffffff", "0A000"},
        {PG_OID_TIMESTAMP, "7ffffffffffffffe", "22008"},
        {PG_OID_DATE, "80000000", "0A000"},
        {PG_OID_DATE, "7ffffffe", "22008"},
        {PG_OID_JSONB, "0231", "22P03"},
        {1005, "000000010000000000000015000000020000000100000002000100", "22P03"},
        {1005, "0000000200000000000000150000000100000001", "0A000"},
        {1005, "000000000000000000000017", "42804"},
        {600, "", "0A000"},
    };
    (void)state;
    Buffer text = new_buffer();
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        Error error;
        assert_false(read_hex(forms[i].oid, forms[i].hex, &text, &error));
        assert_string_equal(error.code, forms[i].sqlstate);
    }
    buffer_release(&text);
}

/* ---- Data ----------------------------------------------------------------------------------- */

/* Some pieces have only plain values, some NULLs, and some each byte that a format cares about. */
static const char MIXED_ROWS[] =
    "CREATE TABLE a (k INT, t TEXT, n NUMERIC(9,2), b BYTEA, j JSONB, l TEXT[], ts TIMESTAMP);"
    "CREATE TABLE b (k INT, t TEXT, n NUMERIC(9,2), b BYTEA, j JSONB, l TEXT[], ts TIMESTAMP);"
    "INSERT INTO a (k, t, n, ts) SELECT k, repeat('x', 200), k / 8.0, to_timestamp(k)"
    " FROM generate_series(1, 600) k;"
    "INSERT INTO a SELECT k, t, NULL, decode('00ff', 'hex'), jsonb_build_array(t), ARRAY[t, NULL]"
    " FROM (SELECT k, (ARRAY['', '\\N', '\\.', 'é\"', E'a\\tb,c', E'\\n', 'end\\', '|'])[k % 8 + 1]"
    " || repeat('y', k % 3 * 150) AS t FROM generate_series(601, 900) k);"
    "INSERT INTO a (k, t) VALUES (901, repeat('z', 150000)), (902, E'\\r\\n')";

static void rows_come_back_in_every_format(void **state)
{
    static const char *const options[] = {
        "FORMAT text",  "DELIMITER '|', NULL 'nil', HEADER",
        "FORMAT csv",   "FORMAT csv, QUOTE '''', ESCAPE '\\', NULL '-', HEADER",
        "FORMAT jsonl", "FORMAT binary",
    };
    Harness *harness = *state;
    Buffer data = new_buffer();
    harness_execute(harness, MIXED_ROWS);
    for (size_t i = 0; i < sizeof options / sizeof *options; i++) {
        char sql[160];
        snprintf(sql, sizeof sql, "COPY (SELECT * FROM a ORDER BY k) TO STDOUT (%s)", options[i]);
        assert_true(copy_out(harness, sql, &data));
        snprintf(sql, sizeof sql, "COPY b FROM STDIN (%s)", options[i]);
        weir_statement *statement = begin_copy(harness, sql);
        assert_int_equal(send_all(statement, (weir_string){data.bytes, data.length}, 1 + 7001 * i),
                         WEIR_DONE);
        assert_int_equal(weir_statement_row_count(statement), 902);
        assert_answer(harness, "SELECT k FROM (TABLE a EXCEPT ALL TABLE b); TRUNCATE b", "");
    }
    buffer_release(&data);
}

static void the_first_error_is_told_with_its_line(void **state)
{
    static const struct {
        const char *options;
        const char *start;
        const char *row; /* comes 10,000 times */
        const char *end;
        const char *sqlstate;
        const char *message;
    } cases[] = {
        {"FORMAT text", "", "1\tsome\\ttext\n", "2\t\\N\nx\ty\n3\n", "23502",
         "line 10001, column v"},
        {"FORMAT text", "", "1\ttext\r\n", "2\tb\n", "22P04", "line 10001: literal newline"},
        {"FORMAT text", "", "1\ttext\r", "2\tb\\.\r", "22P04", "line 10001: end-of-copy marker"},
        {"FORMAT text", "", "1\ttext\n", "2\t\\xff\n", "22021",
         "line 10001, column v: invalid byte"},
        {"FORMAT csv, HEADER", "k,v\n", "1,\"a\nb\"\n", ",x\n\"\",x", "22P02",
         "line 20003, column k: invalid input syntax for type integer: \"\""},
        {"FORMAT csv", "", "1,text\r\n", "2,b,c\r\n3\r\n", "22P04", "line 10001: extra data"},
        {"FORMAT csv", "", "1,text\n", "2,\"b\n3,c\n", "22P04", "line 10001: unterminated"},
        {"FORMAT jsonl", "", "{\"v\":\"a\"}\n", "\n{\"k\":1}\n{", "23502", "line 10002, column v"},
        {"FORMAT jsonl", "", "{\"v\":\"a\"}\n", "{\"v\":\"a\",\"_op\":\"-\"}", "22P04",
         "line 10001: \"_op\" marks a change"},
        {"FORMAT json", "[", "{\n\"v\":\"}\"},\n", "{\"k\":1e1,\"v\":1}]", "22P02",
         "line 20001, column k"},
        {"FORMAT json", "[", "{\"v\":1},\n", "{\n\"v\" 1}]", "22P04", "line 10002: invalid JSON"},
        {"FORMAT json", "[", "{\"v\":1},\n", "{\"v\":1}", "22P04", "ends without a comma or ]"},
        {"FORMAT json", "", "", "{\"rows\":[]}", "22P04", "no key of the object names a column"},
        {"FORMAT binary", "", "", "1\ttext that is long\n", "22P04", "signature not recognized"},
    };
    Harness *harness = *state;
    Buffer data = new_buffer();
    harness_execute(harness, "CREATE TABLE t (k INTEGER, v TEXT NOT NULL)");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        buffer_clear(&data);
        buffer_append_text(&data, cases[i].start);
        for (int row = 0; row < 10000; row++) {
            buffer_append_text(&data, cases[i].row);
        }
        buffer_append_text(&data, cases[i].end);
        char sql[80];
        snprintf(sql, sizeof sql, "COPY t FROM STDIN (%s)", cases[i].options);
        weir_status status =
            send_all(begin_copy(harness, sql), (weir_string){data.bytes, data.length}, 8192);
        assert_refused(harness, status, cases[i].sqlstate, cases[i].message);
    }
    assert_answer(harness, "SELECT count(*) FROM t", "0\n");
    buffer_release(&data);
}

static void what_a_copy_holds_is_limited(void **state)
{
    static const char huge_field[] = "PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0\0\1\x10\0\0\0";
    Harness *harness = *state;
    harness_execute(harness, "CREATE STREAM s (v TEXT);"
                             "CREATE MATERIALIZED VIEW n AS SELECT count(*) FROM s");
    weir_status status = send_all(begin_copy(harness, "COPY s FROM STDIN (FORMAT binary)"),
                                  (weir_string){huge_field, sizeof huge_field - 1}, 5);
    assert_refused(harness, status, "54000", "limit of 128 MiB");

    harness_set(harness, "memory", "2MB");
    weir_statement *statement = begin_copy(harness, "COPY s FROM STDIN");
    status = WEIR_OK;
    for (int row = 0; row < 100000 && status == WEIR_OK; row++) {
        status = weir_copy_write(statement, "a value of some length\n", 23);
    }
    assert_refused(harness, status, "53200", "several smaller COPY");
    assert_int_equal(step(statement), WEIR_INPUT);
    assert_int_equal(send_text(statement, "one\n"), WEIR_DONE);
    assert_int_equal(send_text(begin_copy(harness, "COPY s FROM STDIN CSV"), "\\."), WEIR_DONE);
    assert_answer(harness, "SELECT * FROM n", "2\n");
}

/* ---- Statements ----------------------------------------------------------------------------- */

static void mistakes_are_refused_with_a_cure(void **state)
{
    static const char *const mistakes[][3] = {
        {"COPY t FROM STDIN", "0A000", "weir_copy_write"},
        {"COPY t TO STDOUT (FORMAT binary)", "0A000", "TO 'file'"},
        {"COPY t FROM 'missing'", "58P01", "\\copy"},
        {"COPY t FROM '.'", "42809", "not a regular file"},
        {"COPY t TO '/dev/full' (HEADER)", "58030", "free some space"},
        {"COPY t (twice) FROM 'f'", "42P10", "is computed"},
        {"COPY t (k, k) FROM 'f'", "42701", "more than once"},
        {"COPY t FROM 'f' (FORMAT xml)", "22023", "use text, csv"},
        {"COPY t FROM 'f' (SEPARATOR ',')", "42601", "delimiter"},
        {"COPY t FROM 'f' (HEADER, HEADER)", "42601", "once"},
        {"COPY t FROM 'f' (QUOTE '|')", "0A000", "FORMAT csv"},
        {"COPY t FROM 'f' (FORMAT binary, NULL 'x')", "0A000", "leave it out"},
        {"COPY t FROM 'f' (DELIMITER '\\t')", "0A000", "E'\\t'"},
        {"COPY t FROM 'f' (DELIMITER 'n')", "22023", "after a backslash"},
        {"COPY t FROM 'f' (FORMAT csv, NULL ',')", "22023", "no delimiter"},
        {"COPY t FROM 'f' (FORMAT csv, FORCE_QUOTE *)", "0A000", "only for COPY TO"},
        {"COPY t TO 'f' (FORMAT csv, FORCE_QUOTE (v))", "42P10", "the columns are k"},
        {"COPY t FROM 'f' (ENCODING latin1)", "0A000", "iconv"},
    };
    Harness *harness = *state;
    harness_execute(harness, "CREATE TABLE t (k INTEGER, twice AS k * 2)");
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++) {
        assert_refused(harness, weir_execute(harness->engine, mistakes[i][0], NULL), mistakes[i][1],
                       mistakes[i][2]);
    }
}

static void a_copy_is_part_of_its_transaction(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, "CREATE TABLE t (k INTEGER PRIMARY KEY); BEGIN");
    weir_statement *statement = begin_copy(harness, "COPY t FROM STDIN");
    assert_int_equal(weir_statement_copy(statement).direction, WEIR_COPY_FROM_STDIN);
    assert_int_equal(step(statement), WEIR_INPUT);
    assert_int_equal(send_text(statement, "1\n2\n"), WEIR_DONE);
    assert_answer(harness, "SELECT sum(k) FROM t; ROLLBACK; SELECT count(*) FROM t", "3\n0\n");

    assert_refused(harness, weir_copy_write(statement, "1", 1), "55000", "not waiting for data");
    assert_int_equal(step(statement), WEIR_INPUT);
    assert_int_equal(weir_copy_write(statement, "5\n", 2), WEIR_OK);
    weir_reset(statement);
    assert_int_equal(step(statement), WEIR_INPUT);
    assert_refused(harness, send_text(statement, "5\n6\n6"), "23505", "key (6)");

    harness_execute(harness, "BEGIN; INSERT INTO t VALUES (7)");
    assert_int_equal(step(statement), WEIR_INPUT);
    assert_refused(harness, send_text(statement, "x"), "22P02", "line 1, column k");
    assert_answer(harness, "COMMIT; SELECT count(*) FROM t", "0\n");
}

static void the_table_may_change_while_a_copy_waits(void **state)
{
    static const char sql[] = "COPY t FROM STDIN";
    Harness *harness = *state;
    weir_session *session;
    weir_statement *statement;
    harness_execute(harness, "CREATE TABLE t (k INTEGER); BEGIN; INSERT INTO t VALUES (1)");
    assert_int_equal(weir_session_open(harness->engine, &session), WEIR_OK);
    assert_int_equal(weir_session_prepare(session, sql, strlen(sql), &(size_t){0}, &statement),
                     WEIR_OK);
    assert_int_equal(step(statement), WEIR_INPUT);
    assert_int_equal(send_text(statement, "2\n"), WEIR_BUSY);
    harness_execute(harness, "COMMIT; ALTER TABLE t ADD COLUMN v TEXT DEFAULT 'new'");
    assert_int_equal(step(statement), WEIR_DONE);
    assert_answer(harness, "SELECT * FROM t WHERE k = 2", "2,new\n");

    assert_int_equal(step(statement), WEIR_INPUT);
    harness_execute(harness, "DROP TABLE t; CREATE TABLE t (k TEXT)");
    assert_refused(harness, send_text(statement, "3\tv\n"), "55000", "has changed since");
    assert_int_equal(step(statement), WEIR_INPUT);
    harness_execute(harness, "DROP TABLE t");
    harness_assert_error(harness, send_text(statement, "4\n"), "42P01");
}

static void a_subscription_keeps_going(void **state)
{
    Harness *harness = *state;
    weir_statement *statement;
    weir_rows *rows;
    harness_execute(harness, "CREATE STREAM s (t BIGINT, b BOOLEAN) TIME BY t");
    assert_int_equal(
        weir_prepare(harness->engine, "COPY (SUBSCRIBE s) TO STDOUT (HEADER)", &statement),
        WEIR_OK);
    assert_int_equal(step(statement), WEIR_WAIT);
    assert_memory_equal(weir_statement_copy(statement).header.bytes, "_time\tt\tb\n", 10);
    assert_int_equal(send_text(begin_copy(harness, "COPY s FROM STDIN"), "7\ton\n"), WEIR_DONE);
    assert_int_equal(weir_step(statement, &rows), WEIR_ROWS);
    assert_string_equal(weir_copy_row(statement, rows, 0, NULL), "7\t7\tt\n");
    assert_int_equal(step(statement), WEIR_WAIT);
}

static bool copy_in_and_out(Harness *harness)
{
    weir_handler handler = recording_handler(&harness->output);
    return send_text(begin_copy(harness, "COPY t FROM STDIN (FORMAT json)"),
                     "[{\"l\": [1]}, {\"v\": \"a \\\"text\\\" of some length\"}]") == WEIR_DONE &&
           send_text(begin_copy(harness, "COPY t FROM STDIN (FORMAT csv, HEADER names)"),
                     "v,other\n\"a \"\"\",1\n\\.\n") != WEIR_ERROR &&
           weir_execute(harness->engine,
                        "COPY t TO 'a' (FORMAT binary); COPY t FROM 'a' (FORMAT binary);"
                        "COPY t TO 'a'; COPY t FROM 'a';"
                        "COPY (SELECT count(*), min(v), min(l) FROM t) TO STDOUT",
                        &handler) == WEIR_OK;
}

static void each_allocation_may_fail(void **state)
{
    sweep(*state, (Workload){.script = "CREATE TABLE t (v TEXT DEFAULT 'z', l NUMERIC[])",
                             .drive = copy_in_and_out,
                             .ending = "12\ta \"\t{1}\n"});
}

/* ---- Limits on paths ------------------------------------------------------------------------ */

static void make_link(const Harness *harness, const char *name, const char *target)
{
    char copy[HARNESS_PATH_BYTES];
    snprintf(copy, sizeof copy, "%s", target);
    assert_int_equal(symlink(copy, harness_path(harness, name)), 0);
}

/* The folder `in` is allowed. Beside it are secret.csv and `inner`. */
static int set_up_folders(void **state)
{
    assert_int_equal(harness_set_up(state), 0);
    Harness *harness = *state;
    assert_int_equal(mkdir(harness_path(harness, "in"), 0700), 0);
    assert_int_equal(mkdir(harness_path(harness, "in/parts"), 0700), 0);
    assert_int_equal(mkdir(harness_path(harness, "inner"), 0700), 0);
    harness_write_file(harness, "secret.csv", "k\n1\n");
    harness_write_file(harness, "in/open.csv", "k\n2\n");
    make_link(harness, "in/up", "..");
    make_link(harness, "in/secret", harness_path(harness, "secret.csv"));
    make_link(harness, "in/dangling", "../new.csv");
    make_link(harness, "in/loop", "loop");
    make_link(harness, "in/parts/k=1", "../../inner");
    make_link(harness, "in/parts/open", harness_path(harness, "in/parts/../open.csv"));
    harness_set(harness, "emit", "final");
    harness_execute(harness, "CREATE TABLE t (k INTEGER);"
                             "CREATE VIEW earlier AS SELECT k FROM 'secret.csv'");
    harness_set(harness, "allow_files", harness_path(harness, "in"));
    harness_set(harness, "allow_plugins", harness_path(harness, "in"));
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    (void)kind;
    return walk->level > 0 ? remove(path) : 0;
}

static int tear_down_folders(void **state)
{
    const Harness *harness = *state;
    return nftw(harness->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS) | harness_tear_down(state);
}

#define FOLDER_TEST(test) cmocka_unit_test_setup_teardown(test, set_up_folders, tear_down_folders)

static void assert_all_uses_refused(Harness *harness, const char *path)
{
    static const char *const uses[][2] = {
        {"SELECT * FROM '", "'"},
        {"CREATE VIEW v AS SELECT * FROM '", "'"},
        {"CREATE STREAM s (k INTEGER) FROM '", "'"},
        {"COPY t FROM '", "'"},
        {"COPY t TO '", "'"},
        {"CREATE SINK k TO '", "' AS SELECT * FROM t"},
        {"CREATE RULE r IF SELECT * FROM t THEN SEND TO '", "' WITH (partition_by = 'k')"},
        {"CREATE FUNCTION f(int) RETURNS int LANGUAGE C AS '", "', 'f'"},
    };
    for (size_t i = 0; i < sizeof uses / sizeof *uses; i++) {
        char sql[2 * HARNESS_PATH_BYTES];
        snprintf(sql, sizeof sql, "%s%s%s", uses[i][0], path, uses[i][1]);
        assert_refused(harness, weir_execute(harness->engine, sql, NULL), "42501",
                       strstr(sql, "FUNCTION") != NULL ? "--plugins DIR" : "--allow-files DIR");
    }
}

static void no_path_leads_out_of_the_allowed_folder(void **state)
{
    static const char *const paths[] = {
        "../secret.csv", "../missing.csv", "up/secret.csv", "up/missing/../in/open.csv", "secret",
        "dangling",      "loop",           "new/../up/new", "parts/../../secret.csv",    "../*.csv",
    };
    Harness *harness = *state;
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        assert_all_uses_refused(harness, paths[i]);
    }
    assert_all_uses_refused(harness, harness_path(harness, "inner/new.csv"));
    assert_int_not_equal(access(harness_path(harness, "new.csv"), F_OK), 0);

    static const char *const standard[] = {"SELECT * FROM stdin", "COPY t FROM '-'",
                                           "CREATE SINK k TO stdout AS SELECT * FROM t"};
    for (size_t i = 0; i < sizeof standard / sizeof *standard; i++) {
        harness_assert_error(harness, weir_execute(harness->engine, standard[i], NULL), "42501");
    }
    harness_execute(harness, "CREATE SINK p TO 'parts/rows.csv' WITH (partition_by = 'k')"
                             " AS SELECT * FROM t; INSERT INTO t VALUES (1)");
    assert_non_null(strstr(harness->incidents.text, "action"));
    assert_int_not_equal(access(harness_path(harness, "inner/rows.csv"), F_OK), 0);

    harness_set(harness, "allow_files", "");
    harness_set(harness, "allow_plugins", "");
    assert_all_uses_refused(harness, "open.csv");
}

static void paths_inside_and_earlier_definitions_work(void **state)
{
    Harness *harness = *state;
    char sql[2 * HARNESS_PATH_BYTES];
    snprintf(sql, sizeof sql, "COPY t FROM 'parts/open' (HEADER); COPY t TO '%s' (HEADER)",
             harness_path(harness, "in/./parts/../made.csv"));
    harness_execute(harness, sql);
    harness_execute(harness,
                    "SELECT sum(k) FROM (TABLE earlier UNION ALL SELECT k FROM 'made.csv')");
    harness_read_sources(harness);
    harness_assert_output(harness, "3\n");
    harness_assert_error(harness, weir_set(harness->engine, "allow_files", "no/such"), "58P01");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HARNESS_TEST(values_have_postgresqls_binary_forms),
        cmocka_unit_test(bad_binary_values_are_refused),
        HARNESS_TEST(rows_come_back_in_every_format),
        HARNESS_TEST(the_first_error_is_told_with_its_line),
        HARNESS_TEST(what_a_copy_holds_is_limited),
        HARNESS_TEST(mistakes_are_refused_with_a_cure),
        HARNESS_TEST(a_copy_is_part_of_its_transaction),
        HARNESS_TEST(the_table_may_change_while_a_copy_waits),
        HARNESS_TEST(a_subscription_keeps_going),
        HARNESS_TEST(each_allocation_may_fail),
        FOLDER_TEST(no_path_leads_out_of_the_allowed_folder),
        FOLDER_TEST(paths_inside_and_earlier_definitions_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
