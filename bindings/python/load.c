/* Replays a recording into its summary, and two tables of doubles, row by row. */
#include "python/values.h"

#include "base/bytes.h"
#include "report/functions.h"
#include "report/replay.h"

struct tables {
    const struct summary *summary;
    struct bytes steps;
    struct bytes visits;
};

static void on_step(void *context, size_t channel, const struct step *step, struct bytes *output)
{
    const struct tables *tables = context;
    double row[] = {(double)(tables->summary->channel_count + channel),
                    (double)step->span,
                    step->start_seconds,
                    step->end_seconds,
                    step->joules,
                    step->watts,
                    step->complete};
    bytes_put(output, row, sizeof row);
}

static void on_batch(void *context, size_t channel, const struct bytes *output)
{
    (void)channel;
    bytes_put(&((struct tables *)context)->steps, output->data, output->size);
}

static void on_visit(void *context, const struct visit *visit)
{
    struct tables *tables = context;
    /* The host is told by the number that its first channel is about to get. */
    double row[] = {(double)visit->region->number,
                    (double)tables->summary->channel_count,
                    (double)visit->run,
                    visit->process,
                    visit->thread,
                    visit->start_seconds,
                    visit->end_seconds,
                    visit->finished};
    bytes_put(&tables->visits, row, sizeof row);
}

/* The number of each region, in the summary's order. */
static PyObject *region_numbers(const struct summary *summary)
{
    PyObject *numbers = PyList_New((Py_ssize_t)summary->tree.region_count);
    const struct region *region = &summary->tree.root;
    for (Py_ssize_t i = 0; numbers && (region = region_next(region)); i++) {
        PyObject *number = PyLong_FromSize_t(region->number);
        if (!number || PyList_SetItem(numbers, i, number) != 0)
            Py_CLEAR(numbers);
    }
    return numbers;
}

static PyObject *bytes_of(const struct bytes *bytes)
{
    if (bytes->failed)
        return PyErr_NoMemory();
    return PyBytes_FromStringAndSize((const char *)bytes->data, (Py_ssize_t)bytes->size);
}

static PyObject *load(PyObject *module, PyObject *arguments)
{
    (void)module;
    const char *path;
    if (!PyArg_ParseTuple(arguments, "y", &path))
        return NULL;
    struct recording recording = {0};
    struct summary summary = {0};
    struct functions functions = {0};
    struct tables tables = {&summary};
    struct inquiry inquiry = {
        {.on_step = on_step, .on_batch = on_batch, .on_visit = on_visit, .context = &tables}};
    struct error error;
    PyThreadState *thread = PyEval_SaveThread();
    bool ok = recording_open(&recording, path, &error) &&
              replay_recording(&recording, &summary, &inquiry, &error) &&
              functions_replay(&functions, &recording, 0, &summary, &error);
    if (ok)
        summary_finish(&summary);
    recording_close(&recording);
    PyEval_RestoreThread(thread);
    PyObject *result =
        ok ? Py_BuildValue("NNNN", values_of_summary(&summary), bytes_of(&tables.steps),
                           bytes_of(&tables.visits), region_numbers(&summary))
           : raise_error(&error);
    summary_free(&summary);
    functions_free(&functions);
    free(tables.steps.data);
    free(tables.visits.data);
    return result;
}

bool add_load(PyObject *module)
{
    static PyMethodDef functions[] = {{"load", load, METH_VARARGS}, {NULL}};
    return PyModule_AddFunctions(module, functions) == 0;
}
