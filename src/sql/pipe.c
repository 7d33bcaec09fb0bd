/*
 * Pipes: query |> step |> step ...
 *
 * Each step becomes a query that reads the one before it. Where a clause of that one is still free,
 * the step fills it instead, so FROM s |> WHERE c |> AGGREGATE a is the SELECT that it stands for.
 */
#include "sql/pipe.h"

#include "sql/node.h"
#include "sql/unsupported.h"

/* Whether the query is so far only FROM and WHERE. */
static bool is_open(const Pipe *pipe)
{
    const AstQuery *query = pipe->query;
    return query->step.kind == AST_STEP_ROWS && query->step.key_count == pipe->key_count &&
           !query->select.is_distinct && query->with_count == 0 && query->order_count == 0 &&
           query->limit == NULL && query->offset == NULL;
}

static bool is_only_from(const Pipe *pipe)
{
    return is_open(pipe) && pipe->query->select.where == NULL;
}

/* Starts a query over the steps so far. */
static bool add_level(Pipe *pipe, AstStepKind kind)
{
    AstQuery *before = pipe->query;
    AstFrom *from = node_from(pipe->parser, AST_FROM_STEPS, pipe->place);
    pipe->query = node_query(pipe->parser, AST_SELECT, pipe->place);
    if (from == NULL || pipe->query == NULL) {
        return false;
    }
    from->query = before;
    from->key_count = pipe->key_count;
    pipe->query->select.from = from;
    pipe->query->step = (AstStep){
        .kind = kind,
        .keeps_order = before->order_count > 0 || before->step.keeps_order,
        .key_count = pipe->key_count,
    };
    return true;
}

bool pipe_begin_step(Pipe *pipe, AstStepKind kind)
{
    if (!is_open(pipe)) {
        return add_level(pipe, kind);
    }
    pipe->query->step.kind = kind;
    pipe->query->place = pipe->place;
    return true;
}

static bool begin_from(Pipe *pipe)
{
    return is_only_from(pipe) || add_level(pipe, AST_STEP_ROWS);
}

bool pipe_add_item(Pipe *pipe, AstExpr *expr, AstName alias)
{
    AstSelect *select = &pipe->query->select;
    AstSelectItem item = {expr, alias};
    return expr != NULL && arena_append(pipe->parser->arena, &select->items, &select->item_count,
                                        &item, sizeof item);
}

/* The condition becomes a column that no user can name, and which is tested and dropped. */
static bool filter_after_windows(Pipe *pipe, AstExpr *condition)
{
    AstName name = {"", condition->place};
    AstExpr *column = node_leaf(pipe->parser, AST_COLUMN, name.place, name.text);
    if (column == NULL || !pipe_begin_step(pipe, AST_STEP_EXTEND) ||
        !pipe_add_item(pipe, condition, name) || !add_level(pipe, AST_STEP_DROP)) {
        return false;
    }
    pipe->query->select.where = column;
    return pipe_add_item(pipe, column, (AstName){0});
}

static bool parse_where(Pipe *pipe)
{
    const WrittenWindow *mark = pipe->parser->unresolved_windows;
    AstExpr *condition = parse_expression(pipe->parser);
    if (condition != NULL && pipe->parser->unresolved_windows != mark) {
        return filter_after_windows(pipe, condition);
    }
    if (condition == NULL || !begin_from(pipe)) {
        return false;
    }
    pipe->query->select.where = condition;
    return true;
}

static bool parse_distinct(Pipe *pipe)
{
    if (!pipe_begin_step(pipe, AST_STEP_ROWS)) {
        return false;
    }
    pipe->query->select.is_distinct = true;
    pipe->query->step.keeps_order = false;
    return true;
}

static bool parse_join_step(Pipe *pipe)
{
    if (!begin_from(pipe)) {
        return false;
    }
    AstFrom *join = parse_next_join(pipe->parser, pipe->query->select.from);
    if (join != NULL && pipe->key_count > 0 && join->join_kind > AST_LEFT) {
        error_at(pipe->parser->error, join->place, SQLSTATE_NOT_SUPPORTED,
                 "inside DEMUX, a row that a RIGHT or FULL join pads would belong to no part");
        return parser_hint(pipe->parser, "join after MUX, or write an inner or a LEFT join");
    }
    pipe->query->select.from = join;
    pipe->query->step.keeps_order = false;
    return join != NULL;
}

static bool parse_set_operation_step(Pipe *pipe)
{
    Parser *parser = pipe->parser;
    const AstQuery *first = parse_set_operator(parser, pipe->query);
    bool is_sound = first != NULL;
    do {
        AstQuery *link =
            is_sound ? node_query_over(parser, first->kind, first->place, pipe->query) : NULL;
        if (link == NULL) {
            return false;
        }
        link->is_all = first->is_all;
        link->step.key_count = pipe->key_count;
        link->right = parse_parenthesized_query(parser);
        pipe->query = link;
        is_sound = link->right != NULL;
    } while (is_sound && parser_accept(parser, ","));
    return is_sound;
}

