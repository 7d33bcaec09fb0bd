/* Zone files and rules, against the C library and with damaged input. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "data/value.h"
#include "data/zone_file.h"

static void check_against_libc(const char *name, time_t first)
{
    const time_t last = 5000000000; /* in 2128, long after the last change that a file lists */
    const time_t step = 100003;
    TimeZone zone;
    assert_true(time_zone_load(name, strlen(name), &zone));
    assert_int_equal(setenv("TZ", name, 1), 0);
    tzset();
    for (time_t second = first; second < last; second += step) {
        struct tm local;
        assert_non_null(localtime_r(&second, &local));
        assert_int_equal(time_zone_offset_at(&zone, second * MICROSECONDS_PER_SECOND),
                         local.tm_gmtoff * MICROSECONDS_PER_SECOND);
    }
}

static void test_offsets_are_those_of_the_c_library(void **state)
{
    (void)state;
    const time_t in_1874 = -3000000000;
    check_against_libc("Europe/Dublin", in_1874);
    check_against_libc("America/Nuuk", in_1874);
    check_against_libc("Africa/Casablanca", in_1874);
    check_against_libc("Australia/Lord_Howe", in_1874);
    check_against_libc("AAA3BBB1:30,J60/-1,300/26", 0);
}

static void test_only_zones_are_found(void **state)
{
    (void)state;
    static const char *const NAMES[] = {
        "",        "Europe",   "Europe/",   "Europe//Paris",    "/usr/share/zoneinfo/Japan",
        "./Japan", "zone.tab", "LocalTime", "Europe/../Japan",  "right/Japan",
        "A168",    "A1B,M3",   "<A1",       "A1B,M13.1.0,J100",
    };
    for (size_t i = 0; i < sizeof NAMES / sizeof *NAMES; i++) {
        TimeZone zone;
        assert_false(time_zone_load(NAMES[i], strlen(NAMES[i]), &zone));
    }
}

static void test_a_damaged_file_is_refused_or_harmless(void **state)
{
    (void)state;
    uint8_t bytes[8192];
    FILE *file = fopen("/usr/share/zoneinfo/Europe/Paris", "rb");
    assert_non_null(file);
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);

    TimeZone zone;
    assert_true(zone_file_parse(bytes, size, &zone));
    for (size_t i = 0; i < size; i++) {
        assert_false(zone_file_parse(bytes, i, &zone));
        bytes[i] ^= 0xFF;
        if (zone_file_parse(bytes, size, &zone)) {
            assert_true(llabs(time_zone_offset_at(&zone, 0)) < 2 * MICROSECONDS_PER_DAY);
        }
        bytes[i] ^= 0xFF;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_offsets_are_those_of_the_c_library),
        cmocka_unit_test(test_only_zones_are_found),
        cmocka_unit_test(test_a_damaged_file_is_refused_or_harmless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
