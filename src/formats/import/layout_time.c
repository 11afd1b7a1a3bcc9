/* Which columns hold the time, and how it is written. */
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "formats/import/layout.h"

#define TIME_WORDS "time timestamp datetime date ts t epoch unix elapsed rcnt zeit datum temps"
/* Days from 1900 to the years 2000 and 2064, as spreadsheets count them. */
#define FIRST_SERIAL_DAY 36526
#define LAST_SERIAL_DAY 60000

struct cell layout_time_cell(const struct layout *layout, const struct cell *cells,
                             char buffer[TIME_TEXT_MAX])
{
    struct cell time = cells[layout->time];
    if (layout->date == NO_COLUMN)
        return time;
    struct cell date = cells[layout->date];
    if (date.length + time.length + 2 > TIME_TEXT_MAX || !date.length || !time.length)
        return (struct cell){"", 0};
    memcpy(buffer, date.text, date.length);
    buffer[date.length] = ' ';
    memcpy(buffer + date.length + 1, time.text, time.length + 1);
    return (struct cell){buffer, date.length + 1 + time.length};
}

bool layout_sampled_time(const struct layout *layout, struct stamps *stamps, size_t row,
                         int64_t *time_ns)
{
    char buffer[TIME_TEXT_MAX];
    const struct cell *cells = layout->sheet->rows[row]->cells;
    return stamps_read(stamps, layout_time_cell(layout, cells, buffer), time_ns);
}

static bool is_duration(const struct column *column)
{
    return words_have(&column->words, "interval duration dt") &&
           (!column->unit.quantity || column->unit.quantity == QUANTITY_TIME);
}

/* How sure it is that the column is the time; 0 if it is not. */
static int rank_as_time(const struct layout *layout, size_t index)
{
    const struct column *column = &layout->columns[index];
    const struct sheet *sheet = layout->sheet;
    if (column->role != ROLE_OPEN || index >= sheet->width || is_duration(column))
        return 0;
    enum stamp_form form = layout_form(layout, index);
    bool named = words_have(&column->words, TIME_WORDS);
    if (form != STAMP_NUMBER)
        return form == STAMP_DATE_AND_TIME ? 7 : form == STAMP_TIME_OF_DAY ? 6 : form && named;
    if (column->unit.quantity && column->unit.quantity != QUANTITY_TIME)
        return 0;
    /* The first numbers of a PMT dump are the time. Elsewhere they may be a GPU's index. */
    if (!sheet->titled) {
        double first = 0;
        cell_number(sheet_cell(sheet, 0, index).text, '.', &first);
        return sheet->dialect == DIALECT_PMT || (index == 0 && first >= 1e8) ? 2 : 0;
    }
    if (named)
        return words_have(&column->words, "timestamp epoch unix") ? 5 : 4;
    return words_are(&column->words, "s sec secs seconds ms milliseconds ns") ||
                   (index == 0 && column->unit.quantity == QUANTITY_TIME &&
                    sheet->dialect == DIALECT_CSV)
               ? 3
               : 0;
}

static void choose_columns(struct layout *layout)
{
    layout->time = layout_column(layout, ROLE_TIME);
    bool given = layout->time != NO_COLUMN;
    int best = 0;
    for (size_t i = 0; i < layout->count && !given; i++) {
        int rank = rank_as_time(layout, i);
        if (rank > best) {
            best = rank;
            layout->time = i;
        }
    }
    for (size_t i = 0; given && i < layout->count; i++) {
        if (layout->columns[i].role == ROLE_TIME && layout_form(layout, i) == STAMP_TIME_OF_DAY)
            layout->time = i;
    }
    if (layout->time == NO_COLUMN)
        return;
    layout->columns[layout->time].role = ROLE_TIME;
    if (layout_form(layout, layout->time) != STAMP_TIME_OF_DAY)
        return;
    for (size_t i = 0; i < layout->sheet->width && layout->date == NO_COLUMN; i++) {
        struct column *column = &layout->columns[i];
        bool compact = words_are(&column->words, "date") &&
                       sheet_cell(layout->sheet, 0, i).length == strlen("20250131");
        if (column->role != ROLE_IGNORED && (compact || layout_form(layout, i) == STAMP_DATE)) {
            layout->date = i;
            column->role = ROLE_TIME;
        }
    }
}

/* A row with a start and an end has the time of its end, like any interval's. */
static void find_start(struct layout *layout)
{
    size_t start = NO_COLUMN;
    size_t end = NO_COLUMN;
    for (size_t i = layout->sheet->width; i-- > 0;) {
        const struct column *column = &layout->columns[i];
        if (i != layout->time && (!rank_as_time(layout, i) ||
                                  layout_form(layout, i) != layout_form(layout, layout->time)))
            continue;
        if (words_have(&column->words, START_WORDS))
            start = i;
        else if (words_have(&column->words, "end stop to until"))
            end = i;
    }
    if (start == NO_COLUMN || end == NO_COLUMN ||
        (layout->time != end && (layout->time != start || layout->columns[start].given)))
        return;
    layout->start = start;
    layout->time = end;
    layout->columns[start].role = layout->columns[end].role = ROLE_TIME;
}

static bool find_unit(struct layout *layout)
{
    const struct column *column = &layout->columns[layout->time];
    const struct sample_row *row = layout->sheet->rows[0];
    const char *text = row->cells[layout->time].text;
    double first = 0;
    cell_number(text, cell_decimal_mark(text) == ',' ? ',' : '.', &first);
    if (column->unit.quantity == QUANTITY_TIME)
        layout->stamps.unit_ns = nearest(column->unit.scale * SECOND_NS);
    else if (words_have(&column->words, "rcnt"))
        layout->stamps.unit_ns = MILLISECOND_NS;
    else if (layout->sheet->dialect == DIALECT_PMT || first >= 1e8)
        return true;
    else if (first >= FIRST_SERIAL_DAY && first < LAST_SERIAL_DAY)
        return lines_fail(layout->lines, row->line.number,
                          "'%s' may be seconds or a spreadsheet's date; give --column %zu=time:s "
                          "or --column %zu=time:days",
                          text, layout->time + 1, layout->time + 1);
    else
        notes_add(layout->notes,
                  "the time has no unit, and is taken as seconds; if it is not, give one as in "
                  "--column %zu=time:ms",
                  layout->time + 1);
    return true;
}

