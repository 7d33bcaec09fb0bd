#include "format/layout.h"

#include "format/csv_layout.h"
#include "format/debezium_event.h"
#include "format/foreign.h"
#include "format/packets/capture.h"
#include "format/packets/libpcap.h"

enum {
    LINES_TO_JUDGE = 8,
    GUID_FIRST_DASH = 9,
};

static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";

size_t field_list_positions(FieldList list)
{
    size_t count = 0;
    for (size_t i = 0; i < list.count; i++) {
        count += !list.fields[i].is_optional;
    }
    return count;
}

static size_t mark_length(const Head *head)
{
    size_t length = strlen(BYTE_ORDER_MARK);
    bool has_mark = head->length >= length && memcmp(head->bytes, BYTE_ORDER_MARK, length) == 0;
    return has_mark ? length : 0;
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

/* The first line decides, unless it is a scrap in front of JSON, as in a log that was cut. */
static Format detect_format(Lines lines)
{
    size_t position = skip_space(lines, 0);
    if (lines.bytes[position] == '{' && !starts_with_guid(lines.bytes + position)) {
        return FORMAT_JSON_LINES;
    }
    size_t line_count = 0;
    size_t object_count = 0;
    for (; position < lines.length && line_count < LINES_TO_JUDGE; line_count++) {
        object_count += memcmp(lines.bytes + position, "{\"", 2) == 0;
        position = skip_space(lines, lines_next(lines, position));
    }
    return object_count * 2 >= line_count ? FORMAT_JSON_LINES : FORMAT_CSV;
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
    if (layout->format == FORMAT_JSON_LINES || layout->format == FORMAT_DEBEZIUM) {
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

Detection layout_detect(const Head *head, const FormatOptions *options, FieldList declared,
                        Arena *arena, Layout *layout, Error *error)
{
    if (options->format == FORMAT_PCAP || starts_capture(head)) {
        return detect_capture(head, options->format, layout, error);
    }
    if (!refuse_foreign_bytes(head, error)) {
        return DETECTION_FAILED;
    }
    *layout = (Layout){
        .format = options->format,
        .scan_level = scan_best_level(),
        .start = mark_length(head),
    };
    Lines lines = whole_lines(head, layout->start);
    size_t first = skip_space(lines, 0);
    if (first == lines.length) {
        return detect_without_lines(head, layout, error);
    }
    if (layout->format == FORMAT_DETECT) {
        bool is_debezium;
        if (!refuse_foreign_text(head->file, lines_from(lines, first), error) ||
            !debezium_detect(layout->scan_level, lines_from(lines, first), arena, &is_debezium)) {
            return DETECTION_FAILED;
        }
        layout->format = is_debezium ? FORMAT_DEBEZIUM : detect_format(lines);
    }
    if (layout->format != FORMAT_CSV) {
        return DETECTION_DONE;
    }
    return csv_layout_detect(head, lines, options, declared, arena, layout, error);
}
