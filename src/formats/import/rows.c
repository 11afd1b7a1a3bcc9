#include "formats/import/rows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/array.h"
#include "base/number.h"
#include "base/text.h"
#include "formats/import/markers.h"
#include "recording/samples.h"

/* A recording's times are above 0, so the first row is put in the middle of their range. */
#define FIRST_TIME_NS (TIME_MAX_NS / 2)
#define REACH_NS (TIME_MAX_NS / 5)
#define LEVEL_STEPS 100

static void omit(struct omission *omission, size_t line)
{
    if (omission->count++ == 0 || line < omission->first_line)
        omission->first_line = line;
}

static bool find_mark(struct layout *layout, const char *text, char *mark)
{
    *mark = cell_decimal_mark(text);
    if (*mark == '?' && (layout->sheet->separator == ';' || strchr(text, ',')))
        return lines_fail(layout->lines, layout->lines->number,
                          "'%s' may have decimals or thousands; give --decimal point or --decimal "
                          "comma",
                          text);
    if (*mark == '.' || *mark == ',')
        layout->decimal_mark = *mark;
    else
        *mark = '.';
    return true;
}

/* In watts or joules; NAN for a cell such as N/A. */
static bool read_amount(struct layout *layout, const struct column *column, struct unit unit,
                        const char *text, double *amount)
{
    char mark = layout->decimal_mark;
    if (!mark && !find_mark(layout, text, &mark))
        return false;
    const char *rest = cell_number(text, mark, amount);
    if (!rest) {
        *amount = NAN;
        return true;
    }
    struct unit own = unit;
    if (rest[0] == 'W' && !rest[1])
        own = (struct unit){QUANTITY_POWER, 1};
    else if (*rest)
        own = unit_named(rest, strlen(rest));
    *amount *= own.scale;
    return own.quantity == unit.quantity ||
           lines_fail(layout->lines, layout->lines->number,
                      "'%.40s' in the column '%s' is not %s with a decimal %s; correct it, or give "
                      "--decimal",
                      text, column->name, unit.quantity == QUANTITY_POWER ? "a power" : "an energy",
                      mark == ',' ? "comma" : "point");
}

static bool add_series(struct rows *rows, const struct device *device, struct slot *slot,
                       const struct column *column)
{
    struct lines *lines = rows->layout->lines;
    if (rows->set.count == LOG_CHANNELS_MAX)
        return lines_fail(lines, lines->number,
                          "there are more than the limit of %d channels; leave some out as in "
                          "--column NAME=ignore",
                          LOG_CHANNELS_MAX);
    if (!(slot->series = malloc(sizeof *slot->series)))
        return lines_fail(lines, 0, "out of memory");
    bool open = !column->unit.quantity && slot->unit.quantity == QUANTITY_POWER;
    *slot->series = (struct series){column, device, slot->unit, open ? KIND_POWER : column->kind,
                                    .number = rows->set.count};
    rows->set.items[rows->set.count++] = slot->series;
    return true;
}

static bool take_value(struct rows *rows, struct device *device, size_t used, int64_t time_ns,
                       int64_t duration_ns)
{
    struct value value = {time_ns, duration_ns};
    struct layout *layout = rows->layout;
    struct slot *slot = &device->slots[used];
    const struct column *column = &layout->columns[rows->used[used]];
    if (!slot->unit.quantity)
        return true;
    if (!read_amount(layout, column, slot->unit, rows->cells[rows->used[used]].text, &value.amount))
        return false;
    /* Elsewhere such a cell is a read that failed. In a dump, it marks a time that is not known. */
    bool breaks = layout->sheet->dialect == DIALECT_PMT && column->kind == KIND_POWER &&
                  isnan(value.amount) && strcasecmp(rows->cells[rows->used[used]].text, "nan") == 0;
    if (!isfinite(value.amount) && !breaks) {
        omit(&rows->missing, layout->lines->number);
        slot->missed = slot->series != NULL;
        slot->missed_ns = value.time_ns;
        return true;
    }
    /* If the value is an interval's, that began at the row that had none. */
    if (slot->missed && !value.duration_ns)
        value.duration_ns = greater_ns(value.time_ns - slot->missed_ns, 0);
    slot->missed = false;
    if (!slot->series)
        add_series(rows, device, slot, column);
    if (!slot->series)
        return false;
    if (series_add(&rows->set, slot->series, &value))
        return true;
    int64_t last_ns = slot->series->block[slot->series->waiting - 1].time_ns;
    if (last_ns == value.time_ns)
        return lines_fail(layout->lines, layout->lines->number,
                          "an interval's energy has the time of the one before; remove a repeated "
                          "row, or give --column NAME=device or --step");
    return lines_fail(layout->lines, layout->lines->number,
                      "the time goes back by %.6g s. Sort the rows, or split the log; if they are "
                      "of several devices, give --column NAME=device; if the clocks were put back, "
                      "set TZ to the log's zone",
                      ns_to_seconds(last_ns - value.time_ns));
}

