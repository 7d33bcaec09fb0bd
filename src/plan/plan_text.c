/*
 * A part of a plan as a pipe: each operator is a step after those of its first input.
 *
 * It covers the operators that SQL has a step for. Those that only rules make, such as slices and
 * timers, have none, and neither has what is above them.
 */
#include "plan/sql_text.h"

#include <strings.h>

#include "expr/functions/quoting.h"
#include "plan/comparisons.h"

enum {
    LARGEST_PLAN = 200, /* in operators */
};

/* The pipe so far, and what it calls the columns of its last operator. */
typedef struct PipeText {
    const Planner *planner;
    Arena *arena;
    Buffer *text;
    const char *line_start; /* a line feed and the indent */
    size_t *ids;
    const char **names;
    size_t count;
    bool has_more_columns;
} PipeText;

static bool write_plan(PipeText *pipe, const Plan *plan);

static void begin_step(const PipeText *pipe, const char *words)
{
    buffer_format(pipe->text, "%s|> %s", pipe->line_start, words);
}

/* ---- Names --------------------------------------------------------------------------------- */

/* The planner's own columns have names in parentheses. The steps that need them make them again. */
static bool is_internal(const PipeText *pipe, size_t id)
{
    return pipe->planner->column_names[id][0] == '(';
}

static bool has_name(const PipeText *pipe, const char *name)
{
    for (size_t i = 0; i < pipe->count; i++) {
        if (strcasecmp(pipe->names[i], name) == 0) {
            return true;
        }
    }
    return false;
}

static PipeText without_columns(const PipeText *pipe)
{
    return (PipeText){pipe->planner, pipe->arena, pipe->text, .line_start = pipe->line_start};
}

static bool add_column(PipeText *pipe, size_t id, const char *name)
{
    size_t count = pipe->count;
    return name != NULL && arena_append(pipe->arena, &pipe->ids, &count, &id, sizeof id) &&
           arena_append(pipe->arena, (void *)&pipe->names, &pipe->count, (const void *)&name,
                        sizeof name);
}

/* Under a name that no other has, and that means nothing special, as `_time` would. */
static bool add_new_column(PipeText *pipe, size_t id)
{
    const char *stem = pipe->planner->column_names[id];
    stem += strspn(stem, "_");
    stem = stem[0] == '\0' || stem[0] == '?' || stem[0] == '(' ? "value" : stem;
    const char *name = stem;
    for (int number = 2; name != NULL && has_name(pipe, name); number++) {
        name = arena_format(pipe->arena, "%s_%d", stem, number);
    }
    return add_column(pipe, id, name);
}

static const char *name_of(const PipeText *pipe, size_t id)
{
    size_t position = ids_find((Ids){pipe->ids, pipe->count}, id);
    return position == NO_COLUMN ? NULL : pipe->names[position];
}

/* ---- Expressions --------------------------------------------------------------------------- */

static const Expr *by_position(void *context, const Expr *expr)
{
    const PipeText *pipe = context;
    if (expr->kind != EXPR_COLUMN) {
        return expr;
    }
    size_t position = ids_find((Ids){pipe->ids, pipe->count}, expr->column);
    Error ignored = {0};
    return position == NO_COLUMN
               ? NULL
               : expr_column((ExprBuilder){pipe->arena, &ignored}, position, expr->type);
}

static bool write_expr(PipeText *pipe, const Expr *expr)
{
    Error ignored = {0};
    Column *columns = arena_allocate(pipe->arena, pipe->count * sizeof *columns);
    expr = expr_substitute((ExprBuilder){pipe->arena, &ignored}, expr,
                           (Substitution){by_position, pipe});
    if (columns == NULL || expr == NULL) {
        return false;
    }
    for (size_t i = 0; i < pipe->count; i++) {
        columns[i] = (Column){pipe->names[i], .type = pipe->planner->column_types[pipe->ids[i]]};
    }
    InputSchema row = {"row", .columns = columns, .column_count = pipe->count};
    return expr_write_sql(pipe->text, expr, &row, pipe->names, pipe->arena);
}

/* In parentheses, unless it is a name or a constant. */
static bool write_operand(PipeText *pipe, const Expr *expr)
{
    buffer_append_text(pipe->text, expr->operand_count > 0 ? "(" : "");
    bool is_done = write_expr(pipe, expr);
    buffer_append_text(pipe->text, expr->operand_count > 0 ? ")" : "");
    return is_done;
}

