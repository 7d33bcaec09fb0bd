#include "plan/recursion.h"

#include "expr/functions/quoting.h"
#include "plan/system.h"

enum {
    LEVEL_COUNT = 2,
};

static size_t count_mentions(const AstFrom *from, const char *name, const AstFrom **mention)
{
    if (from != NULL && from->kind == AST_FROM_JOIN) {
        return count_mentions(from->left, name, mention) +
               count_mentions(from->right, name, mention);
    }
    if (from == NULL || from->kind != AST_FROM_NAME || from->has_schema ||
        strcmp(from->name.text, name) != 0) {
        return 0;
    }
    *mention = from;
    return 1;
}

const AstFrom *find_recursion(const AstWith *with)
{
    const AstQuery *query = with->query;
    if (with->recursive_count == 0 || query->kind != AST_UNION || query->with_count > 0 ||
        query->order_count > 0 || query->limit != NULL || query->offset != NULL ||
        query->right->kind != AST_SELECT || query->right->with_count > 0) {
        return NULL;
    }
    const AstFrom *mention = NULL;
    return count_mentions(query->right->select.from, with->name.text, &mention) == 1 ? mention
                                                                                     : NULL;
}

/* Each level hides the one before it from all but its own step. SELECT 1 holds a query's place. */
static void write_levels(const AstWith *with, Buffer *text)
{
    for (int level = 0; level <= LEVEL_COUNT; level++) {
        if (level > 0) {
            buffer_append_text(text, with->query->is_all ? " UNION ALL (" : " UNION (");
        }
        buffer_append_text(text, "WITH ");
        append_quoted_name(text, with->name.text);
        buffer_append_text(text, " AS (SELECT 1) SELECT * FROM ");
        append_quoted_name(text, with->name.text);
    }
    /* A condition could move below the step's own, and fail on a row that those drop. */
    buffer_format(text,
                  " ORDER BY raise('%s', "
                  "'WITH RECURSIVE of more than %d levels is not supported yet') LIMIT 1",
                  SQLSTATE_NOT_SUPPORTED, LEVEL_COUNT);
    for (int level = 0; level < LEVEL_COUNT; level++) {
        buffer_append_byte(text, ')');
    }
}

const AstQuery *unroll_recursion(const AstWith *with, Arena *arena, Error *error)
{
    Buffer text;
    buffer_init(&text, arena->memory);
    write_levels(with, &text);
    const AstStatement *levels = system_text_parse(
        text.failed ? NULL : arena_copy_text(arena, text.bytes, text.length), arena, error);
    buffer_release(&text);
    if (levels == NULL) {
        return NULL;
    }
    for (AstQuery *level = levels->query; level != NULL; level = level->right) {
        level->with[0].query = level == levels->query ? with->query->left : with->query->right;
        level->with[0].column_aliases = with->column_aliases;
    }
    return levels->query;
}

bool refuse_recursion_at(AstName name, Error *error)
{
    error_at(error, name.place, SQLSTATE_NOT_SUPPORTED,
             "a query of WITH RECURSIVE that names itself or a later one is not supported yet");
    return error_hint(error, "write one query for each level, each after those that it reads");
}
