#include "data/batch.h"

#include "base/vectorised.h"

VECTORISED static void fill_numbers(int64_t *numbers, int64_t number, size_t count)
{
    for (size_t row = 0; row < count; row++) {
        numbers[row] = number;
    }
}

VECTORISED static size_t count_falls(const int64_t *numbers, size_t count)
{
    size_t falls = 0;
    for (size_t row = 1; row < count; row++) {
        falls += numbers[row] < numbers[row - 1];
    }
    return falls;
}

bool series_never_falls(Series series, size_t count)
{
    return series.each == NULL || count_falls(series.each, count) == 0;
}

void series_copy(int64_t *numbers, Series series, size_t count)
{
    if (series.each != NULL) {
        memcpy(numbers, series.each, count * sizeof *numbers);
        return;
    }
    fill_numbers(numbers, series.all, count);
}

const int64_t *series_expand(Series series, size_t count, Arena *arena)
{
    if (series.each != NULL) {
        return series.each;
    }
    int64_t *numbers = arena_allocate(arena, count * sizeof *numbers);
    if (numbers != NULL) {
        series_copy(numbers, series, count);
    }
    return numbers;
}

size_t times_count_through(const Time *times, size_t count, Time time)
{
    size_t low = 0;
    size_t high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (times[middle] <= time) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

VECTORISED static bool rows_count_up(const uint32_t *rows, size_t count)
{
    uint32_t difference = 0;
    for (size_t i = 0; i < count; i++) {
        difference |= rows[i] ^ (uint32_t)i;
    }
    return difference == 0;
}

bool rows_are_all(const uint32_t *rows, size_t count, size_t total)
{
    return count == total && rows_count_up(rows, count);
}

bool batch_slice(Batch *slice, const Batch *source, size_t start, size_t count, Arena *arena)
{
    if (start == 0) {
        *slice = *source;
        slice->count = count;
        return true;
    }
    Vector *columns = arena_allocate(arena, source->column_count * sizeof *columns);
    if (columns == NULL) {
        return false;
    }
    for (size_t i = 0; i < source->column_count; i++) {
        columns[i] = vector_slice(&source->columns[i], start);
    }
    *slice = (Batch){count, columns, source->column_count, series_slice(source->times, start),
                     series_slice(source->weights, start)};
    return true;
}

static bool series_gather(Series *series, const uint32_t *rows, size_t count, Arena *arena)
{
    if (series->each == NULL) {
        return true;
    }
    int64_t *numbers = arena_allocate(arena, count * sizeof *numbers);
    if (numbers == NULL) {
        return false;
    }
    gather_words((uint64_t *)numbers, (const uint64_t *)series->each, rows, count);
    series->each = numbers;
    return true;
}

bool batch_gather(Batch *batch, const Batch *source, const uint32_t *rows, size_t count,
                  Arena *arena)
{
    Vector *columns = arena_allocate(arena, source->column_count * sizeof *columns);
    if (columns == NULL) {
        return false;
    }
    for (size_t i = 0; i < source->column_count; i++) {
        if (!vector_gather(&columns[i], &source->columns[i], rows, count, arena)) {
            return false;
        }
    }
    *batch = (Batch){count, columns, source->column_count, source->times, source->weights};
    return series_gather(&batch->times, rows, count, arena) &&
           series_gather(&batch->weights, rows, count, arena);
}

bool batch_as_changes(Batch *changes, const Batch *source, Time time, int64_t sign, Arena *arena)
{
    int64_t *weights = arena_allocate(arena, source->count * sizeof *weights);
    for (size_t row = 0; weights != NULL && row < source->count; row++) {
        weights[row] = sign * batch_weight(source, row);
    }
    *changes = (Batch){
        source->count, source->columns, source->column_count, {.all = time}, {.each = weights}};
    return weights != NULL;
}

bool batch_round_times_up(Batch *batch, int64_t period, Arena *arena)
{
    Time boundary = time_round_up(batch_time(batch, 0), period);
    if (batch_last_time(batch) <= boundary) {
        batch->times = (Series){.all = boundary};
        return true;
    }
    Time *times = arena_allocate(arena, batch->count * sizeof *times);
    for (size_t row = 0; times != NULL && row < batch->count; row++) {
        if (batch_time(batch, row) > boundary) {
            boundary = time_round_up(batch_time(batch, row), period);
        }
        times[row] = boundary;
    }
    batch->times.each = times;
    return times != NULL;
}

bool batch_pick_columns(Batch *batch, const Batch *source, const size_t *columns, size_t count,
                        Arena *arena)
{
    Vector *picked = arena_allocate(arena, count * sizeof *picked);
    if (picked == NULL) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        picked[i] = source->columns[columns[i]];
    }
    *batch = (Batch){source->count, picked, count, source->times, source->weights};
    return true;
}

bool batch_visit_pieces(const Batch *source, size_t piece_rows, BatchVisitor visitor, Arena *arena)
{
    if (source->count <= piece_rows) {
        return source->count == 0 || visitor.visit(visitor.context, source);
    }
    ArenaMark mark = arena_mark(arena);
    for (size_t start = 0; start < source->count; start += piece_rows) {
        Batch piece;
        size_t size = source->count - start < piece_rows ? source->count - start : piece_rows;
        if (!batch_slice(&piece, source, start, size, arena) ||
            !visitor.visit(visitor.context, &piece)) {
            return false;
        }
        arena_rewind(arena, mark);
    }
    return true;
}

bool batch_visit_rows(const Batch *source, const uint32_t *rows, size_t count, size_t piece_rows,
                      BatchVisitor visitor, Arena *arena)
{
    ArenaMark mark = arena_mark(arena);
    for (size_t start = 0; start < count; start += piece_rows) {
        Batch piece;
        size_t size = count - start < piece_rows ? count - start : piece_rows;
        if (!batch_gather(&piece, source, rows + start, size, arena) ||
            !visitor.visit(visitor.context, &piece)) {
            return false;
        }
        arena_rewind(arena, mark);
    }
    return true;
}

static bool visit_copies(const Batch *source, const uint32_t *rows, size_t count,
                         BatchVisitor visitor, Arena *arena)
{
    ArenaMark mark = arena_mark(arena);
    int64_t *signs = arena_allocate(arena, count * sizeof *signs);
    Batch piece;
    if (signs == NULL || !batch_gather(&piece, source, rows, count, arena)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        signs[i] = batch_weight(source, rows[i]) < 0 ? -1 : 1;
    }
    piece.weights = (Series){.each = signs};
    bool goes_on = visitor.visit(visitor.context, &piece);
    arena_rewind(arena, mark);
    return goes_on;
}

bool batch_visit_copies(const Batch *source, size_t piece_rows, BatchVisitor visitor, Arena *arena)
{
    if (source->weights.each == NULL && source->weights.all == 1) {
        return visitor.visit(visitor.context, source);
    }
    uint32_t *rows = arena_allocate(arena, piece_rows * sizeof *rows);
    size_t count = 0;
    for (uint32_t row = 0; rows != NULL && row < source->count; row++) {
        int64_t weight = batch_weight(source, row);
        for (int64_t copies = weight < 0 ? -weight : weight; copies > 0; copies--) {
            rows[count++] = row;
            if (count == piece_rows && !visit_copies(source, rows, count, visitor, arena)) {
                return false;
            }
            count %= piece_rows;
        }
    }
    return rows != NULL && (count == 0 || visit_copies(source, rows, count, visitor, arena));
}
