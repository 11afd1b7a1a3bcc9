// Reads the traces that packing.c writes, and cuts them into columns for drawing.

const LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const [AFTER_HOLE, IS_UNKNOWN, HAS_RANGE, HAS_GAP] = [1, 2, 4, 8];

function unpack({ pieces: text, quantum }) {
  let at = 0;
  function unsigned() {
    let number = 0;
    for (let scale = 1, letter = 32; letter >= 32; scale *= 32) {
      letter = LETTERS.indexOf(text[at++]);
      number += (letter % 32) * scale;
    }
    return number;
  }
  const signed = (number) => (number % 2 ? -(number + 1) / 2 : number / 2);
  const pieces = [];
  for (let end = 0, length = 0, mean = 0; at < text.length; ) {
    const head = unsigned();
    const flags = head % 16;
    length += signed((head - flags) / 16);
    end += length + (flags & AFTER_HOLE ? unsigned() : 0);
    if (!(flags & IS_UNKNOWN)) mean += signed(unsigned());
    const scale = flags & IS_UNKNOWN ? NaN : quantum;
    pieces.push({
      start: (end - length) / 1e6,
      end: end / 1e6,
      mean: mean * scale,
      least: (flags & HAS_RANGE ? mean - unsigned() : mean) * scale,
      most: (flags & HAS_RANGE ? mean + unsigned() : mean) * scale,
      gap: Boolean(flags & HAS_GAP),
    });
  }
  return pieces;
}

const piecesOf = (trace) => (trace.unpacked ??= unpack(trace));

// A column's mean is NaN if nothing is known in it. `known` is the share of it that is.
function columnsOf(trace, from, to, count) {
  const width = (to - from) / count;
  const columns = Array.from({ length: count }, () => (
    { mean: 0, known: 0, least: Infinity, most: -Infinity, gap: false }));
  for (const piece of piecesOf(trace)) {
    if (piece.start > to) break;
    if (piece.end < from) continue;
    const start = (piece.start - from) / width;
    const end = Math.max((piece.end - from) / width, start + 1e-6);
    for (let i = Math.max(Math.floor(start), 0); i < Math.min(end, count); i++) {
      const column = columns[i];
      const share = Math.min(end, i + 1) - Math.max(start, i);
      column.gap ||= piece.gap;
      if (Number.isNaN(piece.mean)) continue;
      column.known += share;
      column.mean += share * piece.mean;
      column.least = Math.min(column.least, piece.least);
      column.most = Math.max(column.most, piece.most);
    }
  }
  for (const column of columns) column.mean /= column.known;
  return columns;
}
