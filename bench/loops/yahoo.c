/*
 * The Yahoo streaming benchmark: keep the views among the events of ads, join each ad to its
 * campaign, and count by campaign in windows of ten seconds.
 */
#include <stdlib.h>

#include "random.h"
#include "trial.h"

enum {
    CAMPAIGN_COUNT = 100,
    ADS_PER_CAMPAIGN = 10,
    AD_COUNT = CAMPAIGN_COUNT * ADS_PER_CAMPAIGN,
    EVENTS_PER_MILLISECOND = 10,
    WINDOW_SECONDS = 10,
    UUID_LENGTH = 36,
};

enum {
    EVENTS,
    ADS
};
enum {
    USER_ID,
    PAGE_ID,
    AD_ID,
    AD_TYPE,
    EVENT_TYPE,
    EVENT_TIME,
    IP_ADDRESS,
    EVENT_COLUMN_COUNT
};
enum {
    LISTED_AD,
    LISTED_CAMPAIGN,
    AD_COLUMN_COUNT
};

/* ---- The input ----------------------------------------------------------------------------- */

static const ColumnSpec EVENT_COLUMNS[EVENT_COLUMN_COUNT] = {
    {"user_id", COLUMN_TEXT},    {"page_id", COLUMN_TEXT},    {"ad_id", COLUMN_TEXT},
    {"ad_type", COLUMN_TEXT},    {"event_type", COLUMN_TEXT}, {"event_time", COLUMN_TIMESTAMP},
    {"ip_address", COLUMN_TEXT},
};

static const ColumnSpec AD_COLUMNS[AD_COLUMN_COUNT] = {
    {"ad_id", COLUMN_TEXT},
    {"campaign_id", COLUMN_TEXT},
};

typedef struct Uuid {
    char text[UUID_LENGTH];
} Uuid;

static Uuid random_uuid(Random *random)
{
    Uuid uuid;
    uint32_t bits = 0;
    for (size_t i = 0; i < UUID_LENGTH; i++) {
        bits = i % 8 == 0 ? random_next(random) : bits >> 4;
        uuid.text[i] = "0123456789abcdef"[bits % 16];
    }
    uuid.text[8] = uuid.text[13] = uuid.text[18] = uuid.text[23] = '-';
    uuid.text[14] = '4';
    return uuid;
}

static void add_uuid(Batches *batches, Uuid uuid)
{
    batches_add_text(batches, uuid.text, UUID_LENGTH);
}

static void add_word(Batches *batches, const char *word)
{
    batches_add_text(batches, word, strlen(word));
}

static Batches *generate_ads(Random *random, Uuid *ad_ids)
{
    Batches *ads = batches_new(AD_COLUMNS, AD_COLUMN_COUNT, AD_COUNT);
    for (size_t campaign = 0; campaign < CAMPAIGN_COUNT; campaign++) {
        Uuid campaign_id = random_uuid(random);
        for (size_t i = 0; i < ADS_PER_CAMPAIGN; i++) {
            *ad_ids = random_uuid(random);
            add_uuid(ads, *ad_ids++);
            add_uuid(ads, campaign_id);
        }
    }
    return ads;
}

static void generate(Batches **inputs, size_t row_count)
{
    static const char *const AD_TYPES[] = {"banner", "modal", "sponsored-search", "mail", "mobile"};
    static const char *const EVENT_TYPES[] = {"view", "click", "purchase"};
    static Uuid ad_ids[AD_COUNT];
    Random random = {1};
    inputs[ADS] = generate_ads(&random, ad_ids);

    Batches *events = batches_new(EVENT_COLUMNS, EVENT_COLUMN_COUNT, DEFAULT_BATCH_ROWS);
    for (size_t row = 0; row < row_count; row++) {
        int64_t elapsed_ms = (int64_t)(row / EVENTS_PER_MILLISECOND);
        add_uuid(events, random_uuid(&random));
        add_uuid(events, random_uuid(&random));
        add_uuid(events, ad_ids[random_below(&random, AD_COUNT)]);
        add_word(events, AD_TYPES[random_below(&random, sizeof AD_TYPES / sizeof *AD_TYPES)]);
        add_word(events,
                 EVENT_TYPES[random_below(&random, sizeof EVENT_TYPES / sizeof *EVENT_TYPES)]);
        batches_add_int64(events, FIRST_TIME_US + elapsed_ms * MILLISECOND_US);
        add_word(events, "192.0.2.1");
    }
    batches_cut(events);
    inputs[EVENTS] = events;
}

