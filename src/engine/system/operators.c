/* weir_operators and weir_operator_queries: a row for each line of each running plan. */
#include "engine/system/tables.h"

#include <inttypes.h>
#include <stdio.h>

#include "engine/system/running.h"
#include "plan/sql_text.h"

typedef struct OperatorList {
    SystemRows *rows;
    const RunningObject *object;
    const Query *query;
    int64_t count;
    Buffer text;
} OperatorList;

/* NULL unless it scans something that has a name of its own. */
static const char *scanned_name(const PlanLine *line)
{
    if (line->node->kind != PLAN_SCAN) {
        return NULL;
    }
    const InputSchema *input = line->plan->planner.inputs[line->node->input];
    const char *source = input_of((InputSchema *)input)->source_name;
    if (input->feeder != NULL) {
        return NULL;
    }
    return input->is_file && source != NULL ? source : input->name;
}

static bool add_operator(void *context, const PlanLine *line)
{
    OperatorList *list = context;
    Arena *arena = list->rows->arena;
    const Query *owner = query_of_line(list->query, line);
    size_t sharer_count;
    Measurement measured = query_measure(list->query, line, &sharer_count);
    NodeWorker worker =
        sharer_count > 1 ? query_find_worker(owner, line->position) : (NodeWorker){0};
    char part[48];
    snprintf(part, sizeof part, "%" PRIx64 ".%zu", worker.query_id, worker.node);
    const char *detail;
    const char *scanned;
    buffer_clear(&list->text);
    plan_line_describe(line, &list->text);
    if (buffer_text(&list->text) == NULL || !hide_secrets(list->text.bytes, arena, &detail) ||
        !hide_secrets(scanned_name(line), arena, &scanned)) {
        return false;
    }
    Value row[] = {
        value_of_text(list->object->definition->name),
        value_of_integer(++list->count),
        value_of_integer(line->depth),
        value_of_text(plan_line_operator(line)),
        value_of_count(measured.statistics.rows_in),
        value_of_count(measured.statistics.rows_out),
        value_of_count(measured.state_rows),
        value_of_count(measured.state_bytes),
        value_of_text(detail),
        value_of_count(sharer_count),
        value_of_text(sharer_count > 1 ? part : NULL),
        value_of_integer(worker.is_wider),
        value_of_text(scanned),
    };
    return system_add_row(list->rows, row, sizeof row / sizeof *row);
}

/* The query that acts for a rule reads a result that SQL cannot name. */
static bool add_operator_query(void *context, const PlanLine *line)
{
    OperatorList *list = context;
    const RunningObject *object = list->object;
    bool acts_for_rule = object->result != NULL && list->query == object->acting;
    ArenaMark mark = arena_mark(list->rows->arena);
    buffer_clear(&list->text);
    bool has_query = !acts_for_rule && plan_line_write_sql(line, &list->text, list->rows->arena);
    const char *query = has_query ? buffer_text(&list->text) : NULL;
    const char *shown;
    if (list->text.failed || !hide_secrets(query, list->rows->arena, &shown)) {
        return false;
    }

    /* With a part of it masked, it would be another query. */
    Value row[] = {
        value_of_text(object->definition->name),
        value_of_integer(++list->count),
        value_of_text(query != NULL && strcmp(shown, query) == 0 ? query : NULL),
    };
    arena_rewind(list->rows->arena, mark);
    return system_add_row(list->rows, row, sizeof row / sizeof *row);
}

static bool add_lines(SystemRows *rows, const RunningObject *object,
                      bool (*add)(void *, const PlanLine *))
{
    OperatorList list = {rows, .object = object};
    const Query *queries[] = {object->acting, object->producer};
    bool is_done = true;
    buffer_init(&list.text, &rows->engine->memory);
    for (size_t i = 0; is_done && i < sizeof queries / sizeof(Query *); i++) {
        list.query = queries[i];
        is_done = !query_has_operators(list.query) ||
                  plan_visit_lines(list.query->plan, (PlanVisitor){add, &list});
    }
    buffer_release(&list.text);
    return is_done;
}

static bool add_operators(SystemRows *rows, const RunningObject *object)
{
    return add_lines(rows, object, add_operator);
}

static bool add_operator_queries(SystemRows *rows, const RunningObject *object)
{
    return add_lines(rows, object, add_operator_query);
}

static bool fill_operators(SystemRows *rows)
{
    return for_each_running(rows, add_operators);
}

static bool fill_operator_queries(SystemRows *rows)
{
    return for_each_running(rows, add_operator_queries);
}

const SystemRelation OPERATOR_TABLES[] = {
    {"pg_catalog.weir_operators",
     .columns = "view text, id integer, depth integer, operator text, rows_in bigint, "
                "rows_out bigint, state_rows bigint, state_bytes bigint, detail text, "
                "shared_by bigint, shared_part text, counts_wider boolean, reads text",
     .fill = fill_operators},
    {"pg_catalog.weir_operator_queries", .columns = "view text, id integer, query text",
     .fill = fill_operator_queries},
    {0},
};
