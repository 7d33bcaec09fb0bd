#include "support/parsing.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

void parsing_open(Parsing *parsing, const char *sql, size_t length)
{
    char *bytes = malloc(length > 0 ? length : 1);
    assert_non_null(bytes);
    memcpy(bytes, sql, length);
    *parsing = (Parsing){.script = {"test", bytes, length, 1}};
    memory_init_root(&parsing->memory, allocator_of_system());
    arena_init(&parsing->arena, &parsing->memory);
}

bool parsing_next(Parsing *parsing)
{
    return sql_parse_statement(&parsing->script, &parsing->offset, &parsing->arena,
                               &parsing->statement, &parsing->error);
}

void parsing_accept(Parsing *parsing, const char *sql)
{
    parsing_open(parsing, sql, strlen(sql));
    if (!parsing_next(parsing)) {
        fail_msg("%.200s: %s", sql, parsing->error.message);
    }
}

void parsing_close(Parsing *parsing)
{
    arena_release(&parsing->arena);
    assert_int_equal(memory_used_bytes(&parsing->memory), 0);
    free((char *)parsing->script.bytes);
}
