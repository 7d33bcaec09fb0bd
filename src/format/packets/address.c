#include "format/packets/address.h"

#include "data/digits.h"

enum {
    GROUP_COUNT = 8,
};

typedef struct ZeroRun {
    size_t start;
    size_t length;
} ZeroRun;

static char *write_decimal(char *text, unsigned number)
{
    if (number < 10) {
        *text = (char)('0' + number);
        return text + 1;
    }
    if (number >= 100) {
        *text++ = (char)('0' + number / 100);
    }
    return digits_write_pair(text, number % 100);
}

static char *write_ipv4(char *text, const uint8_t *bytes)
{
    text = write_decimal(text, bytes[0]);
    for (size_t i = 1; i < IPV4_ADDRESS_BYTES; i++) {
        *text++ = '.';
        text = write_decimal(text, bytes[i]);
    }
    return text;
}

static unsigned group_at(const uint8_t *bytes, size_t index)
{
    return (unsigned)bytes[2 * index] << 8 | bytes[2 * index + 1];
}

/* The groups from `start` up to `end`, with colons between them. */
static char *write_groups(char *text, const uint8_t *bytes, size_t start, size_t end)
{
    for (size_t i = start; i < end; i++) {
        if (i > start) {
            *text++ = ':';
        }
        unsigned group = group_at(bytes, i);
        for (int shift = 12; shift >= 0; shift -= 4) {
            if (group >> shift != 0 || shift == 0) {
                *text++ = "0123456789abcdef"[group >> shift & 0x0F];
            }
        }
    }
    return text;
}

/* The first, if several are as long. */
static ZeroRun longest_zero_run(const uint8_t *bytes)
{
    ZeroRun longest = {0};
    size_t length = 0;
    for (size_t i = 0; i < GROUP_COUNT; i++) {
        length = group_at(bytes, i) == 0 ? length + 1 : 0;
        if (length > longest.length) {
            longest = (ZeroRun){i + 1 - length, length};
        }
    }
    return longest;
}

/* As RFC 5952 has it. An address that stands for one of IPv4 ends in that version's form. */
static char *write_ipv6(char *text, const uint8_t *bytes)
{
    ZeroRun run = longest_zero_run(bytes);
    if (run.length < 2) {
        return write_groups(text, bytes, 0, GROUP_COUNT);
    }
    text = write_groups(text, bytes, 0, run.start);
    *text++ = ':';
    *text++ = ':';

    bool is_compatible = run.start == 0 && run.length == 6;
    bool is_mapped = run.start == 0 && run.length == 5 && group_at(bytes, 5) == 0xFFFF;
    if (is_mapped) {
        text = write_groups(text, bytes, 5, 6);
        *text++ = ':';
    }
    if (is_compatible || is_mapped) {
        return write_ipv4(text, bytes + IPV6_ADDRESS_BYTES - IPV4_ADDRESS_BYTES);
    }
    return write_groups(text, bytes, run.start + run.length, GROUP_COUNT);
}

size_t address_format(char *text, Octets address)
{
    char *end = address.length == IPV4_ADDRESS_BYTES ? write_ipv4(text, address.bytes)
                                                     : write_ipv6(text, address.bytes);
    return (size_t)(end - text);
}
