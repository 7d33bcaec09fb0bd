#include "connect/file_inference.h"

#include "base/loose_name.h"
#include "connect/file_pass.h"
#include "format/packets/packets.h"

enum {
    WAIT_MS = 100,
    ENOUGH_SAMPLE_BYTES = 1 << 20, /* even if none of its records is sound */
};

typedef enum Sampling {
    SAMPLING_DONE,
    SAMPLING_NEEDS_MORE,
    SAMPLING_FAILED,
} Sampling;

void file_inference_init(FileInference *inference, FileSet *set, Chunker *chunker)
{
    *inference = (FileInference){.set = set, .chunker = chunker};
    schema_init(&inference->schema, set->memory);
}

void file_inference_release(FileInference *inference)
{
    schema_clear(&inference->schema);
    inference->has_sample = false;
}

/* ---- The sample ----------------------------------------------------------------------------- */

static bool survey_head(const Head *head, const Layout *layout, Lines lines, Arena *arena,
                        Survey *survey, Error *error)
{
    Field *fields = arena_allocate_zeroed(arena, layout->column_count, sizeof *fields);
    if (fields == NULL) {
        return false;
    }
    for (size_t i = 0; i < layout->column_count; i++) {
        fields[i] = (Field){.name = layout->names[i], .is_needed = true, .is_inferred = true};
    }
    Binding binding;
    FieldList list = {fields, layout->column_count};
    return binding_init(&binding, layout, list, head, arena, error) &&
           survey_lines(&binding, (Passage){lines, head->is_complete}, arena, survey);
}

static void settle_layout(FileInference *inference, const Layout *layout)
{
    FileSet *set = inference->set;
    bool is_by_position = layout->format == FORMAT_CSV && !layout->has_header;
    set->sampled_file = inference->chunker->bytes.file;
    set->sampled_options = set->terms->options;
    set->sampled_options.format = layout->format;
    set->sampled_options.separator = layout->separator;
    set->sampled_options.header = is_by_position ? CHOICE_NO : CHOICE_YES;
    inference->schema.separator = layout->separator;
    inference->schema.has_units = layout->has_guessed_units;
    inference->has_all_names = !format_is_json(layout->format);
    file_terms_remark_on_layout(set->terms, layout);
}

static bool is_capture(const FileInference *inference)
{
    return inference->set->sampled_options.format == FORMAT_PCAP;
}

/* A capture's columns are known before its first packet has come. */
static Sampling describe_capture(FileInference *inference, Arena *scratch, Error *error)
{
    settle_layout(inference, &(Layout){.format = FORMAT_PCAP});
    inference->has_records = true;
    Survey survey;
    bool is_done = packets_describe(scratch, &survey) &&
                   schema_merge(&inference->schema, &survey, false, "", error);
    return is_done ? SAMPLING_DONE : SAMPLING_FAILED;
}

static Sampling try_sample(FileInference *inference, Arena *scratch, Error *error)
{
    Head head;
    Layout layout;
    Detection detection = chunker_look_ahead(inference->chunker, scratch, &head, &layout, error);
    if ((detection == DETECTION_DONE && layout.format == FORMAT_PCAP) ||
        (detection == DETECTION_EMPTY && inference->set->terms->options.format == FORMAT_PCAP)) {
        return describe_capture(inference, scratch, error);
    }
    if (detection == DETECTION_EMPTY) {
        inference->has_all_names = true;
        return SAMPLING_DONE;
    }
    if (detection != DETECTION_DONE) {
        return detection == DETECTION_FAILED ? SAMPLING_FAILED : SAMPLING_NEEDS_MORE;
    }
    Lines lines = layout_first_records(&layout, &head);
    Survey survey;
    if (!survey_head(&head, &layout, lines, scratch, &survey, error)) {
        return SAMPLING_FAILED;
    }
    if (survey.sound_count == 0 && !head.is_complete && lines.length < ENOUGH_SAMPLE_BYTES &&
        head.length < RECORD_MAX_BYTES) {
        return SAMPLING_NEEDS_MORE;
    }
    settle_layout(inference, &layout);
    inference->has_records = survey.sound_count > 0;
    return schema_merge(&inference->schema, &survey, false, head.file, error) ? SAMPLING_DONE
                                                                              : SAMPLING_FAILED;
}

