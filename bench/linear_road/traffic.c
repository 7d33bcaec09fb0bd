/*
 * Trips start anywhere, ever more often, and mostly head for the middle of the expressway. The
 * fuller a segment is, the slower its vehicles go, so the roads fill and jam by themselves.
 *
 * A vehicle moves only when it reports. Those that report in the same second form a cohort.
 */
#include "traffic.h"

#include <stdbool.h>
#include <stdlib.h>

#include "../random.h"
#include "resident.h"

enum {
    COHORT_CAPACITY = 2200,
    FEET_PER_MPH = SEGMENT_FEET * REPORT_PERIOD_SECONDS / 3600,
    ROAD_FEET = SEGMENT_COUNT * SEGMENT_FEET,

    FREE_MPH = 80,
    JAM_MPH = 18,
    JAM_VEHICLES = 150,

    ACCIDENT_PERIOD_SECONDS = 20 * 60,
    SHORTEST_ACCIDENT_SECONDS = 10 * 60,

    PARKING_CAPACITY = 1024,
    SHORTEST_PARKING_SECONDS = 61,
    RETURN_PERIOD_SECONDS = 2,

    /* A late start simulates so many expressways up to then, and copies them to the others. */
    SIMULATED_ROADS = 4,
};

/* A cohort, the trips that start, and a warm-up's share of the vehicles that have gone. */
_Static_assert(COHORT_CAPACITY + 2 * VEHICLES_PER_EXPRESSWAY / RUN_SECONDS +
                       VEHICLES_PER_EXPRESSWAY / WARM_UP_SECONDS <=
                   MAX_REPORTS,
               "a second's reports must fit");

typedef struct Vehicle {
    int32_t number; /* within its expressway */
    int32_t position_feet;
    int32_t exit_feet;
    int16_t stands_until;
    uint8_t lane;
    uint8_t direction;
} Vehicle;

typedef struct Cohort {
    int count;
    Vehicle vehicles[COHORT_CAPACITY];
} Cohort;

/* One vehicle breaks down, and the next that would pass runs into it. */
typedef struct Accident {
    int starts;
    int ends;
    int vehicle_count;
    Vehicle first;
} Accident;

/* A queue of vehicles that have left, and will make another trip. */
typedef struct Parking {
    unsigned front;
    unsigned back;
    int32_t numbers[PARKING_CAPACITY];
    int since[PARKING_CAPACITY];
} Parking;

typedef struct Road {
    int expressway;
    Random random;
    int32_t seen_count;
    int occupancy[2][SEGMENT_COUNT];
    Accident accident;
    Parking parking;
    Cohort cohorts[REPORT_PERIOD_SECONDS];

    /* For a late start: those that had left for good by then. */
    bool has_gone[VEHICLES_PER_EXPRESSWAY];
} Road;

struct Traffic {
    int road_count;
    Road *roads;
    int first_second;
    bool is_warming_up;
    int32_t request_count;
    Second second;
};

static int draw(Road *road, int limit)
{
    return (int)random_below(&road->random, (uint32_t)limit);
}

static int32_t id_of(const Road *road, int32_t number)
{
    return road->expressway * VEHICLES_PER_EXPRESSWAY + number;
}

static int *occupancy_around(Road *road, const Vehicle *vehicle)
{
    return &road->occupancy[vehicle->direction][vehicle->position_feet / SEGMENT_FEET];
}

/* ---- Reports and requests ------------------------------------------------------------------- */

static void request_sometimes(Traffic *traffic, Road *road, int32_t vehicle)
{
    int per_mille = draw(road, 1000);
    if (per_mille >= 6 || traffic->is_warming_up) {
        return;
    }
    Second *second = &traffic->second;
    Request request = {.id = traffic->request_count++, .vehicle = vehicle};
    if (per_mille < 5) {
        second->balance_requests[second->balance_count++] = request;
        return;
    }
    request.expressway = draw(road, 10) == 0 ? draw(road, traffic->road_count) : road->expressway;
    request.day = 1 + draw(road, HISTORY_DAYS);
    second->spending_requests[second->spending_count++] = request;
}

static void report(Traffic *traffic, Road *road, const Vehicle *vehicle, int speed_mph)
{
    Second *second = &traffic->second;
    second->reports[second->report_count++] = (Report){
        .vehicle = id_of(road, vehicle->number),
        .position_feet = vehicle->position_feet,
        .expressway = (int16_t)road->expressway,
        .speed_mph = (uint8_t)speed_mph,
        .lane = vehicle->lane,
        .direction = vehicle->direction,
        .segment = (uint8_t)(vehicle->position_feet / SEGMENT_FEET),
    };
    request_sometimes(traffic, road, id_of(road, vehicle->number));
}

/* ---- Driving -------------------------------------------------------------------------------- */

/* Negative if the place is behind the vehicle. */
static int32_t feet_to(const Vehicle *vehicle, int32_t place_feet)
{
    int32_t eastward = place_feet - vehicle->position_feet;
    return vehicle->direction == 0 ? eastward : -eastward;
}

