/*
 * What may follow an item of FROM, in any order:
 *
 *   [AS] alias [(columns)]
 *   [window]
 *   (mode), or ((columns) mode, ...)
 *   FOR SYSTEM_TIME AS OF time
 *   TABLESAMPLE BERNOULLI (percent) [REPEATABLE (seed)]
 */
#include "sql/grammar.h"

#include <string.h>

#include "sql/mistakes.h"
#include "sql/unsupported.h"

enum {
    MOST_COLUMN_MODES = 1600, /* PostgreSQL's most columns; it bounds the search for a repeat */
};

static bool accept_mode(Parser *parser, AstMode *mode)
{
    static const char *const phrases[] = {
        [AST_RETROACTIVE] = "RETROACTIVE",
        [AST_ACTUAL] = "ACTUAL",
        [AST_ORIGINAL] = "ORIGINAL",
        [AST_ORIGINAL_RESTART] = "ORIGINAL RESTART",
    };
    for (*mode = AST_ORIGINAL_RESTART; *mode != AST_NO_MODE; (*mode)--) {
        if (parser_accept(parser, phrases[*mode])) {
            return true;
        }
    }
    return false;
}

/* Looks far enough to tell modes from a function's arguments, and from an alias's columns. */
bool parser_at_modes(const Parser *parser)
{
    Parser ahead = *parser;
    AstMode mode;
    if (!parser_accept(&ahead, "( ( name")) {
        return parser_accept(&ahead, "(") && accept_mode(&ahead, &mode) && parser_at(&ahead, ")");
    }
    while (parser_at(&ahead, ", name")) {
        parser_accept(&ahead, ", name");
    }
    return parser_accept(&ahead, ")") &&
           (accept_mode(&ahead, &mode) || parser_at(&ahead, "name )") ||
            parser_at(&ahead, "name ,"));
}

static bool parse_mode(Parser *parser, AstMode *mode)
{
    return accept_mode(parser, mode) ||
           parser_expected(parser, "RETROACTIVE, ACTUAL, ORIGINAL or ORIGINAL RESTART");
}

static bool add_column_mode(Parser *parser, AstModes *modes, AstColumnMode added)
{
    AstName name = added.column;
    if (modes->column_count == MOST_COLUMN_MODES) {
        error_at(parser->error, name.place, SQLSTATE_TOO_COMPLEX,
                 "at most %d columns can have a mode", MOST_COLUMN_MODES);
        return parser_hint(parser, "give one mode to the whole table");
    }
    for (size_t i = 0; i < modes->column_count; i++) {
        if (strcmp(modes->columns[i].column.text, name.text) == 0) {
            error_at(parser->error, name.place, SQLSTATE_SYNTAX_ERROR,
                     "column \"%s\" already has a mode",
                     excerpt_of(name.text, strlen(name.text)).text);
            return parser_hint(parser, "list each column once");
        }
    }
    return arena_append(parser->arena, &modes->columns, &modes->column_count, &added, sizeof added);
}

static bool parse_column_modes(Parser *parser, AstModes *modes)
{
    do {
        AstNames names = {0};
        AstMode mode;
        if (!parser_take_column_names(parser, &names) || !parse_mode(parser, &mode)) {
            return false;
        }
        for (size_t i = 0; i < names.count; i++) {
            if (!add_column_mode(parser, modes, (AstColumnMode){names.items[i], mode})) {
                return false;
            }
        }
    } while (parser_accept(parser, ","));
    return parser_end_list(parser);
}

static bool parse_written_modes(Parser *parser, AstModes *modes)
{
    if (parser_at(parser, "FOR")) {
        modes->mode = AST_ACTUAL;
        modes->as_of =
            parser_expect(parser, "FOR SYSTEM_TIME AS OF") ? parse_expression(parser) : NULL;
        return modes->as_of != NULL ||
               parser_hint(parser, "the form is: s JOIN t FOR SYSTEM_TIME AS OF s.ts ON ...");
    }
    parser_advance(parser);
    bool is_sound = parser_at(parser, "(")
                        ? parse_column_modes(parser, modes)
                        : parse_mode(parser, &modes->mode) && parser_expect(parser, ")");
    return is_sound ||
           parser_hint(parser, "the forms are: t(ACTUAL), and t((a, b) RETROACTIVE, (c) ORIGINAL)");
}

