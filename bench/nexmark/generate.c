/*
 * Writes the input of the Nexmark benchmark into a folder, as CSV without headers or quotes.
 *
 * Events come in rounds of one person, three auctions and 46 bids. Each has an instant of its own,
 * so an order by time has no ties, and no engine can merge the effects of two events.
 *
 * With --changes, the bids are instead a changelog in Debezium's JSON: placed, raised or withdrawn.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "../auctions.h"

enum {
    EVENTS_PER_ROUND = 50,
    EVENT_GAP_MS = 3, /* no two events are just 10 s apart, where engines end a session unalike */
    FIRST_SECOND = 1704153540, /* 2024-01-01 23:59:00, so that the input has two days */

    FIRST_CATEGORY = 10,
    CATEGORIES = 5,
    HOT_CHANNELS = 4,
    OTHER_CHANNELS = 10000,
    LABELS = 10000,
    OPEN_BIDS = 10000, /* the latest, which may still change */

    /* An auction lasts, on average, for as long as it is among the recent ones. */
    MEAN_AUCTION_MS = RECENT_AUCTIONS * EVENTS_PER_ROUND * EVENT_GAP_MS / AUCTIONS_PER_ROUND,

    /* The mean lengths of `extra`, which pad the events to about 200, 500 and 100 bytes. */
    PERSON_PADDING = 130,
    AUCTION_PADDING = 390,
    BID_PADDING = 68,

    LETTER_COUNT = 64 * 1024,
};

typedef enum Output {
    PERSON,
    AUCTION,
    BID,
    LABEL,
    OUTPUT_COUNT
} Output;

typedef struct Channel {
    char fields[128]; /* the channel and its URL */
} Channel;

typedef struct OpenBid {
    uint64_t id; /* 0 if there is none */
    uint64_t auction;
    uint64_t bidder;
    uint64_t price;
} OpenBid;

typedef struct Generator {
    Random random;
    char letters[LETTER_COUNT];
    Channel channels[HOT_CHANNELS + OTHER_CHANNELS];
    FILE *files[OUTPUT_COUNT];
    uint64_t people;
    uint64_t auctions;
    uint64_t elapsed_ms;

    bool writes_changes;
    uint64_t placed_bids;
    OpenBid open_bids[OPEN_BIDS];
} Generator;

static const char *random_letters(Generator *generator, uint32_t length)
{
    return generator->letters + random_below(&generator->random, LETTER_COUNT - length);
}

