#include "engine/statements/statement.h"

#include "base/hash.h"
#include "sql/lexer.h"

bool statement_creates(const AstStatement *statement)
{
    return statement->kind >= AST_CREATE_INPUT && statement->kind <= AST_CREATE_RULE;
}

static uint64_t hash_token(uint64_t hash, Token token)
{
    if (token.kind != TOKEN_WORD) {
        return hash_word(hash_bytes(hash, token.start, token.length), 0);
    }
    for (size_t i = 0; i < token.length; i++) {
        hash = hash_word(hash, (unsigned char)ascii_lower(token.start[i]));
    }
    return hash_word(hash, 1);
}

static bool is_final_reset(Token token, const char *end)
{
    Token second = token_scan(token_end(token), end);
    return token_is(token, "WITH") && token_is(second, "RESET") &&
           token_scan(token_end(second), end).kind == TOKEN_END;
}

uint64_t statement_key_without(const AstStatement *statement, size_t start, size_t end)
{
    const char *text = statement->place.script->bytes;
    const char *last = text + statement->end;
    bool is_named = statement_creates(statement) && statement->name.text != NULL;
    size_t first = is_named ? statement->name.place.offset : statement->place.offset;
    uint64_t hash = is_named ? created_kind(statement) : 0;
    Token token = token_scan(text + first, last);
    for (; token.kind > TOKEN_INVALID && !is_final_reset(token, last);
         token = token_scan(token_end(token), last)) {
        bool is_left_out = token.start >= text + start && token.start < text + end;
        hash = is_left_out ? hash : hash_token(hash, token);
    }
    return hash;
}

uint64_t statement_key(const AstStatement *statement)
{
    return statement_key_without(statement, 0, 0);
}
