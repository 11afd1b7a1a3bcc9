/* An assessment as one page: its JSON, and what the scripts in html/ need besides. */
#include "report/assess/html_traces.h"
#include "report/assess/views.h"
#include "report/html/excerpt.h"
#include "report/html/page.h"

/* The page stays under 3 MB, of which its scripts take 0.2 MB. */
#define FIGURE_BYTES 600000
#define TRACE_BYTES 2100000
/* A log's phases can hold any number of square waves. */
#define RESPONSES_MAX 100

/* Each trait's key in the JSON, and its label. */
static bool add_labels(json_t *data)
{
    json_t *labels = json_object();
    bool ok = json_object_set_new(data, "labels", labels) == 0;
    for (enum trait trait = 0; ok && trait < TRAIT_COUNT; trait++)
        ok = json_object_set_new(labels, trait_names[trait].key,
                                 json_string(trait_names[trait].label)) == 0;
    return ok;
}

/* In the words of the text, so that both round alike. */
static bool add_texts(json_t *channel, const struct rating *rating)
{
    json_t *texts = json_object();
    bool ok = json_object_set_new(channel, "texts", texts) == 0;
    for (enum trait trait = 0; ok && trait < TRAIT_COUNT; trait++) {
        struct estimate estimate = rating->traits[trait];
        const struct trait_name *name = &trait_names[trait];
        if (isfinite(estimate.value) || isfinite(estimate.high))
            ok = json_object_set_new(texts, name->key,
                                     json_string(estimate_text(estimate, name->measure).text)) == 0;
    }
    return ok;
}

/* Leaves out a shape that has no bound. */
static bool set_shape(json_t *channel, const char *key, const struct shape *shape, double extra)
{
    const double *terms = shape->terms;
    return !isfinite(terms[LAG] + terms[WINDOW] + terms[TAU]) ||
           json_object_set_new(channel, key,
                               json_pack("{sf sf sf}", "lag", terms[LAG], "window",
                                         terms[WINDOW] + extra, "tau", terms[TAU])) == 0;
}

/* A counter's steps that span several updates widen its window. */
static bool add_shapes(json_t *channel, const struct rating *rating)
{
    const struct fit *fit = &rating->fit;
    double extra = 0;
    for (size_t i = 0; i < rating->updates.count; i++)
        extra += rating->updates.items[i].extra / (double)rating->updates.count;
    return !fit->follows || (set_shape(channel, "shape", &fit->shape, extra) &&
                             set_shape(channel, "shortest_shape", &fit->shortest, extra) &&
                             set_shape(channel, "longest_shape", &fit->longest, extra));
}

static bool add_details(json_t *channel, const struct rating *rating)
{
    return add_texts(channel, rating) && add_shapes(channel, rating) &&
           excerpt_cut(json_object_get(channel, "response"), RESPONSES_MAX) &&
           (!isfinite(rating->updates.step) ||
            json_object_set_new(channel, "step_seconds", json_real(rating->updates.step)) == 0);
}

/* Like the text, the page names only the sensors that are there and could not be read. */
static void keep_unreadable(json_t *list, const struct survey *survey)
{
    for (size_t i = survey->unavailable_count; i-- > 0;) {
        const struct unavailable *entry = &survey->unavailable[i];
        if (entry->component == COMPONENT_NONE || entry->absent || entry->covered)
            json_array_remove(list, i);
    }
}

bool assessment_write_html(FILE *stream, const struct assessment *assessment)
{
    json_t *data = assessment_document(assessment);
    bool ok = data && add_labels(data) &&
              json_object_set_new(data, "stages", html_stages(assessment->survey)) == 0;
    for (size_t i = 0; ok && i < assessment->rated_count; i++)
        ok = add_details(json_array_get(json_object_get(data, "channels"), i),
                         &assessment->ratings[i]);
    keep_unreadable(json_object_get(data, "unavailable"), assessment->survey);
    ok = ok && excerpt_fit(data, FIGURE_BYTES) &&
         html_add_timeline(data, assessment, TRACE_BYTES) &&
         page_write(stream, assess_style, assess_script, data);
    json_decref(data);
    return ok;
}
