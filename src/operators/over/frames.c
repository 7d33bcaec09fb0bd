/* Where a row's frame lies. */
#include "operators/over/over.h"

static int64_t edge_of_peers(Over *over, const OverPartition *partition, int64_t offset,
                             bool is_end)
{
    const RowOrder *order = &over->state.order;
    const SortedRows *rows = &partition->sorted.rows;
    Probe peers = probe_of_row(over_row_at(partition, offset), over->spec->sorted.peer_count);
    return is_end ? sorted_rows_end_of(rows, order, &peers)
                  : sorted_rows_start_of(rows, order, &peers);
}

static int64_t edge_of_groups(Over *over, const OverPartition *partition, int64_t offset,
                              int64_t groups, bool is_end)
{
    int64_t size = partition->sorted.rows.weight;
    if (is_end && groups == -1) {
        return edge_of_peers(over, partition, offset, false);
    }
    for (; groups < 0 && offset >= 0; groups++) {
        offset = edge_of_peers(over, partition, offset, false) - 1;
    }
    for (; groups > 0 && offset < size; groups--) {
        offset = edge_of_peers(over, partition, offset, true);
    }
    if (offset < 0 || offset >= size) {
        return offset < 0 ? 0 : size;
    }
    return edge_of_peers(over, partition, offset, is_end);
}

/* A NULL is within range only of its peers. An edge that overflowed lies beyond all values. */
static int64_t edge_of_range(Over *over, const OverPartition *partition, int64_t offset,
                             const FrameEdge *edge, bool is_end)
{
    const RowOrder *order = &over->state.order;
    const SortedRows *rows = &partition->sorted.rows;
    const OverRow *row = over_row_at(partition, offset);
    SortKey key = order->order.keys[0];
    Value value = row_store_get(order->store, row, edge->column);
    Probe probe = probe_of_value(&value);
    if (value.is_null && !row_store_get(order->store, row, key.column).is_null) {
        bool looks_back = edge->offset < 0;
        if (looks_back != key.nulls_first) {
            return looks_back ? 0 : rows->weight;
        }
        is_end = looks_back;
    }
    return is_end ? sorted_rows_end_of(rows, order, &probe)
                  : sorted_rows_start_of(rows, order, &probe);
}

static int64_t find_edge(Over *over, const OverPartition *partition, int64_t offset,
                         const FrameEdge *edge, bool is_end)
{
    int64_t size = partition->sorted.rows.weight;
    if (edge->is_unbounded) {
        return is_end ? size : 0;
    }
    switch (edge->unit) {
    case FRAME_ROWS:
        return time_max(0, time_min(size, time_add(offset + is_end, edge->offset)));
    case FRAME_GROUPS:
        return edge_of_groups(over, partition, offset, edge->offset, is_end);
    default:
        return edge_of_range(over, partition, offset, edge, is_end);
    }
}

Span over_frame(Over *over, const OverPartition *partition, int64_t offset, const Frame *frame)
{
    return (Span){find_edge(over, partition, offset, &frame->start, false),
                  find_edge(over, partition, offset, &frame->end, true)};
}

bool over_call_converges(const OverCall *call)
{
    const Frame *frame = &call->frame;
    bool has_own_row = (frame->start.is_unbounded || frame->start.offset <= 0) &&
                       (frame->end.is_unbounded || frame->end.offset >= 0);
    AggregateKind kind = call->aggregate.kind;
    switch (call->kind) {
    case OVER_AGGREGATE:
        return kind == AGGREGATE_COUNT || kind == AGGREGATE_MIN || kind == AGGREGATE_MAX ||
               (kind == AGGREGATE_SUM && type_storage(call->aggregate.result) != STORAGE_FLOAT);
    case OVER_NTH:
        return call->nth == 1 && has_own_row;
    case OVER_LAST:
        return has_own_row;
    default:
        return true;
    }
}
