#include "report/assess/views.h"

bool assessment_write_html(FILE *stream, const struct assessment *assessment)
{
    return assessment_write_json(stream, assessment);
}
