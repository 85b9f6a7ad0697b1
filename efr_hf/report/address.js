// The view, which the address holds, and the controls that show and change it.

const LIST_FILTERS = ["group", "search", "outcome", "reason", "signal", "shows"];
const TURN_FILTERS = ["find", "speaker", "emotion", "from", "to", "fades"];
const FIELDS = ["id", "turn", ...LIST_FILTERS, ...TURN_FILTERS, "sort", "shown"];
const FRAMED = window.top !== window; // a notebook's frame has no address of its own
const TYPING_PAUSE = 200; // milliseconds
let view = {};
let typing;

const cleared = (fields) => Object.fromEntries(fields.map((field) => [field, ""]));
const valueOf = (control) => (control.type === "checkbox" && !control.checked ? "" : control.value);

function addressOf(changes) {
  const wanted = { ...view, ...changes };
  return `#${new URLSearchParams(FIELDS.filter((field) => String(wanted[field]) !== "").map((field) => [field, wanted[field]]))}`;
}

function showAddress(address) {
  clearTimeout(typing);
  const parameters = new URLSearchParams(address.slice(1));
  view = Object.fromEntries(FIELDS.map((field) => [field, parameters.get(field) ?? ""]));
  draw();
}

// The controls show the view, and the view takes only what they can show.
function showFilters(fields) {
  for (const control of fields.map(byId)) {
    if (control.type === "checkbox") control.checked = view[control.id] === control.value;
    else if (control.value !== view[control.id]) control.value = view[control.id];
    if (control.selectedIndex < 0) control.selectedIndex = 0;
    view[control.id] = valueOf(control);
  }
}

function go(changes, replace = false) {
  const address = addressOf(changes);
  if (!FRAMED && address !== (location.hash || "#")) history[replace ? "replaceState" : "pushState"](null, "", address);
  showAddress(address);
}

function linkTo(changes, node) {
  node.href = addressOf(changes);
  node.onclick = (event) => {
    if (!FRAMED && (event.ctrlKey || event.metaKey || event.shiftKey)) return;
    event.preventDefault();
    go(changes);
  };
  return node;
}

function option([value, text]) {
  return element("option", { value }, text);
}

function setOptions(id, pairs) {
  fill(byId(id), [["", "Any"], ...pairs].map(option));
  byId(id).closest("label").hidden = pairs.length === 0;
}

// The filters that are set, in words.
function namedFilters(fields) {
  return fields.filter((field) => view[field]).map((field) => {
    const control = byId(field);
    if (control.type === "checkbox") return [field, "Fades hidden"];
    if (control.type === "search") return [field, `Search: “${isolatedText(view[field])}”`];
    const [chosen] = control.selectedOptions;
    return [field, `${chosen.parentNode.label ?? control.closest("label").firstChild.data.trim()}: ${isolatedText(chosen.text)}`];
  });
}

function applyFilter(control) {
  const fields = LIST_FILTERS.includes(control.id) ? LIST_FILTERS : TURN_FILTERS;
  const values = Object.fromEntries(fields.map((field) => [field, valueOf(byId(field))]));
  // A word that is being typed is one step for Back, not a step a letter.
  go({ ...values, ...(fields === LIST_FILTERS && { shown: "" }) }, control.type === "search" && view[control.id] !== "");
}

for (const control of document.querySelectorAll("[data-filter]")) {
  control.oninput = () => {
    clearTimeout(typing);
    if (control.type === "search") typing = setTimeout(applyFilter, TYPING_PAUSE, control);
    else applyFilter(control);
  };
}
