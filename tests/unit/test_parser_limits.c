/* The parser on text that is deep, long or damaged, and with too little memory. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/buffer.h"
#include "support/parsing.h"
#include "support/sweep.h"

/* `head`, then `opening` and later `closing` many times over, with `middle` between them. */
typedef struct Shape {
    const char *head;
    const char *opening;
    const char *middle;
    const char *closing;
} Shape;

static const char sample[] =
    "WITH w (a) AS (VALUES (-1, E'\\u00e9\\x41', $t$x$t$), (+2.5e1, 'a'\n'b', $1)) /* /**/ */ "
    "SELECT ISTREAM(DISTINCT t.*, \"A\" b, CASE a WHEN 1 THEN count(*) END, trim('x' FROM a), "
    "substring(a FOR 2), position(a IN b), extract(day FROM current_date), ~a::numeric(5, 2)) "
    "FROM ((TABLE 'f.csv') INTERSECT SELECT 1) [PARTITION BY k ROWS 2 SLIDE 1 RANGE 1.5h] t (x), "
    "(u [RANGE INTERVAL '1' DAY SLIDE 5] JOIN v USING (k)) j JOIN RSTREAM(SELECT 1) ON a || b "
    "WHERE a NOT BETWEEN SYMMETRIC 1 AND 2 OR b IN (1) AND c LIKE d ESCAPE e IS NOT TRUE "
    "GROUP BY a AT TIME ZONE 'UTC' HAVING NOT a UNION ALL (SELECT 1 ORDER BY 1) ORDER BY 1 DESC;"
    "CREATE TABLE t (k INT PRIMARY KEY, v CHAR(2) NOT NULL) TIME BY k IN SECONDS SLACK 1 PER (v) "
    "IDLE TIMEOUT 1 MINUTE FROM stdin WITH (a = 'b'); CREATE STREAM s (WATERMARK FOR t AS t - 1);"
    "CREATE VIEW v (a) AS (SELECT 1 ORDER BY 1) ORDER BY 1; INSERT INTO t (k) VALUES (NULL);"
    "INSERT INTO t DEFAULT VALUES ON CONFLICT (k) DO UPDATE SET (a) = (DEFAULT) RETURNING a[:1];"
    "WITH w AS (TABLE t) UPDATE t SET a = ARRAY[1] FROM f(b), SESSION(s PARTITION BY k, t, 1);"
    "SELECT DISTINCT ON (a) f(a) FILTER (WHERE a IN (TABLE t)) OVER (w RANGE 1s PRECEDING), "
    "(a, b) OVERLAPS ROW(c, d), a SIMILAR TO b, a < ALL (b), EXISTS (TABLE t) FROM TICK(1) "
    "GROUP BY a, CUBE (b), GROUPING SETS (ROLLUP (c), ()) WINDOW w AS (ORDER BY a) "
    "FETCH FIRST ROW ONLY REFRESH EVERY 1 EMIT ON WINDOW CLOSE; DROP FUNCTION f(INT);"
    "CREATE FUNCTION f(a INT) RETURNS TEXT LANGUAGE 'sql' AS 'SELECT ''a'''; BEGIN;"
    "CREATE INDEX ON t (a); CREATE TABLE t (a INT DEFAULT 1, b AS a); DELETE FROM t USING u;"
    "HEARTBEAT s AT 1; EXPLAIN SUBSCRIBE v -- the end";

static Error parse_shape(Shape shape, size_t count)
{
    Memory memory;
    Buffer sql;
    memory_init_root(&memory, allocator_of_system());
    buffer_init(&sql, &memory);
    buffer_append_text(&sql, shape.head);
    for (size_t i = 0; i < count; i++) {
        buffer_append_text(&sql, shape.opening);
    }
    buffer_append_text(&sql, shape.middle);
    for (size_t i = 0; i < count; i++) {
        buffer_append_text(&sql, shape.closing);
    }
    Parsing parsing;
    parsing_open(&parsing, sql.bytes, sql.length);
    bool is_accepted = parsing_next(&parsing);
    assert_int_equal(is_accepted, !error_is_set(&parsing.error));
    parsing_close(&parsing);
    buffer_release(&sql);
    return parsing.error;
}

static void assert_outcome(Shape shape, size_t count, const char *code)
{
    Error error = parse_shape(shape, count);
    if (strcmp(error.code, code) != 0) {
        fail_msg("%zu of \"%s%s\": got \"%s\"", count, shape.opening, shape.closing, error.message);
    }
}

