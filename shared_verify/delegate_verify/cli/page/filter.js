// Searching and filtering the list of delegations. Without this script, the page shows every row.

const rows = [...document.querySelectorAll("details")];
const searchBox = document.getElementById("search");
const scoreMenu = document.getElementById("score");
// Reading the text of thousands of rows on each keystroke would make typing lag.
const textByRow = new Map();

/** Returns all the text of a row in lower case, that of its closed part too. */
function searchableText(row) {
  if (!textByRow.has(row)) textByRow.set(row, row.textContent.toLowerCase());
  return textByRow.get(row);
}

/** Hides the rows that lack the chosen score or one of the typed words, and says how many are left. */
function applyFilters() {
  const words = searchBox.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const row of rows) {
    const hasScore = scoreMenu.value === "" || row.dataset.score === scoreMenu.value;
    const hasWords = words.every((word) => searchableText(row).includes(word));
    row.hidden = !hasScore || !hasWords;
  }
  const shown = rows.filter((row) => !row.hidden).length;
  document.getElementById("shown").textContent = shown < rows.length ? `${shown} of ${rows.length}` : "";
}

/** Opens the row whose id is in the address, even if a filter has hidden it. */
function openLinkedRow() {
  const linked = rows.find((row) => `#${row.id}` === location.hash);
  if (!linked) return;
  linked.hidden = false;
  linked.open = true;
  linked.scrollIntoView({ block: "nearest" });
}

document.getElementById("filters").hidden = false;
document.getElementById("filters").addEventListener("input", applyFilters);
addEventListener("hashchange", openLinkedRow);
openLinkedRow();