/* Negative unless an accident lies ahead. */
static int32_t feet_to_accident(const Road *road, const Vehicle *vehicle)
{
    const Accident *accident = &road->accident;
    if (accident->vehicle_count == 0 || accident->first.direction != vehicle->direction) {
        return -1;
    }
    return feet_to(vehicle, accident->first.position_feet);
}

static int choose_speed(Road *road, const Vehicle *vehicle)
{
    int room = JAM_VEHICLES - *occupancy_around(road, vehicle);
    int flow_mph = JAM_MPH + (room > 0 ? (FREE_MPH - JAM_MPH) * room / JAM_VEHICLES : 0);
    int32_t accident_feet = feet_to_accident(road, vehicle);
    if (accident_feet >= 0 && accident_feet < SEGMENT_FEET) {
        flow_mph /= 2;
    }
    return flow_mph * (75 + draw(road, 51)) / 100;
}

/* Whether the vehicle stops, instead of going so far. */
static bool crashes(Road *road, Vehicle *vehicle, int32_t feet, int now)
{
    Accident *accident = &road->accident;
    if (now < accident->starts || accident->vehicle_count == 2) {
        return false;
    }
    if (accident->vehicle_count == 0) {
        accident->first = *vehicle;
    } else {
        int32_t accident_feet = feet_to_accident(road, vehicle);
        if (accident_feet < 0 || accident_feet > feet) {
            return false;
        }
    }
    accident->vehicle_count++;
    vehicle->position_feet = accident->first.position_feet;
    vehicle->lane = accident->first.lane;
    vehicle->stands_until = (int16_t)accident->ends;
    return true;
}

/* Moves the vehicle on to its next report, and gives its speed there. */
static int drive(Road *road, Vehicle *vehicle, int now)
{
    if (now < vehicle->stands_until) {
        return 0;
    }
    int speed_mph = choose_speed(road, vehicle);
    int32_t feet = speed_mph * FEET_PER_MPH;
    if (feet >= feet_to(vehicle, vehicle->exit_feet)) {
        vehicle->position_feet = vehicle->exit_feet;
        vehicle->lane = EXIT_LANE;
        return speed_mph;
    }
    if (vehicle->lane == ENTRANCE_LANE || draw(road, 8) == 0) {
        vehicle->lane = (uint8_t)(1 + draw(road, 3));
    }
    if (crashes(road, vehicle, feet, now)) {
        return 0;
    }
    vehicle->position_feet += vehicle->direction == 0 ? feet : -feet;
    return speed_mph;
}

static void plan_accident(Road *road, int earliest)
{
    int starts = earliest + draw(road, ACCIDENT_PERIOD_SECONDS / 2);
    int ends = starts + SHORTEST_ACCIDENT_SECONDS + draw(road, SHORTEST_ACCIDENT_SECONDS);
    road->accident = (Accident){.starts = starts, .ends = ends};
}

/* ---- Trips ---------------------------------------------------------------------------------- */

/* Nearly normal, around the middle, with a deviation of 20 miles. */
static int32_t choose_central_place(Road *road)
{
    for (;;) {
        int32_t feet = ROAD_FEET / 2;
        for (int term = 0; term < 3; term++) {
            feet += draw(road, 40 * SEGMENT_FEET) - 20 * SEGMENT_FEET;
        }
        if (feet >= 0 && feet < ROAD_FEET) {
            return feet;
        }
    }
}

static void start_trip(Traffic *traffic, Road *road, Cohort *cohort, int32_t number)
{
    if (cohort->count == COHORT_CAPACITY) {
        return;
    }
    Vehicle *vehicle = &cohort->vehicles[cohort->count++];
    *vehicle = (Vehicle){.number = number, .lane = ENTRANCE_LANE};
    vehicle->position_feet = draw(road, ROAD_FEET);
    vehicle->exit_feet = (2 * vehicle->position_feet + 3 * choose_central_place(road)) / 5;
    vehicle->direction = vehicle->exit_feet < vehicle->position_feet;
    ++*occupancy_around(road, vehicle);
    report(traffic, road, vehicle, 10);
}

static void start_trips(Traffic *traffic, Road *road, Cohort *cohort, int now)
{
    /* The rate rises evenly, from three quarters of its mean to five quarters. */
    int64_t elapsed = now + 1;
    int64_t due_count = VEHICLES_PER_EXPRESSWAY * elapsed * (elapsed + 3L * RUN_SECONDS) /
                        RUN_SECONDS / RUN_SECONDS / 4;
    while (road->seen_count < due_count) {
        start_trip(traffic, road, cohort, road->seen_count++);
    }
    Parking *parking = &road->parking;
    unsigned slot = parking->front % PARKING_CAPACITY;
    if (now % RETURN_PERIOD_SECONDS == 0 && parking->front != parking->back &&
        now - parking->since[slot] >= SHORTEST_PARKING_SECONDS) {
        parking->front++;
        start_trip(traffic, road, cohort, parking->numbers[slot]);
    }
}

