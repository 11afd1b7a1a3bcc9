// One line at its own resolution, beside what slower sensors would have shown of it.

function profileCard(view, line, profile) {
  const [finest] = line.profiles;
  const chart = new Chart(view, [{ trace: profile.trace, colour: colourOf(0) }], { timeAxis: true });
  const hidden = 100 * (1 - profile.peak / finest.peak);
  const title = profile === finest ? `${duration(profile.seconds, 2)}, as sampled` : `${duration(profile.seconds)} means`;
  const node = element("div", { class: "profile" }, element("h3", {}, title, line.estimated && [" ", warning("ESTIMATED")]),
    element("p", {}, "peak ", element("b", {}, `${digits(profile.peak)} W`),
      profile !== finest && hidden >= 0.05 && element("span", { class: "faint" }, ` ${hidden.toFixed(1)}% lower`)),
    chart.node,
    profile.trace.grain > profile.seconds && remark(`Held as a mean and a band for each ${duration(profile.trace.grain, 4)}.`));
  return { node, chart };
}

const aliases = (channel) => channel.method === "counter" && data.timeline.powers.some((line) =>
  line.name === channel.name && line.profiles[0].seconds < 4 * channel.period_seconds);

function profilesSection(view) {
  const lines = data.timeline.powers.filter((line) => line.profiles.length > 1);
  if (lines.length === 0) return null;
  const grid = element("div", { class: "profiles" });
  let [chosen, cards] = [null, []];

  function choose(number) {
    for (const { chart } of cards) chart.destroy();
    chosen = lines[number];
    cards = chosen.profiles.map((profile) => profileCard(view, chosen, profile));
    grid.replaceChildren(...cards.map((card) => card.node));
    view.pan(0);
  }

  function zoomToPeak() {
    const [{ peak_time: time, trace }] = chosen.profiles;
    const width = Math.max(3 * chosen.profiles.at(-1).seconds, 30 * trace.grain);
    view.show(time - width / 2, width);
  }

  view.listeners.push(() => {
    const most = Math.max(...cards.map(({ chart }) => chart.cut().lines[0].most));
    for (const { chart } of cards) chart.draw(most);
  });
  choose(0);
  const names = lines.map((line) => (data.details.hosts > 1 ? `${hostName(line.host)} ` : "") + line.name);
  return section("profiles", "What a slower sensor would hide",
    element("div", { class: "toolbar" }, chooser("Channel", names, choose), button("Zoom to the peak", zoomToPeak),
      button("Reset", () => view.show(0, view.length))),
    grid,
    remark("The same energy, in watts, averaged over longer times. The charts follow the timeline's zoom. " +
      "Each peak is the highest of the whole recording, among the means whose time was observed in full. ",
      data.channels.some(aliases) && "A counter that is sampled about as often as it updates now and then shows " +
        "two updates in one sample, so a peak of single samples can be up to twice the true one."));
}
