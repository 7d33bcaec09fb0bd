/*
 * JSON documents to lines, one for each record, in constant memory.
 *
 *   {"rows": [                        \r\n
 *     {"a": 1,         root = rows    {"a":1,"b":2}\n
 *      "b": 2},           ---->       \r\r\n
 *     {"a": 3}]}                      {"a":3}\n
 *
 * The records are the elements of the array at the root, or else the value there. Blank lines
 * between them have a return for each line feed of the document, so a record's line can be counted.
 *
 * Only strings and brackets are followed here. The reader of the lines checks the rest.
 */
#include "format/unwrap/stage.h"

#include <inttypes.h>

#include "format/bytes.h"

enum {
    KEY_BYTES = 256,
};

typedef enum Mode {
    AT_TOP,    /* between documents */
    SEEKING,   /* in a document, before its root or after it */
    IN_ARRAY,  /* between records */
    IN_RECORD, /* that is an object, an array or a string */
    IN_WORD,   /* a record that is none of those */
} Mode;

typedef struct DocumentStage {
    ByteStage stage;
    const char *root; /* keys with dots between them, or empty */
    Mode mode;
    Mode after_record;
    bool is_in_string;
    bool is_escaped;
    size_t record_depth;
    char last_byte; /* of the record */
    bool follows_space;
    uint64_t line_feeds;
    uint64_t marked_line_feeds;

    /* For seeking the root. */
    size_t depth;
    size_t path_depth;     /* of the innermost object that is on the way */
    const char *path_rest; /* the keys that have yet to be met */
    bool value_is_on_path;
    bool has_found_root;
    char key[KEY_BYTES];
    size_t key_length;
    NameList other_keys; /* of that object */
} DocumentStage;

static bool is_space(char byte)
{
    return byte_is_blank(byte) || byte == '\n';
}

static bool is_punctuation(char byte)
{
    return byte == ',' || byte == ':' || byte == '"' || (byte | 0x20) == '{' ||
           (byte | 0x20) == '}';
}

/* A line feed cannot be in a string, so it ends one whose quote is missing. */
static void follow_string(DocumentStage *self, char byte)
{
    self->is_in_string = byte != '\n' && (self->is_escaped || byte != '"');
    self->is_escaped = !self->is_escaped && byte == '\\';
}

/* ---- Records -------------------------------------------------------------------------------- */

static void end_record(DocumentStage *self, Buffer *output)
{
    buffer_append_byte(output, '\n');
    self->mode = self->after_record;
}

/* A space between two words stays, lest `1 2` become a valid number. */
static void pass_record_byte(DocumentStage *self, char byte, Buffer *output)
{
    if (self->is_in_string) {
        follow_string(self, byte);
        buffer_append_byte(output, (char)(byte == '\n' || byte == '\r' ? '\t' : byte));
    } else if (is_space(byte)) {
        self->follows_space = true;
        return;
    } else {
        if (self->follows_space && !is_punctuation(byte) && !is_punctuation(self->last_byte)) {
            buffer_append_byte(output, ' ');
        }
        buffer_append_byte(output, byte);
        self->is_in_string = byte == '"';
        self->record_depth += byte == '{' || byte == '[';
        self->record_depth -= byte == '}' || byte == ']';
    }
    self->last_byte = byte;
    self->follows_space = false;
    if (self->record_depth == 0 && !self->is_in_string) {
        end_record(self, output);
    }
}

static void begin_record(DocumentStage *self, char byte, Mode after, Buffer *output)
{
    if (self->marked_line_feeds < self->line_feeds) {
        for (; self->marked_line_feeds < self->line_feeds; self->marked_line_feeds++) {
            buffer_append_byte(output, '\r');
        }
        buffer_append_byte(output, '\n');
    }
    self->after_record = after;
    self->mode = byte == '{' || byte == '[' || byte == '"' ? IN_RECORD : IN_WORD;
    if (self->mode == IN_RECORD) {
        pass_record_byte(self, byte, output);
    } else {
        buffer_append_byte(output, byte);
    }
}

