// Puts the report together.

linkRegions();
const view = data.timeline && new View(data.timeline.seconds);
const version = document.querySelector("meta[name=generator]").content;
document.body.append(
  element("main", {},
    heading(),
    tiles(),
    view ? timelineSection(view) : section("timeline", "Timeline",
      element("p", {}, "There is none, as the recording could not be written or read. The notes say why.")),
    regionsSection(),
    view && profilesSection(view),
    channelsSection(),
    metricsSection(),
    runsSection(),
    marksSection(),
    notesSection()),
  element("footer", {}, `Made by ${version}. Charts by dygraphs, under the MIT licence.`));

if (view) new ResizeObserver(() => view.pan(0)).observe(document.querySelector("header"));
