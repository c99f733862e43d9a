// Making elements. Text only ever becomes a text node, so that a name is never markup.

/** Make an element from "tag.class.class". A key with a dash, or `list`, is an attribute. */
export function el(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  element.append(...present(children));
  for (const [key, value] of Object.entries(properties)) {
    if (value === undefined || value === null) continue;
    if (key === "style") Object.assign(element.style, value);
    else if (key.includes("-") || key === "list") element.setAttribute(key, value);
    else element[key] = value;
  }
  return element;
}

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

export const byId = (id) => document.getElementById(id);

export function button(text, onclick, properties = {}) {
  return el("button", { type: "button", onclick, ...properties }, text);
}

/** `choices` are pairs of a value and its text. */
export function select(choices, chosen, onchoose, properties = {}) {
  const options = choices.map(([value, text]) => el("option", { value }, text));
  const onchange = (event) => onchoose(event.target.value);
  return el("select", { value: chosen, onchange, ...properties }, options);
}

/** A button that asks for files. */
export function filePicker(text, onpick, properties = {}) {
  const input = el("input", { type: "file", hidden: true, multiple: properties.multiple });
  input.onchange = () => {
    const files = [...input.files];
    input.value = "";
    if (files.length) onpick(files);
  };
  return el(
    "span.picker",
    {},
    button(text, () => input.click(), properties),
    input,
  );
}

/**
 * Replace a container's content. The focus, the caret and the scrolling stay, by the elements' ids.
 * Content that takes over an element from the page comes as a function, since that drops them.
 */
export function fill(container, ...children) {
  const focused = container.contains(document.activeElement) ? document.activeElement : null;
  const scrolled = [...container.querySelectorAll(".scrolls[id]")].map((box) => [
    box.id,
    box.scrollLeft,
    box.scrollTop,
  ]);
  const isUnsent = focused?.dataset.sent !== undefined && focused.dataset.sent !== focused.value;
  const { selectionStart = null, selectionEnd } = focused ?? {};
  const send = focused?.onchange;
  if (isUnsent) focused.onchange = null; // Removing the box would send it half typed.
  container.replaceChildren(...present(children.map((x) => (typeof x === "function" ? x() : x))));
  if (isUnsent && focused.isConnected) focused.onchange = send;
  for (const [id, left, top] of scrolled) byId(id)?.scrollTo(left, top);
  const successor = focused?.id && byId(focused.id);
  if (!successor) return;
  if (isUnsent) successor.value = focused.value;
  successor.focus({ preventScroll: true });
  if (selectionStart !== null) successor.setSelectionRange?.(selectionStart, selectionEnd);
}

/** Whether a click has begun. It would be lost if its control were drawn again now. */
export const isPressed = () => document.querySelector("button:active, [type=checkbox]:active");

/** A box whose text is sent with Enter, or when it is left. */
export function textBox(value, onsend, properties = {}) {
  const box = el("input", { type: "text", value, "data-sent": value, ...properties });
  box.onchange = () => {
    if (box.value === box.dataset.sent) return;
    box.dataset.sent = box.value;
    setTimeout(onsend, 0, box.value); // After Tab has moved the focus on.
  };
  box.onblur = () => box.onchange?.();
  box.onkeydown = (event) => {
    if (event.key === "Enter") box.onchange?.();
  };
  return box;
}

export function section(title, ...children) {
  return el("section.card", {}, title && el("h2", {}, title), children);
}

export const percent = (share) => `${(100 * share).toFixed(1)}%`;
