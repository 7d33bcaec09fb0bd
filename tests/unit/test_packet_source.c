/* Packet captures: cut anywhere, arriving a byte at a time, mangled, and short of memory. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/packets/address.h"
#include "support/source_reading.h"

enum {
    MOST_RECORDS = 8,
    LINK_ETHERNET = 1,
};

/* Ethernet, a VLAN tag, IPv4 with an option, TCP, and a payload that ends in a line feed. */
static const char TCP_FRAME[] = "\0\0\0\0\0\1\0\0\0\0\0\2\x81\0\0\7\x08\0"
                                "\x46\0\0\x3A\0\1\0\0\x40\6\0\0\xC0\0\2\1\xC6\x33\x64\xC8\1\1\1\1"
                                "\0\1\0\2\0\0\0\0\0\0\0\0\x50\x12\0\0\0\0\0\0"
                                "a long string\n";

/* Ethernet, IPv6, hop-by-hop options, a first fragment, UDP. */
static const char UDP_FRAME[] = "\0\0\0\0\0\1\0\0\0\0\0\2\x86\xDD"
                                "\x60\0\0\0\0\x1A\0\x40"
                                "\x20\1\x0D\xB8\0\0\0\0\0\0\0\0\0\0\0\1"
                                "\x20\1\x0D\xB8\0\0\0\0\0\0\0\0\0\0\0\2"
                                "\x2C\0\1\4\0\0\0\0\x11\0\0\1\0\0\0\x09"
                                "\0\3\0\4\0\x0A\0\0hi";

static const Octets FRAMES[] = {
    {(const uint8_t *)TCP_FRAME, sizeof TCP_FRAME - 1},
    {(const uint8_t *)UDP_FRAME, sizeof UDP_FRAME - 1},
};

static const char FIELDS[] = "dst:text src_port:integer payload:bytea";
static const char *const ROWS[] = {
    "1: 198.51.100.200,1,\\x61206c6f6e6720737472696e670a\n",
    "2: 2001:db8::2,3,\\x6869\n",
};

/* A capture of both frames, and where its records end. */
typedef struct Sample {
    char bytes[512];
    size_t length;
    size_t record_ends[MOST_RECORDS];
    size_t record_count;
    size_t packet_ends[2];
} Sample;

static void add_bytes(Sample *sample, const void *bytes, size_t length)
{
    memcpy(sample->bytes + sample->length, bytes, length);
    sample->length += length;
}

static size_t end_record(Sample *sample)
{
    sample->record_ends[sample->record_count++] = sample->length;
    return sample->length;
}

static Sample pcap_sample(void)
{
    Sample sample = {0};
    const uint32_t header[] = {0xA1B2C3D4, 0x00040002, 0, 0, 65535, LINK_ETHERNET};
    add_bytes(&sample, header, sizeof header);
    end_record(&sample);
    for (size_t i = 0; i < 2; i++) {
        const uint32_t words[] = {1, 2, (uint32_t)FRAMES[i].length, (uint32_t)FRAMES[i].length};
        add_bytes(&sample, words, sizeof words);
        add_bytes(&sample, FRAMES[i].bytes, FRAMES[i].length);
        sample.packet_ends[i] = end_record(&sample);
    }
    return sample;
}

static size_t add_block(Sample *sample, uint32_t type, const uint32_t *words, size_t size,
                        Octets frame)
{
    size_t padding = -frame.length % 4;
    uint32_t length = (uint32_t)(12 + size + frame.length + padding);
    add_bytes(sample, &type, sizeof type);
    add_bytes(sample, &length, sizeof length);
    add_bytes(sample, words, size);
    add_bytes(sample, frame.bytes, frame.length);
    sample->length += padding;
    add_bytes(sample, &length, sizeof length);
    return end_record(sample);
}

