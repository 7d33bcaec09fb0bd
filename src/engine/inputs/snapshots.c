/* A table that the rows of each instant replace. Its readers get only the difference. */
#include "engine/inputs/input.h"

typedef struct Difference {
    RowBuffer log;
    Time time;
    int64_t sign;
    Arena *arena;
} Difference;

static bool add_to_log(void *context, const Batch *rows)
{
    Difference *difference = context;
    Batch changes;
    return batch_as_changes(&changes, rows, difference->time, difference->sign,
                            difference->arena) &&
           row_buffer_append(&difference->log, &changes);
}

static bool log_surplus(Input *input, Difference *difference, const TableStore *table,
                        const TableStore *other, int64_t sign)
{
    Subtraction subtraction = {other, {add_to_log, difference}, difference->arena};
    difference->sign = sign;
    return table_store_visit(table, input->engine->settings.batch_rows,
                             subtraction_visitor(&subtraction), difference->arena);
}

bool snapshots_close(Input *input, Time time, TableOutput output)
{
    Snapshots *snapshots = &input->snapshots;
    if (snapshots->time == TIME_NEVER || snapshots->time > time) {
        return true;
    }
    Arena *scratch = &input->engine->scratch;
    Difference difference = {.time = snapshots->time, .arena = scratch};
    row_buffer_init(&difference.log, input->released_type, &input->memory);
    bool is_done = log_surplus(input, &difference, &input->table, &snapshots->rows, -1) &&
                   log_surplus(input, &difference, &snapshots->rows, &input->table, 1);
    table_store_release(&snapshots->rows);
    snapshots->time = TIME_NEVER;
    ArenaMark mark = arena_mark(scratch);
    Batch log = row_buffer_view(&difference.log, 0);
    const int64_t *by_key = arena_allocate_zeroed(scratch, log.count, sizeof *by_key);
    is_done = is_done && by_key != NULL &&
              (log.count == 0 || table_store_apply(&input->table, &log, by_key, output, scratch));
    arena_rewind(scratch, mark);
    row_buffer_release(&difference.log);
    return is_done;
}

static bool ignore_changes(void *context, const Batch *changes)
{
    (void)context;
    (void)changes;
    return true;
}

bool snapshots_add(Input *input, const Batch *log, TableOutput output)
{
    Snapshots *snapshots = &input->snapshots;
    Arena *scratch = &input->engine->scratch;
    TableOutput unseen = {{ignore_changes, NULL}, output.report_missing, output.context};
    for (size_t start = 0; start < log->count;) {
        Time time = batch_time(log, start);
        size_t end = batch_count_through(log, time);
        Batch instant;
        if (!snapshots_close(input, time - 1, output) ||
            (snapshots->time == TIME_NEVER &&
             !input_init_store(input, &snapshots->rows, &input->memory)) ||
            !batch_slice(&instant, log, start, end - start, scratch) ||
            !table_store_apply(&snapshots->rows, &instant,
                               instant.columns[input->released_type.count + LOG_BY_KEY].values,
                               unseen, scratch)) {
            return false;
        }
        snapshots->time = time;
        start = end;
    }
    return true;
}