static bool parse_modes(Parser *parser, AstFrom *from)
{
    if (from->kind != AST_FROM_NAME && from->kind != AST_FROM_QUERY) {
        return parser_fail(parser, "only a table, a view or a subquery takes a mode",
                           "put the mode after the table's name: prices(ACTUAL)");
    }
    if (from->modes != NULL) {
        return parser_fail(parser, "this table already has a mode",
                           "keep one; FOR SYSTEM_TIME AS OF is the mode ACTUAL");
    }
    AstModes modes = {.place = parser_place(parser)};
    if (!parse_written_modes(parser, &modes)) {
        return false;
    }
    from->modes = arena_copy(parser->arena, &modes, sizeof modes);
    return from->modes != NULL;
}

static bool parse_argument(Parser *parser, AstExpr **argument)
{
    *argument = parser_expect(parser, "(") ? parse_expression(parser) : NULL;
    return *argument != NULL && (parser_accept(parser, "PERCENT )") || parser_expect(parser, ")"));
}

AstSample *parse_sample(Parser *parser)
{
    AstSample sample = {.place = parser_place(parser)};
    parser_advance(parser);
    if (parser_at(parser, "name (") && !parser_at(parser, "BERNOULLI")) {
        report_unsupported(parser, "a way of sampling other than BERNOULLI",
                           "write TABLESAMPLE BERNOULLI (percent)");
        return NULL;
    }
    if (!parser_expect(parser, "BERNOULLI") || !parse_argument(parser, &sample.percent) ||
        (parser_accept(parser, "REPEATABLE") && !parse_argument(parser, &sample.seed))) {
        parser_hint(parser, "the form is: TABLESAMPLE BERNOULLI (percent) [REPEATABLE (seed)]");
        return NULL;
    }
    return arena_copy(parser->arena, &sample, sizeof sample);
}

static bool parse_own_sample(Parser *parser, AstFrom *from)
{
    if (from->sample != NULL) {
        return parser_fail(parser, "a stream takes only one TABLESAMPLE",
                           "multiply the two shares");
    }
    from->sample = parse_sample(parser);
    return from->sample != NULL;
}

static bool parse_own_window(Parser *parser, AstFrom *from)
{
    if (from->window != NULL) {
        return parser_fail(parser, "a stream takes only one window",
                           "one window can have both limits: [ROWS 10 RANGE 1 HOUR]");
    }
    from->window = parse_window(parser);
    return from->window != NULL;
}

static bool parse_alias(Parser *parser, AstFrom *from)
{
    parser_accept(parser, "AS");
    bool is_function = from->kind == AST_FROM_FUNCTION;
    if (is_function &&
        (parser_at(parser, "( name name") || parser_at(parser, "name ( name name"))) {
        return report_unsupported(
            parser, "a column definition list",
            "give only names, as in f(x) AS t (a), and cast in the select list");
    }
    if (!parser_take_name(parser, "an alias", &from->alias)) {
        return false;
    }
    /* What cannot change takes no mode, so there (actual) names a column, as in PostgreSQL. */
    bool is_fixed =
        is_function || (from->kind == AST_FROM_QUERY && from->query->kind == AST_VALUES);
    if (!parser_at(parser, "(") || (!is_fixed && parser_at_modes(parser))) {
        return true;
    }
    return refuse_window_without_brackets(parser) &&
           parser_take_column_names(parser, &from->column_aliases);
}

typedef bool (*SuffixRule)(Parser *parser, AstFrom *from);

static SuffixRule suffix_at(const Parser *parser)
{
    if (parser_at(parser, "[")) {
        return parse_own_window;
    }
    if (parser_at(parser, "FOR SYSTEM_TIME") || parser_at_modes(parser)) {
        return parse_modes;
    }
    if (parser_at(parser, "TABLESAMPLE")) {
        return parse_own_sample;
    }
    return parser_at(parser, "AS") || parser_at_alias(parser) ? parse_alias : NULL;
}

bool parser_at_from_suffix(const Parser *parser)
{
    return suffix_at(parser) != NULL;
}

bool parse_from_suffixes(Parser *parser, AstFrom *from)
{
    while (refuse_window_without_brackets(parser) && refuse_unsupported(parser, AT_CLAUSE)) {
        SuffixRule parse = suffix_at(parser);
        if (parse == NULL || (parse == parse_alias && from->alias.text != NULL)) {
            return true;
        }
        if (!parse(parser, from)) {
            return false;
        }
    }
    return false;
}
