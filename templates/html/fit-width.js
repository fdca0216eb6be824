// Shrinks content that is wider than the screen. If the text would be unreadable, it scrolls.
const MIN_FONT_SIZE_PX = 6.5;

/** Fit each wide table and equation in `root` to the width of its container. */
function fitWide(root = document) {
  const containers = [...root.querySelectorAll(".wide, .line")];
  for (const container of containers) container.style.fontSize = "";
  // Padding and borders shrink less than text does, so this takes several passes.
  for (const _ of [1, 2, 3]) {
    const fontSizes = containers.map((container) => {
      if (container.scrollWidth <= container.clientWidth || container.querySelector("input")) {
        return 0;
      }
      const scale = (container.clientWidth / container.scrollWidth) * 0.99;
      const [containerFontSize, contentFontSize] = [container, container.firstElementChild].map(
        (element) => parseFloat(getComputedStyle(element).fontSize),
      );
      return contentFontSize * scale >= MIN_FONT_SIZE_PX ? containerFontSize * scale : 0;
    });
    for (const [index, container] of containers.entries()) {
      if (fontSizes[index]) container.style.fontSize = `${fontSizes[index]}px`;
    }
  }
  const overflows = containers.map((container) => container.scrollWidth > container.clientWidth);
  containers.forEach((container, index) => {
    container.classList.toggle("scrolls", overflows[index]);
    if (overflows[index]) container.tabIndex = 0;
  });
}

let fittedWidth;
function fitAfterResize() {
  if (fittedWidth !== innerWidth) fitWide();
  fittedWidth = innerWidth;
}
fitAfterResize();
document.fonts.ready.then(() => fitWide());
document.fonts.addEventListener("loadingdone", () => fitWide());
addEventListener("resize", fitAfterResize);
addEventListener("toggle", ({ target }) => fitWide(target), true);
