#include "data/time_zone.h"

#include "data/datetime.h"
#include "data/zone_file.h"

static const struct {
    const char *names;
    int minutes;
} ABBREVIATIONS[] = {
    {"z utc gmt ut uct zulu wet", 0},
    {"cet met bst wat", 60},
    {"cest mest eet sast", 120},
    {"eest msk eat", 180},
    {"hkt sgt awst", 480},
    {"jst kst", 540},
    {"acst", 570},
    {"aest", 600},
    {"acdt", 630},
    {"aedt", 660},
    {"nzst", 720},
    {"nzdt", 780},
    {"adt brt", -180},
    {"ast edt", -240},
    {"est cdt", -300},
    {"cst mdt", -360},
    {"mst pdt", -420},
    {"pst akdt", -480},
    {"akst", -540},
    {"hst", -600},
};

bool time_zone_abbreviation(const ScannedWord *word, int64_t *offset)
{
    for (size_t i = 0; i < sizeof ABBREVIATIONS / sizeof *ABBREVIATIONS; i++) {
        if (scanned_word_is(word, ABBREVIATIONS[i].names)) {
            *offset = ABBREVIATIONS[i].minutes * MICROSECONDS_PER_MINUTE;
            return true;
        }
    }
    return false;
}

void time_zone_fix(TimeZone *zone, int64_t offset)
{
    int32_t seconds = (int32_t)(offset / MICROSECONDS_PER_SECOND);
    zone->change_count = 0;
    zone->rule = (ZoneRule){.standard_offset = seconds, .summer_offset = seconds};
}

/* As in PostgreSQL, an abbreviation hides a file of the same name: CET has no summer time. */
bool time_zone_load(const char *name, size_t length, TimeZone *zone)
{
    Scanner scanner = {name, name + length};
    ScannedWord word = scanner_read_word(&scanner);
    int64_t offset;
    if (scanner_is_done(&scanner) && time_zone_abbreviation(&word, &offset)) {
        time_zone_fix(zone, offset);
        return true;
    }
    if (zone_file_load(name, length, zone)) {
        return true;
    }
    zone->change_count = 0;
    return zone_rule_parse(name, length, &zone->rule);
}

static int64_t offset_at_second(const TimeZone *zone, int64_t second)
{
    size_t count = zone->change_count;
    if (count == 0 || second >= zone->changes[count - 1]) {
        return zone_rule_offset_at(&zone->rule, second);
    }
    size_t first = 0;
    while (count > 1) {
        size_t half = count / 2;
        first += zone->changes[first + half - 1] <= second ? half : 0;
        count -= half;
    }
    return zone->offsets[first];
}

int64_t time_zone_offset_at(const TimeZone *zone, int64_t instant)
{
    return offset_at_second(zone, floor_divide(instant, MICROSECONDS_PER_SECOND)) *
           MICROSECONDS_PER_SECOND;
}

/* No zone changes twice within two days. */
int64_t time_zone_offset_of_local(const TimeZone *zone, int64_t local)
{
    const int64_t day = MICROSECONDS_PER_DAY / MICROSECONDS_PER_SECOND;
    int64_t second = floor_divide(local, MICROSECONDS_PER_SECOND);
    int64_t offset = offset_at_second(zone, second + day);
    if (offset_at_second(zone, second - offset) != offset) {
        offset = offset_at_second(zone, second - day);
    }
    return offset * MICROSECONDS_PER_SECOND;
}