/* A hot channel is known by its name. Nine in ten of the others have an id in their URL. */
static void name_channel(Generator *generator, int index)
{
    static const char *const HOT_NAMES[HOT_CHANNELS] = {"Search", "Social", "Mobile", "Direct"};
    char name[24];
    char id[32] = "";
    if (index < HOT_CHANNELS) {
        snprintf(name, sizeof name, "%s", HOT_NAMES[index]);
    } else {
        snprintf(name, sizeof name, "channel-%d", index - HOT_CHANNELS);
        if (random_fraction(&generator->random) < 0.9) {
            snprintf(id, sizeof id, "&channel_id=%" PRIu32, random_next(&generator->random));
        }
    }
    const char *path = random_letters(generator, 15);
    Channel *channel = &generator->channels[index];
    snprintf(channel->fields, sizeof channel->fields,
             "%s,https://www.example.com/%.5s/%.5s/%.5s/item.htm?query=1%s", name, path, path + 5,
             path + 10, id);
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

/* Each `put` writes a field and the comma after it, but `put_last`, which ends the line. */
static void put_number(FILE *file, uint64_t number)
{
    fprintf(file, "%" PRIu64 ",", number);
}

static void put_time(FILE *file, uint64_t elapsed_ms)
{
    time_t second = FIRST_SECOND + (time_t)(elapsed_ms / 1000);
    struct tm parts;
    char text[32];
    strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S", gmtime_r(&second, &parts));
    fprintf(file, "%s.%03d,", text, (int)(elapsed_ms % 1000));
}

static void put_word(FILE *file, Generator *generator, uint32_t longest, const char *ending)
{
    uint32_t length = 3 + (uint32_t)random_below(&generator->random, longest - 2);
    fprintf(file, "%.*s%s,", (int)length, random_letters(generator, length), ending);
}

static void put_last(FILE *file, Generator *generator, uint32_t mean_length)
{
    uint32_t spread = mean_length / 5;
    uint32_t length =
        mean_length - spread + (uint32_t)random_below(&generator->random, 2 * spread + 1);
    fprintf(file, "%.*s\n", (int)length, random_letters(generator, length));
}

static void write_person(Generator *generator)
{
    static const char *const PLACES[] = {"Tucson,AZ",   "San Diego,CA", "Boise,ID",
                                         "Portland,OR", "Spokane,WA",   "Laramie,WY"};
    FILE *file = generator->files[PERSON];
    Random *random = &generator->random;
    put_number(file, FIRST_ID + generator->people++);
    put_word(file, generator, 20, "");
    put_word(file, generator, 7, "@example.com");
    for (int group = 0; group < 4; group++) {
        fprintf(file, "%04d%c", (int)random_below(random, 10000), group < 3 ? ' ' : ',');
    }
    fprintf(file, "%s,", PLACES[random_below(random, sizeof PLACES / sizeof *PLACES)]);
    put_time(file, generator->elapsed_ms);
    put_last(file, generator, PERSON_PADDING);
}

static void write_auction(Generator *generator)
{
    FILE *file = generator->files[AUCTION];
    Random *random = &generator->random;
    uint64_t initial_bid = choose_price(random);
    put_number(file, FIRST_ID + generator->auctions++);
    put_word(file, generator, 20, "");
    put_word(file, generator, 100, "");
    put_number(file, initial_bid);
    put_number(file, initial_bid + choose_price(random));
    put_time(file, generator->elapsed_ms);
    put_time(file, generator->elapsed_ms + 1 + random_below(random, 2 * MEAN_AUCTION_MS));
    put_number(file, choose_id(random, generator->people, 0.75, RECENT_PEOPLE));
    put_number(file, FIRST_CATEGORY + random_below(random, CATEGORIES));
    put_last(file, generator, AUCTION_PADDING);
}

static void write_bid(Generator *generator)
{
    FILE *file = generator->files[BID];
    Random *random = &generator->random;
    put_number(file, choose_id(random, generator->auctions, 0.5, RECENT_AUCTIONS));
    put_number(file, choose_id(random, generator->people, 0.75, RECENT_PEOPLE));
    put_number(file, choose_price(random));
    fprintf(file, "%s,", choose_channel(generator)->fields);
    put_time(file, generator->elapsed_ms);
    put_last(file, generator, BID_PADDING);
}

static void put_image(FILE *file, const char *key, OpenBid bid)
{
    if (bid.id == 0) {
        fprintf(file, "\"%s\":null,", key);
        return;
    }
    fprintf(file,
            "\"%s\":{\"id\":%" PRIu64 ",\"auction\":%" PRIu64 ",\"bidder\":%" PRIu64
            ",\"price\":%" PRIu64 "},",
            key, bid.id, bid.auction, bid.bidder, bid.price);
}

/* Half the events try to change an open bid. If it has been withdrawn, they place a new one. */
static void write_bid_change(Generator *generator)
{
    Random *random = &generator->random;
    double choice = random_fraction(random);
    OpenBid *bid = &generator->open_bids[random_below(random, OPEN_BIDS)];
    OpenBid before = choice < 0.5 ? *bid : (OpenBid){0};
    char operation = 'c';
    if (before.id == 0) {
        bid = &generator->open_bids[generator->placed_bids++ % OPEN_BIDS];
        bid->id = generator->placed_bids;
        bid->auction = choose_id(random, generator->auctions, 0.5, RECENT_AUCTIONS);
        bid->bidder = choose_id(random, generator->people, 0.75, RECENT_PEOPLE);
        bid->price = choose_price(random);
    } else if (choice < 0.35) {
        operation = 'u';
        bid->price += choose_price(random);
    } else {
        operation = 'd';
        bid->id = 0;
    }

    FILE *file = generator->files[BID];
    fputc('{', file);
    put_image(file, "before", before);
    put_image(file, "after", *bid);
    fprintf(file, "\"op\":\"%c\"}\n", operation);
}

static void write_events(Generator *generator, long long count)
{
    for (long long event = 0; event < count; event++) {
        long long place = event % EVENTS_PER_ROUND;
        if (place == 0) {
            write_person(generator);
        } else if (place <= AUCTIONS_PER_ROUND) {
            write_auction(generator);
        } else if (generator->writes_changes) {
            write_bid_change(generator);
        } else {
            write_bid(generator);
        }
        generator->elapsed_ms += EVENT_GAP_MS;
    }
}

/* The table that q13 looks up. */
static void write_labels(FILE *file)
{
    for (int key = 0; key < LABELS; key++) {
        fprintf(file, "%d,label-%d\n", key, key);
    }
}

static int fail(const char *path)
{
    fprintf(stderr, "generate: %s: %s\n", path, strerror(errno));
    return 1;
}

int main(int argument_count, char **arguments)
{
    static Generator generator;
    generator.writes_changes = argument_count == 4 && strcmp(arguments[3], "--changes") == 0;
    char *rest = NULL;
    bool has_arguments = argument_count == 3 || generator.writes_changes;
    long long count = has_arguments ? strtoll(arguments[1], &rest, 10) : 0;
    if (count <= 0 || *rest != '\0') {
        fputs("usage: generate EVENTS FOLDER [--changes]\n", stderr);
        return 2;
    }
    if (chdir(arguments[2]) != 0) {
        return fail(arguments[2]);
    }

    const char *const names[OUTPUT_COUNT] = {"person.csv", "auction.csv",
                                             generator.writes_changes ? "bid.jsonl" : "bid.csv",
                                             "label.csv"};
    for (int i = 0; i < OUTPUT_COUNT; i++) {
        generator.files[i] = fopen(names[i], "w");
        if (generator.files[i] == NULL) {
            return fail(names[i]);
        }
    }
    prepare(&generator);
    write_events(&generator, count);
    write_labels(generator.files[LABEL]);
    for (int i = 0; i < OUTPUT_COUNT; i++) {
        bool has_failed = ferror(generator.files[i]) != 0;
        if (fclose(generator.files[i]) != 0 || has_failed) {
            return fail(names[i]);
        }
    }
    return 0;
}
