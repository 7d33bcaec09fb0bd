/*
 * The input of Linear Road, made one second at a time. The same arguments give the same traffic on
 * every machine.
 */
#ifndef WEIR_BENCH_TRAFFIC_H
#define WEIR_BENCH_TRAFFIC_H

#include <stddef.h>
#include <stdint.h>

enum {
    RUN_SECONDS = 3 * 60 * 60,
    REPORT_PERIOD_SECONDS = 30,
    SEGMENT_COUNT = 100,
    SEGMENT_FEET = 5280,
    ENTRANCE_LANE = 0,
    EXIT_LANE = 4,
    HISTORY_DAYS = 69,

    /* Expressway x has the ids from x times this. */
    VEHICLES_PER_EXPRESSWAY = 150000,

    /* The most reports that one expressway can make in a second. */
    MAX_REPORTS = 3500,

    /* The first seconds of traffic that starts late. */
    WARM_UP_SECONDS = 120,
};

typedef struct Report {
    int32_t vehicle;
    int32_t position_feet;
    int16_t expressway;
    uint8_t speed_mph;
    uint8_t lane;
    uint8_t direction; /* 0 is east, where positions rise; 1 is west */
    uint8_t segment;
} Report;

/* A request for a balance has no expressway and no day. */
typedef struct Request {
    int32_t id;
    int32_t vehicle;
    int32_t expressway;
    int32_t day;
} Request;

typedef struct Second {
    int time;
    Report *reports;
    size_t report_count;
    Request *balance_requests;
    size_t balance_count;
    Request *spending_requests;
    size_t spending_count;
} Second;

typedef struct Traffic Traffic;

/*
 * After a `first_second` other than 0, the roads are as full as they would be by then. So that the
 * receiver knows as many vehicles as if it had been there from the start, a warm-up comes first: on
 * top of the traffic, each vehicle so far asks for its balance, and each that has gone reports once
 * from an exit lane. It has no other requests.
 */
Traffic *traffic_new(int expressway_count, int first_second);
void traffic_free(Traffic *traffic);

/* Valid until the next call. */
const Second *traffic_next(Traffic *traffic);

/* What a vehicle spent on its own expressway, 1 to HISTORY_DAYS days ago. It used no other. */
uint8_t history_toll(int32_t vehicle, int day);

#endif
