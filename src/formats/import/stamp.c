#include "formats/import/stamp.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/array.h"
#include "base/number.h"
#include "base/text.h"

#define MINUTE_NS (60 * SECOND_NS)
#define DAY_SECONDS 86400
#define LATEST_NS 4e18
/* Spreadsheets count days from the end of 1899. */
#define SPREADSHEET_DAYS_TO_1970 25569

struct civil {
    int numbers[3]; /* of the date, as written, without a month that is named */
    int number_count;
    bool year_first;
    bool dotted;
    int named_month;
    bool has_time;
    int hour;
    int minute;
    int64_t second_ns;
    const char *seconds; /* where they stand in the text, if they do */
    const char *after_seconds;
    bool has_zone;
    int zone_minutes;
};

static const char *scan_integer(const char *text, int *value)
{
    const char *start = text;
    for (*value = 0; is_digit(*text) && text - start < 8; text++)
        *value = *value * 10 + (*text - '0');
    return text > start && !is_digit(*text) ? text : NULL;
}

/* Adds what follows a decimal mark. */
static const char *scan_fraction(const char *text, int64_t unit_ns, int64_t *time_ns)
{
    static const int64_t scales[] = {1000000000, 100000000, 10000000, 1000000, 100000,
                                     10000,      1000,      100,      10,      1};
    if ((*text != '.' && *text != ',') || !is_digit(text[1]))
        return text;
    int64_t digits = 0;
    int count = 0;
    for (text++; is_digit(*text) && count < 9; text++, count++)
        digits = digits * 10 + (*text - '0');
    while (is_digit(*text))
        text++;
    int64_t billionths = digits * scales[count];
    *time_ns +=
        unit_ns == SECOND_NS ? billionths : nearest((double)billionths * ns_to_seconds(unit_ns));
    return text;
}

static const char *scan_seconds(const char *text, int64_t *second_ns)
{
    if (!is_digit(*text))
        return NULL;
    int seconds = *text++ - '0';
    if (is_digit(*text))
        seconds = seconds * 10 + (*text++ - '0');
    *second_ns = seconds * SECOND_NS;
    return seconds > 60 ? NULL : scan_fraction(text, SECOND_NS, second_ns);
}

static const char *scan_time(const char *text, struct civil *civil)
{
    civil->has_time = true;
    if (!(text = scan_integer(text, &civil->minute)) || civil->minute > 59)
        return NULL;
    if (*text != ':')
        return text;
    civil->seconds = text + 1;
    return civil->after_seconds = scan_seconds(text + 1, &civil->second_ns);
}

static const char *scan_offset(const char *text, struct civil *civil)
{
    int hours;
    int minutes = 0;
    const char *rest = scan_integer(text + 1, &hours);
    if (rest && rest - text > 3) {
        minutes = hours % 100;
        hours /= 100;
    } else if (rest && *rest == ':') {
        rest = scan_integer(rest + 1, &minutes);
    }
    if (!rest || hours > 14 || minutes > 59)
        return NULL;
    civil->has_zone = true;
    civil->zone_minutes = (*text == '-' ? -1 : 1) * (hours * 60 + minutes);
    return rest;
}

static bool starts(const char *word, size_t length, const char *name)
{
    return length >= 3 && strncasecmp(word, name, length) == 0;
}

