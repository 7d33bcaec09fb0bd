#include "support/syntax_text.h"

#include <inttypes.h>

static void write_query(Buffer *out, const AstQuery *query);

static void write_flag(Buffer *out, bool is_set, const char *text)
{
    if (is_set) {
        buffer_append_text(out, text);
    }
}

static void write_name(Buffer *out, const char *before, AstName name)
{
    if (name.text != NULL) {
        buffer_format(out, "%s%s", before, name.text);
    }
}

static void write_names(Buffer *out, const char *before, AstNames names)
{
    for (size_t i = 0; i < names.count; i++) {
        write_name(out, i == 0 ? before : ",", names.items[i]);
    }
}

static void write_clause(Buffer *out, const char *before, const AstExpr *expr)
{
    if (expr != NULL) {
        buffer_append_text(out, before);
        syntax_write_expr(out, expr);
    }
}

static void write_exprs(Buffer *out, const char *before, AstExprs exprs)
{
    for (size_t i = 0; i < exprs.count; i++) {
        write_clause(out, i == 0 ? before : " ", exprs.items[i]);
    }
}

static void write_type(Buffer *out, const char *before, Type type)
{
    bool is_array = type.kind == TYPE_ARRAY;
    buffer_format(out, "%s%s", before, type_name(is_array ? type_element(type) : type).text);
    write_flag(out, is_array, "[]");
}

static void write_order(Buffer *out, const char *before, const AstOrder *order, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        write_clause(out, i == 0 ? before : ", ", order[i].expr);
        write_flag(out, order[i].is_descending, " DESC");
        write_flag(out, order[i].nulls_first, " NULLS FIRST");
    }
}

static void write_arm(Buffer *out, const AstQuery *arm)
{
    if (arm != NULL) {
        buffer_append_text(out, " ");
        write_query(out, arm);
    }
}

/* Unbounded is *, the current row is 0, and an offset is signed. */
static void write_edge(Buffer *out, AstFrameEdge edge)
{
    write_flag(out, edge.kind == AST_UNBOUNDED, " *");
    write_flag(out, edge.kind == AST_CURRENT_ROW, " 0");
    write_clause(out, edge.kind == AST_PRECEDING ? " -" : " +", edge.offset);
}

static void write_over(Buffer *out, const AstOver *over)
{
    static const char *const units[] = {
        [AST_FRAME_RANGE] = " RANGE",
        [AST_FRAME_ROWS] = " ROWS",
        [AST_FRAME_GROUPS] = " GROUPS",
    };
    buffer_append_text(out, " OVER");
    write_exprs(out, " BY ", over->partition);
    write_order(out, " ORDER ", over->order, over->order_count);
    buffer_append_text(out, units[over->unit]);
    write_edge(out, over->start);
    write_edge(out, over->end);
}

static void write_operation(Buffer *out, const AstExpr *expr)
{
    static const char *const names[] = {
        [AST_AND] = "AND",         [AST_OR] = "OR",       [AST_NOT] = "NOT",
        [AST_IS_NULL] = "ISNULL",  [AST_IN] = "IN",       [AST_DISTINCT] = "DISTINCT",
        [AST_BETWEEN] = "BETWEEN", [AST_CASE] = "CASE",   [AST_SUBQUERY] = "VALUE",
        [AST_EXISTS] = "EXISTS",   [AST_ARRAY] = "ARRAY", [AST_ROW] = "ROW",
        [AST_DEFAULT] = "DEFAULT",
    };
    if (expr->kind == AST_CAST) {
        write_type(out, "(::", expr->type);
    } else if (expr->kind == AST_QUANTIFIED) {
        buffer_format(out, "(%s %s", expr->text, expr->is_all ? "ALL" : "ANY");
    } else {
        buffer_format(out, "(%s", expr->kind == AST_CALL ? expr->text : names[expr->kind]);
    }
    write_flag(out, expr->has_star, " *");
    write_flag(out, expr->is_distinct, " DISTINCT");
    write_clause(out, " OF ", expr->subject);
    write_exprs(out, " ", expr->operands);
    write_arm(out, expr->query);
    write_order(out, expr->is_within_group ? " WITHIN " : " ORDER ", expr->order,
                expr->order_count);
    write_clause(out, " FILTER ", expr->filter);
    if (expr->over != NULL) {
        write_over(out, expr->over);
    }
    buffer_append_text(out, ")");
}