static void take_level(struct rows *rows, struct device *device, size_t used, int64_t time_ns)
{
    struct slot *slot = &device->slots[used];
    const struct layout *layout = rows->layout;
    double value;
    char mark = layout->decimal_mark == ',' ? ',' : '.';
    if (!cell_number(rows->cells[rows->used[used]].text, mark, &value) || !(fabs(value) < 1e12) ||
        (slot->metric && time_ns < slot->level_ns))
        return;
    struct inventory *inventory = &rows->inventory;
    if (!slot->metric) {
        const struct level_column *level = layout->columns[rows->used[used]].level;
        struct metric *metric = inventory->metric_count < METRICS_MAX
                                    ? ARRAY_ADD(inventory->metrics, inventory->metric_count)
                                    : NULL;
        if (!metric)
            return;
        text_set(metric->name, sizeof metric->name, "%s%s%s", device->label,
                 *device->label ? "." : "", level->name);
        text_set(metric->unit, sizeof metric->unit, "%s", level->unit);
        text_set(metric->source, sizeof metric->source, "%s", dialect_name(layout->sheet->dialect));
        metric->scale = level->scale / LEVEL_STEPS;
        slot->metric = inventory->metric_count;
    }
    slot->level_ns = time_ns;
    struct metric_reading reading = {.time_ns = time_ns + rows->set.shift_ns,
                                     .known = true,
                                     .value = nearest(value * LEVEL_STEPS)};
    writer_add_metric(&rows->set.writer, slot->metric - 1, &reading);
}

static int64_t read_duration_ns(struct rows *rows, int64_t time_ns)
{
    const struct layout *layout = rows->layout;
    if (layout->sheet->dialect == DIALECT_TURBOSTAT && layout->time == NO_COLUMN)
        return layout->step_ns;
    int64_t start_ns;
    if (layout->start != NO_COLUMN &&
        stamps_read(&rows->starts, rows->cells[layout->start], &start_ns))
        return start_ns < time_ns && start_ns > time_ns - REACH_NS ? time_ns - start_ns : 0;
    double value;
    if (layout->duration == NO_COLUMN ||
        !cell_number(rows->cells[layout->duration].text, layout->decimal_mark == ',' ? ',' : '.',
                     &value))
        return 0;
    double ns = value * layout->columns[layout->duration].unit.scale * SECOND_NS;
    return ns > 0 && ns < LEAST_UNIX_NS ? (int64_t)(ns + 0.5) : 0;
}

/* A phase lasts until the next one's first row, or over the intervals of its own rows. */
static bool take_phase(struct rows *rows, struct value value)
{
    struct lines *lines = rows->layout->lines;
    const char *name = rows->cells[rows->layout->phase].text;
    struct phase *last = rows->in_phase ? &rows->phases.items[rows->phases.count - 1] : NULL;
    bool same = last && strcmp(last->name, name) == 0;
    int64_t start_ns = value.time_ns - value.duration_ns;
    if (last && (same || !value.duration_ns))
        last->end_ns = greater_ns(last->end_ns, value.time_ns);
    if (last && !same && value.time_ns >= last->end_ns)
        start_ns = greater_ns(start_ns, last->end_ns);
    rows->in_phase = *name;
    return same || !*name || phases_add(&rows->phases, name, start_ns, value.time_ns, lines);
}

/* Another header may have the columns in another order. */
static bool take_header(struct rows *rows, size_t count, bool *is_header)
{
    const struct sample_row *header = rows->layout->sheet->header;
    struct lines *lines = rows->layout->lines;
    size_t column = rows->used[0];
    bool same = header && cells_filled(rows->cells, count) == header->filled;
    *is_header = false;
    for (size_t i = 0; header && i < count && column < header->filled; i++) {
        *is_header |= strcmp(rows->cells[i].text, header->cells[column].text) == 0;
        same &= i == 0 || i >= header->filled ||
                strcmp(rows->cells[i].text, header->cells[i].text) == 0;
    }
    if (*is_header)
        rows->rows_since_header = 0;
    return !*is_header || same ||
           lines_fail(lines, lines->number,
                      "this header differs from the one on line %zu; split the log here",
                      header->line.number);
}

static bool is_summary(struct rows *rows, size_t count)
{
    if (rows->summary_column != NO_COLUMN)
        return rows->summary_column >= count ||
               strcmp(rows->cells[rows->summary_column].text, "-") == 0;
    return rows->rows_since_header++ == 0 || !rows->first_is_summary;
}

static bool take_data(struct rows *rows, int64_t time_ns)
{
    struct layout *layout = rows->layout;
    struct device *device = rows_find_device(rows);
    if (!device)
        return false;
    if (layout->time == NO_COLUMN)
        time_ns = device->stepped_ns += device->row_count++ ? layout->step_ns : 0;
    if (rows->count++ == 0) {
        rows->first_ns = rows->set.end_ns = time_ns;
        rows->set.shift_ns = FIRST_TIME_NS - time_ns;
    }
    if (llabs(time_ns - rows->first_ns) > REACH_NS)
        return lines_fail(layout->lines, layout->lines->number,
                          "its time is more than three years from the first row's");
    int64_t duration_ns = read_duration_ns(rows, time_ns);
    for (size_t i = 0; i < rows->value_count; i++) {
        if (!take_value(rows, device, i, time_ns, duration_ns))
            return false;
    }
    for (size_t i = rows->value_count; i < rows->used_count; i++)
        take_level(rows, device, i, time_ns);
    return layout->phase == NO_COLUMN || take_phase(rows, (struct value){time_ns, duration_ns});
}