/* ---- The root ------------------------------------------------------------------------------- */

static void begin_root(DocumentStage *self, char byte, Mode after, Buffer *output)
{
    if (byte == '[') {
        self->mode = IN_ARRAY;
    } else {
        begin_record(self, byte, after, output);
    }
}

/* A key may have dots of its own. */
static void meet_key(DocumentStage *self)
{
    size_t length = self->key_length;
    self->key[length] = '\0';
    const char *rest = self->path_rest;
    self->value_is_on_path = length > 0 && strncasecmp(rest, self->key, length) == 0 &&
                             (rest[length] == '\0' || rest[length] == '.' || rest[length] == '/');
    if (self->value_is_on_path) {
        self->path_rest += length + (rest[length] != '\0');
        self->other_keys = (NameList){0};
    } else {
        name_list_add(&self->other_keys, excerpt_of(self->key, length).text);
    }
}

static bool report_no_root(const DocumentStage *self, Error *error)
{
    error_set(error, SQLSTATE_BAD_FILE_FORMAT,
              "the JSON that ends on line %" PRIu64 " of \"%s\" has nothing at the root \"%s\"",
              self->line_feeds + 1, self->stage.file, self->root);
    if (self->other_keys.count > 0) {
        error_detail(error, "the keys there are %s", self->other_keys.text);
    }
    return error_hint(error, "root names the keys that lead to the records, as in 'data.items'");
}

/* Returns whether the value is the root. A null there is an empty one. */
static bool meet_value_on_path(DocumentStage *self, char byte, Buffer *output)
{
    self->value_is_on_path = false;
    self->has_found_root = self->path_rest[0] == '\0';
    bool goes_on = byte == '{' && !self->has_found_root;
    self->path_depth = goes_on ? self->depth + 1 : 0;
    if (self->has_found_root && byte != 'n') {
        begin_root(self, byte, SEEKING, output);
    }
    return self->has_found_root;
}

static bool seek_root(DocumentStage *self, char byte, Buffer *output, Error *error)
{
    if (self->is_in_string) {
        follow_string(self, byte);
        if (self->is_in_string && self->key_length < KEY_BYTES - 1) {
            self->key[self->key_length++] = byte;
        }
        return true;
    }
    if (is_space(byte) || (self->value_is_on_path && meet_value_on_path(self, byte, output))) {
        return true;
    }
    if (byte == '"') {
        self->is_in_string = true;
        self->key_length = 0;
    } else if (byte == ':' && self->depth == self->path_depth) {
        meet_key(self);
    } else if (byte == '{' || byte == '[') {
        self->depth++;
    } else if (byte == '}' || byte == ']') {
        self->path_depth = self->depth == self->path_depth ? 0 : self->path_depth;
        self->mode = --self->depth == 0 ? AT_TOP : SEEKING;
    }
    return self->mode != AT_TOP || self->has_found_root || report_no_root(self, error);
}

static void begin_document(DocumentStage *self, char byte, Buffer *output)
{
    if (self->root[0] == '\0' || (byte != '{' && byte != '[')) {
        begin_root(self, byte, AT_TOP, output);
        return;
    }
    self->mode = SEEKING;
    self->depth = 1;
    self->path_depth = 1;
    self->path_rest = self->root;
    self->has_found_root = false;
    self->other_keys = (NameList){0};
}

/* ---- The whole ------------------------------------------------------------------------------ */

static bool is_in_mark(const DocumentStage *self, char byte)
{
    return self->mode == AT_TOP && self->line_feeds == 0 &&
           (byte == '\xEF' || byte == '\xBB' || byte == '\xBF');
}

