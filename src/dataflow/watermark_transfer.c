/* A watermark's stored form. */
#include "dataflow/watermark.h"

void transfer_frontier(Transfer *transfer, Frontier *frontier)
{
    transfer_integer(transfer, &frontier->released);
    transfer_integer(transfer, &frontier->closed);
}

static bool transfer_group(Watermark *watermark, Transfer *transfer, WatermarkGroup *group)
{
    bool is_reading = transfer_is_reading(transfer);
    size_t held_count = group->held.count;
    transfer_integer(transfer, &group->time);
    transfer_integer(transfer, &group->heard_ns);
    transfer_flag(transfer, &group->is_counted);
    transfer_count(transfer, &held_count);
    for (size_t i = 0; i < held_count; i++) {
        Time time = is_reading ? 0 : group->held.items[i].time;
        transfer_integer(transfer, &time);
        if (is_reading && !time_heap_push(&group->held, time, NULL, watermark->memory)) {
            return false;
        }
    }
    return !is_reading || !group->is_counted ||
           time_heap_push(&watermark->lowest, group->time, group, watermark->memory);
}

static WatermarkGroup *read_key(Watermark *watermark, Transfer *transfer, Hasher hasher,
                                Arena *scratch)
{
    RowType type = watermark->rules.group_type;
    Vector *key = arena_allocate(scratch, type.count * sizeof *key);
    for (size_t i = 0; key != NULL && i < type.count; i++) {
        Value value;
        transfer_value(transfer, type.types[i], &value);
        if (!vector_of_constant(&key[i], type.types[i], &value, 1, scratch)) {
            return NULL;
        }
    }
    Batch row = {1, key, type.count, .weights.all = 1};
    void **groups =
        key == NULL ? NULL : row_table_intern_batch(&watermark->groups, &row, hasher, scratch);
    return groups == NULL ? NULL : groups[0];
}

static WatermarkGroup *write_key(Watermark *watermark, Transfer *transfer, size_t index)
{
    RowType type = watermark->rules.group_type;
    WatermarkGroup *group = watermark->groups.rows[index];
    for (size_t i = 0; i < type.count; i++) {
        Value value = row_store_get(&watermark->groups.store, group, i);
        transfer_value(transfer, type.types[i], &value);
    }
    return group;
}

bool watermark_transfer(Watermark *watermark, Transfer *transfer, Hasher hasher, Arena *scratch)
{
    size_t count = watermark->groups.count;
    transfer_frontier(transfer, &watermark->frontier);
    transfer_integer(transfer, &watermark->highest);
    bool is_done = transfer_group(watermark, transfer, &watermark->whole);
    transfer_count(transfer, &count);
    ArenaMark mark = arena_mark(scratch);
    for (size_t i = 0; is_done && i < count; i++) {
        WatermarkGroup *group = transfer_is_reading(transfer)
                                    ? read_key(watermark, transfer, hasher, scratch)
                                    : write_key(watermark, transfer, i);
        is_done = group != NULL && transfer_group(watermark, transfer, group);
        arena_rewind(scratch, mark);
    }
    return is_done;
}
