/* What the text summary's tables have in common. */
#pragma once

#include "report/summary.h"
#include "report/table.h"

#define FIGURE_COLUMNS 5

void figure_titles(struct table *table, const struct summary *summary);
void figure_cells(struct table *table, const struct summary *summary, const struct figure *figure,
                  double above_idle_joules);

/* Work for each joule, with its unit. */
struct digits efficiency(const struct summary *summary, const struct work *work, double joules);
