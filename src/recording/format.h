/* The file format's numbers and records. docs/recording-format.md is its specification. */
#pragma once

#include "base/bytes.h"
#include "sensor/channel.h"
#include "sensor/metric.h"

#define FORMAT_VERSION 1
#define FORMAT_MAGIC "JOULESRC"
#define FILE_HEAD_SIZE 12
#define FILE_SUFFIX ".jrec"
#define CHUNK_HEAD_SIZE 16
#define CHUNK_PAYLOAD_MAX (4 << 20)
#define NAMES_MAX 4096

enum chunk_type {
    CHUNK_HEADER = 1,
    CHUNK_ARGUMENT = 2,
    CHUNK_CHANNEL = 3,
    CHUNK_UNAVAILABLE = 4,
    CHUNK_SAMPLES = 5,
    CHUNK_EVENTS = 6,
    CHUNK_SPAN = 7,
    CHUNK_CLOCK = 8,
    CHUNK_METRIC = 9,
    CHUNK_METRIC_SAMPLES = 10,
    CHUNK_PROFILE = 11,
    CHUNK_INJECTED = 12,
    CHUNK_FRAMES = 13,
    CHUNK_STACKS = 14,
};

struct chunk_head {
    uint32_t length;
    uint16_t type;
    uint16_t series;
    uint32_t checksum; /* of the payload */
};

/* What the user told us about their site. NAN where they did not. */
struct tariff {
    double price;            /* of a kWh */
    double carbon_intensity; /* grams of CO2 for a kWh */
    double pue;
};

struct header {
    char host[72];
    char run[72];
    int64_t rank; /* -1 without a launcher */
    int64_t process;
    char ancestors[256]; /* process numbers, each between spaces */
    char writer[32];     /* the version of joules */
    bool named;          /* the user chose the sensors */
    bool repeated;       /* the user asked for repeats */
    bool imported;       /* from another tool's log */
    struct tariff tariff;
    double work; /* from the command line, for each run; NAN if there is none */
    char work_unit[64];
};

/* A stretch of time to report on. A later record with the same number replaces it. */
struct span {
    int64_t number; /* of the run, from 1; 0 for the idle time before the first */
    int64_t start_ns;
    int64_t end_ns;      /* 0 while it lasts */
    int64_t exit_status; /* -1 if unknown */
    bool interrupted;    /* a signal asked the command to end */
};

/* The last record of each flush. */
struct clock_record {
    int64_t monotonic_ns; /* the file is whole up to this time */
    int64_t realtime_ns;
    int64_t dropped_events; /* so far */
    bool last;              /* the writer ended in good order */
};

/* Starts a chunk, and returns its position for chunk_end. */
size_t chunk_begin(struct bytes *bytes);
void chunk_end(struct bytes *bytes, size_t position, enum chunk_type type, size_t series);
bool chunk_parse_head(const uint8_t *data, struct chunk_head *head);

/* `record` is the struct that belongs to the type. */
void record_write(struct bytes *bytes, enum chunk_type type, size_t series, const void *record);

/* Fields that are absent keep their value, and unknown ones are skipped. */
bool record_read(struct scanner scanner, enum chunk_type type, void *record);
