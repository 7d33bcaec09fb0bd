/* The input is a script. Its statements run, failed or not, on a small catalog and with no files.
 */
#include "fuzz/fuzz.h"
#include "fuzz/sandbox.h"
#include "sql/parser.h"

static const char BEFORE[] =
    "CREATE STREAM events (t BIGINT, k TEXT, v INTEGER) TIME BY t LATENESS 1 RETAIN 10;"
    "CREATE TABLE names (k TEXT PRIMARY KEY, name TEXT);"
    "CREATE MATERIALIZED VIEW totals AS SELECT k, sum(v) AS total FROM events GROUP BY k;"
    "INSERT INTO names VALUES ('a', 'a name that is not inlined'), ('b', NULL);"
    "INSERT INTO events VALUES (1, 'a', 10), (3, 'b', NULL), (2, 'a', 30), (5, 'c', -1)";

static const char AFTER[] = "INSERT INTO events VALUES (6, 'a', 2147483647), (9, NULL, 0);"
                            "UPDATE names SET name = k";

/* The parser sees the input itself, so that ASan notices a read past its end. */
static void run_statements(Sandbox *sandbox, const Script *script, Arena *arena)
{
    size_t offset = 0;
    bool is_last = false;
    while (!is_last) {
        size_t start = offset;
        AstStatement *statement;
        Error error = {0};
        is_last = !sql_parse_statement(script, &offset, arena, &statement, &error) || !statement;

        size_t end = is_last ? script->length : offset;
        const char *sql = arena_copy_text(arena, script->bytes + start, end - start);
        require(sql != NULL, "memory for a statement");
        sandbox_execute(sandbox, sql);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Memory memory;
    Arena arena;
    memory_init_root(&memory, allocator_of_system());
    arena_init(&arena, &memory);

    Sandbox sandbox;
    sandbox_open(&sandbox);
    sandbox_forbid_files(&sandbox);
    require(sandbox_execute(&sandbox, BEFORE), "a catalog");

    run_statements(&sandbox, &(Script){"input", (const char *)data, size, .first_line = 1}, &arena);
    sandbox_execute(&sandbox, AFTER);
    sandbox.now_ns += INT64_C(3000000000);
    sandbox_check(&sandbox, weir_poll(sandbox.engine, 0));
    sandbox_check(&sandbox, weir_finish(sandbox.engine));

    sandbox_close(&sandbox);
    arena_release(&arena);
    return 0;
}