static bool pass_byte(DocumentStage *self, char byte, Buffer *output, Error *error)
{
    if (self->mode == IN_WORD) {
        bool is_inside = self->after_record != AT_TOP;
        if (byte != '\n' && !(is_inside && (byte == ',' || byte == ']' || byte == '}'))) {
            buffer_append_byte(output, (char)(byte == '\r' ? ' ' : byte));
            return true;
        }
        end_record(self, output);
    }
    if (self->mode == IN_RECORD) {
        pass_record_byte(self, byte, output);
    } else if (self->mode == SEEKING) {
        return seek_root(self, byte, output, error);
    } else if (is_space(byte) || byte == ',' || is_in_mark(self, byte)) {
        return true;
    } else if (self->mode == AT_TOP) {
        begin_document(self, byte, output);
    } else if (byte == ']') {
        self->mode = self->depth > 0 ? SEEKING : AT_TOP;
    } else {
        begin_record(self, byte, IN_ARRAY, output);
    }
    return true;
}

/*
 * The place after a string's closing quote; or NULL if it has an escape or a control character, or
 * goes on.
 */
static const char *skip_plain_string(const char *next, const char *end)
{
    next += skip_plain_words(next, (size_t)(end - next), '"', '\\');
    while (next < end && *next != '"' && *next != '\\' && (unsigned char)*next >= ' ') {
        next++;
    }
    return next < end && *next == '"' ? next + 1 : NULL;
}

/* Copies at once what `pass_record_byte` would leave as it is, short of the record's end. */
static void pass_plain_bytes(DocumentStage *self, Inflow *input, Buffer *output)
{
    const char *next = input->next;
    size_t depth = self->record_depth;
    while (next < input->end && (unsigned char)*next > ' ') {
        const char *after = *next == '"' ? skip_plain_string(next + 1, input->end) : next + 1;
        bool closes = *next == '}' || *next == ']';
        if (after == NULL || (closes && depth == 1)) {
            break;
        }
        depth += (size_t)(*next == '{' || *next == '[') - closes;
        next = after;
    }
    if (next > input->next) {
        buffer_append(output, input->next, (size_t)(next - input->next));
        self->last_byte = next[-1];
        self->record_depth = depth;
        self->follows_space = false;
        input->next = next;
    }
}

static void pass_indentation(DocumentStage *self, Inflow *input)
{
    while (self->follows_space && input->next < input->end && *input->next == ' ') {
        input->next++;
    }
}

/* What is cut off gets a line that cannot be valid, so it is reported as a record is. */
static void end_input(DocumentStage *self, Buffer *output)
{
    bool is_whole = self->mode == AT_TOP || (self->mode == IN_WORD && self->after_record == AT_TOP);
    if (!is_whole && self->mode != IN_RECORD) {
        if (self->mode != IN_WORD) {
            begin_record(self, '.', AT_TOP, output);
        }
        buffer_append_text(output, "..the file ends before the closing bracket");
    }
    self->mode = AT_TOP;
}

static bool run_document(ByteStage *stage, Inflow *input, Buffer *output, Error *error)
{
    DocumentStage *self = (DocumentStage *)stage;
    while (input->next < input->end) {
        char byte = *input->next++;
        if (!pass_byte(self, byte, output, error)) {
            return false;
        }
        self->line_feeds += byte == '\n';
        if (self->mode != IN_RECORD || self->is_in_string) {
            continue;
        }
        pass_indentation(self, input);
        if (!self->follows_space || is_punctuation(self->last_byte)) {
            pass_plain_bytes(self, input, output);
        }
    }
    if (input->is_last) {
        end_input(self, output);
    }
    return !output->failed;
}

ByteStage *document_stage_open(const char *root, Memory *memory)
{
    root = root != NULL ? root : "";
    root += root[0] == '$' && (root[1] == '.' || root[1] == '\0');
    root += root[0] == '.' || root[0] == '/';
    DocumentStage *self = memory_allocate(memory, sizeof *self);
    if (self != NULL) {
        *self = (DocumentStage){.stage.run = run_document, .root = root};
    }
    return (ByteStage *)self;
}