static void depth_is_bounded(void **state)
{
    (void)state;
    static const Shape shapes[] = {
        {"SELECT ", "(", "1", ")"},
        {"SELECT ", "f(", "1", ")"},
        {"SELECT ", "NOT ", "a", ""},
        {"SELECT ", "-+", "a", ""},
        {"SELECT ", "CASE WHEN a THEN ", "1", " END"},
        {"SELECT ", "", "1", " + 1"},
        {"SELECT ", "", "1", "::int"},
        {"", "(", "SELECT 1", ")"},
        {"", "ISTREAM(", "SELECT 1", ")"},
        {"", "WITH w AS (", "SELECT 1", ") SELECT 1"},
        {"", "SELECT * FROM (", "SELECT 1", ")"},
        {"", "SELECT 1 UNION (", "SELECT 1", ")"},
        {"SELECT * FROM ", "(", "SELECT 1", ")"},
        {"SELECT * FROM ", "", "t", ", t"},
        {"SELECT * FROM ", "", "t", " JOIN t ON a = b"},
        {"SELECT * FROM ", "t JOIN ", "t", " ON a"},
        {"SELECT * FROM ", "", "t", " LEFT JOIN t ON a"},
        {"SELECT * FROM ", "TUMBLE((SELECT * FROM ", "t", "), t, 1)"},
        {"SELECT ", "(SELECT ", "1", ")"},
        {"SELECT ", "EXISTS (SELECT ", "1", ")"},
        {"SELECT ", "a IN (SELECT ", "1", ")"},
        {"SELECT ", "(SELECT 1 LIMIT ", "1", ")"},
        {"SELECT ", "ARRAY[", "1", "]"},
        {"SELECT ", "(1, ", "1", ")"},
        {"SELECT ", "", "a", "[1]"},
        {"SELECT ", "f() OVER (ORDER BY ", "1", ")"},
        {"SELECT ", "f() FILTER (WHERE ", "a", ")"},
        {"SELECT 1 GROUP BY ", "GROUPING SETS (", "a", ")"},
        {"DELETE FROM t USING ", "", "u", ", u"},
        {"CREATE TABLE t (a INT DEFAULT ", "1 + ", "1)", ""},
        {"CREATE FUNCTION f() RETURNS INT LANGUAGE SQL AS 'SELECT ", "1 + ", "1'", ""},
    };
    for (size_t i = 0; i < sizeof shapes / sizeof shapes[0]; i++) {
        assert_outcome(shapes[i], 64, "");
        assert_outcome(shapes[i], SQL_MAX_DEPTH, SQLSTATE_TOO_COMPLEX);
        assert_outcome(shapes[i], 20000, SQLSTATE_TOO_COMPLEX);
    }
}

static void the_depths_of_chains_add_up(void **state)
{
    (void)state;
    Shape sum = {"SELECT ", "", "1", " + 1"};
    assert_outcome(sum, SQL_MAX_DEPTH - 2, "");
    assert_outcome(sum, SQL_MAX_DEPTH - 1, SQLSTATE_TOO_COMPLEX);
    assert_outcome((Shape){"SELECT ", "(", "1", " + 1 + 1 + 1)"}, 80, SQLSTATE_TOO_COMPLEX);
}

static void set_operations_have_a_limit_of_their_own(void **state)
{
    (void)state;
    static const Shape shapes[] = {
        {"", "", "SELECT 1", " UNION SELECT 1"},
        {"", "", "SELECT 1", " INTERSECT SELECT 1"},
    };
    for (size_t i = 0; i < sizeof shapes / sizeof shapes[0]; i++) {
        assert_outcome(shapes[i], SQL_MAX_SET_OPERATIONS, "");
        assert_outcome(shapes[i], SQL_MAX_SET_OPERATIONS + 1, SQLSTATE_TOO_COMPLEX);
    }
    Shape both = {"", "SELECT 1 INTERSECT ", "SELECT 1", " UNION SELECT 1"};
    assert_outcome(both, SQL_MAX_SET_OPERATIONS / 2 + 1, SQLSTATE_TOO_COMPLEX);
}

static void shared_operands_cannot_multiply(void **state)
{
    (void)state;
    Shape shape = {"SELECT ", "(", "a", " BETWEEN SYMMETRIC b AND c)"};
    assert_outcome(shape, 3, "");
    assert_outcome(shape, 60, SQLSTATE_TOO_COMPLEX);
}

static void named_windows_cannot_multiply(void **state)
{
    (void)state;
    Shape shape = {"SELECT ", "(SELECT f() OVER w, f() OVER w WINDOW w AS (ORDER BY ", "a", "))"};
    assert_outcome(shape, 3, "");
    assert_outcome(shape, 40, SQLSTATE_TOO_COMPLEX);
}

