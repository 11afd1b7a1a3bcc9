// The timeline's rows that are not charts: regions, marks and runs.

const REGION_ROWS = 12;

function regionRow(view, { region: place, trace }) {
  const region = data.regions[place];
  const canvas = element("canvas", { height: 1 });
  const indent = `padding-left: ${Math.min(region.depth - 1, 8) * 10}px`;
  const name = element("div", { class: "name", title: pathOf(region), style: indent }, region.name);
  let columns = [];
  return {
    node: element("div", { class: "strip region" }, name, canvas),
    draw() {
      canvas.width = Math.max(canvas.clientWidth, 1);
      columns = columnsOf(trace, view.from, view.to, canvas.width);
      const context = canvas.getContext("2d");
      context.fillStyle = colourOf(place);
      columns.forEach(({ known, mean }, i) => {
        context.globalAlpha = known ? 0.2 + 0.6 * known * mean : 0;
        context.fillRect(i, 0, 1, 1);
      });
    },
    hover(share) {
      const inside = share !== null && columns[Math.floor(share * columns.length)]?.known > 0;
      name.classList.toggle("inside", inside);
    },
  };
}

// Those that last longest, in the tree's order. A parent lasts at least as long as its child.
function chooseRegions(lines, count) {
  const longer = (a, b) => data.regions[b.region].seconds - data.regions[a.region].seconds;
  const inTree = (a, b) => a.region - b.region;
  return [...lines].sort(inTree).sort(longer).slice(0, count).sort(inTree);
}

function spanName({ number }) {
  if (number === 0) return "idle";
  return number > data.details.runs ? `run ${number} (not in the means)` : `run ${number}`;
}

// Behind a chart's lines: the idle time in grey, and a rule at each mark unless they crowd it.
function decorator(view, spans, marks) {
  return (context, area) => {
    const x = (time) => area.x + area.w * Math.min(Math.max(view.share(time), 0), 1);
    context.fillStyle = "#f0f2f5";
    for (const { start, end } of spans.filter((span) => span.number === 0))
      context.fillRect(x(start), area.y, x(end) - x(start), area.h);
    const shown = marks.filter(({ time }) => time >= view.from && time <= view.to);
    context.fillStyle = "#8b95a2";
    for (const { time } of shown.length * 20 < area.w ? shown : []) {
      for (let y = area.y; y < area.y + area.h; y += 6) context.fillRect(Math.round(x(time)), y, 1, 3);
    }
  };
}
