/*
 * approx_count_distinct: HyperLogLog with 4096 registers, and Ertl's improved estimator.
 *
 * A value's hash picks a register and a level, which together are a cell. A register's own level is
 * that of its highest cell. Where rows can leave, the rows in each cell are counted, so that a
 * register can fall back; elsewhere only its highest cell is kept. Either way the estimate is that
 * of a sketch that saw only the rows present.
 */
#include <math.h>

#include "base/hash.h"
#include "data/decimal.h"
#include "expr/aggregates/accumulators.h"

enum {
    REGISTER_BITS = 12,
    REGISTER_COUNT = 1 << REGISTER_BITS,
    LEVEL_BITS = 6,
    HIGHEST_LEVEL = 64 - REGISTER_BITS + 1,
    FIRST_CAPACITY = 4,
};

/* A register, then a level from 1. */
typedef uint32_t Cell;

/* One block holds `capacity` cells in ascending order and then, if rows can leave, their counts. */
typedef struct Sketch {
    UInt128 harmonic_sum; /* Σ 2^(HIGHEST_LEVEL − level) over the registers in use */
    Cell *cells;
    uint32_t cell_count;
    uint32_t capacity;
    int64_t used_registers;
} Sketch;

static uint32_t register_of(Cell cell)
{
    return cell >> LEVEL_BITS;
}

static uint32_t level_of(Cell cell)
{
    return cell & ((1U << LEVEL_BITS) - 1);
}

static Cell cell_of(const Vector *values, size_t row)
{
    const void *value = vector_at(values, row);
    uint64_t hash = type_storage(values->type) == STORAGE_STRING
                        ? hash_bytes(0, string_bytes(value), ((const String *)value)->length)
                        : hash_bytes(0, value, type_width(values->type));
    uint64_t rest = hash << REGISTER_BITS;
    uint32_t level = rest == 0 ? HIGHEST_LEVEL : (uint32_t)__builtin_clzll(rest) + 1;
    return (Cell)(hash >> (64 - REGISTER_BITS)) << LEVEL_BITS | level;
}

static bool counts_rows(const AccumulatorContext *context)
{
    return context->expiry != EXPIRY_NEVER;
}

static int64_t *counts_of(const Sketch *sketch)
{
    return (int64_t *)(sketch->cells + sketch->capacity);
}

static size_t block_bytes(const AccumulatorContext *context, size_t capacity)
{
    return capacity * (sizeof(Cell) + (counts_rows(context) ? sizeof(int64_t) : 0));
}

static void discard_sketch(const AccumulatorContext *context, void *state)
{
    Sketch *sketch = state;
    if (sketch->cells != NULL) {
        heap_free(context->heap, sketch->cells, block_bytes(context, sketch->capacity));
    }
    *sketch = (Sketch){0};
}

static bool grow(const AccumulatorContext *context, Sketch *sketch)
{
    Sketch grown = *sketch;
    grown.capacity = sketch->capacity == 0 ? FIRST_CAPACITY : 2 * sketch->capacity;
    grown.cells = heap_allocate(context->heap, block_bytes(context, grown.capacity));
    if (grown.cells == NULL) {
        return false;
    }
    if (sketch->cells != NULL) {
        memcpy(grown.cells, sketch->cells, sketch->cell_count * sizeof(Cell));
        if (counts_rows(context)) {
            memcpy(counts_of(&grown), counts_of(sketch), sketch->cell_count * sizeof(int64_t));
        }
    }
    discard_sketch(context, sketch);
    *sketch = grown;
    return true;
}

/* The position of the first cell that is not below `cell`. */
static size_t find_cell(const Sketch *sketch, Cell cell)
{
    size_t start = 0;
    for (size_t count = sketch->cell_count; count > 0;) {
        size_t half = count / 2;
        bool is_below = sketch->cells[start + half] < cell;
        start += is_below ? half + 1 : 0;
        count = is_below ? count - half - 1 : half;
    }
    return start;
}

/* The level at a position, or 0 if no cell of the same register is there. SIZE_MAX is nowhere. */
static uint32_t level_at(const Sketch *sketch, size_t position, Cell cell)
{
    bool is_there =
        position < sketch->cell_count && register_of(sketch->cells[position]) == register_of(cell);
    return is_there ? level_of(sketch->cells[position]) : 0;
}

static void move_register(Sketch *sketch, uint32_t from_level, uint32_t to_level)
{
    sketch->harmonic_sum -= from_level == 0 ? 0 : UINT64_C(1) << (HIGHEST_LEVEL - from_level);
    sketch->harmonic_sum += to_level == 0 ? 0 : UINT64_C(1) << (HIGHEST_LEVEL - to_level);
    sketch->used_registers += (to_level != 0) - (from_level != 0);
}

/* Moves the cells from `from` on, so that they start at `to`. */
static void shift_cells(const AccumulatorContext *context, Sketch *sketch, size_t from, size_t to)
{
    size_t count = sketch->cell_count - from;
    memmove(sketch->cells + to, sketch->cells + from, count * sizeof(Cell));
    if (counts_rows(context)) {
        memmove(counts_of(sketch) + to, counts_of(sketch) + from, count * sizeof(int64_t));
    }
    sketch->cell_count = (uint32_t)(to + count);
}

static bool insert_cell(const AccumulatorContext *context, Sketch *sketch, size_t position,
                        Cell cell)
{
    if (sketch->cell_count == sketch->capacity && !grow(context, sketch)) {
        return false;
    }
    shift_cells(context, sketch, position, position + 1);
    sketch->cells[position] = cell;
    return true;
}