static bool parse_order(Pipe *pipe)
{
    if (!pipe_begin_step(pipe, AST_STEP_ROWS)) {
        return false;
    }
    AstQuery *query = pipe->query;
    query->step.keeps_order = false;
    if (!parse_order_by(pipe->parser, &query->order, &query->order_count)) {
        return false;
    }
    for (size_t i = 0; pipe->key_count > 0 && i < query->order_count; i++) {
        if (query->order[i].expr->kind == AST_NUMBER) {
            error_at(pipe->parser->error, query->order[i].expr->place, SQLSTATE_SYNTAX_ERROR,
                     "inside DEMUX, whose columns go first, ORDER BY takes no position");
            return parser_hint(pipe->parser, "name the column");
        }
    }
    return true;
}

static bool parse_limit_step(Pipe *pipe)
{
    const AstQuery *query = pipe->query;
    bool follows_order = query->step.kind == AST_STEP_ROWS && query->order_count > 0 &&
                         query->limit == NULL && query->offset == NULL && query->with_count == 0;
    return (follows_order || pipe_begin_step(pipe, AST_STEP_ROWS)) &&
           parse_slice(pipe->parser, pipe->query);
}

/* The item that a window or a sample is put on. An item takes its sample first. */
static AstFrom *begin_suffix(Pipe *pipe, bool is_sample)
{
    const AstFrom *from = is_only_from(pipe) ? pipe->query->select.from : NULL;
    bool has_room = from != NULL && from->kind != AST_FROM_JOIN && from->window == NULL &&
                    !(is_sample && from->sample != NULL);
    return has_room || add_level(pipe, AST_STEP_ROWS) ? pipe->query->select.from : NULL;
}

static bool parse_window_step(Pipe *pipe)
{
    AstFrom *from = begin_suffix(pipe, false);
    if (from == NULL) {
        return false;
    }
    pipe->query->step.keeps_order = false;
    from->window = parse_window(pipe->parser);
    return from->window != NULL;
}

static bool parse_sample_step(Pipe *pipe)
{
    AstFrom *from = begin_suffix(pipe, true);
    if (from == NULL) {
        return false;
    }
    from->sample = parse_sample(pipe->parser);
    return from->sample != NULL;
}

static bool parse_demux(Pipe *pipe)
{
    if (!parser_expect(pipe->parser, "BY") || !pipe_begin_step(pipe, AST_STEP_DEMUX)) {
        return false;
    }
    AstSelect *select = &pipe->query->select;
    if (!parse_select_items(pipe->parser, &select->items, &select->item_count) ||
        !arena_append(pipe->parser->arena, &pipe->outer_key_counts, &pipe->demux_count,
                      &pipe->key_count, sizeof pipe->key_count)) {
        return false;
    }
    pipe->key_count += select->item_count;
    return true;
}

static bool parse_mux(Pipe *pipe)
{
    if (pipe->demux_count == 0) {
        return error_at(pipe->parser->error, pipe->place, SQLSTATE_SYNTAX_ERROR,
                        "this MUX has no DEMUX");
    }
    pipe->key_count = pipe->outer_key_counts[--pipe->demux_count];
    if (!add_level(pipe, AST_STEP_ROWS)) {
        return false;
    }
    pipe->query->step.keeps_order = false;
    return true;
}

static bool parse_to_stream_step(Pipe *pipe)
{
    AstQueryKind kind = token_to_stream(pipe->parser->previous);
    pipe->query = node_query_over(pipe->parser, kind, pipe->place, pipe->query);

    /* The binder checks an RSTREAM inside DEMUX where the next step reads it. */
    bool needs_check = kind == AST_RSTREAM && pipe->key_count > 0;
    return pipe->query != NULL && (!needs_check || add_level(pipe, AST_STEP_ROWS));
}

static bool parse_timing_step(Pipe *pipe)
{
    pipe->query = parse_timing(pipe->parser, pipe->query);
    return pipe->query != NULL;
}

typedef struct StepRule {
    const char *phrase;
    bool (*parse)(Pipe *pipe);
    bool reads_phrase; /* otherwise `parse` starts after it */
    const char *form;
} StepRule;

