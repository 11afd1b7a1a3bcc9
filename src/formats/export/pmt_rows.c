#include "formats/export/pmt_rows.h"

#include <stdlib.h>

#include "base/number.h"

/* Unix seconds in a double hold microseconds, and every sample needs one for its middle. */
#define QUANTUM_NS (2 * MICROSECOND_NS)
#define FORESEEN_SAMPLES 100

static int64_t quantise(int64_t time_ns)
{
    return (time_ns + QUANTUM_NS / 2) / QUANTUM_NS * QUANTUM_NS;
}

static bool read_ahead(struct pmt_reader *reader)
{
    struct series_sample *next = &reader->next.sample;
    while (!reader->next.present && !reader->ended) {
        reader->ended = !series_next(&reader->series, next);
        if (reader->ended || isnan(next->value))
            continue;
        next->start_ns = quantise(next->start_ns);
        next->end_ns = quantise(next->end_ns);
        next->value += reader->spare_joules;
        reader->next.present = next->end_ns > next->start_ns;
        reader->spare_joules = reader->next.present ? 0 : next->value;
    }
    return reader->next.present;
}

static void advance(struct pmt_reader *reader)
{
    int64_t reached_ns = reader->sample.end_ns;
    int64_t next_ns = read_ahead(reader) ? reader->next.sample.start_ns : INT64_MAX;
    if (next_ns > reached_ns) {
        reader->sample = (struct series_sample){reached_ns, next_ns, .value = NAN};
        return;
    }
    reader->sample = reader->next.sample;
    reader->next.present = false;
    if (!read_ahead(reader) || reader->next.sample.start_ns > reader->sample.end_ns) {
        reader->sample.value += reader->spare_joules;
        reader->spare_joules = 0;
    }
}

static int64_t usual_length_ns(struct export_job *job, const struct export_host *host,
                               size_t number)
{
    struct series series;
    struct series_sample sample;
    int64_t sum_ns = 0;
    int count = 0;
    series_open(&series, job, host, number);
    while (count < FORESEEN_SAMPLES && series_next(&series, &sample)) {
        sum_ns += isnan(sample.value) ? 0 : sample.end_ns - sample.start_ns;
        count += !isnan(sample.value);
    }
    series_close(&series);
    return count ? greater_ns(sum_ns / count, MILLISECOND_NS / 10) : INT64_MAX;
}

/* Where a column would have the stretch from `start_ns` end. It skips an edge that is too near. */
static int64_t wanted_end_ns(const struct pmt_rows *rows, struct pmt_reader *scout,
                             int64_t start_ns)
{
    const struct series_sample *sample = &scout->sample;
    bool goes_on = !isnan(sample->value) && scout->next.present &&
                   scout->next.sample.start_ns == sample->end_ns;
    int64_t length_ns = lesser_ns(sample->end_ns - sample->start_ns, rows->usual_ns);
    bool near = sample->end_ns - start_ns < length_ns / 2;
    return goes_on && near ? scout->next.sample.end_ns : sample->end_ns;
}

/* Passes the next stretch. Returns whether a column turns known or unknown at its start. */
static bool scout(struct pmt_rows *rows)
{
    int64_t start_ns = rows->scouted_ns;
    int64_t end_ns = rows->end_ns;
    bool turns = start_ns == 0;
    for (size_t i = 0; i < rows->column_count; i++) {
        struct pmt_column *column = &rows->columns[i];
        while (column->scout.sample.end_ns <= start_ns)
            advance(&column->scout);
        bool known = !isnan(column->scout.sample.value);
        turns |= known != column->known;
        column->known = known;
        end_ns = lesser_ns(end_ns, wanted_end_ns(rows, &column->scout, start_ns));
        /* Readers take a long pause between rows for a gap. */
        if (known && (end_ns - start_ns) / 2 > rows->usual_ns)
            end_ns = start_ns + quantise(rows->usual_ns);
    }
    rows->scouted_ns = end_ns;
    rows->middle_ns = start_ns + (end_ns - start_ns) / 2;
    return turns;
}

static int64_t place_row(struct pmt_rows *rows)
{
    int64_t start_ns = rows->scouted_ns;
    if (rows->middle_ns < 0 && start_ns == rows->end_ns) {
        bool was_ended = rows->ended;
        rows->ended = true;
        return was_ended ? -1 : start_ns;
    }
    if (rows->middle_ns < 0 && scout(rows))
        return start_ns;
    int64_t middle_ns = rows->middle_ns;
    rows->middle_ns = -1;
    return middle_ns;
}

bool pmt_rows_open(struct pmt_rows *rows, struct export_job *job)
{
    *rows = (struct pmt_rows){
        .columns = export_needs(job, calloc(job->summary->channel_count, sizeof *rows->columns)),
        .end_ns = quantise(job->recording->length_ns),
        .usual_ns = INT64_MAX,
        .middle_ns = -1,
    };
    for (size_t i = 0; i < job->host_count; i++) {
        const struct export_host *host = &job->hosts[i];
        for (size_t j = 0; j < host->host.inventory.channel_count && !job->failed; j++) {
            struct pmt_column *column = &rows->columns[rows->column_count++];
            series_open(&column->scout.series, job, host, j);
            series_open(&column->reader.series, job, host, j);
            rows->usual_ns = lesser_ns(rows->usual_ns, usual_length_ns(job, host, j));
        }
    }
    rows->next_ns = place_row(rows);
    return !job->failed;
}

void pmt_rows_close(struct pmt_rows *rows)
{
    for (size_t i = 0; i < rows->column_count; i++) {
        series_close(&rows->columns[i].scout.series);
        series_close(&rows->columns[i].reader.series);
    }
    free(rows->columns);
}

static double mean_watts(struct pmt_reader *reader, int64_t from_ns, int64_t to_ns)
{
    const struct series_sample *sample = &reader->sample;
    double joules = 0;
    int64_t known_ns = 0;
    while (from_ns < to_ns) {
        while (sample->end_ns <= from_ns)
            advance(reader);
        int64_t length_ns = lesser_ns(sample->end_ns, to_ns) - from_ns;
        if (!isnan(sample->value)) {
            joules += sample_height(&reader->series, sample) * ns_to_seconds(length_ns);
            known_ns += length_ns;
        }
        from_ns += length_ns;
    }
    return known_ns ? joules / ns_to_seconds(known_ns) : NAN;
}

bool pmt_rows_next(struct pmt_rows *rows, int64_t *time_ns)
{
    *time_ns = rows->next_ns;
    if (*time_ns < 0)
        return false;
    rows->next_ns = place_row(rows);
    int64_t until_ns = rows->next_ns < 0 ? *time_ns : (*time_ns + rows->next_ns) / 2;
    for (size_t i = 0; i < rows->column_count; i++)
        rows->columns[i].watts = mean_watts(&rows->columns[i].reader, rows->read_ns, until_ns);
    rows->read_ns = until_ns;
    return true;
}
