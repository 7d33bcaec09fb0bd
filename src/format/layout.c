#include "format/layout.h"

#include "format/access_log.h"
#include "format/csv_header.h"
#include "format/csv_layout.h"
#include "format/csv_trial.h"
#include "format/debezium_event.h"
#include "format/foreign.h"
#include "format/framer.h"
#include "format/line_pattern.h"
#include "format/packets/capture.h"
#include "format/packets/libpcap.h"
#include "format/unwrap/wrapping.h"
#include "format/western.h"

enum {
    LINES_TO_JUDGE = 8,
    GUID_FIRST_DASH = 9,
};

size_t field_list_positions(FieldList list)
{
    size_t count = 0;
    for (size_t i = 0; i < list.count; i++) {
        count += !list.fields[i].is_optional;
    }
    return count;
}

bool field_list_is_declared(FieldList list)
{
    return list.count > 0 && !list.fields[0].is_inferred;
}

bool layout_remark(Layout *layout, const char *message, const char *hint)
{
    layout->remarks[layout->remarks[0].message != NULL] = (Remark){message, hint};
    return message != NULL && hint != NULL;
}

Lines layout_first_records(const Layout *layout, const Head *head)
{
    Lines lines = {head->bytes + layout->start, head->length - layout->start};
    if (!head->is_complete || head->has_open_line) {
        Framer framer = {0};
        lines.length = framer_cut(&framer, layout, lines.bytes, lines.length);
    }
    return lines;
}

static Lines whole_lines(const Head *head, size_t start)
{
    const char *bytes = head->bytes + start;
    const char *last = memrchr(bytes, '\n', head->length - start);
    return (Lines){bytes, last == NULL ? 0 : (size_t)(last - bytes) + 1};
}

/* The first byte that is not white space, or the end. */
static size_t skip_space(Lines lines, size_t position)
{
    while (position < lines.length &&
           (byte_is_blank(lines.bytes[position]) || lines.bytes[position] == '\n')) {
        position++;
    }
    return position;
}

static bool starts_with_guid(const char *line)
{
    return line[0] == '{' && strspn(line + 1, "0123456789abcdefABCDEF") == GUID_FIRST_DASH - 1 &&
           line[GUID_FIRST_DASH] == '-';
}

/* Words with a time of day among them, and nothing between them that could be a separator. */
static bool is_log_line(Cell line)
{
    size_t space_count = 0;
    bool has_clock = false;
    for (size_t i = 0; i < line.length; i++) {
        const char *next = line.bytes + i;
        bool ends_seconds = i > 5 && next[-3] == ':' && next[-6] == ':' && is_digit(next[-1]);
        if (strchr(CSV_SEPARATORS, *next) != NULL &&
            !(*next == ',' && ends_seconds && is_digit(next[1]) && next[4] == ' ')) {
            return false;
        }
        has_clock |= ends_seconds;
        space_count += *next == ' ';
    }
    return has_clock && space_count > 2 && !csv_looks_like_data(line);
}

/* The first line decides, unless it is a scrap in front of JSON, as in a log that was cut. */
static Format detect_format(Lines lines, FieldList declared)
{
    size_t position = skip_space(lines, 0);
    if (lines.bytes[position] == '{' && !starts_with_guid(lines.bytes + position)) {
        return FORMAT_JSON_LINES;
    }
    bool is_log = !field_list_is_declared(declared) && is_log_line(rest_of_line(lines, position));
    size_t line_count = 0;
    size_t object_count = 0;
    size_t request_count = 0;
    for (; position < lines.length && line_count < LINES_TO_JUDGE; line_count++) {
        object_count += memcmp(lines.bytes + position, "{\"", 2) == 0;
        request_count += is_access_log_line(rest_of_line(lines, position));
        position = skip_space(lines, lines_next(lines, position));
    }
    if (request_count * 2 >= line_count) {
        return FORMAT_ACCESS_LOG;
    }
    if (object_count * 2 >= line_count) {
        return FORMAT_JSON_LINES;
    }
    return is_log ? FORMAT_LINES : FORMAT_CSV;
}

/* JSON Lines can go on after a first record that is too long. CSV needs it for its columns. */
static Detection detect_without_lines(const Head *head, Layout *layout, Error *error)
{
    if (head->length < RECORD_MAX_BYTES) {
        return head->is_complete ? DETECTION_EMPTY : DETECTION_NEEDS_MORE;
    }
    if (layout->format == FORMAT_DETECT && head->bytes[layout->start] == '{') {
        layout->format = FORMAT_JSON_LINES;
    }
    if (format_is_json(layout->format)) {
        return DETECTION_DONE;
    }
    error_set(error, SQLSTATE_LIMIT_EXCEEDED,
              "the first record of \"%s\" is longer than the limit of %d MiB", head->file,
              RECORD_MAX_MEBIBYTES);
    error_hint(error, "split the record, or check that lines end in a line feed");
    return DETECTION_FAILED;
}

static bool starts_capture(const Head *head)
{
    return head->length >= CAPTURE_MAGIC_BYTES && capture_has_magic(head->bytes);
}