/* Each packet has an interface of its own, and statistics after it. */
static Sample pcapng_sample(void)
{
    Sample sample = {0};
    const Octets nothing = {FRAMES[0].bytes, 0};
    const uint32_t section[] = {0x1A2B3C4D, 1, UINT32_MAX, UINT32_MAX};
    add_block(&sample, 0x0A0D0D0A, section, sizeof section, nothing);
    for (uint32_t i = 0; i < 2; i++) {
        const uint32_t interface[] = {LINK_ETHERNET, 1000 + i};
        const uint32_t words[] = {i, 1, 2, (uint32_t)FRAMES[i].length, (uint32_t)FRAMES[i].length};
        add_block(&sample, 1, interface, sizeof interface, nothing);
        sample.packet_ends[i] = add_block(&sample, 6, words, sizeof words, FRAMES[i]);
        add_block(&sample, 5, words, 3 * sizeof *words, nothing);
    }
    return sample;
}

static bool ends_record(const Sample *sample, size_t length)
{
    for (size_t i = 0; i < sample->record_count; i++) {
        if (sample->record_ends[i] == length) {
            return true;
        }
    }
    return false;
}

static const char *run_bytes(Reading *reading, const char *bytes, size_t length, const char *fields)
{
    reading_reset(reading);
    reading_add_bytes(reading, bytes, length);
    return reading_run(reading, fields);
}

static void check_cut(Reading *reading, const Sample *sample, size_t length)
{
    const char *rest = run_bytes(reading, sample->bytes, length, FIELDS);
    assert_true(reading->has_ended);
    size_t count = 0;
    for (; count < 2 && sample->packet_ends[count] <= length; count++) {
        assert_int_equal(strncmp(rest, ROWS[count], strlen(ROWS[count])), 0);
        rest += strlen(ROWS[count]);
    }
    if (ends_record(sample, length)) {
        assert_string_equal(rest, "");
        return;
    }
    assert_int_equal(rest[0], '1' + count);
    assert_has_text(rest, "! the capture is cut off");
    assert_string_equal(strchr(rest, '\n'), "\n");
}

static void gives_the_whole_packets_before_any_cut(void **state)
{
    const Sample samples[] = {pcap_sample(), pcapng_sample()};
    for (size_t i = 0; i < 2; i++) {
        for (size_t length = 4; length <= samples[i].length; length++) {
            check_cut(*state, &samples[i], length);
        }
    }
}

static void check_trickle(Reading *reading, const Sample *sample)
{
    reading_reset(reading);
    const char *path = reading_add_path(reading);
    assert_int_equal(mkfifo(path, 0600), 0);
    int writer = open(path, O_RDWR);
    assert_true(reading_open(reading) && reading_start(reading, FIELDS));

    size_t count = 0;
    for (size_t length = 1; length <= sample->length; length++) {
        assert_int_equal(write(writer, &sample->bytes[length - 1], 1), 1);
        bool ends_packet = count < 2 && length == sample->packet_ends[count];
        assert_string_equal(reading_drain(reading), ends_packet ? ROWS[count++] : "");
        assert_false(reading->has_ended);
    }
    close(writer);
    assert_string_equal(reading_drain(reading), "");
    assert_true(reading->has_ended);
}

static void hands_over_a_packet_with_its_last_byte(void **state)
{
    const Sample samples[] = {pcap_sample(), pcapng_sample()};
    check_trickle(*state, &samples[0]);
    check_trickle(*state, &samples[1]);
}

static void has_the_documented_types(void **state)
{
    Reading *reading = *state;
    Sample sample = pcap_sample();
    reading_add_bytes(reading, sample.bytes, sample.length);
    assert_true(reading_open(reading));
    assert_string_equal(reading_infer(reading, NULL),
                        "ts:timestamptz length:bigint src:text dst:text protocol:integer "
                        "src_port:integer dst_port:integer ip_id:bigint ttl:integer syn:boolean "
                        "ack:boolean fin:boolean rst:boolean payload:bytea");
}