/* ---- Weir ---------------------------------------------------------------------------------- */

static void run_weir(Trial *trial)
{
    open_engine(trial);
    execute(trial, "CREATE TABLE ads (ad_id TEXT PRIMARY KEY, campaign_id TEXT);"
                   "CREATE STREAM events (user_id TEXT, page_id TEXT, ad_id TEXT, ad_type TEXT,"
                   "  event_type TEXT, event_time TIMESTAMP, ip_address TEXT) TIME BY event_time");
    commit_batch(trial, open_appender(trial, "ads"), trial->inputs[ADS], 0);
    execute(trial, "SUBSCRIBE SELECT window_start, count(*), campaign_id"
                   " FROM TUMBLE(events, event_time, 10 SECONDS) JOIN ads(ACTUAL) USING (ad_id)"
                   " WHERE event_type = 'view'"
                   " GROUP BY window_start, campaign_id EMIT ON WINDOW CLOSE");
    time_stream(trial, "events");
}

/* ---- The loop ------------------------------------------------------------------------------ */

/* An entry of a hash table with linear probing. It is empty if its key has no bytes. */
typedef struct Slot {
    weir_string key;
    uint32_t hash;
    uint32_t number;
} Slot;

typedef struct Table {
    Slot *slots;
    size_t mask;
} Table;

typedef struct Campaign {
    weir_string id;
    int64_t views; /* in the open window */
} Campaign;

typedef struct Loop {
    Table ads; /* an ad's id gives the number of its campaign */
    Campaign *campaigns;
    size_t campaign_count;
    int64_t window_end;
    Answer *answer;
} Loop;

