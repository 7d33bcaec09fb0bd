#include "format/survey.h"

#include "format/csv_split.h"
#include "format/debezium_reader.h"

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

static bool survey_csv(const Binding *binding, Lines lines, Arena *arena, Survey *survey)
{
    Records records;
    CsvIndex index;
    if (!csv_split(&binding->layout, lines, arena, &records, &index)) {
        return false;
    }
    Cell *cells = arena_allocate(arena, records.count * sizeof *cells);
    if (cells == NULL) {
        return false;
    }
    for (size_t slot = 0; slot < binding->needed_count; slot++) {
        size_t column = binding->columns[slot];
        if (column == BINDING_NOWHERE) {
            continue;
        }
        if (!csv_column_cells(&index, &records, column, arena, cells)) {
            return false;
        }
        evidence_add(&survey->findings[slot].evidence, cells, records.count);
    }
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
    if (finding->twin != NULL || memcmp(earlier.bytes, key.bytes, key.length) == 0) {
        return true;
    }
    Cell twin = memcmp(finding->name, key.bytes, key.length) == 0 ? earlier : key;
    finding->twin = arena_copy_text(json->arena, twin.bytes, twin.length);
    return finding->twin != NULL;
}

static void flush_pending(KeyState *state, Finding *finding)
{
    evidence_add(&finding->evidence, state->pending, state->pending_count);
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
        flush_pending(state, finding);
    }
    return finding->evidence.kind == TYPE_TEXT ||
           json_reader_cell(&json->reader, member, &state->pending[state->pending_count++]);
}

static bool survey_json(const Binding *binding, Lines lines, Arena *arena, Survey *survey)
{
    JsonSurvey json = {.survey = survey, .arena = arena};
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
        flush_pending(&json.states[i], &survey->findings[i]);
    }
    return !reader->failed;
}

bool survey_lines(const Binding *binding, Lines lines, Arena *arena, Survey *survey)
{
    *survey = (Survey){0};
    for (size_t slot = 0; slot < binding->needed_count; slot++) {
        if (!add_finding(survey, binding->needed[slot]->name, arena)) {
            return false;
        }
    }
    return binding->layout.format == FORMAT_CSV ? survey_csv(binding, lines, arena, survey)
                                                : survey_json(binding, lines, arena, survey);
}