static bool wait_for_more(const FileInference *inference, Error *error)
{
    SourceObserver observer = inference->set->terms->observer;
    for (bool is_ready = false; !is_ready;) {
        is_ready = file_bytes_wait(&inference->chunker->bytes, WAIT_MS);
        if (observer.progress != NULL && !observer.progress(observer.context, true, 0, 0)) {
            return error_set(error, SQLSTATE_CANCELED,
                             "canceled while finding the input's columns");
        }
    }
    return true;
}

static bool take_sample(FileInference *inference, Error *error)
{
    schema_clear(&inference->schema);
    inference->set->sampled_file = NULL;

    Arena scratch;
    arena_init(&scratch, inference->set->memory);
    Sampling sampling = try_sample(inference, &scratch, error);
    while (sampling == SAMPLING_NEEDS_MORE && wait_for_more(inference, error)) {
        arena_clear(&scratch);
        sampling = try_sample(inference, &scratch, error);
    }
    arena_release(&scratch);
    inference->has_sample = sampling == SAMPLING_DONE;
    return inference->has_sample;
}

/* ---- The check ------------------------------------------------------------------------------ */

/* A column without a value so far may yet turn out to hold times. */
static bool may_be_time(const SchemaColumn *column)
{
    TypeKind kind = evidence_kind(&column->finding.evidence);
    const Spread *spread = &column->finding.evidence.readings[0].spread;
    return kind == TYPE_UNKNOWN || type_is_datetime(type_of(kind)) ||
           (kind != TYPE_TEXT && epoch_unit_ns_of(spread->lowest) > 0);
}

/* A capture's types are sure. All that a pass can add is the disorder of what may be its time. */
static bool is_worth_checking(const FileInference *inference, const InferenceRequest *request,
                              const SchemaColumn *column)
{
    Type type = type_of(evidence_kind(&column->finding.evidence));
    bool has_order = type_is_datetime(type) || type_is_integer(type);
    return !column->is_checked &&
           (!is_capture(inference) || (has_order && !request->ignores_order));
}

/* Returns whether the files must be read. The columns that are to be checked start afresh. */
static bool choose_fields(FileInference *inference, const InferenceRequest *request, Field *fields)
{
    Schema *schema = &inference->schema;
    bool seeks_names = request->checks_all || request->checks_times || schema->count == 0;
    for (size_t i = 0; i < request->name_count; i++) {
        const SchemaColumn *column = schema_find(schema, request->names[i]);
        if (column != NULL) {
            fields[column - schema->columns].is_needed = true;
        }
        seeks_names |= column == NULL;
    }
    bool must_read = seeks_names && !inference->has_all_names;
    for (size_t i = 0; i < schema->count; i++) {
        SchemaColumn *column = &schema->columns[i];
        bool is_wanted = fields[i].is_needed || request->checks_all ||
                         (request->checks_times && may_be_time(column));
        is_wanted = is_wanted && is_worth_checking(inference, request, column);
        fields[i] = (Field){column->finding.name, .is_needed = is_wanted, .is_inferred = true};
        if (fields[i].is_needed) {
            Evidence *evidence = &column->finding.evidence;
            *evidence =
                evidence_of_kind(is_capture(inference) ? evidence_kind(evidence) : TYPE_UNKNOWN);
            column->is_checked = true;
            must_read = true;
        }
    }
    return must_read;
}

static bool merge_surveys(FileInference *inference, FilePass *pass, Error *error)
{
    for (;;) {
        const Piece *piece = file_pass_next_survey(pass, error);
        if (piece == NULL) {
            return false;
        }
        if (piece->chunk.kind == CHUNK_END) {
            inference->has_all_names = true;
            return true;
        }
        if (piece->chunk.first_line > 0 && inference->set->is_merged) {
            schema_end_file(&inference->schema);
        }
        inference->has_records |= piece->survey.sound_count > 0;
        if (!schema_merge(&inference->schema, &piece->survey, true, piece->chunk.file->name,
                          error)) {
            return false;
        }
    }
}