/* Looks through the whole log for a day past the 12th. Within one day, the order changes no energy.
 */
static bool find_date_order(struct layout *layout)
{
    size_t column = layout->date == NO_COLUMN ? layout->time : layout->date;
    const char *first = sheet_cell(layout->sheet, 0, column).text;
    bool ambiguous;
    layout->stamps.dates = stamp_date_order(first, &ambiguous);
    /* AMESTER writes the month first, but a spreadsheet may have saved its dates anew. */
    if (ambiguous && layout->sheet->dialect == DIALECT_AMESTER)
        layout->stamps.dates = DATES_MONTH_FIRST;
    if (!ambiguous || layout->stamps.dates)
        return true;
    struct cell cells[COLUMNS_MAX + 1];
    struct line line;
    size_t other_day = 0;
    lines_rewind(layout->lines);
    while (!layout->stamps.dates && lines_next(layout->lines, &line)) {
        if (line.number < layout->sheet->first_line || !line.whole ||
            cells_split(line.text, line.length, layout->sheet->separator, cells) <= column ||
            strncmp(cells[column].text, first, strcspn(first, " T")) == 0)
            continue;
        layout->stamps.dates = stamp_date_order(cells[column].text, &ambiguous);
        if (!other_day && stamp_form_of(cells[column].text) > STAMP_NUMBER)
            other_day = line.number;
    }
    if (layout->stamps.dates || layout->lines->failed)
        return !layout->lines->failed;
    if (other_day)
        return lines_fail(layout->lines, layout->sheet->rows[0]->line.number,
                          "'%s' may have the day or the month first, and the date changes on line "
                          "%zu; give --dates dmy or --dates mdy",
                          first, other_day);
    layout->stamps.dates = DATES_MONTH_FIRST;
    notes_add(layout->notes,
              "'%s' is taken to have the month first, which changes no energy; if it has the day "
              "first, give --dates dmy",
              first);
    return true;
}

static bool is_newest_first(const struct layout *layout)
{
    struct stamps stamps = layout->stamps;
    int64_t balance = 0;
    int64_t time_ns;
    for (size_t row = 0; row < layout->sheet->row_count; row++) {
        struct stamps before = stamps;
        if (layout_sampled_time(layout, &stamps, row, &time_ns) && before.started)
            balance += (time_ns < before.last_ns) - (time_ns > before.last_ns);
    }
    return balance > 0;
}

static void find_duration(struct layout *layout)
{
    layout->duration = layout_column(layout, ROLE_DURATION);
    for (size_t i = 0; i < layout->sheet->width && layout->duration == NO_COLUMN; i++) {
        struct column *column = &layout->columns[i];
        if (column->role == ROLE_OPEN && is_duration(column) &&
            layout_form(layout, i) == STAMP_NUMBER) {
            column->role = ROLE_DURATION;
            layout->duration = i;
        }
    }
}

bool layout_find_time(struct layout *layout, const struct import_options *options)
{
    layout->date = layout->start = NO_COLUMN;
    choose_columns(layout);
    find_duration(layout);
    if (options->step_ns || layout->time == NO_COLUMN) {
        layout->time = layout->date = NO_COLUMN;
        layout->step_ns = options->step_ns ? options->step_ns : layout->sheet->step_ns;
        layout->step_stated = !options->step_ns;
        return layout->step_ns ||
               lines_fail(layout->lines, 0,
                          "no column is known to be the time; name it as in --column 1=time, or "
                          "give the time between rows as in --step 1s");
    }
    if (layout->time >= layout->sheet->width)
        return lines_fail(layout->lines, 0, "the column of the time is empty");
    if (layout->date == NO_COLUMN)
        find_start(layout);
    layout->stamps.dates = options->dates;
    bool ok = layout_form(layout, layout->time) == STAMP_NUMBER
                  ? find_unit(layout)
                  : layout->stamps.dates || find_date_order(layout);
    /* turbostat's row for the machine comes first, and has a later time than those of its CPUs. */
    layout->newest_first =
        ok && layout->sheet->dialect != DIALECT_TURBOSTAT && is_newest_first(layout);
    return ok;
}

void layout_find_duration_unit(struct layout *layout)
{
    if (layout->duration == NO_COLUMN || layout->columns[layout->duration].unit.quantity)
        return;
    struct stamps stamps = layout->stamps;
    double duration = 0;
    double step_ns = (double)layout->step_ns;
    cell_number(sheet_cell(layout->sheet, 0, layout->duration).text,
                layout->decimal_mark == ',' ? ',' : '.', &duration);
    for (size_t row = 0; row < layout->sheet->row_count && step_ns == 0; row++) {
        struct stamps before = stamps;
        int64_t time_ns;
        if (layout_sampled_time(layout, &stamps, row, &time_ns) && before.started)
            step_ns = fabs((double)(time_ns - before.last_ns));
    }
    for (int64_t unit_ns = 1; unit_ns <= SECOND_NS; unit_ns *= 1000) {
        double ratio = duration * (double)unit_ns / step_ns;
        if (ratio > 0.5 && ratio < 2)
            layout->columns[layout->duration].unit.scale = ns_to_seconds(unit_ns);
    }
}
