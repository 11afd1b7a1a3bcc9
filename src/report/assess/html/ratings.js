// The ranking, and each channel's figures.

const RANKED_KEYS = ["period_seconds", "window_seconds", "tau_seconds", "lag_seconds", "gain", "shortest_region_seconds"];

const simulated = data.source === "simulated";
const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const anchorOf = (channel) => `channel${data.channels.indexOf(channel) + 1}`;

const marks = (channel) => [
  isReference(channel) && [" ", element("span", { class: "tag" }, "reference")],
  !isRated(channel) && [" ", warning("not rated")],
];

// A figure as the text gives it, in two parts: 25.1 ms, and 24.9 to 25.3.
function figureOf(channel, key) {
  const [, value, interval] = /^(.*?)(?: \((.*)\))?$/.exec(channel.texts[key]?.replace(" us", " µs") ?? "");
  return { label: data.labels[key], value, interval, reason: channel.reasons[key] };
}

function figuresOf(channel) {
  const word = (key, value) => ({ label: key, value, reason: channel.reasons[key] });
  const before = {
    window_seconds: word("filter", channel.filter),
    alias_amplitude: word("aliasing", { true: "yes", false: "no" }[channel.aliasing]),
  };
  const pollings = channel.polling.map(({ poll_seconds: seconds, watts, intervals }) => ({
    label: `read every ${duration(seconds)}`,
    value: watts === null ? UNKNOWN : `${digits(watts)} W`,
    interval: intervals.watts?.map(digits).join(" to "),
  }));
  // Unless a shape has both parts, its boxcar adds nothing to its window.
  const both = channel.shape?.tau > 0 && channel.shape.window > 0;
  const keys = Object.keys(data.labels).filter((key) => both || key !== "boxcar_seconds");
  return [...keys.flatMap((key) => [before[key], figureOf(channel, key)]), ...pollings].filter(Boolean);
}

function rankingSection() {
  const ranks = data.channels.filter(({ rank }) => rank).length > 1;
  const figureColumn = (key) => data.channels.some(({ texts }) => key in texts) && {
    title: data.labels[key],
    value: (channel) => channel[key],
    show(channel) {
      const { value, reason } = figureOf(channel, key);
      return element("span", reason ? { title: reason } : {}, value || UNKNOWN);
    },
  };
  const link = (channel) =>
    [ranks && channel.rank && `${channel.rank}. `, element("a", { href: `#${anchorOf(channel)}` }, channel.name), marks(channel)];
  return section("ranking", ranks ? "Ranking" : "Verdict",
    table([
      { title: "channel", text: true, value: ({ name }) => name, show: link },
      ...RANKED_KEYS.map(figureColumn),
    ], data.channels, { below: ({ verdict }) => verdict, restore: "Order of rank" }));
}

function ratingSection(channel) {
  const figures = figuresOf(channel);
  const row = ({ label, value, interval }) => element("tr", {},
    element("td", { class: "text" }, label), element("td", {}, value), element("td", { class: "faint" }, interval));
  const head = element("tr", {}, element("th", { class: "text" }, "figure"), element("th", {}, "value"),
    element("th", {}, "95% interval"));
  const unknown = groupBy(figures.filter(({ reason }) => reason), ({ reason }) => reason).map(([reason, group]) =>
    [element("span", { class: "faint" }, `${sentence(group.map(({ label }) => label).join(" · "))}: `), reason]);
  const part = (kind, title, items) => items.length > 0 && element("div", { class: kind }, element("h3", {}, title), bullets(items));
  return section(anchorOf(channel),
    [channel.name, marks(channel), simulated && [" ", warning("SIMULATED")], " ",
      element("span", { class: "faint" }, `${channel.sensor}, ${channel.way}`)],
    element("div", { class: "rating" },
      element("table", { class: "figures" }, element("thead", {}, head),
        element("tbody", {}, figures.filter(({ value }) => value).map(row))),
      element("div", {}, responsePart(channel), part("notes", "Notes", channel.notes), part("unknown", "Not known", unknown))));
}
