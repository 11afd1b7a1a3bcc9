/* One column of one device, on its way to being a channel's readings. */
#pragma once

#include "formats/import/layout.h"
#include "recording/writer.h"

/* Values wait in blocks, since it takes their neighbours to tell a gap from a slow log. */
#define BLOCK_VALUES 64

struct value {
    int64_t time_ns;
    int64_t duration_ns; /* 0 if the log does not say */
    double amount;       /* in watts or joules */
};

struct series {
    const struct column *column;
    const struct device *device;
    struct unit unit;
    enum kind kind;
    bool kind_guessed;
    size_t number; /* of its channel */

    struct value block[BLOCK_VALUES];
    size_t waiting;
    size_t repeats; /* of the latest time */
    size_t count;
    size_t merged;     /* values that shared a time with the one before */
    struct value last; /* that left the block */
    bool started;
    int64_t step_ns; /* the usual one, lately */

    double joules;
    int64_t start_ns;
    int64_t written_ns;
    double peak_watts;
    double sum_watts;
    size_t rises;
    size_t falls;
    double drop_joules;   /* the deepest fall that the total has not jumped back from */
    size_t quick_changes; /* of the power, sooner than a GPU's usual update allows */
    size_t changes;
    int64_t changed_ns;
};

/* What all series of a log share. */
struct series_set {
    struct writer writer;
    struct series *items[LOG_CHANNELS_MAX];
    size_t count;
    int64_t max_gap_ns; /* 0 to go by each one's usual step */
    int64_t shift_ns;   /* from the log's times to the recording's */
    bool started;
    int64_t start_ns;
    int64_t end_ns;
};

/* Returns false if the time is before the last one, or is that and cannot be merged with it. */
bool series_add(struct series_set *set, struct series *series, const struct value *value);
void series_finish(struct series_set *set, struct series *series);

/* Whether its values leave it open if they count up, or are each an interval's. */
bool series_is_doubtful(const struct series *series);

double series_mean_watts(const struct series *series);

/* Fills in what its values have shown. */
void series_describe(const struct series *series, enum dialect dialect, struct channel *channel);
