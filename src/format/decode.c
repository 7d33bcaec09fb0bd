#include "format/decode.h"

#include "format/convert.h"
#include "format/debezium_reader.h"
#include "format/western.h"

static bool decode_sheet(const Binding *binding, Passage passage, Arena *arena, Records *records,
                         Vector *columns)
{
    Sheet sheet;
    if (!sheet_split(&sheet, &binding->layout, passage, arena, records)) {
        return false;
    }
    Cell *cells = arena_allocate(arena, records->count * sizeof *cells);
    bool is_done = cells != NULL;
    for (size_t slot = 0; is_done && slot < binding->needed_count; slot++) {
        const Field *field = binding->needed[slot];
        size_t column = binding->columns[slot];
        if (column == BINDING_NOWHERE) {
            Value null = value_null();
            is_done = vector_of_constant(&columns[slot], field->type, &null, records->count, arena);
        } else {
            is_done = sheet_column_cells(&sheet, records, column, arena, cells) &&
                      convert_column(field, cells, records, arena, &columns[slot]);
        }
    }
    return is_done;
}

/* Of two keys for one field the later counts, unless it is in another case than the field's. */
static bool store_members(JsonReader *reader, Cell *row_cells, size_t stride)
{
    const JsonMember *end = reader->members + reader->member_count;
    for (const JsonMember *member = reader->members; member < end; member++) {
        if (!member->match.is_found || member->match.index == BINDING_NOWHERE) {
            continue;
        }
        Cell *cell = &row_cells[member->match.index * stride];
        if ((member->match.is_exact || cell->bytes == NULL) &&
            !json_reader_cell(reader, member, cell)) {
            return false;
        }
    }
    return true;
}

static bool decode_json(const Binding *binding, Lines lines, Arena *arena, Records *records,
                        Vector *columns)
{
    JsonReader reader;
    if (!json_reader_init(&reader, binding->layout.scan_level, lines, &binding->keys, arena,
                          records)) {
        return false;
    }
    reader.lone_key = binding->lone_key;
    reader.wraps_objects = binding->wraps_objects;
    bool is_debezium = binding->layout.format == FORMAT_DEBEZIUM;
    DebeziumReader events = {&reader, binding, .is_survey = false};
    if (is_debezium && !records_allow_pairs(records, arena)) {
        return false;
    }
    size_t stride = records->capacity;
    Cell *cells = arena_allocate_zeroed(arena, binding->needed_count * stride, sizeof *cells);
    bool is_done = cells != NULL;
    while (is_done && (is_debezium ? debezium_reader_next(&events) : json_reader_next(&reader))) {
        is_done = store_members(&reader, cells + records->count - 1, stride);
    }
    is_done = is_done && !reader.failed;
    for (size_t slot = 0; is_done && slot < binding->needed_count; slot++) {
        cells_blank_out(cells + slot * stride, records->count, binding->layout.options.null_text);
        is_done = convert_column(binding->needed[slot], cells + slot * stride, records, arena,
                                 &columns[slot]);
    }
    records_share_faults(records);
    return is_done;
}

static bool decode_as_utf8(const Binding *binding, Passage passage, Arena *arena, Records *records,
                           Vector *columns)
{
    return format_is_json(binding->layout.format)
               ? decode_json(binding, passage.lines, arena, records, columns)
               : decode_sheet(binding, passage, arena, records, columns);
}

/* Whether text is ASCII shows only in splitting it, so the rare other kind is read twice. */
bool decode_lines(const Binding *binding, Passage passage, Arena *arena, Records *records,
                  Vector **columns)
{
    Lines original = passage.lines;
    *columns = arena_allocate(arena, binding->needed_count * sizeof **columns);
    if (*columns == NULL || !decode_as_utf8(binding, passage, arena, records, *columns) ||
        (binding->layout.may_be_western && !records->is_ascii &&
         !western_recode(original, arena, &passage.lines))) {
        return false;
    }
    if (passage.lines.bytes == original.bytes) {
        return true;
    }
    if (!decode_as_utf8(binding, passage, arena, records, *columns)) {
        return false;
    }
    western_restore_spans(original, passage.lines, records);
    return true;
}
