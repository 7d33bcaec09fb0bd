/*
 * Prints bids with the distributions of the Nexmark benchmark, as CSV in time order.
 *
 * People, auctions and bids appear in the proportion 1 : 3 : 46. Only the bids are printed, but
 * that proportion decides which people and auctions there are for a bid to name.
 */
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "auctions.h"

enum {
    BIDS_PER_ROUND = 46,
    HOT_CHANNELS = 4,
    OTHER_CHANNELS = 10000,
    BIDS_PER_MILLISECOND = 10,
    FIRST_SECOND = 1704067200, /* 2024-01-01 */

    /* With these, a line has about 166 bytes. */
    SHORTEST_EXTRA = 40,
    EXTRA_LENGTHS = 20,

    LETTER_COUNT = 64 * 1024,
    LONGEST_LINE = 512,
};

typedef struct Channel {
    char fields[96]; /* the channel and its URL */
} Channel;

typedef struct Generator {
    Random random;
    char letters[LETTER_COUNT];
    Channel channels[HOT_CHANNELS + OTHER_CHANNELS];
    time_t second;
    char second_text[32];
} Generator;

static const char *random_letters(Generator *generator, size_t length)
{
    return generator->letters + random_below(&generator->random, (uint32_t)(LETTER_COUNT - length));
}

static void name_channel(Generator *generator, int index)
{
    static const char *const HOT_NAMES[HOT_CHANNELS] = {"search", "social", "mobile", "direct"};
    char name[24];
    if (index < HOT_CHANNELS) {
        snprintf(name, sizeof name, "%s", HOT_NAMES[index]);
    } else {
        snprintf(name, sizeof name, "channel-%d", index - HOT_CHANNELS);
    }
    const char *path = random_letters(generator, 15);
    Channel *channel = &generator->channels[index];
    snprintf(channel->fields, sizeof channel->fields,
             "%s,https://www.example.com/%.5s/%.5s/%.5s/item.htm?channel=%d", name, path, path + 5,
             path + 10, index);
}

static void prepare(Generator *generator)
{
    for (size_t i = 0; i < LETTER_COUNT; i++) {
        generator->letters[i] = (char)('a' + random_below(&generator->random, 26));
    }
    for (int i = 0; i < HOT_CHANNELS + OTHER_CHANNELS; i++) {
        name_channel(generator, i);
    }
}

static const Channel *choose_channel(Generator *generator)
{
    Random *random = &generator->random;
    if (random_fraction(random) < 0.5) {
        return &generator->channels[random_below(random, HOT_CHANNELS)];
    }
    return &generator->channels[HOT_CHANNELS + random_below(random, OTHER_CHANNELS)];
}

/*
 * Each `put` returns the end of what it wrote. Together they are several times as fast as printf.
 */
static char *put_number(char *end, uint64_t number)
{
    char digits[20];
    size_t count = 0;
    do {
        digits[count++] = (char)('0' + number % 10);
        number /= 10;
    } while (number > 0);
    while (count > 0) {
        *end++ = digits[--count];
    }
    return end;
}

static char *put_time(char *end, Generator *generator, uint64_t elapsed_ms)
{
    time_t second = FIRST_SECOND + (time_t)(elapsed_ms / 1000);
    if (second != generator->second) {
        struct tm parts;
        strftime(generator->second_text, sizeof generator->second_text, "%Y-%m-%d %H:%M:%S.",
                 gmtime_r(&second, &parts));
        generator->second = second;
    }
    end = stpcpy(end, generator->second_text);
    *end++ = (char)('0' + elapsed_ms / 100 % 10);
    *end++ = (char)('0' + elapsed_ms / 10 % 10);
    *end++ = (char)('0' + elapsed_ms % 10);
    return end;
}

static char *put_bid(char *end, Generator *generator, uint64_t bid)
{
    Random *random = &generator->random;
    uint64_t person_count = bid / BIDS_PER_ROUND + 1;
    uint64_t auction_count = person_count * AUCTIONS_PER_ROUND;
    size_t extra_length = SHORTEST_EXTRA + random_below(random, EXTRA_LENGTHS);

    end = put_number(end, choose_id(random, auction_count, 0.5, RECENT_AUCTIONS));
    *end++ = ',';
    end = put_number(end, choose_id(random, person_count, 0.75, RECENT_PEOPLE));
    *end++ = ',';
    end = put_number(end, choose_price(random));
    *end++ = ',';
    end = stpcpy(end, choose_channel(generator)->fields);
    *end++ = ',';
    end = put_time(end, generator, bid / BIDS_PER_MILLISECOND);
    *end++ = ',';
    end = mempcpy(end, random_letters(generator, extra_length), extra_length);
    *end++ = '\n';
    return end;
}

int main(int argument_count, char **arguments)
{
    char *rest = NULL;
    long long count = argument_count == 2 ? strtoll(arguments[1], &rest, 10) : 0;
    if (count <= 0 || *rest != '\0') {
        fputs("usage: generate_bids ROWS > bids.csv\n", stderr);
        return 2;
    }

    static Generator generator;
    static char output_buffer[1024 * 1024];
    prepare(&generator);
    setvbuf(stdout, output_buffer, _IOFBF, sizeof output_buffer);

    puts("auction,bidder,price,channel,url,dateTime,extra");
    for (long long bid = 0; bid < count && !ferror(stdout); bid++) {
        char line[LONGEST_LINE];
        fwrite(line, 1, (size_t)(put_bid(line, &generator, (uint64_t)bid) - line), stdout);
    }
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "generate_bids: %s\n", strerror(errno));
        return 1;
    }
    return 0;
}
