#include "formats/import/words.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/array.h"
#include "base/text.h"
#include "formats/import/cells.h"

#define TIME_UNITS "ns us ms s sec min"
#define HOW_IT_WAS_READ                                                                            \
    "power pwr p energy draw value reading instant instantaneous inst average avg mean smoothed "  \
    "raw current active real total sum all cumulative counter delta consumption consumed usage "   \
    "w mw kw uw watt watts j mj uj kj joule joules wh kwh"

static bool list_has(const char *list, const char *word, size_t length)
{
    for (size_t size; *list; list += size + (list[size] == ' ')) {
        size = strcspn(list, " ");
        if (size == length && strncasecmp(list, word, length) == 0)
            return true;
    }
    return false;
}

static bool is_letter(char letter)
{
    return isalpha((unsigned char)letter) || (unsigned char)letter >= 0x80;
}

static bool starts_word(const char *next)
{
    if (is_digit(*next))
        return !is_digit(next[-1]);
    return !is_letter(next[-1]) ||
           (isupper((unsigned char)*next) && islower((unsigned char)next[1]) &&
            (islower((unsigned char)next[-1]) || islower((unsigned char)next[2])) &&
            (*next != 'W' || next[1] != 'h'));
}

struct words words_of(const char *title)
{
    struct words words = {""};
    size_t used = 0;
    for (const char *next = title; *next && used + 4 < sizeof words.text; next++) {
        if (!is_letter(*next) && !is_digit(*next))
            continue;
        if (next == title || starts_word(next))
            words.text[used++] = ' ';
        words.text[used++] = (char)tolower((unsigned char)*next);
    }
    words.text[used] = ' ';
    return words;
}

static size_t count_in(const struct words *words, const char *list, bool listed)
{
    size_t count = 0;
    for (const char *word = words->text + 1; *word; word += strcspn(word, " ") + 1)
        count += list_has(list, word, strcspn(word, " ")) == listed;
    return count;
}

bool words_have(const struct words *words, const char *list)
{
    return count_in(words, list, true) > 0;
}

bool words_are(const struct words *words, const char *list)
{
    return words->text[1] && count_in(words, list, false) == 0;
}

bool words_deny_power(const struct words *words)
{
    return words_have(words,
                      "limit limits cap capping max maximum minimum peak tdp budget floor "
                      "threshold factor apparent reactive smoothing range rated target "
                      "setpoint std stddev stdev error low high per management reasons psyspl") ||
           strstr(words->text, " pl 1 ") || strstr(words->text, " pl 2 ") ||
           strstr(words->text, " pl 4 ") ||
           (words_have(words, "min") && !strstr(words->text, "1 min ") &&
            !strstr(words->text, "5 min "));
}

enum component words_component(const struct words *words, bool *part)
{
    static const struct {
        const char *list;
        enum component component;
    } table[] = {
        {"module", COMPONENT_MODULE},
        {"gpu gpus card nvml nvidia rocm amdgpu", COMPONENT_GPU},
        {"fpga", COMPONENT_FPGA},
        {"accel accelerator", COMPONENT_ACCEL},
        {"dram ram mem memory dimm", COMPONENT_DRAM},
        {"psys platform", COMPONENT_PLATFORM},
        {"cpu cpus pkg package socket skt processor proc rapl core cores cor uncore pp gfx ia gt",
         COMPONENT_CPU},
        {"meter wattmeter wattmetre wall pdu outlet", COMPONENT_METER},
        {"node bmc ipmi dcmi redfish sys system host server total", COMPONENT_NODE},
    };
    size_t row = 0;
    while (row < ARRAY_LENGTH(table) && !words_have(words, table[row].list))
        row++;
    enum component component = row < ARRAY_LENGTH(table) ? table[row].component : COMPONENT_METER;
    /* RAPL's "gpu" is the one inside the package. */
    if (strstr(words->text, " power energy gpu "))
        component = COMPONENT_CPU;
    /* A Jetson's other rails are fed by this one. */
    if (strstr(words->text, " vdd in ") || strstr(words->text, " pom 5 v in "))
        component = COMPONENT_MODULE;
    *part = (component == COMPONENT_CPU &&
             words_have(words, "core cores cor uncore pp gfx gpu ia gt")) ||
            (component == COMPONENT_GPU && words_have(words, "mem memory vram hbm core"));
    return component;
}