static bool take_name(const char *word, size_t length, struct civil *civil)
{
    static const char *const months[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    static const char *const days[] = {"monday", "tuesday",  "wednesday", "thursday",
                                       "friday", "saturday", "sunday"};
    /* Only those that mean one thing the world over. */
    static const struct {
        const char *name;
        int hours;
    } zones[] = {{"Z", 0},    {"UTC", 0},  {"GMT", 0},  {"WET", 0},  {"WEST", 1}, {"CET", 1},
                 {"CEST", 2}, {"EET", 2},  {"EEST", 3}, {"JST", 9},  {"KST", 9},  {"EDT", -4},
                 {"EST", -5}, {"MDT", -6}, {"MST", -7}, {"PDT", -7}, {"PST", -8}};
    for (size_t i = 0; i < ARRAY_LENGTH(months); i++) {
        if (starts(word, length, months[i]))
            return (civil->named_month = (int)i + 1);
        if (i < ARRAY_LENGTH(days) && starts(word, length, days[i]))
            return true;
    }
    for (size_t i = 0; i < ARRAY_LENGTH(zones); i++) {
        if (length == strlen(zones[i].name) && strncasecmp(word, zones[i].name, length) == 0) {
            civil->zone_minutes = 60 * zones[i].hours;
            return (civil->has_zone = true);
        }
    }
    tzset();
    return civil->has_time && (starts(word, length, tzname[0]) || starts(word, length, tzname[1]));
}

static const char *scan_word(const char *text, struct civil *civil)
{
    size_t length = 0;
    while (isalpha((unsigned char)text[length]))
        length++;
    bool morning = length == 2 && strncasecmp(text, "am", 2) == 0;
    if (morning || (length == 2 && strncasecmp(text, "pm", 2) == 0)) {
        civil->hour = civil->hour % 12 + (morning ? 0 : 12);
        return civil->has_time ? text + 2 : NULL;
    }
    bool known =
        (length == 1 && toupper(*text) == 'T') || (length && take_name(text, length, civil));
    return known ? text + length : NULL;
}

static const char *scan_number(const char *text, struct civil *civil)
{
    int number;
    const char *rest = scan_integer(text, &number);
    if (rest && *rest == ':' && !civil->has_time) {
        civil->hour = number;
        return scan_time(rest + 1, civil);
    }
    if (!rest || civil->number_count == 3)
        return NULL;
    if (civil->number_count == 0) {
        civil->year_first = rest - text >= 4;
        civil->dotted = *rest == '.';
    }
    if (civil->number_count == 0 && rest - text == 8) {
        civil->numbers[civil->number_count++] = number / 10000;
        civil->numbers[civil->number_count++] = number / 100 % 100;
        number %= 100;
    }
    civil->numbers[civil->number_count++] = number;
    return rest;
}

static enum stamp_form parse(const char *text, struct civil *civil)
{
    *civil = (struct civil){0};
    while (text && *text) {
        int parts = civil->number_count + (civil->named_month > 0);
        if (is_digit(*text))
            text = scan_number(text, civil);
        else if (civil->has_time && (*text == '+' || (*text == '-' && parts % 3 == 0)))
            text = scan_offset(text, civil);
        else if (strchr(" /-.,_[]", *text) || (unsigned char)*text >= 0x80)
            text++;
        else
            text = scan_word(text, civil);
    }
    int parts = civil->number_count + (civil->named_month > 0);
    if (!text || (parts != 3 && parts != 0))
        return STAMP_NONE;
    if (parts == 0)
        return civil->has_time ? STAMP_TIME_OF_DAY : STAMP_NONE;
    return civil->has_time ? STAMP_DATE_AND_TIME : STAMP_DATE;
}

static bool is_number(const char *text, double *value)
{
    const char *rest = cell_number(text, cell_decimal_mark(text) == ',' ? ',' : '.', value);
    return rest && (!*rest || strcmp(rest, "s") == 0);
}

enum stamp_form stamp_form_of(const char *text)
{
    double value;
    struct civil civil;
    return is_number(text, &value) ? STAMP_NUMBER : parse(text, &civil);
}

static enum date_order order_of(const struct civil *civil, bool *ambiguous)
{
    *ambiguous = false;
    if (civil->number_count != 3 || civil->year_first)
        return DATES_UNKNOWN;
    if (civil->numbers[1] > 12)
        return DATES_MONTH_FIRST;
    if (civil->numbers[0] > 12 || civil->dotted)
        return DATES_DAY_FIRST;
    *ambiguous = civil->numbers[0] != civil->numbers[1];
    return DATES_UNKNOWN;
}

enum date_order stamp_date_order(const char *text, bool *ambiguous)
{
    struct civil civil;
    *ambiguous = false;
    return parse(text, &civil) == STAMP_NONE ? DATES_UNKNOWN : order_of(&civil, ambiguous);
}

static bool refuse(struct stamps *stamps, const char *trouble)
{
    stamps->trouble = trouble;
    return false;
}

/* The minute, as if the zone were UTC. */
static bool minute_of(struct stamps *stamps, const struct civil *civil, time_t *seconds)
{
    const int *numbers = civil->numbers;
    bool ambiguous;
    enum date_order order = order_of(civil, &ambiguous);
    if (ambiguous && !stamps->dates)
        return refuse(stamps,
                      "may have the day or the month first; give --dates dmy or --dates mdy");
    bool day_first = (stamps->dates ? stamps->dates : order) == DATES_DAY_FIRST;
    int last = civil->number_count - 1;
    int year = numbers[civil->year_first ? 0 : last];
    int month = numbers[civil->year_first || day_first];
    int day = numbers[civil->year_first ? last : !day_first && !civil->named_month];
    month = civil->named_month ? civil->named_month : month;
    year += year < 70 ? 2000 : year < 100 ? 1900 : 0;
    struct tm fields = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
    *seconds = timegm(&fields) + (time_t)civil->hour * 3600 + (time_t)civil->minute * 60;
    bool real = fields.tm_mon == month - 1 && fields.tm_mday == day && civil->hour <= 24;
    return (real && year >= 1970 && year < 2096) || refuse(stamps, "is no date from 1970 to 2095");
}

static time_t offset_at(time_t seconds)
{
    struct tm fields;
    return localtime_r(&seconds, &fields) ? fields.tm_gmtoff : 0;
}

/* An hour that the clock shows twice is the first, until the log has passed that. */
static bool from_local(struct stamps *stamps, time_t *seconds)
{
    time_t before = offset_at(*seconds - DAY_SECONDS);
    time_t after = offset_at(*seconds + DAY_SECONDS);
    bool as_before = before == after || offset_at(*seconds - before) == before;
    bool as_after = before != after && offset_at(*seconds - after) == after;
    bool passed = stamps->started && (*seconds - before + 120) * SECOND_NS < stamps->last_ns;
    *seconds -= as_after && (!as_before || passed) ? after : before;
    return as_before || as_after ||
           refuse(stamps, "does not exist in the local time zone, whose clocks went forward then; "
                          "set TZ to the log's zone, such as TZ=UTC");
}

static void remember(struct stamps *stamps, const char *text, const struct civil *civil)
{
    size_t length = civil->seconds ? (size_t)(civil->seconds - text) : 0;
    bool fits = length > 0 && length <= sizeof stamps->before &&
                text_set(stamps->after, sizeof stamps->after, "%s", civil->after_seconds);
    stamps->before_length = fits ? length : 0;
    memcpy(stamps->before, text, stamps->before_length);
}

static bool read_civil(struct stamps *stamps, const char *text, int64_t *time_ns)
{
    struct civil civil;
    enum stamp_form form = parse(text, &civil);
    if (form == STAMP_NONE || (form == STAMP_TIME_OF_DAY && civil.hour > 9999))
        return false;
    if (form == STAMP_TIME_OF_DAY) {
        stamps->minute_ns = (civil.hour * 60 + civil.minute) * MINUTE_NS;
        int64_t behind_ns = stamps->started ? stamps->last_ns - stamps->minute_ns : 0;
        if (behind_ns > 0)
            stamps->minute_ns += (behind_ns + DAY_NS / 2) / DAY_NS * DAY_NS;
    } else {
        time_t seconds;
        if (!minute_of(stamps, &civil, &seconds) ||
            (!civil.has_zone && !from_local(stamps, &seconds)))
            return false;
        stamps->minute_ns = seconds * SECOND_NS - civil.zone_minutes * MINUTE_NS;
    }
    remember(stamps, text, &civil);
    *time_ns = stamps->minute_ns + civil.second_ns;
    return true;
}

static bool read_in_minute(const struct stamps *stamps, struct cell cell, int64_t *time_ns)
{
    size_t length = stamps->before_length;
    if (length == 0 || cell.length < length || memcmp(cell.text, stamps->before, length) != 0)
        return false;
    const char *rest = scan_seconds(cell.text + length, time_ns);
    if (!rest || *rest != *stamps->after || (*rest && strcmp(rest, stamps->after) != 0))
        return false;
    *time_ns += stamps->minute_ns;
    return true;
}

/* In integers, as a double cannot hold Unix time to the nanosecond. */
static bool read_plain(int64_t unit_ns, const char *text, int64_t *time_ns)
{
    uint64_t whole = 0;
    const char *next = text;
    for (; is_digit(*next); next++)
        whole = whole * 10 + (uint64_t)(*next - '0');
    if (next == text || next - text > 19 || unit_ns == 0 || unit_ns == DAY_NS ||
        __builtin_mul_overflow(whole, unit_ns, time_ns) || *time_ns > (int64_t)LATEST_NS)
        return false;
    return !*scan_fraction(next, unit_ns, time_ns);
}

static bool read_number(struct stamps *stamps, const char *text, double value, int64_t *time_ns)
{
    if (stamps->unit_ns == 0) {
        stamps->unit_ns = SECOND_NS;
        while (stamps->unit_ns > 1 && value * (double)stamps->unit_ns >= 1e20)
            stamps->unit_ns /= 1000;
    }
    bool days = stamps->unit_ns == DAY_NS;
    double ns = (value - (days ? SPREADSHEET_DAYS_TO_1970 : 0)) * (double)stamps->unit_ns;
    if (!(fabs(ns) < LATEST_NS))
        return refuse(stamps, "is too large for a time; give its unit, as in --column 1=time:ms");
    if (!read_plain(stamps->unit_ns, text, time_ns))
        *time_ns = nearest(ns);
    if (!days)
        return true;
    *time_ns = nearest(ns / MILLISECOND_NS) * MILLISECOND_NS;
    time_t seconds = *time_ns / SECOND_NS;
    bool exists = from_local(stamps, &seconds);
    *time_ns = seconds * SECOND_NS + *time_ns % SECOND_NS;
    return exists;
}

bool stamps_read(struct stamps *stamps, struct cell cell, int64_t *time_ns)
{
    double value;
    stamps->trouble = NULL;
    if (!read_in_minute(stamps, cell, time_ns) &&
        !read_plain(stamps->unit_ns, cell.text, time_ns)) {
        bool ok = is_number(cell.text, &value) ? read_number(stamps, cell.text, value, time_ns)
                                               : read_civil(stamps, cell.text, time_ns);
        if (!ok)
            return false;
    }
    stamps->started = true;
    stamps->last_ns = *time_ns;
    return true;
}

struct stamp_text stamp_text(int64_t time_ns)
{
    struct stamp_text result;
    struct tm fields;
    time_t seconds = time_ns / SECOND_NS;
    if (time_ns < LEAST_UNIX_NS || !localtime_r(&seconds, &fields))
        text_set(result.text, sizeof result.text, "%g s", ns_to_seconds(time_ns));
    else
        strftime(result.text, sizeof result.text, "%Y-%m-%d %H:%M:%S %z", &fields);
    return result;
}
