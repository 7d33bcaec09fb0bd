/* A request for each letter, one at a time, so that they arrive in order. */
#include "connect/http/http.h"

#include <stdio.h>
#include <strings.h>

#include "connect/http/libcurl.h"

enum {
    MOST_LETTERS = 256,
    DEFAULT_TIMEOUT_MS = 10000,
    LONGEST_RETRY_AFTER_SECONDS = 3600,
    KEPT_ANSWER_BYTES = 80,
    STATUS_CONFLICT = 409,
};

static const char HEADER_PREFIX[] = "header.";
static const char *const METHODS[] = {"POST", "PUT", "PATCH", NULL};

typedef struct Webhook {
    Courier courier;
    const char *url;
    int method;
    const char **headers;
    size_t header_count;
    int64_t timeout_ms;
    TlsFiles tls;

    bool has_answered;     /* so a connection need not be tried for its own sake */
    int64_t unanswered_ms; /* when a request was last left unanswered, as by an earlier run */
    CURLM *multi;
    CURL *easy;
    char complaint[CURL_ERROR_SIZE];
    char answer[KEPT_ANSWER_BYTES];
    size_t answer_length;
} Webhook;

/* ---- Options -------------------------------------------------------------------------------- */

static bool add_header(Webhook *self, const char *name, const char *value, Place place,
                       Error *error)
{
    static const char NAME_BYTES[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_";
    Arena *arena = &self->courier.link.endpoint.arena;
    if (name[0] == '\0' || name[strspn(name, NAME_BYTES)] != '\0' ||
        strpbrk(value, "\r\n") != NULL) {
        error_at(error, place, SQLSTATE_INVALID_PARAMETER, "\"%s\" is not a valid header",
                 excerpt_of(name, strlen(name)).text);
        return error_hint(error,
                          "its name has letters, digits and dashes, and its value is one line");
    }
    const char *line = arena_format(arena, "%s: %s", name, value);
    return line != NULL &&
           arena_append(arena, &self->headers, &self->header_count, &line, sizeof line);
}

static bool take_headers(Webhook *self, Endpoint *endpoint, Error *error)
{
    bool has_type = false;
    name_list_add(&endpoint->known, "'header.NAME'");
    for (size_t i = 0; i < endpoint->option_count; i++) {
        EndpointOption *option = &endpoint->options[i];
        if (strncasecmp(option->name, HEADER_PREFIX, strlen(HEADER_PREFIX)) != 0) {
            continue;
        }
        const char *name = option->name + strlen(HEADER_PREFIX);
        option->is_taken = true;
        has_type |= strcasecmp(name, "Content-Type") == 0;
        if (!add_header(self, name, option->value, option->place, error)) {
            return false;
        }
    }
    return has_type ||
           add_header(self, "Content-Type", self->courier.packer.content_type, (Place){0}, error);
}

static bool configure(Courier *courier, Error *error)
{
    Webhook *self = (Webhook *)courier;
    Endpoint *endpoint = &courier->link.endpoint;
    self->timeout_ms = DEFAULT_TIMEOUT_MS;
    self->url = arena_format(&endpoint->arena, "%s://%s/%s", endpoint->form->scheme,
                             endpoint->hosts, endpoint->path);
    if (strstr(endpoint->path, "{{") != NULL) {
        return endpoint_refuse(endpoint, "has a place for a value, which only a body can have",
                               error);
    }
    return self->url != NULL &&
           endpoint_take_choice(endpoint, "method", METHODS, &self->method, error) &&
           endpoint_take_duration(endpoint, "timeout", &self->timeout_ms, error) &&
           endpoint_take_tls_files(endpoint, &self->tls, error) &&
           take_headers(self, endpoint, error);
}

/* ---- Requests ------------------------------------------------------------------------------- */

static size_t keep_answer(const char *bytes, size_t size, size_t count, void *context)
{
    Webhook *self = context;
    size_t room = sizeof self->answer - self->answer_length;
    size_t kept = size * count < room ? size * count : room;
    memcpy(self->answer + self->answer_length, bytes, kept);
    self->answer_length += kept;
    return size * count;
}

static void set_text(const Webhook *self, CURLoption option, const char *text)
{
    if (text != NULL) {
        libcurl.easy_setopt(self->easy, option, text);
    }
}

static void set_up_requests(Webhook *self)
{
    const Endpoint *endpoint = &self->courier.link.endpoint;
    set_text(self, CURLOPT_URL, self->url);
    set_text(self, CURLOPT_USERNAME, endpoint->user);
    set_text(self, CURLOPT_PASSWORD, endpoint->password);
    set_text(self, CURLOPT_CAINFO, self->tls.authority);
    set_text(self, CURLOPT_SSLCERT, self->tls.certificate);
    set_text(self, CURLOPT_SSLKEY, self->tls.key);
    set_text(self, CURLOPT_USERAGENT, "weir/" WEIR_VERSION);
    set_text(self, CURLOPT_CUSTOMREQUEST, METHODS[self->method]);
    libcurl.easy_setopt(self->easy, CURLOPT_NOSIGNAL, 1L);
    libcurl.easy_setopt(self->easy, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    libcurl.easy_setopt(self->easy, CURLOPT_TIMEOUT_MS, (long)self->timeout_ms);
    libcurl.easy_setopt(self->easy, CURLOPT_ERRORBUFFER, self->complaint);
    libcurl.easy_setopt(self->easy, CURLOPT_WRITEFUNCTION, keep_answer);
    libcurl.easy_setopt(self->easy, CURLOPT_WRITEDATA, self);
}

/* NULL, or else why no answer has come. */
static const char *perform(Webhook *self)
{
    Link *link = &self->courier.link;
    struct curl_waitfd wake = {link->wake_descriptor, .events = CURL_WAIT_POLLIN};
    int running = 1;
    self->complaint[0] = '\0';
    self->answer_length = 0;
    libcurl.multi_add_handle(self->multi, self->easy);
    while (libcurl.multi_perform(self->multi, &running) == CURLM_OK && running > 0 &&
           !link_is_stopping(link)) {
        wake.revents = 0;
        libcurl.multi_wait(self->multi, &wake, 1, CONNECT_TIMEOUT_MS, NULL);
        if (wake.revents != 0) {
            link_wait(link, -1, 0, 0);
        }
    }
    const CURLMsg *message = libcurl.multi_info_read(self->multi, &running);
    CURLcode result = message != NULL ? message->data.result : CURLE_ABORTED_BY_CALLBACK;
    libcurl.multi_remove_handle(self->multi, self->easy);
    if (result == CURLE_OK) {
        return NULL;
    }
    return self->complaint[0] != '\0' ? self->complaint : libcurl.easy_strerror(result);
}

static void disconnect(void *owner)
{
    Webhook *self = owner;
    if (self->easy != NULL) {
        libcurl.easy_cleanup(self->easy);
    }
    if (self->multi != NULL) {
        libcurl.multi_cleanup(self->multi);
    }
    self->easy = NULL;
    self->multi = NULL;
}

static bool open_handles(Webhook *self)
{
    self->multi = libcurl.multi_init();
    self->easy = libcurl.easy_init();
    if (self->easy != NULL) {
        set_up_requests(self);
    }
    return self->multi != NULL && self->easy != NULL;
}

/* The first time it tries the address and the certificate, and sends no request. */
static bool connect_webhook(void *owner, Error *error)
{
    Webhook *self = owner;
    if (!libcurl_load(error) || !open_handles(self)) {
        return false;
    }
    if (self->has_answered) {
        return true;
    }
    libcurl.easy_setopt(self->easy, CURLOPT_CONNECT_ONLY, 1L);
    const char *failure = perform(self);
    if (failure != NULL) {
        return link_cannot_connect(&self->courier.link, failure, error);
    }
    self->has_answered = true;
    self->unanswered_ms = steady_clock_ms();
    disconnect(self);
    return open_handles(self);
}

static bool append_header(struct curl_slist **list, const char *line)
{
    struct curl_slist *longer = libcurl.slist_append(*list, line);
    *list = longer != NULL ? longer : *list;
    return longer != NULL;
}

static bool request(Webhook *self, const Letter *letter, Error *error)
{
    char key[sizeof(LetterId) + 32];
    snprintf(key, sizeof key, "Idempotency-Key: %s",
             courier_name_letter(&self->courier, letter).text);
    struct curl_slist *headers = NULL;
    bool is_ready = append_header(&headers, key) && append_header(&headers, "Expect:");
    for (size_t i = 0; is_ready && i < self->header_count; i++) {
        is_ready = append_header(&headers, self->headers[i]);
    }
    libcurl.easy_setopt(self->easy, CURLOPT_HTTPHEADER, headers);
    libcurl.easy_setopt(self->easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)letter->value.length);
    libcurl.easy_setopt(self->easy, CURLOPT_POSTFIELDS, letter->value.bytes);
    const char *failure = is_ready ? perform(self) : NULL;
    libcurl.slist_free_all(headers);
    self->unanswered_ms = failure != NULL ? steady_clock_ms() : self->unanswered_ms;
    return is_ready && (failure == NULL || link_has_failed(&self->courier.link, failure, error));
}

/*
 * The other statuses of 4xx are about the address or the login, which can be mended. A conflict
 * passes only if it is with an earlier try that the receiver is still working on.
 */
static bool is_about_the_letter(const Webhook *self, long status)
{
    static const long RETRIED[] = {401, 403, 404, 405, 407, 408, 421, 423, 425, 429};
    bool may_be_at_work = steady_clock_ms() - self->unanswered_ms < self->timeout_ms;
    bool is = status >= 400 && status < 500 && !(status == STATUS_CONFLICT && may_be_at_work);
    for (size_t i = 0; i < sizeof RETRIED / sizeof *RETRIED; i++) {
        is &= status != RETRIED[i];
    }
    return is;
}

static bool send_letter(Webhook *self, const Letter *letter, Error *error)
{
    Courier *courier = &self->courier;
    long status = 0;
    if (!request(self, letter, error)) {
        return false;
    }
    libcurl.easy_getinfo(self->easy, CURLINFO_RESPONSE_CODE, &status);
    if (status >= 200 && status < 300) {
        return true;
    }
    char cause[sizeof(Excerpt) + 64];
    snprintf(cause, sizeof cause, "its status was %ld%s%s", status,
             self->answer_length > 0 ? ", with: " : "",
             excerpt_of(self->answer, self->answer_length).text);
    if (is_about_the_letter(self, status)) {
        courier_refuse(courier, letter, cause);
        return true;
    }
    curl_off_t seconds = 0;
    libcurl.easy_getinfo(self->easy, CURLINFO_RETRY_AFTER, &seconds);
    courier->link.least_back_off_ms =
        1000 * time_min(time_max(seconds, 0), LONGEST_RETRY_AFTER_SECONDS);
    return link_has_failed(&courier->link, cause, error);
}

static bool send_letters(Courier *courier, const Letter *letters, size_t count, Error *error)
{
    for (size_t i = 0; i < count; i++) {
        if (!send_letter((Webhook *)courier, &letters[i], error)) {
            return false;
        }
        courier_confirm(courier, letters[i].sequence);
    }
    return true;
}

const Carrier HTTP_CARRIER = {
    .size = sizeof(Webhook),
    .most_letters = MOST_LETTERS,
    .configure = configure,
    .connect = connect_webhook,
    .disconnect = disconnect,
    .send = send_letters,
};
