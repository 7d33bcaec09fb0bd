/* weir_definitions: the statement that made each object, without what may be secret. */
#include "engine/system/tables.h"

#include "expr/functions/quoting.h"
#include "sql/lexer.h"

typedef struct Shown {
    Buffer text;
    Arena *arena;
    bool is_whole; /* nothing but comments has been left out */
} Shown;

static Token skip_options(Token token, const char *end)
{
    while (token.kind != TOKEN_END && token.kind != TOKEN_INVALID && !token_is(token, ")")) {
        token = token_scan(token_end(token), end);
    }
    return token;
}

/* It goes by the string's value, so that no way of quoting gets a password past it. */
static bool write_string(Shown *shown, Token token)
{
    Error ignored = {0};
    const char *value = token_text(token, shown->arena, &ignored);
    const char *masked;
    if (value == NULL || !hide_secrets(value, shown->arena, &masked)) {
        return false;
    }
    if (strcmp(masked, value) == 0) {
        buffer_append(&shown->text, token.start, token.length);
    } else {
        append_quoted_literal(&shown->text, masked);
        shown->is_whole = false;
    }
    return true;
}

/* Comments are left out too, since one may hold an earlier URI. */
static void write_gap(Buffer *text, const char *start, const char *end)
{
    const char *spaces = end;
    while (spaces > start && ascii_is_space(spaces[-1])) {
        spaces--;
    }
    buffer_append_text(text, spaces == end && start < end ? " " : "");
    buffer_append(text, spaces, (size_t)(end - spaces));
}

/* After WITH, a parenthesis can only open a list of options: a named subquery has its name first.
 */
static bool write_without_secrets(Shown *shown, const char *start, const char *end)
{
    Buffer *text = &shown->text;
    Token token = token_scan(start, end);
    Token last = {TOKEN_END, token.start, .length = 0};
    bool is_done = true;
    while (is_done && token.kind != TOKEN_END && token.kind != TOKEN_INVALID) {
        write_gap(text, token_end(last), token.start);
        if (token_is(last, "WITH") && token_is(token, "(")) {
            buffer_append_text(text, "(...)");
            token = skip_options(token, end);
            shown->is_whole = false;
        } else if (token.kind == TOKEN_STRING) {
            is_done = write_string(shown, token);
        } else {
            buffer_append(text, token.start, token.length);
        }
        last = token;
        token = token_scan(token_end(token), end);
    }
    return is_done;
}

/* NULL if memory ran out. */
static const char *show_text(SystemRows *rows, const char *start, const char *end, bool *is_whole)
{
    Shown shown = {.arena = rows->arena, .is_whole = true};
    buffer_init(&shown.text, &rows->engine->memory);
    bool is_done = write_without_secrets(&shown, start, end);
    const char *text = take_text(&shown.text, rows->arena);
    *is_whole = shown.is_whole;
    return is_done ? text : NULL;
}

/* With a part of it masked, it would be another query. */
static bool show_query(SystemRows *rows, const Definition *definition, const char **text)
{
    *text = NULL;
    if (definition->kind == AST_OBJECT_INDEX || definition_reference(definition).is_function) {
        return true;
    }
    const AstStatement *statement = definition_parse(definition, rows->arena, &rows->engine->error);
    if (statement == NULL) {
        return false;
    }
    const char *bytes = definition->script.bytes;
    bool is_whole;
    const char *shown =
        show_text(rows, bytes + statement->query_start, bytes + statement->query_end, &is_whole);
    *text = is_whole ? shown : NULL;
    return shown != NULL;
}

static bool add_definition(SystemRows *rows, const char *name, AstObjectKind kind,
                           const Definition *definition, const char *query)
{
    const Script *script = &definition->script;
    bool is_whole;
    const char *shown = show_text(rows, script->bytes + definition->offset,
                                  script->bytes + script->length, &is_whole);
    Value row[] = {value_of_text(name), value_of_text(object_kind_name(kind)), value_of_text(shown),
                   value_of_text(query)};
    return shown != NULL && system_add_row(rows, row, sizeof row / sizeof *row);
}

static bool fill_definitions(SystemRows *rows)
{
    const Catalog *catalog = &rows->engine->catalog;
    bool is_done = true;
    for (size_t i = 0; is_done && i < catalog->input_count; i++) {
        const Input *input = input_of(catalog->inputs[i]);
        AstObjectKind kind = input->schema.is_table ? AST_OBJECT_TABLE : AST_OBJECT_STREAM;
        is_done = input->declaration == NULL || input->schema.is_file ||
                  add_definition(rows, input->schema.name, kind, input->declaration, NULL);
    }
    for (size_t i = 0; is_done && i < catalog->definition_count; i++) {
        const Definition *definition = catalog->definitions[i];
        const char *query;
        is_done = show_query(rows, definition, &query) &&
                  add_definition(rows, definition->name, definition->kind, definition, query);
        arena_clear(rows->arena);
    }
    return is_done;
}

const SystemRelation DEFINITION_TABLES[] = {
    {"pg_catalog.weir_definitions", .columns = "name text, kind text, definition text, query text",
     .fill = fill_definitions},
    {0},
};
