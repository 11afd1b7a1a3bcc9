// Tables that sort. A column is {title, value(row), show(row)?, text?}, and null sorts last.

function compareCells(a, b, direction) {
  if (a == null || b == null) return (a == null) - (b == null);
  return direction * (typeof a === "string" ? a.localeCompare(b, "en", { numeric: true }) : a - b);
}

function tableRow(columns, row) {
  const cells = columns.map(({ value, show, text }) => {
    const content = show ? show(row) : text ? value(row) : digits(value(row));
    const cell = element("td", text ? { class: "text" } : {}, content);
    if (cell.textContent.length > 40) cell.title = cell.textContent;
    return cell;
  });
  return element("tr", {}, cells);
}

// `last` is a row that stays at the foot, and `restore` names the order in which the rows came.
// `below(row)` gives a line of the table's whole width under each row.
function table(allColumns, rows, { last, below, restore = "Original order" } = {}) {
  const columns = allColumns.filter(Boolean);
  const lineBelow = (row) =>
    element("tr", { class: "below" }, element("td", { colspan: columns.length }, below(row)));
  const lines = rows.map((row) => ({ row, nodes: [tableRow(columns, row), ...(below ? [lineBelow(row)] : [])] }));
  const body = element("tbody", {});
  const reset = button(restore, () => sort(-1));
  const heads = columns.map(({ title, text }, index) =>
    element("th", { scope: "col", class: text ? "text" : "" },
      rows.length > 1 ? button(title, () => sort(index)) : title));
  const node = element("table", {}, element("thead", {}, element("tr", {}, heads)), body,
    last && element("tfoot", {}, tableRow(columns, last)));

  function sort(index) {
    const column = columns[index];
    const before = heads[index]?.getAttribute("aria-sort");
    const ascending = before ? before === "descending" : column?.text;
    for (const head of heads) head.removeAttribute("aria-sort");
    heads[index]?.setAttribute("aria-sort", ascending ? "ascending" : "descending");
    const order = [...lines];
    if (column)
      order.sort((a, b) => compareCells(column.value(a.row), column.value(b.row), ascending ? 1 : -1));
    body.replaceChildren(...order.flatMap((line) => line.nodes));
    node.classList.toggle("sorted", Boolean(column));
    reset.hidden = !column;
  }

  sort(-1);
  return [element("div", { class: "table" }, node), element("p", {}, reset), leftOut(rows)];
}

const leftOut = (list, what = "more") =>
  list.leftOut > 0 && remark(`Left out for size: ${list.leftOut} ${what}, which --json lists.`);
