#include "connect/file_notation.h"

#include "connect/file_pass.h"
#include "format/lenient.h"

enum {
    HEAD_BYTES = 16 << 10,
};

/* What is known already stays. */
static void fill_in(Notation *notation, Notation found)
{
    if (notation->decimal == DECIMAL_UNKNOWN) {
        notation->decimal = found.decimal;
    }
    if (notation->date_order == ORDER_UNKNOWN) {
        notation->date_order = found.date_order;
    }
}

static bool is_open(const Field *field)
{
    return type_is_datetime(field->type)
               ? field->notation.date_order == ORDER_UNKNOWN
               : type_is_numeric(field->type) && field->notation.decimal == DECIMAL_UNKNOWN;
}

/* Returns whether any is left open. */
static bool take_settled(Binding *binding, const FileTerms *terms)
{
    bool has_open = false;
    for (size_t i = 0; i < binding->needed_count; i++) {
        Field *field = binding->needed[i];
        const Notation *settled = file_terms_notation(terms, field->name);
        if (settled != NULL) {
            fill_in(&field->notation, *settled);
        }
        has_open |= is_open(field);
    }
    return has_open;
}

bool notation_settle_by_head(Binding *binding, const Head *head, const FileTerms *terms,
                             bool is_live, bool *has_doubt)
{
    const Layout *layout = &binding->layout;
    *has_doubt = false;
    if (!take_settled(binding, terms) || layout->format == FORMAT_PCAP ||
        layout->format == FORMAT_DEBEZIUM) {
        return true;
    }
    Head start = *head;
    if (start.length > layout->start + HEAD_BYTES) {
        start.length = layout->start + HEAD_BYTES;
        start.is_complete = false;
    }
    Arena arena;
    arena_init(&arena, terms->memory);
    Survey survey;
    bool is_done = survey_lines(binding, (Passage){.lines = layout_first_records(layout, &start)},
                                &arena, &survey);
    Custom custom = {.separator = layout->separator};
    for (size_t i = 0; is_done && i < binding->needed_count; i++) {
        if (has_spellings(binding->needed[i]->type)) {
            custom_add(&custom, &survey.findings[i].evidence);
        }
    }
    for (size_t i = 0; is_done && i < binding->needed_count; i++) {
        Field *field = binding->needed[i];
        Verdict verdict = verdict_of(&survey.findings[i].evidence, &custom);
        *has_doubt |= verdict.is_open && is_open(field);
        fill_in(&field->notation, verdict.notation);
        field->doubts_thousands =
            is_live && layout->separator == ';' && field->notation.decimal == DECIMAL_UNKNOWN;
    }
    arena_release(&arena);
    return is_done;
}

bool notation_settle_by_schema(FileTerms *terms, const Schema *schema)
{
    Custom custom = schema_custom(schema);
    bool is_done = true;
    for (size_t i = 0; is_done && i < schema->count; i++) {
        const Finding *finding = &schema->columns[i].finding;
        const Evidence *evidence = &finding->evidence;
        Verdict verdict = verdict_of(evidence, &custom);
        bool is_proved = evidence->readings[verdict.reading].is_proved;
        bool is_plain =
            !type_is_datetime(type_of(evidence->typed_kind)) && !custom.proves_decimal[1];
        if (!verdict.is_ambiguous && (evidence->has_doubt || (is_proved && !is_plain))) {
            is_done = file_terms_settle(terms, finding->name, verdict.notation);
        }
    }
    return is_done;
}

static bool is_settled(const Schema *schema)
{
    Custom custom = schema_custom(schema);
    for (size_t i = 0; i < schema->count; i++) {
        const Evidence *evidence = &schema->columns[i].finding.evidence;
        if (verdict_of(evidence, &custom).is_open) {
            return false;
        }
    }
    return true;
}

static bool survey_until_settled(FilePass *pass, Schema *schema, Error *error)
{
    for (;;) {
        const Piece *piece = file_pass_next_survey(pass, error);
        if (piece == NULL) {
            return false;
        }
        if (piece->chunk.kind == CHUNK_END) {
            return true;
        }
        Survey survey = piece->survey;
        survey.count = survey.count > 0 ? piece->chunk.binding->needed_count : 0;
        if (!schema_merge(schema, &survey, true, piece->chunk.file->name, error)) {
            return false;
        }
        if (schema->count > 0 && is_settled(schema)) {
            return true;
        }
    }
}

static bool apply_schema(const FileSet *set, const Schema *schema, Binding *binding, Error *error)
{
    Custom custom = schema_custom(schema);
    Arena *arena = &set->terms->arena;
    for (size_t i = 0; i < binding->needed_count; i++) {
        Field *field = binding->needed[i];
        const SchemaColumn *column = schema_find(schema, field->name);
        if (column == NULL) {
            continue;
        }
        const Evidence *evidence = &column->finding.evidence;
        Verdict verdict = verdict_of(evidence, &custom);
        InferredField inferred = {.name = field->name};
        if (verdict.is_ambiguous) {
            return refuse_ambiguity(evidence, field->name, set->files[0].name, error);
        }
        if (!evidence_conclude(evidence, &custom, set->files[0].name, arena, &inferred)) {
            return false;
        }
        if (verdict.is_assumed && inferred.type.kind != TYPE_TEXT) {
            file_terms_remark(set->terms, inferred.remark);
        }
        field->notation = binding->layout.options.notation;
        fill_in(&field->notation, verdict.notation);
    }
    return notation_settle_by_schema(set->terms, schema);
}

bool notation_settle_by_pass(const FileSet *set, FieldList fields, Binding *binding, Error *error)
{
    Field *spelled = memory_allocate(set->memory, fields.count * sizeof *spelled);
    if (spelled == NULL) {
        return false;
    }
    for (size_t i = 0; i < fields.count; i++) {
        spelled[i] = fields.fields[i];
        spelled[i].is_needed = has_spellings(spelled[i].type);
    }
    Schema schema;
    schema_init(&schema, set->memory);
    schema.separator = binding->layout.separator;
    FilePass pass;
    file_pass_init(&pass, set, PASS_SURVEY);
    bool is_done = file_pass_start(&pass, (FieldList){spelled, fields.count}, error) &&
                   survey_until_settled(&pass, &schema, error);
    file_pass_release(&pass);
    is_done = is_done && apply_schema(set, &schema, binding, error);
    schema_clear(&schema);
    memory_free(spelled);
    return is_done;
}
