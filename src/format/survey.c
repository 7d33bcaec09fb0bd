#include "format/survey.h"

#include "format/debezium_reader.h"
#include "format/western.h"

/* A JSON column's values wait here, because evidence is gathered faster from several at once. */
enum {
    PENDING_CELLS = 16,
};

typedef struct KeyState {
    Cell pending[PENDING_CELLS];
    size_t pending_count;
    Cell spelling;     /* in the latest record that had the key */
    size_t row_number; /* of that record, from 1 */
} KeyState;

typedef struct JsonSurvey {
    Survey *survey;
    Conventions conventions;
    const char *null_text;
    KeyState *states; /* one for each finding */
    size_t state_count;
    NameTable new_keys;
    JsonReader reader;
    Records records;
    Arena *arena;
} JsonSurvey;

static bool add_finding(Survey *survey, const char *name, Arena *arena)
{
    Finding finding = {.name = name};
    return arena_append(arena, &survey->findings, &survey->count, &finding, sizeof finding);
}

static Conventions conventions_of(const Layout *layout)
{
    Conventions conventions = {layout->options.notation,
                               .takes_common_nulls = layout->options.common_nulls != CHOICE_NO};
    conventions.takes_short_dates =
        layout->separator == ';' || conventions.notation.date_order != ORDER_UNKNOWN;
    if (format_is_json(layout->format)) {
        conventions.notation.decimal = DECIMAL_POINT;
    }
    return conventions;
}

static bool survey_sheet(const Binding *binding, Passage passage, Arena *arena, Survey *survey)
{
    const Layout *layout = &binding->layout;
    Records records;
    Sheet sheet;
    if (!sheet_split(&sheet, layout, passage, arena, &records)) {
        return false;
    }
    Cell *cells = arena_allocate(arena, records.count * sizeof *cells);
    if (cells == NULL) {
        return false;
    }
    for (size_t slot = 0; slot < binding->needed_count; slot++) {
        size_t column = binding->columns[slot];
        Evidence *evidence = &survey->findings[slot].evidence;
        if (column != BINDING_NOWHERE && layout->kinds != NULL) {
            *evidence = evidence_of_kind(layout->kinds[column]);
        }
        if (column == BINDING_NOWHERE || evidence_kind(evidence) == TYPE_TEXT) {
            continue;
        }
        if (!sheet_column_cells(&sheet, &records, column, arena, cells)) {
            return false;
        }
        const Field *field = binding->needed[slot];
        Conventions conventions = conventions_of(layout);
        conventions.takes_amounts = !field->is_inferred && type_is_numeric(field->type);
        conventions.takes_short_dates |= !field->is_inferred;
        evidence_add(evidence, conventions, cells, records.count);
    }
    survey->is_ascii = records.is_ascii;
    survey->sound_count = records.count;
    for (size_t row = 0; records.faults != NULL && row < records.count; row++) {
        survey->sound_count -= records.faults[row] != NULL;
    }
    return true;
}

/* Gives a key that is no field a finding of its own, unless it cannot be a name. */
static bool adopt_key(JsonSurvey *json, JsonMember *member)
{
    Survey *survey = json->survey;
    Cell key = member->key;
    member->match = name_table_find(&json->new_keys, key.bytes, key.length);
    if (member->match.is_found) {
        return true;
    }
    member->match = (NameMatch){.index = BINDING_NOWHERE, .is_found = true};
    if (survey->count > RECORD_MAX_FIELDS || !text_is_valid_utf8(key.bytes, key.length)) {
        return true;
    }
    member->match.index = survey->count;
    KeyState state = {0};
    const char *name = arena_copy_text(json->arena, key.bytes, key.length);
    return name != NULL &&
           name_table_add(&json->new_keys, (Name){name, key.length, survey->count}, json->arena) &&
           arena_append(json->arena, &json->states, &json->state_count, &state, sizeof state) &&
           add_finding(survey, name, json->arena);
}

