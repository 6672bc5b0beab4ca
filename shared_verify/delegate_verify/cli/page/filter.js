const rows = [...document.querySelectorAll("details")];
const search = document.getElementById("search");
const wanted = document.getElementById("status");
const texts = new Map();

function textOf(row) {
  if (!texts.has(row)) texts.set(row, row.textContent.toLowerCase());
  return texts.get(row);
}

function filter() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const row of rows) {
    const hasStatus = !wanted.value || row.dataset.status.split(" ").includes(wanted.value);
    row.hidden = !(hasStatus && words.every((word) => textOf(row).includes(word)));
  }
  const shown = rows.filter((row) => !row.hidden).length;
  document.getElementById("shown").textContent = shown < rows.length ? `${shown} of ${rows.length}` : "";
}

function openLinked() {
  const row = rows.find((one) => `#${one.id}` === location.hash);
  if (row) {
    row.hidden = false;
    row.open = true;
    row.scrollIntoView({ block: "nearest" });
  }
}

document.getElementById("filters").hidden = false;
document.getElementById("filters").addEventListener("input", filter);
addEventListener("hashchange", openLinked);
openLinked();