static bool write_conjuncts(PipeText *pipe, Exprs conjuncts, const char *first_word)
{
    bool is_done = true;
    for (size_t i = 0; is_done && i < conjuncts.count; i++) {
        const Expr *conjunct = conjuncts.items[i];
        buffer_append_text(pipe->text, i > 0 ? " AND " : first_word);
        is_done =
            conjunct->kind == EXPR_OR ? write_operand(pipe, conjunct) : write_expr(pipe, conjunct);
    }
    return is_done;
}

/* Ends an item of a list with the name of the latest column, unless it is just that. */
static void write_alias(const PipeText *output, const char *written_name)
{
    const char *name = output->names[output->count - 1];
    if (written_name == NULL || strcmp(written_name, name) != 0) {
        buffer_append_text(output->text, " AS ");
        append_quoted_name(output->text, name);
    }
}

static bool write_item(PipeText *pipe, PipeText *output, const Expr *expr, size_t id)
{
    if (expr->kind == EXPR_TIME) {
        buffer_append_text(pipe->text, "_time");
    } else if (!write_expr(pipe, expr)) {
        return false;
    }
    if (!add_new_column(output, id)) {
        return false;
    }
    write_alias(output, expr->kind == EXPR_COLUMN ? name_of(pipe, expr->column) : NULL);
    return true;
}

/* ---- Steps --------------------------------------------------------------------------------- */

/* Adds its columns to `output` under names that are free there, and keeps no others. */
static bool write_renaming(PipeText *pipe, PipeText *output)
{
    size_t start = pipe->text->length;
    bool changes = pipe->has_more_columns;
    begin_step(pipe, "SELECT");
    for (size_t i = 0; i < pipe->count; i++) {
        if (!add_new_column(output, pipe->ids[i])) {
            return false;
        }
        buffer_append_text(pipe->text, i > 0 ? ", " : " ");
        append_quoted_name(pipe->text, pipe->names[i]);
        write_alias(output, pipe->names[i]);
        changes |= strcmp(output->names[output->count - 1], pipe->names[i]) != 0;
    }
    pipe->text->length = changes ? pipe->text->length : start;
    return pipe->count > 0;
}

/* For a step that looks at whole rows. */
static bool drop_other_columns(PipeText *pipe)
{
    PipeText output = without_columns(pipe);
    bool is_done = write_renaming(pipe, &output);
    *pipe = output;
    return is_done;
}

static bool write_scan(PipeText *pipe, const Plan *plan)
{
    const InputSchema *input = pipe->planner->inputs[plan->input];
    if (input->is_file || input->feeder != NULL || input->events != NULL) {
        return false;
    }
    buffer_append_text(pipe->text, "FROM ");
    append_quoted_name(pipe->text, input->name);
    pipe->has_more_columns = true;
    bool is_done = true;
    for (size_t i = 0; is_done && i < plan->columns.count; i++) {
        size_t field = plan->fields.items[i];
        is_done = add_column(pipe, plan->columns.items[i],
                             field < input->column_count ? input->columns[field].name : "_seq");
    }
    return is_done;
}

static bool only_adds_internal_columns(const PipeText *pipe, const Plan *project)
{
    bool only_adds = project->columns.count > project->inputs[0]->columns.count;
    for (size_t i = 0; only_adds && i < project->columns.count; i++) {
        const Expr *expr = project->exprs.items[i];
        size_t id = project->columns.items[i];
        only_adds = is_internal(pipe, id) || (expr->kind == EXPR_COLUMN && expr->column == id);
    }
    return only_adds;
}

static bool write_project(PipeText *pipe, const Plan *plan)
{
    if (only_adds_internal_columns(pipe, plan)) {
        return true;
    }
    PipeText output = without_columns(pipe);
    begin_step(pipe, "SELECT");
    for (size_t i = 0; i < plan->columns.count; i++) {
        const Expr *expr = plan->exprs.items[i];
        if (is_internal(pipe, plan->columns.items[i])) {
            continue;
        }
        buffer_append_text(pipe->text, output.count > 0 ? ", " : " ");
        if ((expr->reads_time && plan->inputs[0]->properties.expiry != EXPIRY_NEVER) ||
            !write_item(pipe, &output, expr, plan->columns.items[i])) {
            return false;
        }
    }
    *pipe = output;
    return output.count > 0;
}

