// Lines over time, each a mean in a band from its least to its most.
// Dygraphs treats labels as markup, so it is given nothing but numbers.

const COLOURS = ["#1f63b5", "#d1600f", "#1b8a5a", "#9a4bb5", "#c23352", "#0f8c9e", "#8a7410", "#66707d"];
const colourOf = (number) => COLOURS[number % COLOURS.length];
const AXIS_PIXELS = 56;
const COLUMN_PIXELS = 2;

// Calls `paint` with the start and the end of each run of columns that pass the test.
function eachRun(columns, test, paint) {
  for (let i = 0, first = -1; i <= columns.length; i++) {
    const inside = i < columns.length && test(columns[i]);
    if (inside && first < 0) first = i;
    if (!inside && first >= 0) paint(first, i);
    if (!inside) first = -1;
  }
}

// From 0 to a little above the lines, with ticks at round values.
function valueAxis(least, most, pixels) {
  const [low, high] = [Math.min(least, 0), most > 0 ? 1.08 * most : least < 0 ? 0 : 1];
  const finest = (high - low) * Math.max(20 / pixels, 0.19);
  const step = roundStep(finest);
  const label = prefixed(high < 1e4 ? 1 : high, (value) => rounded(value, 4));
  const ticks = [];
  for (let i = Math.ceil(low / step); i * step <= high; i++)
    ticks.push({ v: i * step, label: i ? label(i * step).trim() : "0" });
  return { valueRange: [low, high], ticker: () => ticks };
}

// A line is {trace, colour, width?}. After cut() it has `columns`, and the `least` and `most` in view.
class Chart {
  constructor(view, lines, { scale = 1, timeAxis = false, decorate = () => {} } = {}) {
    Object.assign(this, { view, lines, scale, timeAxis, decorate });
    this.plot = element("div", {});
    this.node = element("div", { class: "plot" }, this.plot);
  }

  cut() {
    this.pixels = Math.max(this.node.clientWidth - AXIS_PIXELS, COLUMN_PIXELS);
    this.count = Math.floor(this.pixels / COLUMN_PIXELS);
    for (const line of this.lines) {
      line.columns = columnsOf(line.trace, this.view.from, this.view.to, this.count);
      line.least = Math.min(...line.columns.map((column) => column.least));
      line.most = Math.max(...line.columns.map((column) => column.most));
    }
    return this;
  }

  rows() {
    const { view, count, scale } = this;
    const cell = ({ least, mean, most, known }) =>
      known ? [least * scale, mean * scale, most * scale] : [NaN, NaN, NaN];
    return Array.from({ length: count + 1 }, (_, i) => [
      view.from + (view.width * i) / count,
      ...this.lines.map((line) => cell(line.columns[Math.min(i, count - 1)])),
    ]);
  }

  underlay(context, area, graph) {
    const width = area.w / this.count;
    context.save();
    this.decorate(context, area, graph);
    for (const line of this.lines) {
      context.fillStyle = "#fbdcdc";
      eachRun(line.columns, (column) => column.gap, (first, end) =>
        context.fillRect(area.x + first * width, area.y, (end - first) * width, area.h));
    }
    context.restore();
  }

  // Dygraphs' own band slopes between points, which would thin a spike to nothing.
  band({ drawingContext: context, dygraph, plotArea: area, seriesIndex, color }) {
    const width = area.w / this.count;
    context.save();
    context.fillStyle = color;
    const { columns } = this.lines[seriesIndex];
    const y = (value) => dygraph.toDomYCoord(value * this.scale);
    columns.forEach(({ least, most, known }, i) => {
      if (!known) return;
      const [left, right] = [i, i + 1].map((edge) => Math.round(area.x + edge * width));
      context.globalAlpha = 0.2 / this.lines.length;
      context.fillRect(left, y(most), right - left, y(least) - y(most));
      // Its upper edge is darker, down to its neighbours', so that a lone spike stands out.
      const foot = Math.max(least, Math.min(columns[i - 1]?.most ?? most, columns[i + 1]?.most ?? most));
      context.globalAlpha = 0.35;
      context.fillRect(left, y(most), right - left, Math.max(y(foot) - y(most), 1));
    });
    context.restore();
  }

  // The value axis reaches the lines, and `reach` too.
  draw(reach = -Infinity) {
    const { view, lines, scale } = this;
    const most = Math.max(reach, ...lines.map((line) => line.most));
    const least = Math.min(...lines.map((line) => line.least));
    const size = { width: this.node.clientWidth, height: this.node.clientHeight };
    const options = {
      dateWindow: [view.from, view.to],
      axes: {
        x: { drawAxis: this.timeAxis, axisLabelWidth: 70, ticker: () => view.ticks(this.pixels) },
        y: { axisLabelWidth: AXIS_PIXELS - 6, ...valueAxis(least * scale, most * scale, size.height) },
      },
    };
    if (this.graph && this.graph.getArea().w === this.pixels) {
      this.graph.updateOptions({ ...options, file: this.rows() });
      return;
    }
    this.destroy();
    this.plot.removeAttribute("style");
    this.graph = new Dygraph(this.plot, this.rows(), {
      ...options,
      ...size,
      labels: ["time", ...lines.map((_, i) => `line${i}`)],
      colors: lines.map((line) => line.colour),
      series: Object.fromEntries(lines.map(({ width = 1.25 }, i) => [`line${i}`, { strokeWidth: width }])),
      customBars: true,
      stepPlot: true,
      plotter: [(event) => this.band(event), Dygraph.Plotters.linePlotter],
      underlayCallback: (...parts) => this.underlay(...parts),
      interactionModel: {},
      showLabelsOnHighlight: false,
      highlightCircleSize: 0,
      rightGap: 0,
      axisLabelFontSize: 11,
      axisLineColor: "#c5ccd5",
      gridLineColor: "#b4bcc6",
    });
  }

  columnAt(line, share) {
    return line.columns[Math.min(Math.floor(share * this.count), this.count - 1)];
  }

  destroy() {
    this.graph?.destroy();
    this.graph = null;
  }
}