static void ends_or_explains_whatever_is_mangled(void **state)
{
    Reading *reading = *state;
    const Sample samples[] = {pcap_sample(), pcapng_sample()};
    uint64_t seed = 1;
    for (size_t round = 0; round < 2000; round++) {
        Sample sample = samples[round % 2];
        for (size_t changes = 1 + draw(&seed, 4); changes > 0; changes--) {
            size_t byte = draw(&seed, draw(&seed, 2) == 0 ? 8 : 256);
            sample.bytes[4 + draw(&seed, sample.length - 4)] = (char)byte;
        }
        run_bytes(reading, sample.bytes, sample.length, NULL);
        assert_true(reading->has_ended || reading->error.hint[0] != '\0');
    }
}

static void assert_within(Octets part, Octets whole)
{
    assert_true(part.bytes == NULL ? part.length == 0
                                   : part.bytes >= whole.bytes &&
                                         part.bytes + part.length <= whole.bytes + whole.length);
}

/* Each frame has a block of its exact size, so that ASan sees a read past it. */
static void dissects_within_the_frame(void **state)
{
    (void)state;
    static const uint16_t links[] = {LINK_ETHERNET, LINK_ETHERNET, 0, 101, 113, 276};
    uint64_t seed = 1;
    for (size_t round = 0; round < 200000; round++) {
        Octets model = FRAMES[draw(&seed, 2)];
        uint16_t link = links[draw(&seed, sizeof links / sizeof *links)];
        size_t start = link == LINK_ETHERNET ? 0 : draw(&seed, 19);
        size_t length = 1 + draw(&seed, model.length - start);
        uint8_t *bytes = malloc(length);
        memcpy(bytes, model.bytes + start, length);
        for (size_t changes = draw(&seed, 3); changes > 0; changes--) {
            bytes[draw(&seed, length)] = (uint8_t)draw(&seed, 256);
        }
        Octets frame = {bytes, length};
        Packet packet;
        packet_dissect(link, frame, &packet);
        assert_within(packet.source, frame);
        assert_within(packet.destination, frame);
        assert_within(packet.payload, frame);
        free(bytes);
    }
}

static void check_address(int family, Octets address)
{
    char expected[INET6_ADDRSTRLEN];
    char text[ADDRESS_TEXT_MAX_BYTES + 1];
    text[address_format(text, address)] = '\0';
    assert_string_equal(text, inet_ntop(family, address.bytes, expected, sizeof expected));
}

static void writes_addresses_as_inet_ntop_does(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (size_t round = 0; round < 50000; round++) {
        uint16_t groups[8];
        for (size_t i = 0; i < 8; i++) {
            size_t group = draw(&seed, 4) == 0 ? 0xFFFF : draw(&seed, 65536) >> draw(&seed, 16);
            groups[i] = (round >> i & 1) == 0 ? 0 : htons((uint16_t)group);
        }
        check_address(AF_INET, (Octets){(const uint8_t *)groups, IPV4_ADDRESS_BYTES});
        check_address(AF_INET6, (Octets){(const uint8_t *)groups, IPV6_ADDRESS_BYTES});
    }
}

/* Of the second file, libpcap refuses the first packet's length, and the last block is cut off. */
static void survives_each_allocation_failing(void **state)
{
    Reading *reading = *state;
    Sample pcap = pcap_sample();
    Sample pcapng = pcapng_sample();
    pcapng.bytes[pcapng.record_ends[1] + 21] = 1;
    reading_add_bytes(reading, pcap.bytes, pcap.length);
    reading_add_bytes(reading, pcapng.bytes, pcapng.length - 1);
    reading_sweep(reading, NULL);
    reading_sweep(reading, "ts:double ttl:text payload:bytea ?_op:text");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        READING_TEST(gives_the_whole_packets_before_any_cut),
        READING_TEST(hands_over_a_packet_with_its_last_byte),
        READING_TEST(has_the_documented_types),
        READING_TEST(ends_or_explains_whatever_is_mangled),
        READING_TEST(survives_each_allocation_failing),
        cmocka_unit_test(dissects_within_the_frame),
        cmocka_unit_test(writes_addresses_as_inet_ntop_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