static void end_trip(Traffic *traffic, Road *road, int32_t number, int now)
{
    Parking *parking = &road->parking;
    if (parking->back - parking->front < PARKING_CAPACITY) {
        unsigned slot = parking->back++ % PARKING_CAPACITY;
        parking->numbers[slot] = number;
        parking->since[slot] = now;
    } else {
        road->has_gone[number] = now < traffic->first_second;
    }
}

static void run_road(Traffic *traffic, Road *road, int now)
{
    if (now >= road->accident.ends) {
        plan_accident(road, now);
    }
    Cohort *cohort = &road->cohorts[now % REPORT_PERIOD_SECONDS];
    int staying_count = 0;
    for (int index = 0; index < cohort->count; index++) {
        Vehicle vehicle = cohort->vehicles[index];
        --*occupancy_around(road, &vehicle);
        int speed_mph = drive(road, &vehicle, now);
        report(traffic, road, &vehicle, speed_mph);
        if (vehicle.lane == EXIT_LANE) {
            end_trip(traffic, road, vehicle.number, now);
        } else {
            ++*occupancy_around(road, &vehicle);
            cohort->vehicles[staying_count++] = vehicle;
        }
    }
    cohort->count = staying_count;
    start_trips(traffic, road, cohort, now);
}

/* ---- Starting late -------------------------------------------------------------------------- */

static void clear_second(Second *second)
{
    second->report_count = 0;
    second->balance_count = 0;
    second->spending_count = 0;
}

static void skip_ahead(Traffic *traffic)
{
    for (int index = 0; index < traffic->road_count; index++) {
        Road *road = &traffic->roads[index];
        if (index >= SIMULATED_ROADS) {
            Random own = road->random;
            *road = traffic->roads[index % SIMULATED_ROADS];
            road->expressway = index;
            road->random = own;
            continue;
        }
        for (int now = 0; now < traffic->first_second; now++) {
            clear_second(&traffic->second);
            run_road(traffic, road, now);
        }
    }
}

/* Each second of the warm-up takes every WARM_UP_SECONDS-th vehicle. */
static void recall_vehicles(Traffic *traffic, Road *road, int elapsed_seconds)
{
    Second *second = &traffic->second;
    for (int32_t number = elapsed_seconds; number < road->seen_count; number += WARM_UP_SECONDS) {
        second->balance_requests[second->balance_count++] =
            (Request){.id = traffic->request_count++, .vehicle = id_of(road, number)};
        if (road->has_gone[number]) {
            Vehicle vehicle = {.number = number, .lane = EXIT_LANE};
            vehicle.position_feet = choose_central_place(road);
            vehicle.direction = (uint8_t)draw(road, 2);
            report(traffic, road, &vehicle, JAM_MPH);
        }
    }
}

/* ---- The interface -------------------------------------------------------------------------- */

Traffic *traffic_new(int expressway_count, int first_second)
{
    size_t most_reports = (size_t)expressway_count * MAX_REPORTS;
    Traffic *traffic = allocate_resident(1, sizeof *traffic);
    traffic->road_count = expressway_count;
    traffic->roads = allocate_resident((size_t)expressway_count, sizeof(Road));
    traffic->first_second = first_second;
    traffic->second = (Second){
        .time = first_second - 1,
        .reports = allocate_resident(most_reports, sizeof(Report)),
        .balance_requests = allocate_resident(most_reports, sizeof(Request)),
        .spending_requests = allocate_resident(most_reports, sizeof(Request)),
    };
    Random seeds = {2004};
    for (int index = 0; index < expressway_count; index++) {
        Road *road = &traffic->roads[index];
        road->expressway = index;
        road->random.state = (uint64_t)random_next(&seeds) << 32 | (uint64_t)index;
        plan_accident(road, 0);
    }
    if (first_second > 0) {
        skip_ahead(traffic);
    }
    return traffic;
}

void traffic_free(Traffic *traffic)
{
    free(traffic->second.reports);
    free(traffic->second.balance_requests);
    free(traffic->second.spending_requests);
    free(traffic->roads);
    free(traffic);
}

const Second *traffic_next(Traffic *traffic)
{
    int now = ++traffic->second.time;
    clear_second(&traffic->second);
    int elapsed_seconds = now - traffic->first_second;
    traffic->is_warming_up = traffic->first_second > 0 && elapsed_seconds < WARM_UP_SECONDS;
    for (int index = 0; index < traffic->road_count; index++) {
        run_road(traffic, &traffic->roads[index], now);
        if (traffic->is_warming_up) {
            recall_vehicles(traffic, &traffic->roads[index], elapsed_seconds);
        }
    }
    return &traffic->second;
}

uint8_t history_toll(int32_t vehicle, int day)
{
    uint64_t mixed = ((uint64_t)vehicle * HISTORY_DAYS + (uint64_t)day) * 0x9E3779B97F4A7C15U;
    Random random = {mixed ^ mixed >> 32};
    return (uint8_t)random_below(&random, 100);
}