static inline uint64_t word_at(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline uint64_t mix(uint64_t left, uint64_t right)
{
    __uint128_t product = (__uint128_t)(left ^ 0x9e3779b97f4a7c15) * (right ^ 0xd6e8feb86659fd93);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* One multiplication for each 16 bytes. The last 16 may overlap those before them. */
static inline uint32_t hash_text(weir_string text)
{
    uint64_t hash = text.length;
    if (text.length < 16) {
        uint64_t words[2] = {0, 0};
        memcpy(words, text.bytes, text.length);
        return (uint32_t)mix(words[0], words[1] ^ hash);
    }
    const char *last = text.bytes + text.length - 16;
    for (const char *next = text.bytes; next < last; next += 16) {
        hash = mix(word_at(next), word_at(next + 8) ^ hash);
    }
    return (uint32_t)mix(word_at(last), word_at(last + 8) ^ hash);
}

/* At most an eighth full, so that a probe seldom takes a second step. */
static Table new_table(size_t key_count)
{
    size_t slot_count = 8;
    while (slot_count < 8 * key_count) {
        slot_count *= 2;
    }
    return (Table){allocate(slot_count, sizeof(Slot)), slot_count - 1};
}

/* The key's slot, or else the empty one where it belongs. */
static inline Slot *find_slot(Table table, weir_string key, uint32_t hash)
{
    for (size_t i = hash;; i++) {
        Slot *slot = &table.slots[i & table.mask];
        if (slot->key.bytes == NULL || (slot->hash == hash && slot->key.length == key.length &&
                                        memcmp(slot->key.bytes, key.bytes, key.length) == 0)) {
            return slot;
        }
    }
}

/* A key that is there already keeps its number. Gives the number that the key has. */
static uint32_t add_key(Table table, weir_string key, uint32_t number)
{
    uint32_t hash = hash_text(key);
    Slot *slot = find_slot(table, key, hash);
    if (slot->key.bytes == NULL) {
        *slot = (Slot){key, hash, number};
    }
    return slot->number;
}

static void load_ads(Loop *loop, const struct ArrowArray *ads)
{
    size_t ad_count = (size_t)ads->length;
    Table numbers = new_table(ad_count);
    loop->ads = new_table(ad_count);
    loop->campaigns = allocate(ad_count, sizeof *loop->campaigns);
    for (size_t row = 0; row < ad_count; row++) {
        weir_string id = text_at(column_texts(ads, LISTED_CAMPAIGN), row);
        uint32_t number = add_key(numbers, id, (uint32_t)loop->campaign_count);
        if (number == loop->campaign_count) {
            loop->campaigns[loop->campaign_count++].id = id;
        }
        add_key(loop->ads, text_at(column_texts(ads, LISTED_AD), row), number);
    }
    free(numbers.slots);
}

static void close_window(Loop *loop)
{
    for (size_t i = 0; i < loop->campaign_count; i++) {
        Campaign *campaign = &loop->campaigns[i];
        if (campaign->views > 0) {
            answer_int64(loop->answer, loop->window_end);
            answer_int64(loop->answer, loop->window_end - WINDOW_SECONDS * SECOND_US);
            answer_int64(loop->answer, campaign->views);
            answer_bytes(loop->answer, campaign->id);
            answer_end_row(loop->answer);
            campaign->views = 0;
        }
    }
}

static void count_views(Loop *loop, const struct ArrowArray *events)
{
    static const char VIEW[] = "view";
    Texts types = column_texts(events, EVENT_TYPE);
    Texts ad_ids = column_texts(events, AD_ID);
    const int64_t *times = column_int64s(events, EVENT_TIME);

    /* No branch could predict the type, so the rows are first narrowed by length without one. */
    uint32_t rows[DEFAULT_BATCH_ROWS];
    size_t count = 0;
    for (uint32_t row = 0; row < events->length; row++) {
        rows[count] = row;
        count += text_at(types, row).length == strlen(VIEW);
    }

    for (size_t i = 0; i < count; i++) {
        uint32_t row = rows[i];
        if (i + PREFETCH_ROWS < count) {
            weir_string later_id = text_at(ad_ids, rows[i + PREFETCH_ROWS]);
            __builtin_prefetch(later_id.bytes);
            __builtin_prefetch(later_id.bytes + later_id.length);
            __builtin_prefetch(&times[rows[i + PREFETCH_ROWS]]);
        }
        if (memcmp(text_at(types, row).bytes, VIEW, strlen(VIEW)) != 0) {
            continue;
        }
        if (times[row] >= loop->window_end) {
            close_window(loop);
            int64_t window_us = WINDOW_SECONDS * SECOND_US;
            loop->window_end = (times[row] / window_us + 1) * window_us;
        }
        weir_string ad_id = text_at(ad_ids, row);
        const Slot *ad = find_slot(loop->ads, ad_id, hash_text(ad_id));
        if (ad->key.bytes != NULL) {
            loop->campaigns[ad->number].views++;
        }
    }
}

static void run_loop(Trial *trial)
{
    Loop loop = {.answer = &trial->answer};
    load_ads(&loop, batches_at(trial->inputs[ADS], 0));
    start_clock(trial);
    for (size_t i = 0; i < batches_count(trial->inputs[EVENTS]); i++) {
        count_views(&loop, batches_at(trial->inputs[EVENTS], i));
    }
    close_window(&loop);
    stop_clock(trial);
    free(loop.ads.slots);
    free(loop.campaigns);
}

const Workload YAHOO_WORKLOADS[] = {
    {"yahoo", generate, .sides = {{"weir", run_weir}, {"loop", run_loop}}},
    {NULL},
};
