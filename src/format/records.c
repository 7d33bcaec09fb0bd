#include "format/records.h"

bool records_init(Records *records, size_t line_count, bool is_ascii, Arena *arena)
{
    *records = (Records){.capacity = line_count, .line_count = line_count, .is_ascii = is_ascii};
    records->spans = arena_allocate(arena, line_count * sizeof *records->spans);
    return records->spans != NULL;
}

bool records_allow_pairs(Records *records, Arena *arena)
{
    records->capacity = 2 * records->line_count;
    records->spans = arena_allocate(arena, records->capacity * sizeof *records->spans);
    records->continues = arena_allocate(arena, records->capacity * sizeof *records->continues);
    return records->spans != NULL && records->continues != NULL;
}

void records_share_faults(Records *records)
{
    const Fault **faults = records->faults;
    if (faults == NULL || records->continues == NULL) {
        return;
    }
    for (size_t row = 1; row < records->count; row++) {
        if (records->continues[row]) {
            faults[row] = faults[row - 1] != NULL ? faults[row - 1] : faults[row];
            faults[row - 1] = faults[row];
        }
    }
}

bool records_reject(Records *records, size_t row, const Fault *fault, Arena *arena)
{
    if (records->faults == NULL) {
        records->faults = arena_allocate_zeroed(arena, records->capacity, sizeof *records->faults);
        if (records->faults == NULL) {
            return false;
        }
    }
    if (records->faults[row] == NULL) {
        records->faults[row] = arena_copy(arena, fault, sizeof *fault);
    }
    return records->faults[row] != NULL;
}

Cell rest_of_line(Lines lines, size_t start)
{
    size_t end = lines_next(lines, start) - 1;
    if (end > start && lines.bytes[end - 1] == '\r') {
        end--;
    }
    return (Cell){lines.bytes + start, (uint32_t)(end - start), CELL_UNTYPED};
}

void cells_blank_out(Cell *cells, size_t count, const char *null_text)
{
    size_t length = null_text != NULL ? strlen(null_text) : 0;
    for (size_t row = 0; length > 0 && row < count; row++) {
        if (cells[row].length == length && memcmp(cells[row].bytes, null_text, length) == 0) {
            cells[row].length = 0;
            cells[row].kind = CELL_NULL;
        }
    }
}
