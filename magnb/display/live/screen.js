// Draws the pieces of HTML that the kernel sends, and sends back the forms that a person submits.

function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

// Change `old` in place until it is like `next`, so that focus, scroll and typing survive.
function morph(old, next) {
  const kept = [...old.childNodes];
  const wanted = [...next.childNodes];
  wanted.forEach((node, index) => {
    const current = kept[index];
    if (!current) old.append(node);
    else if (!isSame(current, node)) current.replaceWith(node);
    else if (node.nodeType === Node.ELEMENT_NODE) morphElement(current, node);
    else if (current.data !== node.data) current.data = node.data;
  });
  kept.slice(wanted.length).forEach((node) => node.remove());
}

function isSame(a, b) {
  return a.nodeName === b.nodeName && a.dataset?.key === b.dataset?.key;
}

function morphElement(old, next) {
  const value = old.dataset.value;
  for (const name of new Set([...old.getAttributeNames(), ...next.getAttributeNames()])) {
    const text = next.getAttribute(name);
    if (text === old.getAttribute(name)) continue;
    if (text === null) old.removeAttribute(name);
    else old.setAttribute(name, text);
  }
  morph(old, next);
  if (value !== old.dataset.value && !old.matches(":active")) old.value = old.dataset.value;
}

// Folds move as parts arrive above them, so each is known by its title and not by its place.
function folds(element) {
  const found = new Map();
  for (const fold of element.querySelectorAll("details")) {
    const summary = fold.firstElementChild;
    let title = (summary.querySelector("code") ?? summary).textContent.slice(0, 40);
    while (found.has(title)) title += "+";
    found.set(title, fold);
  }
  return found;
}

function redraw(piece, html) {
  const wasOpen = new Map([...folds(piece)].map(([title, fold]) => [title, fold.open]));
  morph(piece, parse(html));
  folds(piece).forEach((fold, title) => (fold.open = wasOpen.get(title) ?? fold.open));
}

// Bring a new question into view, unless the person is busy typing somewhere else.
function attend(field) {
  const active = document.activeElement;
  if (active?.isContentEditable && active.textContent.trim()) return;
  if (active?.matches("textarea, input[type=text]") && active.value) return;
  field.focus({ preventScroll: true });
  field.form.scrollIntoView({ block: "nearest" });
}

function render({ model, el }) {
  let frame = null;
  let asking = null;
  const pieces = new Map();
  const send = (action, fields = {}) => model.send({ action, fields });

  function draw(list) {
    for (const [slot, key, html] of list) {
      const name = `${slot} ${key}`;
      let piece = pieces.get(name);
      if (!html) {
        piece?.remove();
        pieces.delete(name);
      } else if (piece) {
        redraw(piece, html);
      } else {
        pieces.set(name, (piece = document.createElement("div")));
        piece.append(parse(html));
        el.querySelector(`[data-slot="${slot}"]`).append(piece);
      }
    }
    const field = pieces.get("question 0")?.querySelector("[data-attend]");
    if (field && field !== asking) attend(field);
    asking = field;
  }

  function drawSnapshot() {
    const snapshot = model.get("snapshot");
    if (snapshot.frame !== frame) {
      el.innerHTML = frame = snapshot.frame;
      pieces.clear();
    }
    draw(snapshot.pieces);
  }

  el.addEventListener("click", (event) => {
    // The second half of a double click must not approve the next question, unread.
    if (event.detail > 1 && event.target.closest(".mg-box button")) event.preventDefault();
  });
  el.addEventListener("submit", (event) => {
    event.preventDefault();
    send(event.submitter.value, Object.fromEntries(new FormData(event.target)));
    event.target.querySelectorAll("[data-clear]").forEach((field) => (field.value = ""));
  });
  el.addEventListener("input", ({ target }) => {
    if (target.dataset.action) send(target.dataset.action, { [target.name]: target.value });
  });
  el.addEventListener("keydown", (event) => {
    const { target, key, shiftKey, isComposing } = event;
    // To the notebook, Left folds a heading and "d d" deletes the cell. Ctrl+S should still save.
    if (key !== "Escape" && !event.ctrlKey && !event.metaKey) event.stopPropagation();
    if (key !== "Enter" || shiftKey || isComposing || !target.dataset.enter) return;
    event.preventDefault(); // Or Enter would press the form's first button, which may be Approve.
    if (target.value.trim()) target.form.querySelector(`[value="${target.dataset.enter}"]`).click();
  });

  el.classList.add("mg-live", "tex2jax_ignore", "mathjax_ignore");
  model.on("change:snapshot", drawSnapshot);
  model.on("msg:custom", (message) => draw(message.pieces));
  drawSnapshot();
  send("hello");
}

export default { render };
