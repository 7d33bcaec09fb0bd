#include "server/http/request.h"

#include <string.h>
#include <strings.h>

static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";

/* A chunked body may end in more headers, which must not pass for those that were checked. */
static int on_head_text(llhttp_t *parser, const char *bytes, size_t length)
{
    Request *request = parser->data;
    if (!request->has_head) {
        buffer_append(&request->head, bytes, length);
    }
    return 0;
}

static int on_head_text_end(llhttp_t *parser)
{
    return on_head_text(parser, "", 1);
}

static int on_value_end(llhttp_t *parser)
{
    Request *request = parser->data;
    Buffer *head = &request->head;
    while (head->length > 0 &&
           (head->bytes[head->length - 1] == ' ' || head->bytes[head->length - 1] == '\t')) {
        head->length--;
    }
    return on_head_text_end(parser);
}

static int stop(Request *request, RequestStatus status)
{
    request->status = status;
    return HPE_PAUSED;
}

static int on_head_end(llhttp_t *parser)
{
    Request *request = parser->data;
    parser->upgrade = false; /* an offer, such as that of HTTP/2, which may be ignored */
    request->has_head = true;
    request->method = (llhttp_method_t)parser->method;
    request->is_version_1_1 = parser->http_major == 1 && parser->http_minor >= 1;
    request->keeps_alive = request->is_version_1_1 && llhttp_should_keep_alive(parser);
    if (parser->content_length > request->most_body_bytes) {
        return stop(request, REQUEST_BODY_TOO_LONG);
    }
    bool has_body = parser->content_length > 0 || (parser->flags & F_CHUNKED) != 0;
    return has_body ? stop(request, REQUEST_HEAD) : 0;
}

static int on_body(llhttp_t *parser, const char *bytes, size_t length)
{
    Request *request = parser->data;
    if (request->body.length + length > request->most_body_bytes) {
        request->status = REQUEST_BODY_TOO_LONG;
        return -1;
    }
    buffer_append(&request->body, bytes, length);
    return 0;
}

static int on_end(llhttp_t *parser)
{
    return stop(parser->data, REQUEST_WHOLE);
}

static const llhttp_settings_t CALLBACKS = {
    .on_url = on_head_text,
    .on_url_complete = on_head_text_end,
    .on_header_field = on_head_text,
    .on_header_field_complete = on_head_text_end,
    .on_header_value = on_head_text,
    .on_header_value_complete = on_value_end,
    .on_headers_complete = on_head_end,
    .on_body = on_body,
    .on_message_complete = on_end,
};

void request_init(Request *request, uint64_t most_body_bytes, Memory *memory)
{
    *request = (Request){.most_body_bytes = most_body_bytes};
    llhttp_init(&request->parser, HTTP_REQUEST, &CALLBACKS);
    request->parser.data = request;
    buffer_init(&request->head, memory);
    buffer_init(&request->body, memory);
}

void request_release(Request *request)
{
    buffer_release(&request->head);
    buffer_release(&request->body);
}

void request_clear(Request *request)
{
    Memory *memory = request->head.memory;
    request_release(request);
    request_init(request, request->most_body_bytes, memory);
}

RequestStatus request_read(Request *request, weir_string input, size_t *used_bytes)
{
    bool had_head = request->has_head;
    size_t room = MOST_HEAD_BYTES - request->head_bytes;
    size_t length = had_head || input.length < room ? input.length : room;
    request->status = REQUEST_NEEDS_MORE;
    llhttp_errno_t outcome = llhttp_execute(&request->parser, input.bytes, length);
    *used_bytes = length;
    if (outcome == HPE_PAUSED) {
        *used_bytes = (size_t)(llhttp_get_error_pos(&request->parser) - input.bytes);
        llhttp_resume(&request->parser);
    }
    request->head_bytes += had_head ? 0 : *used_bytes;

    if (request->head.failed || request->body.failed) {
        request->has_head = false;
        return REQUEST_OUT_OF_MEMORY;
    }
    if (request->status != REQUEST_NEEDS_MORE) {
        return request->status;
    }
    if (outcome != HPE_OK) {
        return REQUEST_MALFORMED;
    }
    bool is_too_long = !request->has_head && request->head_bytes == MOST_HEAD_BYTES;
    return is_too_long ? REQUEST_HEAD_TOO_LONG : REQUEST_NEEDS_MORE;
}

const char *request_complaint(const Request *request)
{
    return llhttp_get_error_reason(&request->parser);
}

weir_string request_path(const Request *request)
{
    return (weir_string){request->head.bytes, strcspn(request->head.bytes, "?")};
}

const char *request_query(const Request *request)
{
    const char *mark = strchr(request->head.bytes, '?');
    return mark == NULL ? "" : mark + 1;
}

weir_string request_parameter(const Request *request, const char *name)
{
    size_t name_length = strlen(name);
    const char *next = request_query(request);
    while (*next != '\0') {
        size_t length = strcspn(next, "&");
        if (strncmp(next, name, name_length) == 0 && next[name_length] == '=') {
            return (weir_string){next + name_length + 1, length - name_length - 1};
        }
        next += length + (next[length] == '&');
    }
    return (weir_string){0};
}

static const char *after(const char *text)
{
    return text + strlen(text) + 1;
}

const char *request_header(const Request *request, const char *name)
{
    if (!request->has_head) {
        return NULL;
    }
    const char *end = request->head.bytes + request->head.length;
    for (const char *next = after(request->head.bytes); next < end; next = after(after(next))) {
        if (strcasecmp(next, name) == 0) {
            return after(next);
        }
    }
    return NULL;
}

bool request_has_type(const Request *request, const char *type)
{
    const char *given = request_header(request, "Content-Type");
    size_t length = strlen(type);
    return given != NULL && strcspn(given, "; ") == length && strncasecmp(given, type, length) == 0;
}

weir_string request_content(const Request *request)
{
    const Buffer *body = &request->body;
    size_t mark_length = strlen(BYTE_ORDER_MARK);
    bool has_mark =
        body->length >= mark_length && memcmp(body->bytes, BYTE_ORDER_MARK, mark_length) == 0;
    for (size_t i = has_mark ? mark_length : 0; i < body->length; i++) {
        char byte = body->bytes[i];
        if (byte != ' ' && byte != '\t' && byte != '\r' && byte != '\n') {
            return (weir_string){body->bytes + i, body->length - i};
        }
    }
    return (weir_string){"", 0};
}

bool string_equals(weir_string string, const char *text)
{
    return string.bytes != NULL && string.length == strlen(text) &&
           memcmp(string.bytes, text, string.length) == 0;
}