/* A part of a group may have its result in another type than the whole would. */
static bool write_call(PipeText *pipe, const Aggregate *aggregate, Type type)
{
    AggregateKind kind = aggregate->kind;
    Aggregate plain = {kind, aggregate->argument, .is_distinct = aggregate->is_distinct};
    Error ignored = {0};
    bool is_simple = kind == AGGREGATE_SUM || kind == AGGREGATE_MIN || kind == AGGREGATE_MAX ||
                     (kind == AGGREGATE_COUNT && !aggregate->merges_parts);
    if (!is_simple || aggregate->keeps_first || !aggregate_resolve(&plain, &ignored)) {
        return false;
    }
    buffer_format(pipe->text, "%s(%s", aggregate_name(kind), plain.is_distinct ? "DISTINCT " : "");
    if (plain.argument == NULL) {
        buffer_append_byte(pipe->text, '*');
    } else if (!write_expr(pipe, plain.argument)) {
        return false;
    }
    buffer_append_byte(pipe->text, ')');
    if (plain.result.kind != type.kind) {
        buffer_format(pipe->text, "::%s", type_name(type).text);
        return type_is_numeric(type) && type_is_numeric(plain.result);
    }
    return true;
}

static bool write_aggregate(PipeText *pipe, const Plan *plan)
{
    Exprs keys = plan->keys[0];
    PipeText output = without_columns(pipe);
    bool is_done = plan->closing.grain == 0 && plan->keeps_empty_group == (keys.count == 0);
    bool is_distinct = plan->aggregate_count == 0; /* that keeps a stream a stream */
    begin_step(pipe, is_distinct ? "SELECT DISTINCT" : "AGGREGATE");
    for (size_t i = 0; is_done && i < plan->aggregate_count; i++) {
        size_t id = plan->columns.items[keys.count + i];
        buffer_append_text(pipe->text, i > 0 ? ", " : " ");
        is_done = write_call(pipe, &plan->aggregates[i], pipe->planner->column_types[id]) &&
                  add_new_column(&output, id);
        if (is_done) {
            write_alias(&output, NULL);
        }
    }
    for (size_t i = 0; is_done && i < keys.count; i++) {
        buffer_append_text(pipe->text, i > 0 ? ", " : is_distinct ? " " : " GROUP BY ");
        is_done = keys.items[i]->kind != EXPR_CONSTANT && !keys.items[i]->reads_time &&
                  write_item(pipe, &output, keys.items[i], plan->columns.items[i]);
    }
    *pipe = output;
    return is_done && output.count > 0;
}

static void write_duration(const PipeText *pipe, const char *words, int64_t ticks)
{
    buffer_format(pipe->text, "%s%s", words, duration_spelled(ticks, pipe->planner->clock).text);
}

/* A Lifetime, or a Rank. */
static bool write_window(PipeText *pipe, const Plan *plan)
{
    bool is_done = plan->inputs[0]->properties.expiry == EXPIRY_NEVER && !plan->holds_events;
    begin_step(pipe, "WINDOW [");
    for (size_t i = 0; is_done && i < plan->keys[0].count; i++) {
        buffer_append_text(pipe->text, i > 0 ? ", " : "PARTITION BY ");
        is_done = write_expr(pipe, plan->keys[0].items[i]);
    }
    if (plan->kind == PLAN_RANK) {
        buffer_format(pipe->text, "%sROWS %lld", plan->keys[0].count > 0 ? " " : "",
                      (long long)plan->rows);
    }
    if (plan->kind == PLAN_RANK && plan->slide > 1) {
        buffer_format(pipe->text, " SLIDE %lld", (long long)plan->slide);
    }
    if (plan->ticks > 0) {
        write_duration(pipe, plan->kind == PLAN_RANK ? " RANGE " : "RANGE ", plan->ticks);
    }
    buffer_append_byte(pipe->text, ']');
    return is_done;
}

static bool write_pair(PipeText *pipe, const Exprs sides[2], size_t index, const char *symbol)
{
    bool is_done = write_operand(pipe, sides[0].items[index]);
    buffer_format(pipe->text, " %s ", symbol);
    return is_done && write_operand(pipe, sides[1].items[index]);
}

static bool write_join_condition(PipeText *pipe, const Plan *plan)
{
    size_t key_count = plan->keys[0].count;
    size_t pair_count = key_count + (plan->kind == PLAN_JOIN ? plan->operands[0].count : 0);
    bool is_done = true;
    for (size_t i = 0; is_done && i < pair_count; i++) {
        buffer_append_text(pipe->text, i > 0 ? " AND " : " ON ");
        is_done = i < key_count
                      ? write_pair(pipe, plan->keys, i,
                                   i < plan->strict_key_count ? "=" : "IS NOT DISTINCT FROM")
                      : write_pair(pipe, plan->operands, i - key_count,
                                   inequality_symbol(plan->inequalities[i - key_count]));
    }
    buffer_append_text(pipe->text, pair_count + plan->exprs.count == 0 ? " ON true" : "");
    return is_done && write_conjuncts(pipe, plan->exprs, pair_count > 0 ? " AND " : " ON ");
}

