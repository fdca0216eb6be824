// DOM helpers. Views build detached elements, and `patchElement` merges them into the page,
// preserving focus, selection and scroll position.

/** Return the first element that matches `selector`, or null. */
export const $ = (selector) => document.querySelector(selector);

const LIVE_PROPERTIES = ["value", "checked"];
const attributesByElement = new WeakMap();
const markupByElement = new WeakMap();
const flattenChildren = (children) =>
  children.flat(Infinity).filter((child) => child || child === 0);

function applyAttributes(element, attributes) {
  const oldAttributes = attributesByElement.get(element) ?? {};
  for (const name of Object.keys({ ...oldAttributes, ...attributes })) {
    const value = attributes[name];
    if (name.startsWith("on")) {
      element[name] = value ?? null;
    } else if (LIVE_PROPERTIES.includes(name) && element.matches("input, textarea, select")) {
      const newValue = name === "value" ? String(value ?? "") : Boolean(value);
      if (element[name] !== newValue) element[name] = newValue;
    } else if (value === oldAttributes[name]) {
    } else if (value === false || value == null) {
      element.removeAttribute(name);
    } else {
      element.setAttribute(name, value === true ? "" : value);
    }
  }
  attributesByElement.set(element, attributes);
}

/** Return a new element. String children become text nodes, and are never parsed as HTML. */
export function createElement(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  element.append(...flattenChildren(children));
  applyAttributes(element, attributes);
  return element;
}

/** Return an element with the server's `markup`, which comes from templates that escape all text. */
export function createElementFromHtml(tag, markup, attributes = {}) {
  const element = createElement(tag, attributes);
  element.innerHTML = markup;
  markupByElement.set(element, markup);
  return element;
}

const getNodeKey = (node) =>
  `${node.nodeName} ${node.id ?? ""} ${node.dataset?.key ?? ""} ${node.nodeName === "INPUT" ? node.type : ""}`;

function patchChildren(parent, newNodes) {
  const unusedNodes = new Map();
  for (const node of parent.childNodes) {
    const key = getNodeKey(node);
    if (!unusedNodes.has(key)) unusedNodes.set(key, []);
    unusedNodes.get(key).push(node);
  }
  const nodes = newNodes.map((node) => {
    const oldNode = unusedNodes.get(getNodeKey(node))?.shift();
    if (!oldNode || markupByElement.get(oldNode) !== markupByElement.get(node)) {
      oldNode?.remove();
      return node;
    }
    if (oldNode.nodeType === Node.TEXT_NODE) {
      if (oldNode.data !== node.data) oldNode.data = node.data;
    } else if (!markupByElement.has(node)) {
      patchChildren(oldNode, [...node.childNodes]);
      applyAttributes(oldNode, attributesByElement.get(node));
    }
    return oldNode;
  });
  for (const node of [...unusedNodes.values()].flat()) node.remove();
  for (const [index, node] of nodes.entries()) {
    const currentNode = parent.childNodes[index] ?? null;
    if (currentNode !== node) parent.insertBefore(node, currentNode);
  }
}

/** Focus `element`, or the first enabled control in it. A text field gets the caret at its end. */
export function focusControl(element) {
  const selector =
    ":is(input, textarea, select, button, summary, a[href], [tabindex]):not(:disabled)";
  const control = element?.matches(selector) ? element : element?.querySelector(selector);
  control?.focus({ preventScroll: true });
  if (control?.matches("textarea, [type=text]")) {
    control.setSelectionRange(control.value.length, control.value.length);
  }
}

/** Focus the element with `id` if no control has the focus, as after a focused one is removed. */
export function recoverFocus(id) {
  if (document.activeElement === document.body) focusControl(document.getElementById(id));
}

/** Update the children of `parent` in place to match `children`, reusing nodes with equal keys. */
export function patchElement(parent, ...children) {
  const focused = document.activeElement;
  const nextFocusId = parent.contains(focused) && focused.dataset.nextFocus;
  patchChildren(
    parent,
    flattenChildren(children).map((child) => (child instanceof Node ? child : new Text(child))),
  );
  if (focused !== document.activeElement && focused?.isConnected) {
    focused.focus({ preventScroll: true });
  }
  // If the focused button was removed or disabled, focus the element that `data-next-focus` names.
  // A button that is reused for another action has a different `data-next-focus`.
  const isUnavailable = () =>
    !focused.isConnected || focused.disabled || focused.dataset.nextFocus !== nextFocusId;
  if (nextFocusId && isUnavailable()) focusControl(document.getElementById(nextFocusId));
}

const DOUBLE_CLICK_MS = 700;

/** Keep the second click of a double click off a button that has moved under the pointer. */
export function installDoubleClickGuard() {
  let lastClick = {};
  addEventListener(
    "click",
    (event) => {
      if (!event.isTrusted || !event.detail) return;
      const { clientX: x, clientY: y, timeStamp: time } = event;
      const isRepeat =
        lastClick.button &&
        time - lastClick.time < DOUBLE_CLICK_MS &&
        Math.hypot(x - lastClick.x, y - lastClick.y) < 5;
      const button = event.target.closest("button");
      lastClick = { x, y, time, button: isRepeat ? lastClick.button : button };
      if (!isRepeat || (button === lastClick.button && !("once" in button.dataset))) return;
      event.preventDefault();
      event.stopPropagation();
      if ("repeats" in lastClick.button.dataset && lastClick.button.isConnected) {
        lastClick.button.click();
      }
    },
    true,
  );
}

/** Return `count` followed by `noun`, pluralized unless `count` is 1. */
export const formatCount = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Return a modal dialog with a title and a Close button. The renderer opens it. */
export function renderDialog({ id, title, closeLabel = "Close", onclose }, ...children) {
  return createElement(
    "dialog",
    { id, "aria-labelledby": `${id}-title`, "data-modal": true, onclose },
    createElement(
      "form",
      { method: "dialog" },
      createElement("h2", { id: `${id}-title` }, title),
      createElement("button", {}, closeLabel),
    ),
    children,
  );
}

/** Return a heading and a grid of cards for each `group` in `choices`. */
export function renderCardGroups(choices, renderCard) {
  return [...new Set(choices.map(({ group }) => group))].map((name) =>
    createElement(
      "div",
      { "data-key": name },
      createElement("h3", {}, name),
      createElement(
        "div",
        { class: "cards" },
        choices.filter(({ group }) => group === name).map(renderCard),
      ),
    ),
  );
}
