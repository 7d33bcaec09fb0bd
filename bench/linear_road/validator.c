/*
 * It keeps a record for each vehicle and each segment, and uses only integers. Of the generator it
 * knows just the reports, the requests and the history.
 */
#include "validator.h"

#include "resident.h"

enum {
    MEAN_MINUTES = 5,
    KEPT_MINUTES = MEAN_MINUTES + 1,
    WARNED_SEGMENTS = 5,
    STOPPED_REPORTS = 4,
    FREE_VEHICLES = 50,
    FREE_MPH = 40,
    NO_MEAN_SPEED = -1,
    MAX_STOPPED_PER_EXPRESSWAY = 64,
};

typedef struct Account {
    Report last;
    int16_t last_time;
    uint8_t same_place_count; /* of its latest reports, up to STOPPED_REPORTS; 0 if it has none */
    int32_t quoted_toll;
    int64_t balance;
} Account;

/* A vehicle reports at most twice in a minute, so twice its mean speed is a whole number. */
typedef struct Minute {
    int32_t vehicle_count;
    int32_t doubled_speed_sum;
    bool has_accident;
} Minute;

typedef struct Segment {
    Minute minutes[KEPT_MINUTES]; /* a ring, with the current one */
    int32_t mean_mph;
    int32_t toll;
} Segment;

struct Validator {
    size_t segment_count;
    Segment *segments;
    Account *accounts;
    int32_t *stopped; /* vehicles */
    size_t stopped_count;
    size_t stopped_capacity;
    int now;
};

Validator *validator_new(int expressway_count)
{
    size_t count = (size_t)expressway_count;
    Validator *validator = allocate_resident(1, sizeof *validator);
    validator->segment_count = count * 2 * SEGMENT_COUNT;
    validator->segments = allocate_resident(validator->segment_count, sizeof(Segment));
    validator->accounts = allocate_resident(count * VEHICLES_PER_EXPRESSWAY, sizeof(Account));
    validator->stopped_capacity = count * MAX_STOPPED_PER_EXPRESSWAY;
    validator->stopped = allocate_resident(validator->stopped_capacity, sizeof(int32_t));
    for (size_t index = 0; index < validator->segment_count; index++) {
        validator->segments[index].mean_mph = NO_MEAN_SPEED;
    }
    return validator;
}

void validator_free(Validator *validator)
{
    free(validator->segments);
    free(validator->accounts);
    free(validator->stopped);
    free(validator);
}

/* ---- Segments ------------------------------------------------------------------------------- */

static size_t segment_index(const Report *report)
{
    return ((size_t)report->expressway * 2 + report->direction) * SEGMENT_COUNT + report->segment;
}

static Minute *minute_of(const Validator *validator, size_t segment, int minutes_ago)
{
    int minute = validator->now / 60 + KEPT_MINUTES - minutes_ago;
    return &validator->segments[segment].minutes[minute % KEPT_MINUTES];
}

/* The numbers of the segments, from this one on downstream, that had an accident last minute. */
static int find_accidents_ahead(const Validator *validator, size_t segment,
                                int found[WARNED_SEGMENTS])
{
    int own = (int)(segment % SEGMENT_COUNT);
    int step = segment / SEGMENT_COUNT % 2 == 0 ? 1 : -1;
    int count = 0;
    for (int distance = 0; distance < WARNED_SEGMENTS; distance++) {
        int other = own + step * distance;
        if (other >= 0 && other < SEGMENT_COUNT &&
            minute_of(validator, segment - (size_t)own + (size_t)other, 1)->has_accident) {
            found[count++] = other;
        }
    }
    return count;
}

/* The mean of the means of those of the last five minutes that had traffic, as an exact fraction.
 */
static int32_t mean_speed(const Validator *validator, size_t segment)
{
    __int128 numerator = 0;
    __int128 denominator = 1;
    int minute_count = 0;
    for (int ago = 1; ago <= MEAN_MINUTES; ago++) {
        const Minute *minute = minute_of(validator, segment, ago);
        if (minute->vehicle_count > 0) {
            numerator = numerator * minute->vehicle_count + denominator * minute->doubled_speed_sum;
            denominator *= minute->vehicle_count;
            minute_count++;
        }
    }
    if (minute_count == 0) {
        return NO_MEAN_SPEED;
    }
    return (int32_t)(numerator / (denominator * 2 * minute_count));
}

static void start_minute(Validator *validator)
{
    for (size_t index = 0; index < validator->segment_count; index++) {
        Segment *segment = &validator->segments[index];
        int accidents[WARNED_SEGMENTS];
        int32_t excess = minute_of(validator, index, 1)->vehicle_count - FREE_VEHICLES;
        segment->mean_mph = mean_speed(validator, index);
        bool is_charged = excess > 0 && segment->mean_mph < FREE_MPH &&
                          find_accidents_ahead(validator, index, accidents) == 0;
        segment->toll = is_charged ? 2 * excess * excess : 0;
        *minute_of(validator, index, 0) = (Minute){0};
    }
}

