/* The input is a script, whose statements are parsed. */
#include "fuzz/fuzz.h"
#include "fuzz/sandbox.h"
#include "sql/parser.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Memory memory;
    Arena arena;
    memory_init_root(&memory, allocator_of_system());
    arena_init(&arena, &memory);

    Script script = {"input", (const char *)data, size, .first_line = 1};
    size_t offset = 0;
    AstStatement *statement;
    Error error = {0};
    bool is_parsed;
    do {
        is_parsed = sql_parse_statement(&script, &offset, &arena, &statement, &error);
    } while (is_parsed && statement != NULL);
    require(is_parsed || error.message[0] != '\0', "an error with a message");

    arena_release(&arena);
    return 0;
}