static bool check_files(FileInference *inference, const InferenceRequest *request, Error *error)
{
    size_t count = inference->schema.count;
    Field *fields = memory_allocate_zeroed(inference->set->memory, count, sizeof *fields);
    bool is_done = fields != NULL;
    if (is_done && choose_fields(inference, request, fields)) {
        FilePass pass;
        file_pass_init(&pass, inference->set, PASS_SURVEY);
        is_done = file_pass_start(&pass, (FieldList){fields, count}, error) &&
                  merge_surveys(inference, &pass, error);
        file_pass_release(&pass);
    }
    memory_free(fields);
    return is_done;
}

/* ---- The whole ------------------------------------------------------------------------------ */

static bool refuse_twin(const Finding *finding, Error *error)
{
    error_set(error, SQLSTATE_AMBIGUOUS_COLUMN,
              "a record has the keys \"%s\" and \"%s\", which differ only in case or spaces",
              finding->name, finding->twin);
    return error_hint(error, "declare the columns with CREATE STREAM, and put these names in "
                             "double quotes");
}

static bool is_requested(const InferenceRequest *request, const char *name)
{
    bool is_named = request->checks_all;
    for (size_t i = 0; !is_named && i < request->name_count; i++) {
        is_named = loose_names_match(request->names[i], name);
    }
    return is_named;
}

/* The first requested column that can be read in two ways, or NULL. */
static const Finding *find_unclear(const Schema *schema, const InferenceRequest *request)
{
    Custom custom = schema_custom(schema);
    for (size_t i = 0; i < schema->count; i++) {
        const Finding *finding = &schema->columns[i].finding;
        bool is_ambiguous = evidence_kind(&finding->evidence) != TYPE_TEXT &&
                            verdict_of(&finding->evidence, &custom).is_ambiguous;
        bool is_time = request->checks_times && may_be_time(&schema->columns[i]);
        if ((finding->twin != NULL && is_requested(request, finding->name)) ||
            (is_ambiguous && (is_time || is_requested(request, finding->name)))) {
            return finding;
        }
    }
    return NULL;
}

/* Any column may settle a doubt, so no answer depends on which ones a query names. */
static bool check_as_needed(FileInference *inference, const InferenceRequest *request, Error *error)
{
    if (!check_files(inference, request, error)) {
        return false;
    }
    const Schema *schema = &inference->schema;
    Custom custom = schema_custom(schema);
    bool has_doubt = false;
    for (size_t i = 0; i < schema->count; i++) {
        Verdict verdict = verdict_of(&schema->columns[i].finding.evidence, &custom);
        has_doubt |= schema->columns[i].is_checked && verdict.is_open;
    }
    return !has_doubt || check_files(inference, &(InferenceRequest){.checks_all = true}, error);
}

/* `[]` and `{}` are sound answers from a service, so a query on them must have a column to read. */
static bool give_json_a_column(FileInference *inference, Error *error)
{
    bool is_json = inference->chunker->has_met_document ||
                   (inference->set->sampled_file != NULL &&
                    format_is_json(inference->set->sampled_options.format));
    Finding value = {VALUE_COLUMN, .evidence = evidence_of_kind(TYPE_JSONB)};
    return inference->schema.count > 0 || !is_json ||
           schema_merge(&inference->schema, &(Survey){.findings = &value, .count = 1}, true, "",
                        error);
}

bool file_inference_run(FileInference *inference, const InferenceRequest *request, Error *error)
{
    bool is_done = inference->set->is_live
                       ? take_sample(inference, error)
                       : (inference->has_sample || take_sample(inference, error)) &&
                             check_as_needed(inference, request, error);
    if (!is_done || !give_json_a_column(inference, error)) {
        file_inference_release(inference);
        return false;
    }
    FileSet *set = inference->set;
    const Finding *unclear = find_unclear(&inference->schema, request);
    if (unclear == NULL) {
        return notation_settle_by_schema(set->terms, &inference->schema);
    }
    return unclear->twin != NULL
               ? refuse_twin(unclear, error)
               : refuse_ambiguity(&unclear->evidence, unclear->name, set->files[0].name, error);
}
