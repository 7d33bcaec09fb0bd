#include "expr/functions/volatile.h"

#include <errno.h>
#include <sys/random.h>
#include <time.h>

#include "base/steady_clock.h"
#include "base/wall_clock.h"
#include "expr/evaluate.h"
#include "expr/functions/kernel.h"

enum {
    UUID_BYTES = 16,
    UUID_TEXT_BYTES = 36,
    LONGEST_NAP_NS = 5000000,
};

/* From the system's generator, which needs no state of ours and cannot be predicted. */
static bool fill_at_random(void *bytes, size_t length)
{
    for (size_t filled = 0; filled < length;) {
        ssize_t more = getrandom((char *)bytes + filled, length - filled, 0);
        if (more < 0 && errno != EINTR) {
            return false;
        }
        filled += more < 0 ? 0 : (size_t)more;
    }
    return true;
}

static bool fail_without_entropy(Call *call, size_t row)
{
    return call_fail(call, row, SQLSTATE_IO_ERROR, "the system gives no random numbers");
}

/* The top 53 bits make each multiple of 2^-53 below 1 equally likely. */
static bool draw_fractions(Call *call)
{
    const uint64_t *words = call->result->values;
    if (!fill_at_random(call->result->values, call->count * sizeof *words)) {
        return each_row(call, fail_without_entropy);
    }
    for (size_t row = 0; row < call->count; row++) {
        put_float(call, row, (double)(words[row] >> 11) * 0x1p-53);
    }
    return true;
}

/* Version 4 of RFC 9562: all but six bits are random. */
static void spell_uuid(uint8_t *bytes, char *text)
{
    bytes[6] = (bytes[6] & 0x0F) | 0x40;
    bytes[8] = (bytes[8] & 0x3F) | 0x80;
    for (size_t i = 0; i < UUID_BYTES; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10) {
            *text++ = '-';
        }
        *text++ = "0123456789abcdef"[bytes[i] >> 4];
        *text++ = "0123456789abcdef"[bytes[i] & 0x0F];
    }
}

static bool draw_uuids(Call *call)
{
    uint8_t *bytes = arena_allocate(call->arena, call->count * UUID_BYTES);
    char *texts = arena_allocate(call->arena, call->count * UUID_TEXT_BYTES);
    if (bytes == NULL || texts == NULL) {
        return false;
    }
    if (!fill_at_random(bytes, call->count * UUID_BYTES)) {
        return each_row(call, fail_without_entropy);
    }
    for (size_t row = 0; row < call->count; row++) {
        char *text = texts + row * UUID_TEXT_BYTES;
        spell_uuid(bytes + row * UUID_BYTES, text);
        put_text(call, row, (Text){text, UUID_TEXT_BYTES});
    }
    return true;
}

static bool read_wall_clock(Call *call)
{
    WallClock clock = wall_clock_of_system();
    int64_t microseconds = clock.now_ns(clock.context) / 1000;
    for (size_t row = 0; row < call->count; row++) {
        put_integer(call, row, microseconds);
    }
    return true;
}

bool volatile_function_find(const char *name, const Place *site, Function *function)
{
    static const struct {
        const char *name;
        Kernel *kernel;
        TypeKind result;
    } functions[] = {
        {"random", draw_fractions, TYPE_DOUBLE},
        {"gen_random_uuid", draw_uuids, TYPE_TEXT},
        {"clock_timestamp", read_wall_clock, TYPE_TIMESTAMPTZ},
    };
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        if (strcmp(name, functions[i].name) == 0) {
            *function = (Function){functions[i].name, functions[i].kernel,
                                   type_of(functions[i].result), .volatile_site = site};
            return true;
        }
    }
    return false;
}

static double monotonic_seconds(void)
{
    return (double)steady_clock_ns() * 1e-9;
}

/* In naps, so that it hears of an interrupt from any thread. */
static bool sleep_row(Call *call, size_t row)
{
    const Evaluation *evaluation = call->evaluation;
    bool is_wanted = call->wanted == NULL || call->wanted[row];
    double left = is_wanted ? float_at(call, 0, row) : 0;
    double end = monotonic_seconds() + left;
    while (left > 0) {
        if (evaluation->may_continue != NULL && !evaluation->may_continue(evaluation->context)) {
            return false;
        }
        long nap_ns = left * 1e9 < LONGEST_NAP_NS ? (long)(left * 1e9) : LONGEST_NAP_NS;
        nanosleep(&(struct timespec){.tv_nsec = nap_ns}, NULL);
        left = end - monotonic_seconds();
    }
    return put_text(call, row, (Text){"", 0});
}

static bool sleep_rows(Call *call)
{
    return each_row(call, sleep_row);
}

Function sleep_function(const Place *site)
{
    return (Function){"pg_sleep", sleep_rows, type_of(TYPE_TEXT), .is_strict = true,
                      .volatile_site = site};
}
