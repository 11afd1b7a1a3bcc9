// Puts an assessment's page together.

function heading() {
  const facts = [
    { simulated: "No real sensor was read", imported: "From a log", measured: "Measured live" }[data.source],
    `${duration(data.seconds)}${data.load ? ` under ${data.load}` : ""}`,
    data.reference && `against ${data.reference}`,
  ];
  document.title = `${simulated ? "SIMULATED: " : ""}${data.device} · joules assess`;
  return element("header", {}, element("h1", {}, `joules assess: ${data.device}`),
    remark(simulated && [warning("SIMULATED"), " "], facts.filter(Boolean).join(" · ")));
}

function unratedSection() {
  const items = [
    ...data.unrated.map(({ name, reason }) => `${name}: ${reason}`),
    ...data.unavailable.map(({ sensor, reason, fix }) =>
      [`${sensor} cannot be read: ${reason}`, fix && element("div", { class: "faint" }, `Fix: ${fix}`)]),
  ];
  return items.length + data.unrated.leftOut > 0 &&
    section("unrated", "Not rated", bullets(items), leftOut(data.unrated, "channels"));
}

function conditionsSection() {
  const name = { title: "name", text: true, value: (row) => row.name };
  const amount = (value, unit) => (value === null ? UNKNOWN : prefixed(unit === "Hz" ? value : 1)(value) + unit);
  const numbers = ["least", "mean", "most"].map((key) =>
    ({ title: key, value: (row) => row[key], show: (row) => amount(row[key], row.unit) }));
  return data.conditions.length > 0 &&
    section("conditions", "Conditions meanwhile", table([name, ...numbers], data.conditions));
}

const view = drawn.length > 0 && new View(data.timeline.seconds);
showPage(view,
  heading(),
  rankingSection(),
  view && waveSection(view),
  subjects.map(ratingSection),
  unratedSection(),
  conditionsSection(),
  data.notes.length > 0 && section("notes", "Notes", bullets(data.notes), leftOut(data.notes, "notes")));
