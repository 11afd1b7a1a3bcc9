// Energy by function: a flame graph, and a table.

const FLAME_ROW = 20;
const NARROWEST_BOX = 0.0025;
const METHOD_WORDS = { time: "by time", regressed: "regressed", interpolated: "interpolated" };

// The root holds the whole total, so what no function explains keeps its share of the width.
function flameTree() {
  const root = { name: "all", joules: 0, children: [] };
  const boxes = [];
  for (const [caller, number, joules, self, seconds] of data.flame.boxes) {
    const box = { ...data.flame.functions[number], joules, self, seconds, parent: boxes[caller] ?? root, children: [] };
    box.parent.children.push(box);
    boxes.push(box);
  }
  for (const box of [root, ...boxes]) box.children.sort((a, b) => b.joules - a.joules);
  const rest = [["(idle)", data.profiler.idle_joules], ["(unattributed)", data.profiler.unattributed_joules]]
    .filter(([, joules]) => joules > 0).map(([name, joules]) => ({ name, joules, parent: root, children: [] }));
  const sum = (items) => items.reduce((joules, item) => joules + item.joules, 0);
  root.joules = Math.max(sum(root.children), data.profiler.functions_joules) + sum(rest);
  root.children.push(...rest);
  return root;
}

// One hue for each file of code, from red to yellow, and a shade for each name.
function boxColour({ name, module }) {
  if (!module) return "#d9dee4";
  const hash = (text) => [...text].reduce((sum, letter) => (31 * sum + letter.codePointAt(0)) % 1009, 7);
  return `hsl(${8 + hash(module) % 44} 90% ${70 + hash(name) % 12}%)`;
}

function boxLines(box, root) {
  const share = `${rounded(100 * box.joules / root.joules, 3)}% of all`;
  return [
    box.name,
    `${digits(box.joules)} J${estimated ? " (estimated)" : ""}, ${share}` +
      (box.seconds ? `, ${digits(box.seconds)} s on a CPU` : ""),
    box.self > 0 && `${digits(box.self)} J of its own, ${METHOD_WORDS[box.method]}`,
    box.module && `in ${box.module}`,
  ].filter(Boolean);
}

function flameGraph() {
  const root = flameTree();
  const graph = element("div", { class: "flame" });
  const tip = element("div", { class: "tip", role: "tooltip", hidden: "" });
  const reset = button("Show all", () => zoom(root));

  function tell(box, x, y) {
    tip.replaceChildren(...boxLines(box, root).map((line) => element("div", {}, line)));
    tip.hidden = false;
    tip.style.left = `${Math.max(0, Math.min(x + 12, document.documentElement.clientWidth - tip.offsetWidth - 8))}px`;
    tip.style.top = `${y + 16 + tip.offsetHeight > innerHeight ? y - tip.offsetHeight - 12 : y + 16}px`;
  }

  function draw(box, depth, left, width, above) {
    const hide = () => { tip.hidden = true; };
    const byTime = box.method === "time" && box.self > box.joules / 2;
    box.node = button(box.name, () => { zoom(box); box.node.focus({ preventScroll: true }); }, {
      class: [above && "above", byTime && "by-time"].filter(Boolean).join(" "),
      style: `top: ${depth * FLAME_ROW}px; left: ${100 * left}%; width: ${100 * width}%; background-color: ${boxColour(box)}`,
      "aria-label": boxLines(box, root).join("; "),
      mousemove: (event) => tell(box, event.clientX, event.clientY),
      focus: () => tell(box, box.node.getBoundingClientRect().left, box.node.getBoundingClientRect().top + 8),
      mouseleave: hide,
      blur: hide,
    });
    graph.append(box.node);
  }

  // Returns the number of rows that it reaches.
  function drawWithCallees(box, depth, left, whole) {
    draw(box, depth, left, box.joules / whole);
    let rows = depth + 1;
    for (const child of box.children) {
      if (child.joules / whole >= NARROWEST_BOX) rows = Math.max(rows, drawWithCallees(child, depth + 1, left, whole));
      left += child.joules / whole;
    }
    return rows;
  }

  function zoom(box) {
    const callers = [];
    for (let caller = box.parent; caller; caller = caller.parent) callers.unshift(caller);
    graph.replaceChildren();
    callers.forEach((caller, depth) => draw(caller, depth, 0, 1, true));
    graph.style.height = `${FLAME_ROW * drawWithCallees(box, callers.length, 0, box.joules)}px`;
    reset.setAttribute("aria-disabled", box === root);
    tip.hidden = true;
  }

  if (root.joules === 0) return null;
  zoom(root);
  const hatched = data.flame.functions.some(({ method }) => method === "time");
  return [
    element("div", { class: "toolbar" }, reset, element("span", { class: "faint" },
      "Width is energy, and a function's callees hang below it. Click one to zoom.",
      hatched && " Hatched: most of its energy is by time.")),
    graph, tip,
    data.flame.omitted > 0 &&
      remark(`Left out for size: the ${data.flame.omitted} call paths with the least energy, which -f folded lists.`),
  ];
}

function functionsTable() {
  const baseName = (path) => path?.slice(path.lastIndexOf("/") + 1);
  const place = ({ file, line, module }) => [file && baseName(file) + (line ? `:${line}` : ""), baseName(module)]
    .filter(Boolean).join(" in ");
  const own = (key) => (row) => (row.samples > 0 ? row[key] : null);
  return table([
    { title: "function", text: true, value: (row) => row.name },
    { title: "samples", value: (row) => row.samples, show: (row) => String(row.samples) },
    { title: "seconds", value: own("seconds") },
    { title: "joules", value: own("self_joules") },
    { title: "low", value: own("low") },
    { title: "high", value: own("high") },
    { title: "watts", value: own("watts") },
    { title: "inclusive joules", value: (row) => row.inclusive_joules },
    { title: "method", text: true, value: (row) => METHOD_WORDS[row.method] ?? (row.samples > 0 ? "unresolved" : "") },
    { title: "where", text: true, value: place },
  ], data.functions);
}

function functionsSection() {
  const { profiler, functions } = data;
  if (!profiler || profiler.samples === 0) return null;
  const has = (method) => functions.some((row) => row.method === method);
  const idle = profiler.idle_joules == null ? "" : `${digits(profiler.idle_joules)} J idle and `;
  return section("functions", ["Functions", estimated && [" ", warning("ESTIMATED")],
    !data.total.complete && [" ", warning("INCOMPLETE")]],
    flameGraph(), functionsTable(),
    remark(`From ${profiler.samples} samples at ${Math.round(profiler.rate_hertz)} Hz. Seconds and joules are a ` +
      "function's own, and add up over threads; inclusive is with all that it calls. " +
      `With ${idle}${digits(profiler.unattributed_joules)} J unattributed, they make the total. `,
      has("regressed") && "Regressed: worked out from how power follows its samples, if the model of the sensor is right. ",
      has("time") && "By time: its own power could not be told, so it has the mean of what ran around it."));
}
