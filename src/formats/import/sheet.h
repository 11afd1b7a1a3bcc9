/* Finds the table in a log from its first lines: the tool, the separator, the header, the rows. */
#pragma once

#include "formats/import/cells.h"
#include "formats/import/lines.h"

enum dialect {
    DIALECT_CSV,
    DIALECT_NVIDIA_SMI,
    DIALECT_PMT,
    DIALECT_TURBOSTAT,
    DIALECT_AMESTER,
};

struct sample_row {
    struct line line; /* as it was read */
    char *storage;
    struct cell *cells;
    size_t count;
    size_t filled;
    size_t figures; /* cells that are numbers or times */
};

/* A zeroed struct is empty. */
struct sheet {
    enum dialect dialect;
    char separator;
    size_t width;      /* the cells that a row must have */
    size_t first_line; /* after the header */
    char **titles;     /* with the unit from a row of units; empty where there is none */
    size_t column_count;
    const struct sample_row *header; /* NULL if the file has none */
    bool titled;                     /* by the file or by the user */
    int64_t step_ns;                 /* between rows, if the lines before the header say */
    bool has_markers;

    struct sample_row *sample; /* the first lines */
    size_t sample_count;
    const struct sample_row **rows; /* those of them that hold data */
    size_t row_count;
};

bool sheet_find(struct sheet *sheet, struct lines *lines, const struct import_options *options);
void sheet_free(struct sheet *sheet);

/* The interval that a line of turbostat states, or 0. */
int64_t sheet_stated_step_ns(const char *text);

const char *dialect_name(enum dialect dialect);

/* A cell of a sampled row; empty if the row is too short. */
static inline struct cell sheet_cell(const struct sheet *sheet, size_t row, size_t column)
{
    const struct sample_row *entry = sheet->rows[row];
    return column < entry->count ? entry->cells[column] : (struct cell){"", 0};
}