/* NULL unless it reads just one. */
static const InputSchema *only_input_of(const PipeText *pipe, const Plan *plan)
{
    while (plan_input_count(plan->kind) == 1) {
        plan = plan->inputs[0];
    }
    return plan->kind == PLAN_SCAN ? pipe->planner->inputs[plan->input] : NULL;
}

/* Where there are more streams, the instant would be that of whichever the condition reads. */
static bool is_plain_actual(const PipeText *pipe, const Plan *asof)
{
    const InputSchema *left = only_input_of(pipe, asof->inputs[0]);
    const InputSchema *right = only_input_of(pipe, asof->inputs[1]);
    return left != NULL && !left->is_table && right != NULL && right->is_table && asof->ticks == 0;
}

static bool write_join(PipeText *pipe, const Plan *plan)
{
    static const char *const WORDS[] = {"JOIN (", "LEFT JOIN (", "FULL JOIN ("};
    bool is_actual = plan->kind == PLAN_ASOF;
    if (plan->join_kind > JOIN_FULL || !drop_other_columns(pipe) ||
        (is_actual && !is_plain_actual(pipe, plan))) {
        return false;
    }
    begin_step(pipe, WORDS[plan->join_kind]);
    PipeText right = without_columns(pipe);
    right.line_start = " ";
    if (!write_plan(&right, plan->inputs[1]) || !write_renaming(&right, pipe)) {
        return false;
    }
    buffer_append_text(pipe->text, is_actual ? ") AS joined(ACTUAL)" : ")");
    if (!write_join_condition(pipe, plan)) {
        return false;
    }
    PipeText output = without_columns(pipe);
    bool is_done = true;
    for (size_t i = 0; is_done && i < plan->columns.count; i++) {
        size_t id = plan->columns.items[i];
        is_done = is_internal(pipe, id) || add_column(&output, id, name_of(pipe, id));
    }
    output.has_more_columns = output.count < pipe->count;
    *pipe = output;
    return is_done;
}

static bool write_step(PipeText *pipe, const Plan *plan)
{
    switch (plan->kind) {
    case PLAN_FILTER:
        begin_step(pipe, "WHERE");
        return write_conjuncts(pipe, plan->exprs, " ");
    case PLAN_PROJECT:
        return write_project(pipe, plan);
    case PLAN_AGGREGATE:
        return write_aggregate(pipe, plan);
    case PLAN_LIFETIME:
    case PLAN_RANK:
        return write_window(pipe, plan);
    case PLAN_JOIN:
    case PLAN_ASOF:
        return write_join(pipe, plan);
    case PLAN_NET:
        if (plan->period > 0) {
            begin_step(pipe, "");
            write_duration(pipe, "REFRESH EVERY ", plan->period);
        }
        return !plan->only_delays;
    case PLAN_ISTREAM:
    case PLAN_DSTREAM:
        if (!drop_other_columns(pipe)) {
            return false;
        }
        begin_step(pipe, plan->kind == PLAN_ISTREAM ? "ISTREAM" : "DSTREAM");
        return true;
    default:
        return false;
    }
}

static bool write_plan(PipeText *pipe, const Plan *plan)
{
    if (plan->kind == PLAN_SCAN) {
        return write_scan(pipe, plan);
    }
    if (plan->kind == PLAN_TICK) {
        write_duration(pipe, "FROM TICK(", plan->period);
        buffer_append_byte(pipe->text, ')');
        return pipe->planner->clock == TIME_SYSTEM; /* which it has when it stands alone */
    }
    return plan_input_count(plan->kind) > 0 && write_plan(pipe, plan->inputs[0]) &&
           write_step(pipe, plan);
}

bool plan_line_write_sql(const PlanLine *line, Buffer *text, Arena *arena)
{
    PipeText pipe = {&line->plan->planner, arena, text, .line_start = "\n"};
    if (line->node->size > LARGEST_PLAN || !write_plan(&pipe, line->node)) {
        return false;
    }

    /* A query needs a column, and a tick has only its time. */
    if (pipe.count == 0 && !pipe.has_more_columns) {
        begin_step(&pipe, "SELECT _time AS time");
        return line->node->properties.expiry == EXPIRY_NEVER;
    }
    return true;
}
