// The load over time, with each channel's readings and its fitted model laid over it.

const INKS = { readings: colourOf(0), fitted: "#f5bd8a", reference: "#66707d", load: "#e0e4ea" };
const STAGE_BUTTONS_MAX = 32;

const isRated = (channel) => "verdict" in channel;
const isReference = (channel) => channel.name === data.reference;
const reference = data.channels.find(isReference);
// In order of rank, but for the reference, which is only there to judge the others.
const subjects = [...data.channels.filter((channel) => channel !== reference), reference].filter(Boolean);
const drawn = [...subjects, ...data.unrated].filter((channel) => channel.readings);

// Polling stages, and any that a log does not reach, have no readings to show.
const hasReadings = ({ kind, start, end }) => !["warm-up", "polling"].includes(kind) &&
  drawn.length > 0 && start < data.timeline.seconds && end > piecesOf(drawn[0].readings)[0].start;

// Random load comes in several pieces, which a user need not tell apart.
const stages = [];
for (const stage of data.stages.filter(hasReadings)) {
  if (stage.kind === "random" && stages.at(-1)?.kind === "random") stages.at(-1).end = stage.end;
  else stages.push(stage);
}

const stageName = ({ kind, period }) => (period > 0 ? `${kind} ${duration(period)}` : kind);

// Behind the lines. Where several bursts share a pixel, it is as dark as their share of the time.
function loadPainter(view, channel) {
  return (context, area, graph) => {
    const levels = [channel.high_watts, channel.low_watts];
    const [top, foot] = channel.fitted ? levels.map((watts) => graph.toDomYCoord(watts)) : [area.y, area.y + area.h];
    context.save();
    context.fillStyle = INKS.load;
    columnsOf(data.timeline.load, view.from, view.to, Math.round(area.w)).forEach(({ known, mean }, i) => {
      if (!known) return;
      context.globalAlpha = mean;
      context.fillRect(area.x + i, top, 1, foot - top);
      context.globalAlpha = 1;
      context.fillRect(area.x + i, foot, 1, 2);
    });
    context.restore();
  };
}

function waveRow(view, channel) {
  const { load } = data.timeline;
  const lines = [
    channel.fitted && { name: "fitted model", trace: channel.fitted, colour: INKS.fitted, width: 4.5 },
    reference?.readings && channel !== reference &&
      { name: "reference", trace: reference.readings, colour: INKS.reference, width: 1 },
    { name: "readings", trace: channel.readings, colour: INKS.readings, width: 1.75 },
  ].filter(Boolean);
  const grain = Math.max(load?.grain ?? 0, ...lines.map(({ trace }) => trace.grain));
  return chartRow(view, {
    title: [channel.name, marks(channel)],
    unit: "W",
    kind: isRated(channel) && channel !== reference ? "tall" : "",
    lines,
    format: (watts) => `${digits(watts)} W`,
    reach: load && channel.fitted && channel.high_watts,
    key: [
      load && element("li", {}, swatch(INKS.load, "block"), "load high"),
      grain > 0 && element("li", { class: "faint" }, `held as means over up to ${duration(grain)}`),
    ],
  }, load && loadPainter(view, channel));
}

// Few enough cycles to tell apart, and enough to show the slow swing that they may pass for.
function showStage(view, { kind, start, end, period }) {
  const responses = subjects.flatMap((channel) => channel.response);
  const swing = responses.find((response) => response.aliased && Math.abs(response.period_seconds / period - 1) < 1e-6);
  const widths = {
    square: Math.min(Math.max(8 * period, 2.5 * (swing?.alias_period_seconds ?? 0)), 64 * period),
    pulses: 40 * period,
    random: 150 * subjects[0]?.step_seconds,
  };
  view.show(start, Math.min(widths[kind] || Infinity, end - start));
}