void syntax_write_expr(Buffer *out, const AstExpr *expr)
{
    if (expr->qualifier != NULL) {
        buffer_format(out, "%s.", expr->qualifier);
    }
    switch (expr->kind) {
    case AST_NULL:
        buffer_append_text(out, "NULL");
        break;
    case AST_BOOLEAN:
    case AST_NUMBER:
    case AST_COLUMN:
        buffer_append_text(out, expr->text);
        break;
    case AST_STRING:
        buffer_format(out, "'%s'", expr->text);
        break;
    case AST_PARAMETER:
        buffer_format(out, "$%zu", expr->parameter);
        break;
    case AST_STAR:
        buffer_append_text(out, "*");
        break;
    default:
        write_operation(out, expr);
    }
}

static void write_duration(Buffer *out, const char *before, AstDuration duration)
{
    if (duration.kind == AST_DURATION_UNBOUNDED) {
        buffer_format(out, "%sUNBOUNDED", before);
    } else if (duration.kind != AST_DURATION_ABSENT) {
        buffer_format(out, "%s%" PRId64, before, duration.amount);
        write_flag(out, duration.kind == AST_DURATION_NANOSECONDS, "ns");
    }
}

static void write_window(Buffer *out, const AstWindow *window)
{
    buffer_append_text(out, "[");
    write_exprs(out, " BY ", window->partition);
    if (window->has_rows) {
        buffer_format(out, " ROWS %" PRId64 "/%" PRId64, window->rows, window->row_slide);
    }
    write_duration(out, " RANGE ", window->range);
    write_flag(out, window->is_inclusive, " INCLUSIVE");
    write_duration(out, " SLIDE ", window->slide);
    buffer_append_text(out, " ]");
}

static void write_from(Buffer *out, const AstFrom *from);

static void write_join(Buffer *out, const AstFrom *join)
{
    static const char *const kinds[] = {
        [AST_INNER] = "",
        [AST_LEFT] = " LEFT",
        [AST_RIGHT] = " RIGHT",
        [AST_FULL] = " FULL",
    };
    buffer_append_text(out, "(");
    write_from(out, join->left);
    write_flag(out, join->is_asof, " ASOF");
    const char *word = join->kind == AST_FROM_CONTINUE ? "CONTINUE" : "JOIN";
    buffer_format(out, "%s %s ", kinds[join->join_kind], join->is_natural ? "NATURAL" : word);
    write_from(out, join->right);
    write_clause(out, " ON ", join->on);
    write_names(out, " USING ", join->using_columns);
    buffer_append_text(out, ")");
}

static void write_window_function(Buffer *out, const AstFrom *from)
{
    buffer_append_text(out, from->kind == AST_FROM_HOP ? "HOP(" : "SESSION(");
    write_from(out, from->left);
    write_exprs(out, " BY ", from->partition);
    write_clause(out, " TIME ", from->time);
    write_duration(out, " SLIDE ", from->slide);
    write_duration(out, " SIZE ", from->size);
    write_clause(out, " ZONE ", from->zone);
    buffer_append_text(out, ")");
}

static void write_modes(Buffer *out, const AstModes *modes)
{
    static const char *const names[] = {
        [AST_NO_MODE] = "",           [AST_RETROACTIVE] = " RETROACTIVE",  [AST_ACTUAL] = " ACTUAL",
        [AST_ORIGINAL] = " ORIGINAL", [AST_ORIGINAL_RESTART] = " RESTART",
    };
    buffer_append_text(out, names[modes->mode]);
    write_clause(out, " AT ", modes->as_of);
    for (size_t i = 0; i < modes->column_count; i++) {
        write_name(out, " ", modes->columns[i].column);
        buffer_append_text(out, names[modes->columns[i].mode]);
    }
}

static void write_from(Buffer *out, const AstFrom *from)
{
    write_flag(out, from->is_lateral, "LATERAL ");
    if (from->kind == AST_FROM_JOIN || from->kind == AST_FROM_CONTINUE) {
        write_join(out, from);
    } else if (from->kind == AST_FROM_HOP || from->kind == AST_FROM_SESSION) {
        write_window_function(out, from);
    } else if (from->kind == AST_FROM_TICK) {
        write_duration(out, "TICK ", from->size);
    } else if (from->kind == AST_FROM_FUNCTION) {
        syntax_write_expr(out, from->call);
        write_flag(out, from->has_ordinality, " ORDINALITY");
    } else if (from->query != NULL) {
        write_flag(out, from->kind == AST_FROM_STREAM, "STREAM");
        write_query(out, from->query);
    } else {
        write_name(out, from->kind == AST_FROM_FILE ? "FILE " : "", from->name);
    }
    if (from->window != NULL) {
        write_window(out, from->window);
    }
    write_name(out, " AS ", from->alias);
    write_names(out, ":", from->column_aliases);
    if (from->modes != NULL) {
        write_modes(out, from->modes);
    }
    if (from->sample != NULL) {
        write_clause(out, " SAMPLE ", from->sample->percent);
        write_clause(out, " SEED ", from->sample->seed);
    }
}