static bool take_row(struct rows *rows, const struct line *line, size_t count)
{
    struct layout *layout = rows->layout;
    const struct sheet *sheet = layout->sheet;
    char buffer[TIME_TEXT_MAX];
    int64_t time_ns = 0;
    if (count > sheet->column_count && cells_filled(rows->cells, count) > sheet->column_count &&
        is_digit(*rows->cells[rows->used[0]].text))
        return lines_fail(layout->lines, line->number,
                          "it has %zu cells, and the table has %zu columns; correct it, or quote a "
                          "cell that holds the separator",
                          count, sheet->column_count);
    if (!line->whole && count >= sheet->width && rows_is_cut_off(rows, count)) {
        notes_add(layout->notes, "line %zu, the last, seems to be cut off, and is left out",
                  line->number);
        return true;
    }
    for (size_t i = count; i < sheet->column_count; i++)
        rows->cells[i] = (struct cell){"", 0};
    if (count < sheet->width || *line->text == '#') {
        omit(&rows->skipped, line->number);
        return true;
    }
    if (layout->time == NO_COLUMN)
        return take_data(rows, 0);
    struct cell time = layout_time_cell(layout, rows->cells, buffer);
    if (stamps_read(&layout->stamps, time, &time_ns))
        return take_data(rows, time_ns);
    omit(&rows->skipped, line->number);
    return !layout->stamps.trouble ||
           lines_fail(layout->lines, line->number, "'%.60s' %s", time.text, layout->stamps.trouble);
}

static bool take_line(struct rows *rows, struct line *line)
{
    const struct sheet *sheet = rows->layout->sheet;
    if (sheet->dialect == DIALECT_PMT && marker_is(line)) {
        bool readable;
        bool ok = marker_add(&rows->markers, line, rows->layout->lines, &readable);
        if (!readable)
            omit(&rows->skipped, line->number);
        return ok;
    }
    if (line->number < sheet->first_line)
        return true;
    int64_t step_ns = rows->layout->step_stated ? sheet_stated_step_ns(line->text) : 0;
    if (step_ns) {
        rows->layout->step_ns = step_ns;
        return true;
    }
    /* A machine that crashed leaves zeros in its files. */
    if (strlen(line->text) < line->length) {
        omit(&rows->skipped, line->number);
        return true;
    }
    size_t skip = *line->text != '#' ? 0 : 1 + strspn(line->text + 1, " ");
    size_t count =
        cells_split(line->text + skip, line->length - skip, sheet->separator, rows->cells);
    if (rows->used[0] >= count || !is_digit(*rows->cells[rows->used[0]].text) || skip) {
        bool is_header = false;
        if (cells_filled(rows->cells, count) == 0 || !take_header(rows, count, &is_header) ||
            is_header)
            return !rows->layout->lines->failed;
    }
    return (sheet->dialect == DIALECT_TURBOSTAT && !is_summary(rows, count)) ||
           take_row(rows, line, count);
}

static void list_columns(struct rows *rows, enum role role, size_t *list, size_t *count)
{
    for (size_t i = 0; i < rows->layout->count; i++) {
        if (rows->layout->columns[i].role == role)
            list[(*count)++] = i;
    }
}

bool rows_read(struct rows *rows)
{
    struct layout *layout = rows->layout;
    list_columns(rows, ROLE_VALUE, rows->used, &rows->used_count);
    rows->value_count = rows->used_count;
    list_columns(rows, ROLE_LEVEL, rows->used, &rows->used_count);
    list_columns(rows, ROLE_DEVICE, rows->keys, &rows->key_count);
    list_columns(rows, ROLE_UNIT, rows->keys, &rows->key_count);
    if (layout->sheet->dialect == DIALECT_TURBOSTAT)
        rows_find_summaries(rows);
    rows->starts = layout->stamps;
    lines_rewind(layout->lines);
    if (layout->newest_first && !lines_reverse(layout->lines))
        return false;
    struct line line;
    while (!rows->set.writer.failure && lines_next(layout->lines, &line) && take_line(rows, &line))
        continue;
    for (size_t i = 0; i < rows->set.count && !layout->lines->failed; i++)
        series_finish(&rows->set, rows->set.items[i]);
    return !layout->lines->failed;
}

void rows_free(struct rows *rows)
{
    for (size_t i = 0; i < rows->set.count; i++)
        free(rows->set.items[i]);
    for (size_t i = 0; i < rows->device_count; i++)
        free(rows->devices[i]);
    writer_close(&rows->set.writer);
    inventory_free(&rows->inventory);
    phases_free(&rows->markers);
    phases_free(&rows->phases);
}
