// The time that all charts show, and the ways to change it.

const SHORTEST_VIEW = 1e-4;
const LEAST_DRAG_PIXELS = 5;

function roundStep(least) {
  const decade = 10 ** Math.floor(Math.log10(least));
  return [1, 2, 5, 10].map((factor) => factor * decade).find((step) => step >= least);
}

class View {
  constructor(seconds) {
    this.length = Math.max(seconds, SHORTEST_VIEW);
    this.from = 0;
    this.to = this.length;
    this.listeners = [];
  }

  get width() {
    return this.to - this.from;
  }

  // Drawing waits for the next frame, so that a burst of changes costs one.
  show(from, width) {
    const shown = Math.min(Math.max(width, SHORTEST_VIEW), this.length);
    this.from = Math.min(Math.max(from + (width - shown) / 2, 0), this.length - shown);
    this.to = this.from + shown;
    this.frame ??= requestAnimationFrame(() => this.draw());
  }

  draw() {
    this.frame = null;
    for (const listener of this.listeners) listener();
  }

  zoom(factor, share = 0.5) {
    const width = Math.max(this.width * factor, SHORTEST_VIEW);
    this.show(this.from + share * (this.width - width), width);
  }

  pan(share) {
    this.show(this.from + share * this.width, this.width);
  }

  // A time's place, from 0 at the left edge to 1 at the right.
  share(time) {
    return (time - this.from) / this.width;
  }

  label(time, step = this.width / 1000) {
    const [scale, unit] = this.length < 1 ? [1000, "ms"] : [1, "s"];
    const decimals = Math.max(0, -Math.floor(Math.log10(step * scale) + 1e-9));
    return `${(time * scale).toFixed(decimals)} ${unit}`;
  }

  // Round times, in the form that dygraphs takes.
  ticks(pixels) {
    const step = roundStep((this.width * 70) / Math.max(pixels, 200));
    const ticks = [];
    for (let i = Math.ceil(this.from / step); i * step <= this.to; i++)
      ticks.push({ v: i * step, label: this.label(i * step, step) });
    return ticks;
  }
}

// Returns the buttons, and gives `surface` their keys.
function viewButtons(view, surface) {
  const zoomed = () => view.width < view.length;
  const actions = [
    ["Zoom in", "+", ["+", "="], () => view.zoom(0.5), () => true],
    ["Zoom out", "−", ["-"], () => view.zoom(2), zoomed],
    ["Earlier", "←", ["ArrowLeft"], () => view.pan(-0.25), () => view.from > 0],
    ["Later", "→", ["ArrowRight"], () => view.pan(0.25), () => view.share(view.length) > 1.0001],
    ["Reset", "Reset", ["0"], () => view.show(0, view.length), zoomed],
  ];
  return actions.map(([name, text, keys, act, useful]) => {
    const node = button(text, act, { title: `${name} (${keys[0]})`, "aria-label": name });
    view.listeners.push(() => node.setAttribute("aria-disabled", !useful()));
    surface.addEventListener("keydown", (event) => {
      const taken = event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select");
      if (taken || !keys.includes(event.key)) return;
      event.preventDefault();
      act();
    });
    return node;
  });
}

// `overlay` lies over the plots in `surface`. `hover` gets the pointer's share of it, or null.
function followPointer(view, surface, overlay, hover) {
  const band = overlay.appendChild(element("div", { class: "band", hidden: "" }));
  const shareOf = (event) => (event.clientX - overlay.getBoundingClientRect().left) / overlay.clientWidth;
  const within = (share) => Math.min(Math.max(share, 0), 1);
  let drag = null;

  function showBand(a, b) {
    band.hidden = a === null;
    band.style.left = `${100 * Math.min(a, b)}%`;
    band.style.width = `${100 * Math.abs(b - a)}%`;
  }

  function leave() {
    drag = null;
    showBand(null);
    hover(null);
  }

  surface.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || shareOf(event) < 0 || event.target.closest("button, .legend")) return;
    drag = { share: shareOf(event), from: view.from, pans: event.shiftKey };
    surface.setPointerCapture(event.pointerId);
  });
  surface.addEventListener("pointermove", (event) => {
    if (!drag && shareOf(event) < 0) return leave();
    const share = within(shareOf(event));
    if (drag?.pans) view.show(drag.from + (drag.share - share) * view.width, view.width);
    showBand(drag && !drag.pans ? drag.share : share, share);
    hover(share);
  });
  surface.addEventListener("pointerup", (event) => {
    if (!drag) return;
    const share = within(shareOf(event));
    const size = Math.abs(share - drag.share);
    if (!drag.pans && size * overlay.clientWidth >= LEAST_DRAG_PIXELS)
      view.show(view.from + Math.min(share, drag.share) * view.width, size * view.width);
    leave();
  });
  surface.addEventListener("pointerleave", leave);
  surface.addEventListener("pointercancel", leave);
  surface.addEventListener("dblclick", () => view.show(0, view.length));
  surface.addEventListener("wheel", (event) => {
    if (event.ctrlKey || event.metaKey) view.zoom(2 ** (event.deltaY / 200), within(shareOf(event)));
    else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) view.pan(event.deltaX / overlay.clientWidth);
    else return;
    event.preventDefault();
  }, { passive: false });
}