static void write_items(Buffer *out, const char *before, const AstSelectItem *items, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        write_clause(out, i == 0 ? before : ", ", items[i].expr);
        write_name(out, " AS ", items[i].alias);
    }
}

static void write_sets(Buffer *out, const AstSelect *select)
{
    for (size_t i = 0; i < select->set_count; i++) {
        buffer_append_text(out, " <");
        for (size_t j = 0; j < select->sets[i].count; j++) {
            buffer_format(out, "%zu", select->sets[i].items[j]);
        }
        buffer_append_text(out, ">");
    }
}

static void write_select(Buffer *out, const AstSelect *select)
{
    write_flag(out, select->is_distinct, " DISTINCT");
    write_exprs(out, " ON ", select->distinct_on);
    write_flag(out, select->distinct_on.count > 0, ":");
    write_items(out, " ", select->items, select->item_count);
    if (select->from != NULL) {
        buffer_append_text(out, " FROM ");
        write_from(out, select->from);
    }
    write_clause(out, " WHERE ", select->where);
    write_exprs(out, " GROUP ", select->group_by);
    write_sets(out, select);
    write_clause(out, " HAVING ", select->having);
}

static void write_loop(Buffer *out, const AstLoop *loop)
{
    write_name(out, " ", loop->variable);
    write_clause(out, "=", loop->start);
    write_clause(out, " WHILE ", loop->condition);
    buffer_append_text(out, loop->counts_down ? " DOWN" : " UP");
    write_clause(out, " ", loop->step);
    for (size_t i = 0; i < loop->window_count; i++) {
        write_name(out, "; ", loop->windows[i].stream);
        write_clause(out, " ", loop->windows[i].left);
        write_clause(out, " ", loop->windows[i].right);
    }
}

static void write_query(Buffer *out, const AstQuery *query)
{
    static const char *const steps[] = {
        [AST_STEP_SELECT] = "|SELECT", [AST_STEP_AGGREGATE] = "|AGGREGATE",
        [AST_STEP_ROWS] = "|ROWS",     [AST_STEP_EXTEND] = "|EXTEND",
        [AST_STEP_SET] = "|SET",       [AST_STEP_DROP] = "|DROP",
        [AST_STEP_RENAME] = "|RENAME", [AST_STEP_AS] = "|AS",
        [AST_STEP_DEMUX] = "|DEMUX",
    };
    static const char *const names[] = {
        [AST_SELECT] = "SELECT",   [AST_VALUES] = "VALUES",       [AST_UNION] = "UNION",
        [AST_EXCEPT] = "EXCEPT",   [AST_INTERSECT] = "INTERSECT", [AST_ISTREAM] = "ISTREAM",
        [AST_DSTREAM] = "DSTREAM", [AST_RSTREAM] = "RSTREAM",     [AST_NESTED] = "NESTED",
        [AST_REFRESH] = "REFRESH", [AST_EMIT_ON_CLOSE] = "EMIT",  [AST_EVER] = "EVER",
        [AST_LOOP] = "LOOP",
    };
    buffer_append_text(out, "{");
    for (size_t i = 0; i < query->with_count; i++) {
        write_name(out, "WITH ", query->with[i].name);
        write_names(out, ":", query->with[i].column_aliases);
        write_arm(out, query->with[i].query);
        buffer_append_text(out, " ");
    }
    AstStepKind step = query->step.kind;
    buffer_append_text(out, step == AST_NO_STEP ? names[query->kind] : steps[step]);
    if (query->step.key_count > 0) {
        buffer_format(out, "/%zu", query->step.key_count);
    }
    write_name(out, " ", query->step.alias);
    write_flag(out, query->is_all, " ALL");
    write_select(out, &query->select);
    for (size_t i = 0; i < query->row_count; i++) {
        write_exprs(out, i == 0 ? " " : ", ", query->rows[i]);
    }
    write_arm(out, query->left);
    write_arm(out, query->right);
    write_order(out, " ORDER ", query->order, query->order_count);
    write_clause(out, " LIMIT ", query->limit);
    write_flag(out, query->has_ties, " TIES");
    write_clause(out, " OFFSET ", query->offset);
    write_duration(out, " EVERY ", query->period);
    if (query->loop != NULL) {
        write_loop(out, query->loop);
    }
    buffer_append_text(out, "}");
}