/* For a file that starts as a capture does, or that is said to be one. */
static Detection detect_capture(const Head *head, Format format, Layout *layout, Error *error)
{
    if (format != FORMAT_DETECT && format != FORMAT_PCAP) {
        error_set(error, SQLSTATE_BAD_FILE_FORMAT, "\"%s\" is a packet capture, not text",
                  head->file);
        error_hint(error, "leave out the options, or say WITH (format = 'pcap')");
        return DETECTION_FAILED;
    }
    if (starts_capture(head)) {
        *layout = (Layout){.format = FORMAT_PCAP};
        return libpcap_load(head->file, error) ? DETECTION_DONE : DETECTION_FAILED;
    }
    if (head->length < CAPTURE_MAGIC_BYTES && !head->is_complete) {
        return DETECTION_NEEDS_MORE;
    }
    if (head->length == 0) {
        return DETECTION_EMPTY;
    }
    if (refuse_foreign_signature(head, error)) {
        error_set(error, SQLSTATE_BAD_FILE_FORMAT,
                  "\"%s\" is not a packet capture: it starts with neither pcap's nor pcapng's "
                  "magic number",
                  head->file);
        error_hint(error, "tcpdump writes a capture only with -w FILE, or with -w - to a pipe");
    }
    return DETECTION_FAILED;
}

/* Moves the start past some lines. False if they have not all come. */
static bool skip_lines(const Head *head, size_t count, Layout *layout)
{
    Lines lines = whole_lines(head, 0);
    for (; layout->start_lines < count && layout->start < lines.length; layout->start_lines++) {
        layout->start = lines_next(lines, layout->start);
    }
    return layout->start_lines == count;
}

/* One record with an array of objects in it is nearly always an envelope. */
static bool suggest_root(const Head *head, Lines lines, Arena *arena, Layout *layout)
{
    size_t first = skip_space(lines, 0);
    size_t end = lines_next(lines, first);
    if (!head->is_complete || layout->options.root != NULL ||
        skip_space(lines, end) < lines.length) {
        return true;
    }
    const char *record = lines.bytes + first;
    const char *key_end = memmem(record, end - first, "\":[{", 4);
    key_end = key_end != NULL ? key_end : memmem(record, end - first, "\": [{", 5);
    const char *quote = key_end == NULL ? NULL : memrchr(record, '"', (size_t)(key_end - record));
    if (quote == NULL) {
        return true;
    }
    Excerpt key = excerpt_of(quote + 1, (size_t)(key_end - quote) - 1);
    return layout_remark(
        layout,
        arena_format(arena, "\"%s\" is one record, with an array of objects at \"%s\"", head->file,
                     key.text),
        "to read those as the rows, name the keys that lead there: --with root=data.items, or WITH "
        "(root = 'data.items')");
}

static Detection detect_in_lines(const Head *head, Lines lines, FieldList declared, Arena *arena,
                                 Layout *layout, Error *error)
{
    if (layout->format == FORMAT_DETECT) {
        bool is_debezium;
        Lines filled = lines_from(lines, skip_space(lines, 0));
        if (!debezium_detect(layout->scan_level, filled, arena, &is_debezium)) {
            return DETECTION_FAILED;
        }
        layout->format = is_debezium ? FORMAT_DEBEZIUM : detect_format(lines, declared);
    }
    bool is_done = true;
    if (layout->format == FORMAT_CSV) {
        return csv_layout_detect(head, lines, declared, arena, layout, error);
    }
    if (layout->format == FORMAT_LINES) {
        is_done = line_pattern_name_columns(layout, arena);
    } else if (layout->format == FORMAT_ACCESS_LOG) {
        is_done = access_log_name_columns(layout, arena);
    } else if (layout->format != FORMAT_DEBEZIUM && !field_list_is_declared(declared)) {
        is_done = suggest_root(head, lines, arena, layout);
    }
    return is_done ? DETECTION_DONE : DETECTION_FAILED;
}

static Detection detect_text(const Head *head, const FormatOptions *options, FieldList declared,
                             Arena *arena, Layout *layout, Error *error)
{
    *layout = (Layout){
        .format = head->unwrapped == WRAPPING_DOCUMENT ? FORMAT_JSON : options->format,
        .scan_level = scan_best_level(),
        .options = *options,
        .start = head_mark_length(head),
    };
    layout->may_be_western =
        layout->start == 0 && options->encoding == NULL && !lines_prove_utf8(whole_lines(head, 0));
    bool has_skipped = skip_lines(head, layout->options.skip_lines, layout);
    Lines lines = whole_lines(head, layout->start);
    if (!has_skipped || skip_space(lines, 0) == lines.length) {
        return detect_without_lines(head, layout, error);
    }
    return detect_in_lines(head, lines, declared, arena, layout, error);
}

Detection layout_detect(const Head *head, const FormatOptions *options, FieldList declared,
                        Arena *arena, Layout *layout, Error *error)
{
    Detection detection = detect_compression(head, &layout->wrapping);
    if (detection != DETECTION_DONE) {
        return detection;
    }
    if (options->format == FORMAT_PCAP || starts_capture(head)) {
        return detect_capture(head, options->format, layout, error);
    }
    if (!refuse_foreign_signature(head, error)) {
        return DETECTION_FAILED;
    }
    detection = detect_text_wrapping(head, options, &layout->wrapping);
    if (detection != DETECTION_DONE) {
        return detection;
    }
    return refuse_binary(head, error) ? detect_text(head, options, declared, arena, layout, error)
                                      : DETECTION_FAILED;
}