static bool note_twin(JsonSurvey *json, Finding *finding, Cell earlier, Cell key)
{
    if (finding->twin != NULL ||
        (earlier.length == key.length && memcmp(earlier.bytes, key.bytes, key.length) == 0)) {
        return true;
    }
    Cell twin = cell_is(key, finding->name) ? earlier : key;
    finding->twin = arena_copy_text(json->arena, twin.bytes, twin.length);
    return finding->twin != NULL;
}

static void flush_pending(const JsonSurvey *json, KeyState *state, Finding *finding)
{
    cells_blank_out(state->pending, state->pending_count, json->null_text);
    evidence_add(&finding->evidence, json->conventions, state->pending, state->pending_count);
    state->pending_count = 0;
}

static bool survey_member(JsonSurvey *json, JsonMember *member)
{
    if (!member->match.is_found && !adopt_key(json, member)) {
        return false;
    }
    if (member->match.index == BINDING_NOWHERE) {
        return true;
    }
    Finding *finding = &json->survey->findings[member->match.index];
    KeyState *state = &json->states[member->match.index];
    if (state->row_number == json->records.count &&
        !note_twin(json, finding, state->spelling, member->key)) {
        return false;
    }
    state->row_number = json->records.count;
    state->spelling = member->key;

    if (state->pending_count == PENDING_CELLS) {
        flush_pending(json, state, finding);
    }
    return evidence_kind(&finding->evidence) == TYPE_TEXT ||
           json_reader_cell(&json->reader, member, &state->pending[state->pending_count++]);
}

static bool survey_json(const Binding *binding, Lines lines, Arena *arena, Survey *survey)
{
    JsonSurvey json = {survey, conventions_of(&binding->layout), binding->layout.options.null_text,
                       .arena = arena};
    for (KeyState state = {0}; json.state_count < survey->count;) {
        if (!arena_append(arena, &json.states, &json.state_count, &state, sizeof state)) {
            return false;
        }
    }
    JsonReader *reader = &json.reader;
    if (!json_reader_init(reader, binding->layout.scan_level, lines, &binding->keys, arena,
                          &json.records)) {
        return false;
    }
    reader->lone_key = binding->lone_key;
    reader->wraps_objects = binding->wraps_objects;
    survey->is_ascii = json.records.is_ascii;
    bool is_debezium = binding->layout.format == FORMAT_DEBEZIUM;
    DebeziumReader events = {reader, binding, .is_survey = true};
    if (is_debezium && !records_allow_pairs(&json.records, arena)) {
        return false;
    }
    while (is_debezium ? debezium_reader_next(&events) : json_reader_next(reader)) {
        survey->sound_count++;
        for (size_t i = 0; i < reader->member_count; i++) {
            if (!survey_member(&json, &reader->members[i])) {
                return false;
            }
        }
    }
    for (size_t i = 0; i < json.state_count; i++) {
        flush_pending(&json, &json.states[i], &survey->findings[i]);
    }
    return !reader->failed;
}

static bool survey_as_utf8(const Binding *binding, Passage passage, Arena *arena, Survey *survey)
{
    *survey = (Survey){0};
    for (size_t slot = 0; slot < binding->needed_count; slot++) {
        if (!add_finding(survey, binding->needed[slot]->name, arena)) {
            return false;
        }
    }
    return format_is_json(binding->layout.format)
               ? survey_json(binding, passage.lines, arena, survey)
               : survey_sheet(binding, passage, arena, survey);
}

bool survey_lines(const Binding *binding, Passage passage, Arena *arena, Survey *survey)
{
    Lines original = passage.lines;
    if (!survey_as_utf8(binding, passage, arena, survey) ||
        (binding->layout.may_be_western && !survey->is_ascii &&
         !western_recode(original, arena, &passage.lines))) {
        return false;
    }
    return passage.lines.bytes == original.bytes || survey_as_utf8(binding, passage, arena, survey);
}
