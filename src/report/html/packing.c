/*
 * A number is written five bits to a letter, lowest first, with 32 added if more follow. Signed
 * ones are zigzagged. Times are in microseconds, and values in the trace's quantum. A piece is:
 *
 *     16 * the signed change of its length + flags
 *     the time since the piece before    if AFTER_HOLE
 *     the signed change of its mean      unless UNKNOWN
 *     mean - least, and most - mean      if RANGE
 */
#include "report/html/packing.h"

#include <math.h>
#include <stdlib.h>

#include "base/bytes.h"
#include "base/number.h"

enum {
    AFTER_HOLE = 1,
    UNKNOWN = 2,
    RANGE = 4,
    GAP = 8
};

#define PRESENCE_QUANTUM 0.01
#define DIGITS 5

struct packer {
    char *text; /* NULL only to count */
    size_t size;
    double quantum;
    int64_t end_us;
    int64_t length_us;
    int64_t mean;
};

static void put(struct packer *packer, uint64_t number)
{
    static const char letters[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    do {
        if (packer->text)
            packer->text[packer->size] = letters[number % 32 + (number >= 32 ? 32 : 0)];
        packer->size++;
        number /= 32;
    } while (number > 0);
}

static double quantum_of(const struct trace *trace)
{
    if (trace->presence)
        return PRESENCE_QUANTUM;
    double largest = 0;
    for (size_t i = 0; i < trace->count; i++)
        largest = greater(largest, greater(trace->pieces[i].most, -trace->pieces[i].least));
    int exponent = -100;
    while (exponent < 300 && __builtin_powi(10, exponent) <= largest)
        exponent++;
    return exponent > -100 ? __builtin_powi(10, exponent - DIGITS) : 1;
}

/* A region's value is the share of the piece that it covers. */
static struct piece as_share(struct piece piece)
{
    int64_t length_ns = piece.end_ns - piece.start_ns;
    piece.least = piece.most = length_ns ? (double)piece.known_ns / (double)length_ns : 1;
    return piece;
}

static void put_piece(struct packer *packer, struct piece piece)
{
    int64_t hole_us = piece.start_ns / 1000 - packer->end_us;
    int64_t length_us = piece.end_ns / 1000 - piece.start_ns / 1000;
    bool known = piece.least <= piece.most;
    int64_t least = known ? nearest(piece.least / packer->quantum) : 0;
    int64_t most = known ? nearest(piece.most / packer->quantum) : 0;
    put(packer, 16 * zigzag(length_us - packer->length_us) + (hole_us ? AFTER_HOLE : 0) +
                    (known ? 0 : UNKNOWN) + (least < most ? RANGE : 0) + (piece.gap ? GAP : 0));
    if (hole_us)
        put(packer, (uint64_t)hole_us);
    packer->end_us += hole_us + length_us;
    packer->length_us = length_us;
    if (!known)
        return;
    double exact = clamp(piece.integral / (double)piece.known_ns, piece.least, piece.most);
    int64_t mean = least < most ? nearest(exact / packer->quantum) : least;
    put(packer, zigzag(mean - packer->mean));
    packer->mean = mean;
    if (least < most) {
        put(packer, (uint64_t)(mean - least));
        put(packer, (uint64_t)(most - mean));
    }
}

static void put_trace(struct packer *packer, const struct trace *trace)
{
    packer->quantum = quantum_of(trace);
    for (size_t i = 0; i < trace->count; i++)
        put_piece(packer, trace->presence ? as_share(trace->pieces[i]) : trace->pieces[i]);
}

size_t packed_size(const struct trace *trace)
{
    struct packer packer = {0};
    put_trace(&packer, trace);
    return packer.size;
}

json_t *pack_trace(const struct trace *trace)
{
    struct packer packer = {malloc(packed_size(trace) + 1)};
    if (!packer.text)
        return NULL;
    put_trace(&packer, trace);
    json_t *object = json_pack("{sf sf ss%}", "quantum", packer.quantum, "grain",
                               (double)trace->grain_ns / 1e9, "pieces", packer.text, packer.size);
    free(packer.text);
    return object;
}
