#include "connect/messages/message_format.h"

#include "connect/file_options.h"
#include "format/schema.h"
#include "format/writer.h"

static const char *const OPTION_NAMES[] = {"format", "delimiter",  "separator",    "header", "null",
                                           "regex",  "date_order", "common_nulls", "decimal"};

bool message_format_init(MessageFormat *format, const SourceConfig *config, Endpoint *endpoint,
                         Error *error)
{
    SourceOption options[sizeof OPTION_NAMES / sizeof *OPTION_NAMES];
    SourceConfig own = *config;
    own.options = options;
    own.option_count = 0;
    for (size_t i = 0; i < sizeof options / sizeof *options; i++) {
        const EndpointOption *option = endpoint_take(endpoint, OPTION_NAMES[i]);
        if (option != NULL) {
            options[own.option_count++] =
                (SourceOption){option->name, option->value, option->place};
        }
    }
    format->name = endpoint->shown;
    format->has_key = config->has_key;
    format->terms = file_terms_create(&own, error);
    arena_init(&format->arena, config->memory);
    buffer_init(&format->header, config->memory);
    if (format->terms == NULL) {
        return false;
    }
    Format given = format->terms->options.format;
    format->settled = given == FORMAT_JSON ? FORMAT_JSON_LINES : given;
    return given != FORMAT_PCAP ||
           error_set(error, SQLSTATE_NOT_SUPPORTED, "messages cannot be in the format pcap");
}

void message_format_release(MessageFormat *format)
{
    file_terms_free(format->terms);
    arena_release(&format->arena);
    buffer_release(&format->header);
}

void message_format_transfer(MessageFormat *format, Transfer *transfer)
{
    format->settled = (Format)transfer_choice(transfer, (int)format->settled, FORMAT_ACCESS_LOG);
    transfer_flag(transfer, &format->has_columns);
    format->separator = (char)transfer_choice(transfer, format->separator, INT8_MAX);
    transfer_buffer(transfer, &format->header);
}

static bool starts_as_json(weir_string payload)
{
    const char *first = payload.bytes + strspn(payload.bytes, " \t\r\n");
    const char *second = *first == '[' ? first + 1 + strspn(first + 1, " \t\r\n") : first;
    return *second == '{' || (*first == '[' && *second == ']');
}

static bool has_lone_json_column(const MessageFormat *format)
{
    return format->fields.count > 0 && format->fields.fields[0].type.kind == TYPE_JSONB &&
           field_list_is_declared(format->fields) && field_list_positions(format->fields) == 1;
}

Format message_format_of(const MessageFormat *format, const Message *message)
{
    if (format_is_json(format->settled)) {
        return format->settled;
    }
    bool is_json = message->payload.bytes == NULL ||
                   (format->settled == FORMAT_DETECT &&
                    (starts_as_json(message->payload) || has_lone_json_column(format)));
    return is_json ? FORMAT_JSON_LINES : FORMAT_CSV;
}

/* ---- Layouts -------------------------------------------------------------------------------- */

static Layout json_layout(const MessageFormat *format, Format kind)
{
    return (Layout){kind, scan_best_level(), .options = format->terms->options};
}

/* The head is a copy, so that the layout may refer to it. */
static bool detect(const MessageFormat *format, Lines lines, FormatOptions options, Arena *arena,
                   Layout *layout, Error *error)
{
    char *bytes = arena_allocate_zeroed(arena, lines.length + TEXT_PADDING_BYTES, 1);
    if (bytes == NULL) {
        return false;
    }
    memcpy(bytes, lines.bytes, lines.length);
    options.has_skip = true;
    options.trim = CHOICE_NO;
    options.units = CHOICE_NO;
    options.totals = ROWS_KEPT;
    Head head = {format->name, bytes, lines.length, .is_complete = true};
    Detection detection = layout_detect(&head, &options, format->fields, arena, layout, error);
    layout->may_be_western = false;
    return (detection == DETECTION_DONE && !format_is_json(layout->format)) ||
           error_set(error, SQLSTATE_BAD_FILE_FORMAT, "the messages of %s are not plain lines",
                     format->name);
}

static void make_up_header(MessageFormat *format, const char *const *names, size_t count)
{
    buffer_clear(&format->header);
    write_separated_header(&format->header, names, count, format->separator);
}

static bool name_by_fields(MessageFormat *format)
{
    const char **names = arena_allocate(&format->arena, format->fields.count * sizeof *names);
    size_t count = 0;
    for (size_t i = 0; names != NULL && i < format->fields.count; i++) {
        if (!format->fields.fields[i].is_optional) {
            names[count++] = format->fields.fields[i].name;
        }
    }
    make_up_header(format, names, count);
    return names != NULL && !format->header.failed;
}

/* Lines that say nothing leave the declared columns, in their order. */
static bool try_first_lines(MessageFormat *format, Lines lines, bool *has_header)
{
    FormatOptions options = format->terms->options;
    options.format = FORMAT_CSV;
    Layout layout;
    Error ignored;
    error_clear(&ignored);
    bool is_detected = detect(format, lines, options, &format->arena, &layout, &ignored);
    format->separator = (char)(is_detected                 ? layout.separator
                               : options.separator != '\0' ? options.separator
                                                           : ',');
    *has_header = is_detected && layout.has_header &&
                  memchr(layout.header.bytes, '\r',
                         layout.header.length > 2 ? layout.header.length - 2 : 0) == NULL;
    for (size_t i = 0; *has_header && options.header != CHOICE_YES && i < format->fields.count;
         i++) {
        const Field *field = &format->fields.fields[i];
        *has_header = field->is_optional ||
                      name_table_find(&layout.columns, field->name, strlen(field->name)).is_found;
    }
    if (!*has_header) {
        return name_by_fields(format);
    }
    buffer_clear(&format->header);
    buffer_append(&format->header, layout.header.bytes, layout.header.length);
    return !format->header.failed;
}