void words_append_device(const struct words *words, bool numbers_only, char *device, size_t size)
{
    for (const char *word = words->text + 1; *word;) {
        size_t length = strcspn(word, " ");
        const char *next = word + length + 1;
        bool number = is_digit(*word);
        if (number && *next && list_has(TIME_UNITS, next, strcspn(next, " ")))
            next += strcspn(next, " ") + 1;
        else if (length == 1 && !number && word - words->text > 6 &&
                 text_after(word - 7, " phase "))
            text_append(device, size, "%d ", *word - 'a' + 1);
        else if (number || (!numbers_only && !list_has(HOW_IT_WAS_READ, word, length)))
            text_append(device, size, "%.*s ", (int)length, word);
        word = next;
    }
}

struct unit unit_named(const char *text, size_t length)
{
    static const struct {
        const char *list;
        struct unit unit;
    } table[] = {
        {"W watt watts", {QUANTITY_POWER, 1}},
        {"mW milliwatt milliwatts", {QUANTITY_POWER, 1e-3}},
        {"uW µW μW \xb5W microwatt microwatts", {QUANTITY_POWER, 1e-6}},
        {"kW kilowatt kilowatts", {QUANTITY_POWER, 1e3}},
        {"J Ws joule joules", {QUANTITY_ENERGY, 1}},
        {"mJ millijoule millijoules", {QUANTITY_ENERGY, 1e-3}},
        {"uJ µJ μJ \xb5J microjoule microjoules", {QUANTITY_ENERGY, 1e-6}},
        {"kJ kilojoule kilojoules", {QUANTITY_ENERGY, 1e3}},
        {"mWh", {QUANTITY_ENERGY, 3.6}},
        {"Wh", {QUANTITY_ENERGY, 3600}},
        {"kWh", {QUANTITY_ENERGY, 3.6e6}},
        {"s sec secs second seconds", {QUANTITY_TIME, 1}},
        {"ms msec millis milliseconds", {QUANTITY_TIME, 1e-3}},
        {"us µs μs \xb5s usec micros microseconds", {QUANTITY_TIME, 1e-6}},
        {"ns nsec nanos nanoseconds", {QUANTITY_TIME, 1e-9}},
        {"min minutes", {QUANTITY_TIME, 60}},
        {"h hours", {QUANTITY_TIME, 3600}},
        {"days", {QUANTITY_TIME, 86400}},
        {"% V mV A mA VA var Hz kHz MHz GHz C °C MiB MB GiB GB RPM", {QUANTITY_OTHER, 1}},
    };
    /* Mega, or milli in a header of capitals? */
    if (length >= 2 && text[0] == 'M' && (text[1] == 'W' || text[1] == 'J'))
        return (struct unit){0};
    for (size_t i = 0; i < ARRAY_LENGTH(table); i++) {
        if (list_has(table[i].list, text, length))
            return table[i].unit;
    }
    return (struct unit){0};
}

struct unit unit_in_title(const char *title, size_t *name_length)
{
    size_t end = *name_length = strlen(title);
    while (end > 0 && strchr(" ])", title[end - 1]))
        end--;
    size_t start = end;
    while (start > 0 && (is_letter(title[start - 1]) || title[start - 1] == '%'))
        start--;
    struct unit unit = unit_named(title + start, end - start);
    size_t before = start;
    while (before > 0 && strchr(" [(_/-.,", title[before - 1]))
        before--;
    /* power_1s has a window, J/s and flop/W are ratios, and phase A is no current. */
    if (start > 0 && is_digit(title[start - 1]))
        unit = (struct unit){0};
    else if (start > 0 && title[start - 1] == '/' && strpbrk(title, "[("))
        return (struct unit){QUANTITY_OTHER, 1};
    if (unit.quantity && before > 0)
        *name_length = before;
    if (unit.quantity == QUANTITY_POWER || unit.quantity == QUANTITY_ENERGY)
        return unit;
    struct words words = words_of(title);
    for (const char *word = words.text + 1; *word; word += strcspn(word, " ") + 1) {
        size_t length = strcspn(word, " ");
        struct unit inner = unit_named(word, length);
        bool clear = length > 2 || word[0] == 'w' || word[0] == 'k';
        if (!clear || (inner.quantity != QUANTITY_POWER && inner.quantity != QUANTITY_ENERGY))
            continue;
        *name_length = strlen(title);
        if (words_have(&words, "hour hours") && inner.quantity == QUANTITY_POWER)
            return (struct unit){QUANTITY_ENERGY, 3600 * inner.scale};
        return inner;
    }
    return unit;
}
