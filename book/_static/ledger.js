// Filters for the ledger. They are kept in the address, so a link or the Back button restores them.
document.addEventListener("DOMContentLoaded", () => {
  const ledger = document.querySelector(".ledger");
  if (!ledger) return;
  const create = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const labels = {
    paper: "Part",
    status: "Proof status",
    outcome: "Outcome",
    algorithm: "Algorithm",
    role: "Role",
  };
  const rows = [...ledger.querySelectorAll("tbody tr")].map((row) => ({
    row,
    facets: row.querySelector("[data-paper]").dataset,
  }));
  const asked = new URLSearchParams(location.search);
  const form = create("form", { className: "controls", autocomplete: "off" });
  const selects = Object.entries(labels).map(([name, textContent]) => {
    const select = create("select", { name });
    const values = new Set(rows.map(({ facets }) => facets[name]));
    select.append(new Option("all", ""), ...[...values].map((value) => new Option(value)));
    select.value = values.has(asked.get(name)) ? asked.get(name) : "";
    form.appendChild(create("label", { textContent })).append(select);
    return select;
  });
  const count = form.appendChild(create("output"));
  const nothing = create("p", { className: "nothing", textContent: "No row matches all these filters. " });
  nothing.append(create("a", { href: "?", textContent: "Show every row." }));

  function filter() {
    const chosen = selects.filter(({ value }) => value).map(({ name, value }) => [name, value]);
    for (const { row, facets } of rows) row.hidden = chosen.some(([name, value]) => facets[name] !== value);
    const shown = rows.filter(({ row }) => !row.hidden).length;
    count.value = `${shown} of ${rows.length} rows`;
    nothing.hidden = shown > 0;
    return chosen;
  }

  form.addEventListener("input", () => history.replaceState(null, "", `?${new URLSearchParams(filter())}`));
  ledger.prepend(form, nothing);
  filter();
});