static void grouping_sets_are_bounded(void **state)
{
    (void)state;
    static const Shape doublings[] = {
        {"SELECT 1 GROUP BY CUBE (", "a, ", "a)", ""},
        {"SELECT 1 GROUP BY ", "ROLLUP (a), ", "ROLLUP (a)", ""},
    };
    for (size_t i = 0; i < sizeof doublings / sizeof doublings[0]; i++) {
        assert_outcome(doublings[i], 11, "");
        assert_outcome(doublings[i], 12, SQLSTATE_TOO_COMPLEX);
        assert_outcome(doublings[i], 100, SQLSTATE_TOO_COMPLEX);
    }
    Shape listed = {"SELECT 1 GROUP BY GROUPING SETS (", "(), ", "())", ""};
    assert_outcome(listed, 4095, "");
    assert_outcome(listed, 4096, SQLSTATE_TOO_COMPLEX);
    assert_outcome((Shape){"SELECT 1 GROUP BY ", "a, ", "CUBE (a)", ""}, 2000,
                   SQLSTATE_TOO_COMPLEX);
}

static void a_function_has_a_bounded_number_of_parameters(void **state)
{
    (void)state;
    Shape shape = {"CREATE FUNCTION f(", "INT, ", "INT) RETURNS INT RETURN 1", ""};
    assert_outcome(shape, 99, "");
    assert_outcome(shape, 100, SQLSTATE_TOO_MANY_ARGUMENTS);
}

static void lists_may_be_long(void **state)
{
    (void)state;
    assert_outcome((Shape){"SELECT a IN (", "1, ", "1)", ""}, 10000, "");
    assert_outcome((Shape){"VALUES ", "(1, 'a'), ", "(1, 'a')", ""}, 10000, "");
    assert_outcome((Shape){"SELECT ", "a AND ", "a", " OR b = 1"}, 10000, "");
}

static bool parse_all(Parsing *parsing)
{
    while (parsing_next(parsing)) {
        if (parsing->statement == NULL) {
            return true;
        }
    }
    return false;
}

/* The arena fails at the allocation that crosses the end of its only block. */
static void *refuse_to_grow(void *context, void *block, size_t size)
{
    Allocator *system = context;
    return size == 0 ? system->resize(system->context, block, size) : NULL;
}

static void each_allocation_may_fail(void **state)
{
    (void)state;
    const size_t block_bytes = 1 << 17;
    Allocator system = allocator_of_system();
    bool is_parsed = false;
    size_t room = 0;
    for (; !is_parsed; room += 16 * sweep_stride()) {
        Parsing parsing;
        assert_true(room < block_bytes);
        parsing_open(&parsing, sample, strlen(sample));
        assert_non_null(arena_allocate(&parsing.arena, block_bytes));
        arena_clear(&parsing.arena);
        assert_non_null(arena_allocate(&parsing.arena, block_bytes - room));
        parsing.memory.allocator = (Allocator){refuse_to_grow, &system};

        is_parsed = parse_all(&parsing);
        assert_string_equal(parsing.error.message, "");
        parsing_close(&parsing);
    }
    assert_true(room > 10000);
}

static void assert_parsed_or_explained(const char *sql, size_t length)
{
    Parsing parsing;
    parsing_open(&parsing, sql, length);
    if (!parse_all(&parsing) && (parsing.error.line == 0 || parsing.error.hint[0] == '\0')) {
        fail_msg("%.*s: \"%s\" lacks a place or a hint", (int)length, sql, parsing.error.message);
    }
    parsing_close(&parsing);
}

static void damage_each_byte(const char *statement, size_t length)
{
    static const char intruders[] = "'\"$\\(),;[.*- x0\xFF";
    for (size_t i = 0; i < length; i++) {
        char damaged[sizeof sample];
        memcpy(damaged, statement, length);
        assert_parsed_or_explained(damaged, i);
        for (size_t j = i % 4; j < sizeof intruders; j += 4) {
            damaged[i] = intruders[j];
            assert_parsed_or_explained(damaged, length);
        }
    }
}

static void damaged_text_is_always_explained(void **state)
{
    (void)state;
    for (const char *statement = sample; *statement != '\0';) {
        size_t length = strcspn(statement, ";");
        length += strspn(statement + length, ";");
        damage_each_byte(statement, length);
        statement += length;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(depth_is_bounded),
        cmocka_unit_test(the_depths_of_chains_add_up),
        cmocka_unit_test(set_operations_have_a_limit_of_their_own),
        cmocka_unit_test(shared_operands_cannot_multiply),
        cmocka_unit_test(named_windows_cannot_multiply),
        cmocka_unit_test(grouping_sets_are_bounded),
        cmocka_unit_test(a_function_has_a_bounded_number_of_parameters),
        cmocka_unit_test(lists_may_be_long),
        cmocka_unit_test(each_allocation_may_fail),
        cmocka_unit_test(damaged_text_is_always_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