/* A line that is the same as the header is passed over, wherever it comes. */
static bool sheet_layout(MessageFormat *format, Arena *arena, Layout *layout, Error *error)
{
    FormatOptions options = format->terms->options;
    bool is_csv = format->settled == FORMAT_DETECT || format->settled == FORMAT_CSV;
    options.format = is_csv ? FORMAT_CSV : format->settled;
    options.separator = format->separator;
    options.header = CHOICE_YES;
    Lines lines = {format->header.bytes, format->header.length};
    return detect(format, is_csv ? lines : (Lines){"-\n", 2}, options, arena, layout, error);
}

static Binding *bind(MessageFormat *format, const Layout *layout, Error *error)
{
    static const char nothing[TEXT_PADDING_BYTES + 1];
    Binding *binding = arena_allocate(&format->arena, sizeof *binding);
    Head head = {format_is_json(layout->format) ? "" : format->name, .bytes = nothing};
    return binding != NULL &&
                   binding_init(binding, layout, format->fields, &head, &format->arena, error)
               ? binding
               : NULL;
}

static const Binding *bind_sheet(MessageFormat *format, Lines lines, Error *error)
{
    bool is_csv = format->settled == FORMAT_DETECT || format->settled == FORMAT_CSV;
    bool is_open = is_csv && !format->has_columns;
    if (format->sheet != NULL && !is_open) {
        return format->sheet;
    }
    arena_clear(&format->arena);
    format->json = NULL;
    format->events = NULL;
    Layout layout;
    bool is_laid_out = (!is_open || try_first_lines(format, lines, &format->has_columns)) &&
                       sheet_layout(format, &format->arena, &layout, error);
    format->sheet = is_laid_out ? bind(format, &layout, error) : NULL;
    return format->sheet;
}

/* A lone JSONB column takes each message whole. */
static const Binding *bind_json(MessageFormat *format, Error *error)
{
    Layout layout = json_layout(format, FORMAT_JSON_LINES);
    const Field *first = format->fields.fields;
    format->json = format->json != NULL ? format->json : bind(format, &layout, error);
    if (format->json != NULL && has_lone_json_column(format)) {
        format->json->lone_key = first->name;
        format->json->wraps_objects = true;
    }
    return format->json;
}

const Binding *message_format_bind(MessageFormat *format, Format kind, Lines lines, Error *error)
{
    if (kind != FORMAT_DEBEZIUM) {
        return kind == FORMAT_CSV ? bind_sheet(format, lines, error) : bind_json(format, error);
    }
    Layout layout = json_layout(format, kind);
    if (format->events == NULL &&
        file_terms_check_operation(format->terms, format->fields, format->name, error)) {
        format->events = bind(format, &layout, error);
    }
    return format->events;
}

void message_format_confirm(MessageFormat *format, const Binding *binding)
{
    format->has_columns |= binding == format->sheet;
    if (format->settled == FORMAT_DETECT && binding != format->sheet && !format->has_columns) {
        format->settled = binding->layout.format;
    }
}

/* ---- Inference ------------------------------------------------------------------------------ */

static bool settle_sheet(MessageFormat *format, Lines lines, Arena *scratch, Layout *layout,
                         Error *error)
{
    FormatOptions options = format->terms->options;
    if (options.header == CHOICE_DETECT && !format->may_have_header) {
        options.header = CHOICE_NO;
    }
    if (!detect(format, lines, options, scratch, layout, error)) {
        return false;
    }
    format->settled = layout->format;
    format->separator = layout->separator;
    if (layout->format != FORMAT_CSV) {
        return true;
    }
    if (layout->has_header) {
        buffer_clear(&format->header);
        buffer_append(&format->header, layout->header.bytes, layout->header.length);
    } else {
        make_up_header(format,
                       layout->column_count == 1 ? &(const char *){VALUE_COLUMN} : layout->names,
                       layout->column_count);
    }
    return !format->header.failed && sheet_layout(format, scratch, layout, error);
}

static bool survey_sample(const Layout *layout, Lines lines, Arena *scratch, Survey *survey,
                          Error *error)
{
    Field *fields = arena_allocate_zeroed(scratch, layout->column_count, sizeof *fields);
    for (size_t i = 0; fields != NULL && i < layout->column_count; i++) {
        fields[i] = (Field){.name = layout->names[i], .is_needed = true, .is_inferred = true};
    }
    Binding binding;
    return fields != NULL &&
           binding_init(&binding, layout, (FieldList){fields, layout->column_count},
                        &(Head){"", .bytes = lines.bytes}, scratch, error) &&
           survey_lines(&binding, (Passage){.lines = lines}, scratch, survey);
}

bool message_format_infer(MessageFormat *format, Format kind, Lines lines, Arena *arena,
                          InferredField **fields, size_t *count, Error *error)
{
    Format before = format->settled;
    Layout layout = json_layout(format, kind);
    Survey survey;
    Schema schema;
    schema_init(&schema, arena->memory);
    bool is_done =
        (kind != FORMAT_CSV || settle_sheet(format, lines, &format->arena, &layout, error)) &&
        survey_sample(&layout, lines, &format->arena, &survey, error) &&
        schema_merge(&schema, &survey, false, format->name, error) &&
        schema_conclude(&schema, format->name, arena, fields);
    *count = is_done && survey.sound_count > 0 ? schema.count : 0;
    format->settled = *count > 0 ? layout.format : before;
    format->has_columns = *count > 0 && kind == FORMAT_CSV;
    schema_clear(&schema);
    arena_clear(&format->arena);
    return is_done;
}
