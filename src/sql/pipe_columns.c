/* The steps that choose, add or change columns: SELECT, EXTEND, SET, DROP, RENAME and AS. */
#include "sql/pipe.h"

#include "sql/node.h"

static bool parse_items(Pipe *pipe)
{
    Parser *parser = pipe->parser;
    AstSelect *select = &pipe->query->select;
    const WrittenWindow *mark = parser->unresolved_windows;
    WrittenWindow *windows = NULL;
    return parse_select_items(parser, &select->items, &select->item_count) &&
           parse_window_clause(parser, &windows) && resolve_windows(parser, mark, windows);
}

bool parse_select_step(Pipe *pipe)
{
    if (!pipe_begin_step(pipe, AST_STEP_SELECT) ||
        !parse_quantifier(pipe->parser, &pipe->query->select)) {
        return false;
    }
    pipe->query->step.keeps_order &= !pipe->query->select.is_distinct;
    return parse_items(pipe);
}

bool parse_extend_step(Pipe *pipe)
{
    return pipe_begin_step(pipe, AST_STEP_EXTEND) && parse_items(pipe);
}

static bool parse_assignment(Pipe *pipe)
{
    AstName column;
    return parser_take_name(pipe->parser, "a column name", &column) &&
           parser_expect(pipe->parser, "=") &&
           pipe_add_item(pipe, parse_expression(pipe->parser), column);
}

static AstExpr *parse_plain_column(Parser *parser)
{
    AstName name;
    return parser_take_name(parser, "a column name", &name)
               ? node_leaf(parser, AST_COLUMN, name.place, name.text)
               : NULL;
}

static bool parse_dropped(Pipe *pipe)
{
    return pipe_add_item(pipe, parse_plain_column(pipe->parser), (AstName){0});
}

static bool parse_renamed(Pipe *pipe)
{
    AstExpr *column = parse_plain_column(pipe->parser);
    AstName name;
    parser_accept(pipe->parser, "AS");
    return column != NULL && parser_take_name(pipe->parser, "its new name", &name) &&
           pipe_add_item(pipe, column, name);
}

static bool parse_edits(Pipe *pipe, AstStepKind kind, bool (*parse_edit)(Pipe *pipe))
{
    bool is_sound = pipe_begin_step(pipe, kind) && parse_edit(pipe);
    while (is_sound && parser_accept(pipe->parser, ",")) {
        is_sound = parse_edit(pipe);
    }
    return is_sound;
}

bool parse_set_step(Pipe *pipe)
{
    return parse_edits(pipe, AST_STEP_SET, parse_assignment);
}

bool parse_drop_step(Pipe *pipe)
{
    return parse_edits(pipe, AST_STEP_DROP, parse_dropped);
}

bool parse_rename_step(Pipe *pipe)
{
    return parse_edits(pipe, AST_STEP_RENAME, parse_renamed);
}

bool parse_as_step(Pipe *pipe)
{
    return pipe_begin_step(pipe, AST_STEP_AS) &&
           parser_take_name(pipe->parser, "an alias", &pipe->query->step.alias);
}
