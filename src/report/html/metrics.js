// Counters and levels, in the units that people know.

const isShare = (metric) => !metric.counted && !metric.unit;
const unitOf = (metric) => (isShare(metric) ? "%" : metric.unit === "C" ? "°C" : metric.unit);

// A GPU has many reasons to throttle, and most never arise.
const isDull = (metric) => metric.name.includes(".throttle.") && metric.max === 0;

function quantity(metric, value) {
  if (value == null) return UNKNOWN;
  if (metric.counted && !metric.unit && value < 1000) return rounded(value, 4);
  if (metric.unit === "Hz" || (metric.counted && !metric.unit)) return prefixed(value)(value) + metric.unit;
  return `${digits(isShare(metric) ? 100 * value : value)} ${unitOf(metric)}`;
}

function correlationText({ correlation: r, correlation_seconds: seconds, no_correlation: reason }) {
  if (r == null) return [`${UNKNOWN} `, element("span", { class: "faint" }, reason ?? "")];
  const size = Math.abs(r);
  const strength = size >= 0.7 ? "strong" : size >= 0.4 ? "moderate" : size >= 0.2 ? "weak" : "none";
  return [`${r < 0 ? "−" : "+"}${size.toFixed(2)} ${strength} `,
    element("span", { class: "faint" }, `over means of ${duration(seconds)}`)];
}

function metricsSection() {
  const rows = data.metrics.filter((metric) => !isDull(metric));
  const column = (title, value) => rows.some((row) => value(row) != null) &&
    { title, value, show: (row) => (value(row) == null ? "" : quantity(row, value(row))) };
  const dull = data.metrics.length - rows.length;
  return data.metrics.length > 0 && section("metrics", "Counters and levels",
    table([
      { title: "name", text: true, value: (row) => onHost(row) },
      { ...field("count or mean", "value"), show: (row) => quantity(row, row.value) },
      column("per second", (row) => row.per_second),
      column("lowest", (row) => row.min),
      column("highest", (row) => row.max),
      { ...field("correlation with power", "correlation"), text: true, show: correlationText },
      { ...field("source"), text: true },
    ], rows),
    remark("Correlation is Pearson's r with the host's total power. What was always 0 or unknown has no chart. ",
      dull > 0 && `Reasons to throttle that never arose, and are not listed: ${dull}.`),
    leftOut(data.metrics));
}
