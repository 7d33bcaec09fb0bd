#include "format/layout.h"

#include "format/access_log.h"
#include "format/csv_layout.h"
#include "format/debezium_event.h"
#include "format/foreign.h"
#include "format/framer.h"
#include "format/guess.h"
#include "format/line_pattern.h"
#include "format/packets/capture.h"
#include "format/packets/libpcap.h"
#include "format/unwrap/wrapping.h"
#include "format/western.h"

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
    size_t slot = 0;
    while (slot + 1 < LAYOUT_MAX_REMARKS && layout->remarks[slot].message != NULL) {
        slot++;
    }
    layout->remarks[slot] = (Remark){message, hint};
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
    size_t first = lines_skip_space(lines, 0);
    size_t end = lines_next(lines, first);
    Excerpt root;
    if (!head->is_complete || layout->options.root != NULL ||
        lines_skip_space(lines, end) < lines.length || !guess_root(lines.bytes + first, &root)) {
        return true;
    }
    return layout_remark(
        layout,
        arena_format(arena, "\"%s\" is one record, with an array of objects at \"%s\"", head->file,
                     root.text),
        arena_format(arena, "--with root=%s, or WITH (root = '%s'), reads those as the rows",
                     root.text, root.text));
}

/* Read as plain records, they would give a table a row of NULLs for each change. */
static bool refuse_events_in_document(const Head *head, Lines lines, Arena *arena,
                                      const Layout *layout, Error *error)
{
    bool are_events;
    if (!debezium_detect(layout->scan_level, lines_from(lines, lines_skip_space(lines, 0)), arena,
                         &are_events)) {
        return false;
    }
    if (!are_events) {
        return true;
    }
    error_set(error, SQLSTATE_BAD_FILE_FORMAT,
              "\"%s\" has Debezium's change events, but not one on each line", head->file);
    return error_hint(error, "jq -c '.[]' rewrites an array, and jq -c . indented events; format = "
                             "'json' reads them as plain records");
}

static Detection detect_in_lines(const Head *head, Lines lines, FieldList declared, Arena *arena,
                                 Layout *layout, Error *error)
{
    if (layout->format == FORMAT_DETECT) {
        bool may_be_log = !field_list_is_declared(declared) && layout->options.header != CHOICE_YES;
        bool is_debezium;
        Lines filled = lines_from(lines, lines_skip_space(lines, 0));
        if (!debezium_detect(layout->scan_level, filled, arena, &is_debezium)) {
            return DETECTION_FAILED;
        }
        layout->format =
            is_debezium ? FORMAT_DEBEZIUM : guess_format(head->file, lines, may_be_log);
    }
    if (layout->format == FORMAT_JSON && layout->options.format == FORMAT_DETECT &&
        !refuse_events_in_document(head, lines, arena, layout, error)) {
        return DETECTION_FAILED;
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
    if (!has_skipped || lines_skip_space(lines, 0) == lines.length) {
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
