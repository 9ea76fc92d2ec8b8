// Conveniences only: the report is complete without them.
"use strict";

function add(parent, tag, className) {
  const element = parent.appendChild(document.createElement(tag));
  element.className = className;
  return element;
}

function addCopyButton(block) {
  const code = block.querySelector("code");
  const button = add(block, "button", "copy");
  button.textContent = "Copy";
  button.setAttribute("aria-live", "polite");
  button.addEventListener("click", async () => {
    let copied = true;
    try {
      await navigator.clipboard.writeText(code.textContent);
    } catch {
      // A page served over plain HTTP has no clipboard interface.
      getSelection().selectAllChildren(code);
      copied = document.execCommand("copy");
    }
    button.textContent = copied ? "Copied" : "Selected";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
}

function makeSortable(table) {
  const body = table.tBodies[0];
  if (body.rows.length < 3) return;
  const headings = [...table.tHead.rows[0].cells];
  const collator = new Intl.Collator("en", { numeric: true });
  headings.forEach((heading, column) => {
    const label = heading.textContent;
    heading.textContent = "";
    const button = add(heading, "button", "sort");
    button.textContent = label;
    button.addEventListener("click", () => {
      const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      const rows = [...body.rows].sort((first, second) => {
        const [a, b] = [first.cells[column], second.cells[column]];
        const [hasA, hasB] = ["value" in a.dataset, "value" in b.dataset];
        if (hasA !== hasB) return hasA ? -1 : 1; // what is missing stays last
        if (hasA) return sign * (a.dataset.value - b.dataset.value);
        return sign * collator.compare(a.textContent, b.textContent);
      });
      body.append(...rows);
    });
  });
}

function addReadout(plot) {
  const data = JSON.parse(plot.dataset.readout);
  const svg = plot.querySelector("svg");
  const [cursor, box] = [add(plot, "div", "cursor"), add(plot, "div", "readout")];
  const rowCount = data.rows ? data.rows.length : 1;
  let [column, row] = [0, 0];
  const clamp = (value, count) => Math.max(0, Math.min(count - 1, value));
  const hide = () => (cursor.hidden = box.hidden = true);

  function show() {
    const area = svg.getBoundingClientRect();
    const x = area.left - plot.getBoundingClientRect().left + (area.width * data.x[column]) / 100;
    const cell = data.rows ? `\n${data.rows[row]}: ${data.cells[row][column]}` : "";
    box.textContent = data.text[column] + cell;
    cursor.hidden = box.hidden = false;
    cursor.style.cssText = `left:${x}px;height:${plot.dataset.height}px`;
    box.style.cssText =
      x > plot.clientWidth / 2 ? `right:${plot.clientWidth - x + 8}px` : `left:${x + 8}px`;
  }

  function point(event) {
    const area = svg.getBoundingClientRect();
    const distances = data.x.map((x) => Math.abs(area.left + (area.width * x) / 100 - event.clientX));
    column = distances.indexOf(Math.min(...distances));
    row = clamp(Math.floor(((event.clientY - area.top) / plot.dataset.height) * rowCount), rowCount);
    show();
  }

  hide();
  box.setAttribute("role", "status");
  plot.tabIndex = 0;
  plot.setAttribute("role", "group");
  plot.setAttribute("aria-label", "Chart. The arrow keys read out its values.");
  plot.addEventListener("pointermove", point);
  plot.addEventListener("pointerdown", point);
  plot.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && hide());
  plot.addEventListener("focus", show);
  plot.addEventListener("blur", hide);
  plot.addEventListener("keydown", (event) => {
    if (event.key === "Escape") return hide();
    const across = { ArrowLeft: -1, ArrowRight: 1 }[event.key] || 0;
    const down = (data.rows && { ArrowUp: -1, ArrowDown: 1 }[event.key]) || 0;
    if (!across && !down) return;
    event.preventDefault();
    [column, row] = [clamp(column + across, data.x.length), clamp(row + down, rowCount)];
    show();
  });
}

document.querySelectorAll(".commands").forEach(addCopyButton);
document.querySelectorAll("table.sortable").forEach(makeSortable);
document.querySelectorAll("[data-readout]").forEach(addReadout);
