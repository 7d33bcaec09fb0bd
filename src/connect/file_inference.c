#include "connect/file_inference.h"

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

static bool report_canceled(Error *error)
{
    return error_set(error, SQLSTATE_CANCELED, "canceled while finding the input's columns");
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
        fields[i] = (Field){.name = layout->names[i], .is_needed = true};
    }
    Binding binding;
    FieldList list = {fields, layout->column_count};
    return binding_init(&binding, layout, list, head->file, arena, error) &&
           survey_lines(&binding, lines, arena, survey);
}

static Lines whole_records(const Head *head, const Layout *layout)
{
    Lines lines = {head->bytes + layout->start, head->length - layout->start};
    if (!head->is_complete) {
        Framer framer = {0};
        lines.length = framer_cut(&framer, layout, lines.bytes, lines.length);
    }
    return lines;
}

static void settle_layout(FileInference *inference, const Layout *layout)
{
    FileSet *set = inference->set;
    bool is_by_position = layout->format == FORMAT_CSV && !layout->has_header;
    set->sampled_file = inference->chunker->bytes.file;
    set->sampled_options = (FormatOptions){
        .format = layout->format,
        .separator = layout->separator,
        .header = is_by_position ? HEADER_ABSENT : HEADER_PRESENT,
        .null_text = set->options.null_text,
    };
    inference->has_all_names = layout->format == FORMAT_CSV || layout->format == FORMAT_PCAP;
}

static bool is_capture(const FileInference *inference)
{
    return inference->set->sampled_options.format == FORMAT_PCAP;
}

/* A capture's columns are known before its first packet has come. */
static Sampling describe_capture(FileInference *inference, Arena *scratch, Error *error)
{
    settle_layout(inference, &(Layout){.format = FORMAT_PCAP});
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
        (detection == DETECTION_EMPTY && inference->set->options.format == FORMAT_PCAP)) {
        return describe_capture(inference, scratch, error);
    }
    if (detection == DETECTION_EMPTY) {
        inference->has_all_names = true;
        return SAMPLING_DONE;
    }
    if (detection != DETECTION_DONE) {
        return detection == DETECTION_FAILED ? SAMPLING_FAILED : SAMPLING_NEEDS_MORE;
    }
    Lines lines = whole_records(&head, &layout);
    Survey survey;
    if (!survey_head(&head, &layout, lines, scratch, &survey, error)) {
        return SAMPLING_FAILED;
    }
    if (survey.sound_count == 0 && !head.is_complete && lines.length < ENOUGH_SAMPLE_BYTES &&
        head.length < RECORD_MAX_BYTES) {
        return SAMPLING_NEEDS_MORE;
    }
    settle_layout(inference, &layout);
    return schema_merge(&inference->schema, &survey, false, head.file, error) ? SAMPLING_DONE
                                                                              : SAMPLING_FAILED;
}

static bool wait_for_more(const FileInference *inference, Error *error)
{
    SourceObserver observer = inference->set->observer;
    for (bool is_ready = false; !is_ready;) {
        is_ready = file_bytes_wait(&inference->chunker->bytes, WAIT_MS);
        if (observer.progress != NULL && !observer.progress(observer.context, true, 0, 0)) {
            return report_canceled(error);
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
    TypeKind kind = column->finding.evidence.kind;
    return kind == TYPE_UNKNOWN || type_is_datetime(type_of(kind));
}

/* A capture's types are sure. All that a pass can add is the disorder of what may be its time. */
static bool is_worth_checking(const FileInference *inference, const InferenceRequest *request,
                              const SchemaColumn *column)
{
    Type type = type_of(column->finding.evidence.kind);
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
        fields[i] = (Field){column->finding.name, .is_needed = is_wanted};
        if (fields[i].is_needed) {
            Evidence *evidence = &column->finding.evidence;
            *evidence = (Evidence){.kind = is_capture(inference) ? evidence->kind : TYPE_UNKNOWN};
            column->is_checked = true;
            must_read = true;
        }
    }
    return must_read;
}

static bool merge_surveys(FileInference *inference, FilePass *pass, Error *error)
{
    for (;;) {
        const Piece *piece = file_pass_next(pass, error);
        if (piece == NULL) {
            return false;
        }
        if (!file_pass_report(pass)) {
            return report_canceled(error);
        }
        if (piece->chunk.kind == CHUNK_END) {
            inference->has_all_names = true;
            return true;
        }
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

static bool refuse_twin(const SchemaColumn *column, Error *error)
{
    if (column == NULL || column->finding.twin == NULL) {
        return true;
    }
    const Finding *finding = &column->finding;
    error_set(error, SQLSTATE_AMBIGUOUS_COLUMN,
              "a record has the keys \"%s\" and \"%s\", which differ only in case", finding->name,
              finding->twin);
    return error_hint(error, "declare the columns with CREATE STREAM, and put these names in "
                             "double quotes");
}

static bool refuse_twins(const Schema *schema, const InferenceRequest *request, Error *error)
{
    bool is_clear = true;
    for (size_t i = 0; is_clear && request->checks_all && i < schema->count; i++) {
        is_clear = refuse_twin(&schema->columns[i], error);
    }
    for (size_t i = 0; is_clear && i < request->name_count; i++) {
        is_clear = refuse_twin(schema_find(schema, request->names[i]), error);
    }
    return is_clear;
}

bool file_inference_run(FileInference *inference, const InferenceRequest *request, Error *error)
{
    bool is_done = inference->set->is_live
                       ? take_sample(inference, error)
                       : (inference->has_sample || take_sample(inference, error)) &&
                             check_files(inference, request, error);
    if (!is_done) {
        file_inference_release(inference);
        return false;
    }
    return refuse_twins(&inference->schema, request, error);
}
