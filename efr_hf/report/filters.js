// The view, which the address holds, and the one reading of its filters that every figure follows.

const FILTERS = ["search", "speaker", "outcome", "emotion", "from", "to", "fades"];
const FIELDS = ["id", "turn", ...FILTERS, "sort", "shown"];
const FRAMED = window.top !== window; // a notebook's frame has no address of its own
let view = {};

function addressOf(changes) {
  const wanted = { ...view, ...changes };
  return `#${new URLSearchParams(FIELDS.filter((field) => String(wanted[field]) !== "").map((field) => [field, wanted[field]]))}`;
}

function showAddress(address) {
  const given = new URLSearchParams(address.slice(1));
  view = Object.fromEntries(FIELDS.map((field) => [field, given.get(field) ?? ""]));
  // The form shows the view, and the view takes only what the form can show.
  for (const control of FILTERS.map(byId)) {
    if (control.type === "checkbox") control.checked = view[control.name] === control.value;
    else if (control.value !== view[control.name]) control.value = view[control.name];
    if (control.selectedIndex < 0) control.selectedIndex = 0;
  }
  Object.assign(view, formValues());
  draw();
}

function formValues() {
  const form = new FormData(byId("filters"));
  return Object.fromEntries(FILTERS.map((name) => [name, form.get(name) ?? ""]));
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

// Text as it is searched: without case, accents, curly quotes or long dashes.
function folded(text) {
  return text.normalize("NFKD").toLowerCase().replace(/\p{Mn}/gu, "").replace(/ς/g, "σ")
    .replace(/[‘’‚‛ʼ′`]/g, "'").replace(/[“”„‟«»]/g, '"').replace(/[‐–—−]/g, "-").replace(/\s+/g, " ");
}

const searched = () => folded(view.search).trim();

function holds(turn, words) {
  turn.folded ??= folded(turn.text);
  turn.speaker.folded ??= folded(turn.speaker.name);
  return turn.folded.includes(words) || turn.speaker.folded.includes(words);
}

// `text` with the first place that holds the searched words marked, and at most `lead` characters before it.
function marked(text, lead = Infinity) {
  const words = searched();
  const origins = [];
  let plain = "";
  let place = 0;
  for (const character of text) {
    const piece = folded(character);
    if (piece !== " " || !plain.endsWith(" ")) plain += piece;
    while (origins.length < plain.length) origins.push(place);
    place += character.length;
  }
  const found = plain.indexOf(words);
  if (found < 0) return [text];
  const [start, end] = [origins[found], origins[found + words.length] ?? text.length];
  return [start > lead && "…", text.slice(Math.max(0, start - lead), start), element("mark", {}, text.slice(start, end)), text.slice(end)];
}

function isChosen(speaker) {
  if (view.speaker === "customers" || view.speaker === "staff") return speaker.staff === (view.speaker === "staff");
  return !view.speaker || view.speaker === `name:${speaker.key}`;
}

// Speaker, emotion and kind of flip choose turns. What is counted or listed is among those.
function chosenIn(conversation) {
  const speakers = conversation.speakers.filter(isChosen);
  const spoken = conversation.turns.filter((turn) => isChosen(turn.speaker));
  const isListed = (turn) => turn.flip && !(view.fades && turn.flip.fades);
  const isOfKind = (turn) => isListed(turn) && (!view.from || turn.flip.from === view.from) && (!view.to || turn.label === view.to);
  const turns = spoken.filter((turn) => (!view.emotion || turn.label === view.emotion) && (!(view.from || view.to) || isOfKind(turn)));
  const words = searched();
  return {
    conversation, speakers, spoken, turns,
    flips: turns.filter(isListed),
    hits: words ? spoken.filter((turn) => holds(turn, words)) : [],
    isNamed: folded(conversation.id).includes(words),
    worst: speakers.find((speaker) => view.speaker || speaker.judged),
    unsought: speakers.filter((speaker) => !speaker.sought),
  };
}

const wereSought = ({ speakers, unsought }) => !unsought.length || unsought.length < speakers.length;

function setUpFilters() {
  const setOptions = (id, pairs) => fill(byId(id), [["", "Any"], ...pairs].map(([value, text]) => element("option", { value }, text)));
  const everyone = DATA.conversations.flatMap((conversation) => conversation.speakers);
  const named = [...groupedBy(everyone, (speaker) => speaker.key).values()]
    .sort((a, b) => b.length - a.length || a[0].name.localeCompare(b[0].name));
  const groups = everyone.some((speaker) => speaker.staff) ? [["customers", "All customers"], ["staff", "All staff"]] : [];
  setOptions("speaker", [...groups, ...named.map(([speaker]) => [`name:${speaker.key}`, speaker.name])]);
  setOptions("outcome", [...OUTCOMES.keys()].map((outcome) => [outcome, outcome]));
  for (const id of ["emotion", "from", "to"]) setOptions(id, DATA.labels.map((label) => [label.key, label.name]));
  for (const label of document.querySelectorAll(".for-flips")) {
    label.hidden = label.control.disabled = !everyone.some((speaker) => speaker.sought);
  }
  // A word that is being typed is one step for Back, not a step a letter.
  byId("filters").oninput = (event) => go({ ...formValues(), shown: "" }, event.target.id === "search" && view.search !== "");
  byId("clear").onclick = () => go({ ...Object.fromEntries(FILTERS.map((name) => [name, ""])), shown: "" });
}