/* ---- Accidents ------------------------------------------------------------------------------ */

static bool is_same_place(const Report *left, const Report *right)
{
    return left->position_feet == right->position_feet && left->lane == right->lane &&
           left->direction == right->direction && left->expressway == right->expressway;
}

static void note_stopped(Validator *validator, int32_t vehicle)
{
    if (validator->stopped_count == validator->stopped_capacity) {
        fputs("linear_road: too many vehicles have stopped\n", stderr);
        exit(EXIT_FAILURE);
    }
    validator->stopped[validator->stopped_count++] = vehicle;
}

static void forget_those_who_moved(Validator *validator)
{
    size_t kept_count = 0;
    for (size_t index = 0; index < validator->stopped_count; index++) {
        const Account *account = &validator->accounts[validator->stopped[index]];
        if (account->same_place_count == STOPPED_REPORTS &&
            validator->now - account->last_time < REPORT_PERIOD_SECONDS) {
            validator->stopped[kept_count++] = validator->stopped[index];
        }
    }
    validator->stopped_count = kept_count;
}

static void find_accidents(Validator *validator)
{
    for (size_t first = 0; first < validator->stopped_count; first++) {
        const Report *place = &validator->accounts[validator->stopped[first]].last;
        if (place->lane == ENTRANCE_LANE || place->lane == EXIT_LANE) {
            continue;
        }
        for (size_t second = 0; second < first; second++) {
            if (is_same_place(place, &validator->accounts[validator->stopped[second]].last)) {
                minute_of(validator, segment_index(place), 0)->has_accident = true;
            }
        }
    }
}

/* ---- Reports and requests ------------------------------------------------------------------- */

static void expect(const Validator *validator, Answers *expected, AnswerKind kind, int64_t first,
                   int64_t second, int64_t third)
{
    answers_add(expected, (Answer){(int32_t)kind, validator->now, {first, second, third}});
}

static void enter_segment(Validator *validator, const Report *report, Answers *expected)
{
    const Segment *segment = &validator->segments[segment_index(report)];
    validator->accounts[report->vehicle].quoted_toll = segment->toll;
    expect(validator, expected, TOLL_NOTIFICATION, report->vehicle, segment->mean_mph,
           segment->toll);

    int accidents[WARNED_SEGMENTS];
    int count = find_accidents_ahead(validator, segment_index(report), accidents);
    for (int index = 0; index < count; index++) {
        expect(validator, expected, ACCIDENT_ALERT, report->vehicle, report->expressway,
               accidents[index]);
    }
}

static void take_report(Validator *validator, const Report *report, Answers *expected)
{
    Account *account = &validator->accounts[report->vehicle];
    bool is_same_trip = account->same_place_count > 0 &&
                        validator->now - account->last_time == REPORT_PERIOD_SECONDS;
    bool is_same_segment = is_same_trip && segment_index(&account->last) == segment_index(report);

    if (!is_same_segment) {
        account->balance += is_same_trip ? account->quoted_toll : 0;
        account->quoted_toll = 0;
        if (report->lane != EXIT_LANE) {
            enter_segment(validator, report, expected);
        }
    }

    Minute *minute = minute_of(validator, segment_index(report), 0);
    if (is_same_segment && account->last_time / 60 == validator->now / 60) {
        minute->doubled_speed_sum += report->speed_mph - account->last.speed_mph;
    } else {
        minute->doubled_speed_sum += 2 * report->speed_mph;
        minute->vehicle_count++;
    }

    if (!is_same_trip || !is_same_place(&account->last, report)) {
        account->same_place_count = 1;
    } else if (account->same_place_count < STOPPED_REPORTS &&
               ++account->same_place_count == STOPPED_REPORTS) {
        note_stopped(validator, report->vehicle);
    }
    account->last = *report;
    account->last_time = (int16_t)validator->now;
}

void validator_expect(Validator *validator, const Second *second, Answers *expected)
{
    validator->now = second->time;
    if (second->time % 60 == 0) {
        start_minute(validator);
    }
    for (size_t index = 0; index < second->report_count; index++) {
        take_report(validator, &second->reports[index], expected);
    }
    forget_those_who_moved(validator);
    find_accidents(validator);

    for (size_t index = 0; index < second->balance_count; index++) {
        const Request *request = &second->balance_requests[index];
        expect(validator, expected, ACCOUNT_BALANCE, request->id, request->vehicle,
               validator->accounts[request->vehicle].balance);
    }
    for (size_t index = 0; index < second->spending_count; index++) {
        const Request *request = &second->spending_requests[index];
        bool has_used = request->vehicle / VEHICLES_PER_EXPRESSWAY == request->expressway;
        expect(validator, expected, DAILY_SPENDING, request->id, request->vehicle,
               has_used ? history_toll(request->vehicle, request->day) : 0);
    }
}