static bool raise_register(const AccumulatorContext *context, Sketch *sketch, Cell cell)
{
    size_t position = find_cell(sketch, cell);
    if (level_at(sketch, position, cell) != 0) {
        return true;
    }
    uint32_t old_level = level_at(sketch, position - 1, cell);
    move_register(sketch, old_level, level_of(cell));
    if (old_level == 0) {
        return insert_cell(context, sketch, position, cell);
    }
    sketch->cells[position - 1] = cell;
    return true;
}

static bool count_cell(const AccumulatorContext *context, Sketch *sketch, Cell cell, int64_t weight)
{
    size_t position = find_cell(sketch, cell);
    uint32_t lower_level = level_at(sketch, position - 1, cell);
    bool is_new = level_at(sketch, position, cell) != level_of(cell);
    if (is_new && !insert_cell(context, sketch, position, cell)) {
        return false;
    }
    int64_t *count = &counts_of(sketch)[position];
    *count = is_new ? weight : *count + weight;
    bool is_highest = level_at(sketch, position + 1, cell) == 0;
    if (is_highest) {
        move_register(sketch, is_new ? lower_level : level_of(cell),
                      *count == 0 ? lower_level : level_of(cell));
    }
    if (*count == 0) {
        shift_cells(context, sketch, position + 1, position);
    }
    if (sketch->cell_count == 0) {
        discard_sketch(context, sketch);
    }
    return true;
}

static bool add_cell(const AccumulatorContext *context, Sketch *sketch, Cell cell, int64_t weight)
{
    return counts_rows(context) ? count_cell(context, sketch, cell, weight)
                                : raise_register(context, sketch, cell);
}

/* The number of cells, then for each its distance from the one before, and its count. */
static void save_sketch(const AccumulatorContext *context, const void *state, Buffer *buffer)
{
    const Sketch *sketch = state;
    encode_integer(buffer, sketch->cell_count);
    for (size_t i = 0; i < sketch->cell_count; i++) {
        encode_integer(buffer, sketch->cells[i] - (i == 0 ? 0 : sketch->cells[i - 1]));
        encode_integer(buffer, counts_rows(context) ? counts_of(sketch)[i] : 1);
    }
}

static bool add_encoded(const AccumulatorContext *context, Sketch *sketch, Decoder *decoder,
                        int64_t weight)
{
    Cell cell = 0;
    for (int64_t left = decode_integer(decoder); left > 0; left--) {
        cell += (Cell)decode_integer(decoder);
        int64_t count = decode_integer(decoder);
        decoder->failed |= register_of(cell) >= REGISTER_COUNT || level_of(cell) == 0 ||
                           level_of(cell) > HIGHEST_LEVEL;
        if (decoder->failed) {
            break;
        }
        if (!add_cell(context, sketch, cell, count * weight)) {
            return false;
        }
    }
    return true;
}

static bool load_sketch(const AccumulatorContext *context, void *state, Decoder *decoder)
{
    return add_encoded(context, state, decoder, 1);
}

static bool add_value(const Accumulation *pass, void *state, size_t row, int64_t weight)
{
    return add_cell(&pass->context, state, cell_of(&pass->argument, row), weight);
}

static bool add_part(const Accumulation *pass, void *state, size_t row, int64_t weight)
{
    Decoder decoder = encoded_argument(pass, row);
    return add_encoded(&pass->context, state, &decoder, weight);
}

/* What the unused registers add to the harmonic mean: x + Σ x^(2^k) × 2^(k−1), for x below 1. */
static double correction_for_unused(double share)
{
    double sum = share;
    double previous = -1;
    double factor = 1;
    while (sum != previous) {
        previous = sum;
        share *= share;
        sum += share * factor;
        factor *= 2;
    }
    return sum;
}

static bool read_estimate(const Accumulation *pass, const void *state, uint32_t slot,
                          Time report_at)
{
    (void)report_at;
    const Sketch *sketch = state;
    if (sketch->used_registers == 0) {
        return slot_write(pass, slot, value_of_integer(0));
    }
    double registers = REGISTER_COUNT;
    double unused_share = (registers - (double)sketch->used_registers) / registers;
    double sum = registers * correction_for_unused(unused_share) +
                 ldexp((double)sketch->harmonic_sum, -HIGHEST_LEVEL);
    double estimate = registers * registers / (2 * M_LN2 * sum);
    return slot_write(pass, slot, value_of_integer((int64_t)rint(fmin(estimate, 0x1p62))));
}

static bool read_part(const Accumulation *pass, const void *state, uint32_t slot, Time report_at)
{
    (void)report_at;
    if (((const Sketch *)state)->cell_count == 0) {
        return slot_write(pass, slot, value_null());
    }
    buffer_clear(pass->context.buffer);
    save_sketch(&pass->context, state, pass->context.buffer);
    return slot_write_buffer(pass, slot);
}

static bool accumulate_sketch(const Accumulation *accumulation)
{
    UpdateState *add = accumulation->context.aggregate->merges_parts ? add_part : add_value;
    ReadState *read = accumulation->results.type.kind == TYPE_BYTEA ? read_part : read_estimate;
    return accumulate_with(accumulation, add, read, READ_IS_COSTLY);
}

Accumulator cardinality_accumulator(void)
{
    return (Accumulator){sizeof(Sketch), accumulate_sketch, save_sketch, load_sketch,
                         discard_sketch};
}