// The fastest square wave that the best channel draws well, and that has two cycles or more.
function bestStage() {
  const [{ shortest_period_seconds: shortest, readings, noise_watts: noise, low_watts: low, high_watts: high }] = drawn;
  const steps = stages.find(({ kind }) => kind === "steps");
  // Noise would drown a few updates, and is averaged away in a long view.
  if (steps && noise > (high - low) / 4) return steps;
  const squares = stages.filter(({ kind, start, end, period }) => kind === "square" && end - start > 1.9 * period)
    .sort((a, b) => a.period - b.period);
  const slowerThan = (seconds) => squares.find(({ period }) => period >= Math.max(seconds, 8 * readings.grain));
  return slowerThan(2 * shortest) ?? slowerThan(0.8 * shortest) ?? steps ?? squares.at(-1);
}

// All of the readings, or the time around their largest change if they are too many to tell apart.
function showReadings(view) {
  const pieces = piecesOf(drawn[0].readings).filter((piece) => !Number.isNaN(piece.mean));
  const change = (i) => Math.abs(pieces[i].mean - pieces[i - 1].mean);
  let [first, last] = [0, pieces.length - 1];
  if (pieces.length > 1500) {
    let largest = 1;
    for (let i = 2; i <= last; i++) largest = change(i) > change(largest) ? i : largest;
    [first, last] = [Math.max(largest - 100, 0), Math.min(largest + 200, last)];
  }
  view.show(pieces[first].start, pieces[last].end - pieces[first].start);
}

function stageBar(view) {
  const bar = (...tools) => element("div", { class: "toolbar stages" }, element("span", { class: "faint" }, "Go to"), tools);
  if (stages.length > STAGE_BUTTONS_MAX) {
    const names = stages.map((stage) => `${stageName(stage)}, at ${view.label(stage.start, 0.1)}`);
    return bar(chooser("Stage", ["a stage…", ...names], (i) => i > 0 && showStage(view, stages[i - 1])));
  }
  return stages.length > 0 && bar(stages.map((stage, i) => {
    const repeats = stage.period > 0 && stages[i - 1]?.kind === stage.kind;
    const node = button(repeats ? duration(stage.period) : stageName(stage), () => showStage(view, stage),
      { "aria-label": stageName(stage) });
    view.listeners.push(() => node.setAttribute("aria-pressed",
      view.share(stage.start) < 0.01 && view.share(stage.end) > 0.99));
    return node;
  }));
}

function waveCaption() {
  const { load } = data.timeline;
  const any = (test) => drawn.some(test);
  return remark(
    load ? "The load is known only as high or low, so it is drawn between a channel's fitted levels. "
      : !data.reference && "The load is not known, so there is nothing to lay the readings over: add --phases or --reference. ",
    any(({ way }) => way !== "counter") && "A reading of power is drawn from its update until the next. ",
    any(({ way }) => way === "counter") && "A counter is drawn as the mean power between two updates. ",
    any(({ fitted }) => fitted) && "The model is what the fitted window, lag and filter would have read. ",
    "Where updates crowd, a line is their mean, and its band reaches the lowest and the highest. ",
    element("span", { class: "gap" }, "Red"), " is a gap. Only the time that was judged is drawn.");
}

function waveSection(view) {
  let shown = FIRST_CHARTS;
  const makeRows = (rebuild) => [
    stages.length > 0 && labelRow(view, "Stage", "spans", stages.map((stage) => ({ ...stage, text: stageName(stage) }))),
    ...drawn.slice(0, shown).map((channel) => waveRow(view, channel)),
    moreRow(drawn.length - shown, "channels", () => {
      shown *= 4;
      rebuild();
    }),
  ].filter(Boolean);
  const title = data.timeline.load || reference ? "The load and its readings" : "The readings";
  const { node } = rowsSection(view, title, makeRows, { bar: stageBar(view) });
  node.append(waveCaption(), data.stages.leftOut ? remark(`Left out for size: the labels of ${data.stages.leftOut} stages.`) : "");
  const stage = bestStage();
  if (stage) showStage(view, stage);
  else showReadings(view);
  return node;
}
