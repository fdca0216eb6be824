// Records which elements of a scrolling container have been on the screen, from top to bottom.

const POLL_INTERVAL_MS = 120;
// An element must be in view at this many consecutive polls, so scrolling past it does not count.
const MIN_POLL_COUNT = 3;
const TOLERANCE_PX = 2;

/** Return whether every image in `element` has loaded, and none was replaced by an error. */
const isLoaded = (element) =>
  !element.querySelector(".error") &&
  [...element.querySelectorAll("img")].every((image) => image.complete && image.naturalWidth > 0);

/** Call `onShown(elements)` with the children of `container` that become shown, until it is removed. */
export function trackVisibility(container, onShown) {
  // `ranges` holds the visible [top, bottom] offsets within the element at the latest polls.
  const records = new Map(
    [...container.children].map((element) => [element, { ranges: [], shownHeight: 0 }]),
  );

  function pollVisibility() {
    if (!container.isConnected || records.size === 0) return clearInterval(timer);
    const isCovered =
      document.hidden || container.closest("[inert]") || document.querySelector("dialog[open]");
    const bounds = container.getBoundingClientRect();
    const mainTop = container.closest("main").getBoundingClientRect().top;
    const [viewTop, viewBottom] = [
      Math.max(bounds.top, mainTop, 0),
      Math.min(bounds.bottom, innerHeight),
    ];
    const shownElements = [];
    for (const [element, record] of records) {
      const { top, bottom, height } = element.getBoundingClientRect();
      if (isCovered || bottom <= viewTop || top >= viewBottom || !isLoaded(element)) {
        record.ranges = [];
        continue;
      }
      record.ranges = [...record.ranges, [viewTop - top, viewBottom - top]].slice(-MIN_POLL_COUNT);
      const start = Math.max(...record.ranges.map((range) => range[0]));
      const end = Math.min(...record.ranges.map((range) => range[1]));
      if (record.ranges.length < MIN_POLL_COUNT || start > record.shownHeight + TOLERANCE_PX) {
        continue;
      }
      record.shownHeight = Math.max(record.shownHeight, end);
      if (record.shownHeight + TOLERANCE_PX >= height) {
        records.delete(element);
        shownElements.push(element);
      }
    }
    if (shownElements.length > 0) onShown(shownElements);
  }
  const timer = setInterval(pollVisibility, POLL_INTERVAL_MS);
}