static const StepRule rules[] = {
    {"WHERE", parse_where, false, "WHERE condition"},
    {"SELECT", parse_select_step, false, "SELECT [DISTINCT] a, b + 1 AS c"},
    {"EXTEND", parse_extend_step, false, "EXTEND a + b AS c"},
    {"SET", parse_set_step, false, "SET a = a + 1, b = 0"},
    {"DROP", parse_drop_step, false, "DROP a, b"},
    {"RENAME", parse_rename_step, false, "RENAME a AS b"},
    {"AS", parse_as_step, false, "AS name"},
    {"DISTINCT", parse_distinct, false, "DISTINCT"},
    {"AGGREGATE", parse_aggregate_step, false,
     "AGGREGATE sum(v) AS total [GROUP BY a, b / 10 AS c]"},
    {"UNION", parse_set_operation_step, true, "UNION [ALL] (query), (query)"},
    {"INTERSECT", parse_set_operation_step, true, "INTERSECT [ALL] (query)"},
    {"EXCEPT", parse_set_operation_step, true, "EXCEPT [ALL] (query)"},
    {"ORDER", parse_order, true, "ORDER BY a, b DESC"},
    {"LIMIT", parse_limit_step, true, "LIMIT 10 [OFFSET 20]"},
    {"OFFSET", parse_limit_step, true, "OFFSET 20"},
    {"TABLESAMPLE", parse_sample_step, true, "TABLESAMPLE BERNOULLI (10)"},
    {"WINDOW", parse_window_step, false, "WINDOW [RANGE 1 HOUR]"},
    {"ISTREAM", parse_to_stream_step, false, "ISTREAM"},
    {"DSTREAM", parse_to_stream_step, false, "DSTREAM"},
    {"RSTREAM", parse_to_stream_step, false, "RSTREAM"},
    {"EVER", parse_to_stream_step, false, "EVER"},
    {"REFRESH EVERY", parse_timing_step, true, "REFRESH EVERY 1 MINUTE"},
    {"EMIT ON", parse_timing_step, true, "EMIT ON WINDOW CLOSE"},
    {"FOR (", parse_timing_step, true, "FOR (...) { ... }"},
    {"DEMUX", parse_demux, false, "DEMUX BY a, b |> ... |> MUX"},
    {"MUX", parse_mux, false, "DEMUX BY a, b |> ... |> MUX"},
};

static bool parse_step(Pipe *pipe)
{
    Parser *parser = pipe->parser;
    pipe->place = parser_place(parser);
    if (parser_at_join(parser)) {
        return parse_join_step(pipe);
    }
    if (!refuse_unsupported(parser, AT_STEP)) {
        return false;
    }
    for (size_t i = 0; i < sizeof rules / sizeof rules[0]; i++) {
        const StepRule *rule = &rules[i];
        if (rule->reads_phrase ? parser_at(parser, rule->phrase)
                               : parser_accept(parser, rule->phrase)) {
            return rule->parse(pipe) || error_hint(parser->error, "the form is: |> %s", rule->form);
        }
    }
    parser_expected(parser, "a step");
    if (parser_at(parser, "GROUP") || parser_at(parser, "HAVING")) {
        return parser_hint(parser, "write |> AGGREGATE count(*) AS n GROUP BY k |> WHERE n > 1");
    }
    return parser_hint(parser, "steps are WHERE, SELECT, EXTEND, AGGREGATE, JOIN, ORDER BY, LIMIT, "
                               "WINDOW, ISTREAM, DEMUX and more: docs/pipes.md lists them");
}

static bool refuse_clause_without_pipe(Parser *parser)
{
    static const char *const clauses[] = {"WHERE", "GROUP BY", "HAVING", "ORDER BY", "LIMIT", NULL};
    return !parser_at_any(parser, clauses) ||
           parser_fail(parser, "in a pipe, each clause is a step of its own",
                       "write FROM s |> WHERE c |> AGGREGATE sum(v) GROUP BY k |> ORDER BY k");
}

AstQuery *parse_steps(Parser *parser, AstQuery *first)
{
    if (first == NULL || !parser_at(parser, "|>")) {
        return first;
    }
    Pipe pipe = {parser, .query = first};
    while (parser_accept(parser, "|>")) {
        const WrittenWindow *mark = parser->unresolved_windows;
        if (!parse_step(&pipe) || !resolve_windows(parser, mark, NULL) ||
            !refuse_clause_without_pipe(parser)) {
            return NULL;
        }
        pipe.query = parse_timing(parser, pipe.query);
        if (pipe.query == NULL) {
            return NULL;
        }
    }
    if (pipe.demux_count > 0) {
        parser_expected(parser, "|> MUX");
        parser_hint(parser, "each DEMUX needs a MUX, which merges its parts again");
        return NULL;
    }
    return pipe.query;
}

AstQuery *parse_from_query(Parser *parser)
{
    AstQuery *query = node_query(parser, AST_SELECT, parser_place(parser));
    if (query == NULL) {
        return NULL;
    }
    parser_advance(parser);
    query->step.kind = AST_STEP_ROWS;
    query->select.from = parse_from_list(parser);
    return query->select.from != NULL && refuse_clause_without_pipe(parser) ? query : NULL;
}
