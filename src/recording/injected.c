#include "recording/injected.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/number.h"
#include "recording/samples.h"
#include "region/pool.h"

static bool load_name(struct injected *injected, struct scanner *payload)
{
    uint64_t number = scan_unsigned(payload);
    uint64_t kind = scan_unsigned(payload);
    char text[EVENT_TEXT_MAX + 1];
    scan_text(payload, text, sizeof text);
    if (payload->failed || number > injected->name_count || number >= NAME_KINDS * (NAMES_MAX + 1))
        return false;
    if (number == injected->name_count && !ARRAY_ADD(injected->names, injected->name_count))
        return false;
    struct injected_name *name = &injected->names[number];
    free(name->text);
    *name = (struct injected_name){strdup(text), kind == NAME_OF_GPU};
    return name->text != NULL;
}

bool injected_load(struct injected *injected, size_t series, struct scanner payload)
{
    injected->present = true;
    if (series == INJECTED_KERNELS) {
        int64_t start_ns = scan_time_ns(&payload, 0);
        injected->latest_chunk_ns = greater_ns(injected->latest_chunk_ns, start_ns);
        injected->lateness_ns =
            greater_ns(injected->lateness_ns, injected->latest_chunk_ns - start_ns);
    }
    while (series == INJECTED_NAMES && scan_has_more(&payload))
        if (!load_name(injected, &payload))
            return false;
    while (series == INJECTED_NOTES && scan_has_more(&payload)) {
        char text[EVENT_TEXT_MAX + 1];
        scan_text(&payload, text, sizeof text);
        if (injected->notes.count < 2 * INJECTED_NOTES_MAX)
            notes_add(&injected->notes, "%s", text);
    }
    return !payload.failed;
}

void injected_free(struct injected *injected)
{
    for (size_t i = 0; i < injected->name_count; i++)
        free(injected->names[i].text);
    free(injected->names);
    notes_free(&injected->notes);
}

const char *injected_scan_name(const struct injected *injected, struct scanner *scanner)
{
    uint64_t number = scan_unsigned(scanner);
    scanner->failed |= number >= injected->name_count;
    return scanner->failed ? "" : injected->names[number].text;
}