static void write_time(Buffer *out, const AstTime *time)
{
    write_name(out, " TIME ", time->column);
    if (time->unit_ns != 0) {
        buffer_format(out, " IN %" PRId64 "ns", time->unit_ns);
    }
    write_duration(out, " LATENESS ", time->lateness);
    if (time->has_slack) {
        buffer_format(out, " SLACK %" PRId64, time->slack);
    }
    write_names(out, " PER ", time->per);
    write_duration(out, " IDLE ", time->idle_timeout);
}

static void write_columns(Buffer *out, const AstColumn *columns, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const AstColumn *column = &columns[i];
        buffer_format(out, " (%s", column->name.text != NULL ? column->name.text : "_");
        write_type(out, " ", column->type);
        write_flag(out, column->is_not_null, " NOT NULL");
        write_clause(out, " DEFAULT ", column->default_value);
        write_clause(out, " AS ", column->computed);
        buffer_append_text(out, ")");
    }
}

static void write_options(Buffer *out, const AstOption *options, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        buffer_format(out, " %s=%s", options[i].name.text, options[i].value.text);
    }
}

static void write_input(Buffer *out, const AstCreateInput *input)
{
    write_columns(out, input->columns, input->column_count);
    write_names(out, " KEY ", input->primary_key);
    write_time(out, &input->time);
    if (input->events != NULL) {
        buffer_append_text(out, " EVENTS");
        write_names(out, " PER ", input->events->per);
        write_name(out, " UNTIL ", input->events->until);
    }
    if (input->retain != NULL && input->retain->range.kind == AST_DURATION_ABSENT) {
        buffer_format(out, " RETAIN %" PRId64 " ROWS", input->retain->rows);
    } else if (input->retain != NULL) {
        write_duration(out, " RETAIN ", input->retain->range);
    }
    write_name(out, " FROM ", input->source);
    write_options(out, input->options, input->option_count);
}

static void write_action(Buffer *out, const AstAction *action)
{
    write_clause(out, " CALL ", action->call);
    write_name(out, " INTO ", action->stream);
    write_names(out, ":", action->columns);
    write_name(out, " TO ", action->target.name);
    write_options(out, action->target.options, action->target.option_count);
}

static void write_rule(Buffer *out, const AstRule *rule)
{
    write_names(out, " ON ", rule->inputs);
    write_names(out, " PER ", rule->per);
    write_flag(out, rule->is_alert && rule->per.count == 0, " PER ()");
    write_duration(out, " AFTER ", rule->after);
    write_action(out, &rule->then);
    write_flag(out, rule->on_clear.kind != AST_NO_ACTION, " CLEAR");
    write_action(out, &rule->on_clear);
}

static void write_function(Buffer *out, const AstFunction *function)
{
    write_columns(out, function->parameters, function->parameter_count);
    write_type(out, " RETURNS ", function->result);
    write_flag(out, function->is_strict, " STRICT");
    write_flag(out, function->is_aggregate, " AGGREGATE");
    write_flag(out, function->is_action, " ACTION");
    write_flag(out, function->says_volatile, " VOLATILE");
    write_name(out, " IN ", function->library);
    write_name(out, " AS ", function->symbol);
}

static void write_write(Buffer *out, const AstWrite *write)
{
    write_flag(out, write->on_conflict == AST_CONFLICT_SKIPS, " SKIP");
    write_flag(out, write->on_conflict == AST_CONFLICT_UPDATES, " UPDATE");
    write_names(out, " ON ", write->conflict_columns);
    for (size_t i = 0; i < write->assignment_count; i++) {
        write_name(out, " ", write->assignments[i].column);
        write_clause(out, "=", write->assignments[i].value);
    }
    write_clause(out, " WHERE ", write->conflict_condition);
    write_items(out, " RETURNING ", write->returning, write->returning_count);
}

static void write_session_parts(Buffer *out, const AstStatement *statement)
{
    const AstVariables *variables = &statement->variables;
    write_flag(out, variables->is_local && variables->count > 0, " LOCAL");
    for (size_t i = 0; i < variables->count; i++) {
        write_name(out, " ", variables->items[i].name);
        write_name(out, "=", variables->items[i].value);
    }
    write_flag(out, statement->cursor.is_held, " HELD");
    if (statement->cursor.count == UINT64_MAX) {
        buffer_append_text(out, " ALL");
    } else if (statement->cursor.count > 0) {
        buffer_format(out, " %" PRIu64, statement->cursor.count);
    }
    for (size_t i = 0; i < statement->parameter_type_count; i++) {
        write_type(out, " ", statement->parameter_types[i]);
    }
}

