/* What the first rows of a log tell about the others. */
#include <math.h>
#include <string.h>

#include "formats/import/rows.h"

#define ENOUGH_ROWS 8

bool rows_is_cut_off(const struct rows *rows, size_t count)
{
    const struct layout *layout = rows->layout;
    const struct sheet *sheet = layout->sheet;
    size_t column = count - 1;
    enum role role = column < layout->count ? layout->columns[column].role : ROLE_IGNORED;
    if (role == ROLE_OPEN || role == ROLE_IGNORED || sheet->row_count < 2)
        return false;
    struct cell cell = rows->cells[column];
    /* The W of nvidia-smi ends a cell as decimals do. */
    const char *mark = strpbrk(cell.text, ".,W");
    bool all_marked = true;
    bool all_longer = true;
    for (size_t row = 0; row < sheet->row_count; row++) {
        struct cell other = sheet_cell(sheet, row, column);
        const char *other_mark = strpbrk(other.text, ".,W");
        if (role == ROLE_VALUE && !is_digit(*other.text))
            continue;
        all_marked &= other_mark != NULL;
        all_longer &=
            mark && other_mark ? strlen(other_mark) > strlen(mark) : other.length > cell.length;
    }
    if ((all_marked && !mark) || (all_longer && sheet->row_count >= ENOUGH_ROWS))
        return true;
    if (role == ROLE_VALUE && !mark && is_digit(cell.text[cell.length - (cell.length > 0)]))
        notes_add(layout->notes, "the last line has no line end; its '%.20s' is taken as whole",
                  cell.text);
    return false;
}

static double value_at(const struct rows *rows, const struct sample_row *row)
{
    double value = 0;
    if (rows->used[0] < row->count)
        cell_number(row->cells[rows->used[0]].text, rows->layout->decimal_mark == ',' ? ',' : '.',
                    &value);
    return value;
}

/*
 * Each of turbostat's blocks has a row for the machine, and then rows for its CPUs, unless it was
 * run with --Summary. With --show, only their sum may tell.
 */
void rows_find_summaries(struct rows *rows)
{
    const struct layout *layout = rows->layout;
    const struct sheet *sheet = layout->sheet;
    rows->summary_column = NO_COLUMN;
    for (size_t i = 0; i < layout->count; i++) {
        if (words_are(&layout->columns[i].words, "package die node core cpu") &&
            strcmp(sheet_cell(sheet, 0, i).text, "-") == 0)
            rows->summary_column = i;
    }
    const struct sample_row *end = sheet->sample + sheet->sample_count;
    const struct sample_row *row = sheet->rows[0] + 1;
    double others = 0;
    for (; row < end && strcmp(row->line.text, sheet->header->line.text) != 0; row++)
        others += value_at(rows, row);
    double first = value_at(rows, sheet->rows[0]);
    rows->first_is_summary = fabs(others - first) <= 0.05 * first;
}