void syntax_write_statement(Buffer *out, const AstStatement *statement)
{
    static const char *const names[] = {
        [AST_SUBSCRIBE] = "SUBSCRIBE",
        [AST_EXPLAIN] = "EXPLAIN",
        [AST_CREATE_INPUT] = "STREAM",
        [AST_CREATE_VIEW] = "VIEW",
        [AST_INSERT] = "INSERT",
        [AST_HEARTBEAT] = "HEARTBEAT",
        [AST_CREATE_MATERIALIZED_VIEW] = "MATERIALIZED",
        [AST_CREATE_INDEX] = "INDEX",
        [AST_CREATE_FUNCTION] = "FUNCTION",
        [AST_DROP] = "DROP",
        [AST_UPDATE] = "UPDATE",
        [AST_DELETE] = "DELETE",
        [AST_TRUNCATE] = "TRUNCATE",
        [AST_BEGIN] = "BEGIN",
        [AST_COMMIT] = "COMMIT",
        [AST_ROLLBACK] = "ROLLBACK",
        [AST_CREATE_SINK] = "SINK",
        [AST_CREATE_RULE] = "RULE",
        [AST_RESTART] = "RESTART",
        [AST_COPY] = "COPY",
        [AST_CHECKPOINT] = "CHECKPOINT",
        [AST_BACKUP] = "BACKUP",
        [AST_DESCRIBE] = "DESCRIBE",
        [AST_DECLARE] = "DECLARE",
        [AST_FETCH] = "FETCH",
        [AST_MOVE] = "MOVE",
        [AST_CLOSE] = "CLOSE",
        [AST_PREPARE] = "PREPARE",
        [AST_EXECUTE] = "EXECUTE",
        [AST_DEALLOCATE] = "DEALLOCATE",
        [AST_SET] = "SET",
        [AST_SHOW] = "SHOW",
        [AST_RESET] = "RESET",
        [AST_DISCARD] = "DISCARD",
        [AST_ADD_COLUMNS] = "ADD",
    };
    static const char *const object_kinds[] = {
        [AST_OBJECT_STREAM] = " STREAM",       [AST_OBJECT_TABLE] = " TABLE",
        [AST_OBJECT_VIEW] = " VIEW",           [AST_OBJECT_MATERIALIZED_VIEW] = " MATERIALIZED",
        [AST_OBJECT_INDEX] = " INDEX",         [AST_OBJECT_FUNCTION] = " FUNCTION",
        [AST_OBJECT_AGGREGATE] = " AGGREGATE", [AST_OBJECT_SINK] = " SINK",
        [AST_OBJECT_RULE] = " RULE",
    };
    if (statement->kind == AST_QUERY) {
        write_query(out, statement->query);
        return;
    }
    buffer_append_text(out, statement->kind == AST_CREATE_INPUT && statement->input.is_table
                                ? "TABLE"
                                : names[statement->kind]);
    write_flag(out, statement->kind == AST_DROP || statement->kind == AST_RESTART,
               object_kinds[statement->object_kind]);
    write_flag(out, statement->if_exists, " IF EXISTS");
    write_flag(out, statement->or_replace, " OR REPLACE");
    write_flag(out, statement->if_not_exists, " IF NOT EXISTS");
    write_name(out, " ", statement->name);
    write_name(out, " AS ", statement->write.alias);
    write_names(out, " OF ", statement->objects);
    write_names(out, ":", statement->columns);
    write_input(out, &statement->input);
    write_clause(out, " AT ", statement->time);
    if (statement->kind == AST_CREATE_FUNCTION) {
        write_function(out, &statement->function);
    }
    write_arm(out, statement->query);
    write_write(out, &statement->write);
    write_rule(out, &statement->rule);
    write_flag(out, statement->cascades, " CASCADE");
    write_flag(out, statement->resets, " RESET");
    write_flag(out, statement->analyzes, " ANALYZE");
    write_flag(out, statement->copy.is_from, " FROM");
    write_name(out, " PATH ", statement->copy.path);
    write_options(out, statement->copy.options, statement->copy.option_count);
    write_session_parts(out, statement);
    if (statement->inner != NULL) {
        buffer_append_text(out, " OF ");
        syntax_write_statement(out, statement->inner);
    }
}
