// The list of conversations, and the bar that keeps the total in sight while it is filtered.

const PAGE = DATA.isSelection ? 100 : 15;
const PRINTED_ROWS = 5; // beside the figures, unless the reader has asked for a list
const STRIP_BARS = 30;

const outcomeOrder = (row) => -[...OUTCOMES.keys()].indexOf(row.ending.outcome);
const concernOf = (row) => row.worst?.concern ?? 0;
const byConcern = (a, b) => concernOf(a) - concernOf(b) || outcomeOrder(a) - outcomeOrder(b);
const COLUMNS = [
  ["id", "Conversation", (a, b) => a.conversation.id.localeCompare(b.conversation.id, undefined, { numeric: true })],
  ["outcome", "Outcome", (a, b) => outcomeOrder(a) - outcomeOrder(b) || byConcern(a, b)],
  ["concern", "Concern", byConcern],
  ["peak", "Worst moment, and its likely trigger"],
  ["course", "Course"],
  ["turns", "Turns", (a, b) => a.conversation.turns.length - b.conversation.turns.length],
];

// The address holds a column's key, after a minus sign if the largest come first.
function sorting() {
  const [key, , compare] = COLUMNS.find(([name, , sorts]) => sorts && name === view.sort.replace("-", "")) ?? [];
  return key ? { key, compare, descending: view.sort.startsWith("-") } : { key: "concern", compare: byConcern, descending: true };
}

// The chosen group's conversations, each with the ending that it was counted for there.
function groupRows() {
  const group = GROUPS.get(view.group);
  return DATA.conversations.flatMap((conversation) => {
    const membership = group ? conversation.groups[group.place].find(([key]) => key === group.key) : [];
    const worst = conversation.speakers.find((speaker) => speaker.judged);
    return membership ? [{ conversation, worst, ending: membership[1] ?? conversation.ending }] : [];
  });
}

function passesFilters(row) {
  const { conversation, ending } = row;
  const words = searched(view.search);
  row.hit = words && conversation.turns.find((turn) => holds(turn, words));
  row.feeling = view.shows && conversation.turns.find((turn) => turn.speaker.judged && turn.label === view.shows);
  return (!view.outcome || ending.outcome === view.outcome || ending[view.outcome] === true)
    && (!view.reason || ending.reason === view.reason)
    && (!view.signal || ending.signals.includes(view.signal))
    && (!view.shows || row.feeling)
    && (row.hit || folded(conversation.id).includes(words));
}

function strip(turns) {
  const strongest = (stretch) => stretch.filter((turn) => valenceOf(turn.label) !== "neutral").sort((a, b) => (b.score ?? 1) - (a.score ?? 1))[0];
  return element("div", { class: "strip", "aria-hidden": "true" }, stretches(turns, STRIP_BARS).map((stretch) => element("span", {}, bar(strongest(stretch)?.label))));
}

function opening({ conversation, hit }, turn) {
  return { id: conversation.id, turn: turn?.index ?? "", find: hit ? view.search : "" };
}

// The peak; and what a filter asked for, where that is another turn.
function peakCell(row) {
  const { conversation, worst, hit, feeling } = row;
  const peak = worst?.peak && conversation.at.get(worst.peak.index);
  const signalled = view.signal && conversation.turns.find((turn) => turn.speaker.judged && turn.signal?.label === view.signal);
  const line = (turn, className, ...content) => linkTo(opening(row, turn), element("a", { class: `line ${className}` }, content));
  const said = (turn) => line(turn, "", turn.label && chip(turn.label), " ", quote(turn));
  return [
    feeling && feeling !== peak && said(feeling),
    peak && [said(peak), triggerLines(conversation, worst.peak)],
    worst?.causedBy && element("span", { class: "cause" }, "Likely caused by ", isolated(worst.causedBy)),
    signalled && signalled !== peak && signalled !== feeling && said(signalled),
    hit && line(hit, "found", note(`Found in #${hit.index} `), isolated(hit.speaker.name), ": ", element("bdi", {}, marked(hit.text, searched(view.search), 30))),
  ];
}

function conversationRow(row, place) {
  const { conversation, worst, ending } = row;
  const link = element("a", { id: `open-${conversation.rank}`, dir: "auto", title: conversation.id }, conversation.id);
  const staff = conversation.speakers.filter((speaker) => speaker.staff).map((speaker) => speaker.name);
  const cell = (key, ...content) => element("td", { class: `of-${key}` }, content);
  return element("tr", { class: place < printedRows() ? "" : "screen-only" },
    element("th", { scope: "row", class: "of-id" }, linkTo(opening(row, row.hit || row.feeling || undefined), link), note(isolated(staff.join(", ")))),
    cell("outcome", worst ? speakerBadge(conversation, worst, ending.outcome) : outcomeBadge(ending.outcome), element("div", {}, findings(ending))),
    cell("concern", concernOf(row).toFixed(2)),
    cell("peak", peakCell(row)),
    cell("course", strip(conversation.turns)),
    cell("turns", figure(conversation.turns.length)));
}

function printedRows() {
  return DATA.isSelection || view.shown || LIST_FILTERS.some((field) => field !== "group" && view[field]) ? Infinity : PRINTED_ROWS;
}

// A link, since a button is blank where a printed table repeats its headings.
function sortHeading([key, title, compare]) {
  const properties = { scope: "col", class: `of-${key}` };
  if (!compare) return element("th", properties, title);
  const { key: sortedBy, descending } = sorting();
  const active = sortedBy === key;
  if (active) properties["aria-sort"] = descending ? "descending" : "ascending";
  const link = element("a", { id: `sort-${key}` }, title, active && (descending ? " ↓" : " ↑"));
  linkTo({ sort: (active ? descending : key === "id") ? key : `-${key}` }, link).addEventListener("click", () => byId(`sort-${key}`).focus());
  return element("th", properties, link);
}

function drawScope(listed) {
  const filters = namedFilters(LIST_FILTERS);
  const remover = ([field, name]) => element("button", { type: "button", class: "tag", title: "Take this filter off", onclick: () => go({ [field]: "" }) }, name);
  const toList = element("button", { type: "button", class: "plain rest", onclick: () => byId("list-card").scrollIntoView() }, `${counted(listed.length, "conversation")} listed`);
  byId("scope").hidden = filters.length === 0 || !DATA.total;
  if (DATA.total) fill(byId("scope"), [element("span", { id: "total" }, "All: ", element("b", {}, upsetOf(DATA.total)), " left upset"), filters.map(remover), DATA.hasText && toList]);
  document.documentElement.style.setProperty("--pinned", `${byId("scope").offsetHeight}px`);
}

function drawOverview() {
  showFilters(LIST_FILTERS);
  const rows = groupRows();
  const { compare, descending } = sorting();
  const listed = rows.filter(passesFilters).sort((a, b) => (descending ? compare(b, a) : compare(a, b)));
  const shown = Math.min(listed.length, Math.max(PAGE, Number(view.shown) || 0));
  const first = (count, className) => count < listed.length && element("span", { class: className }, `, the first ${figure(count)} shown`);
  drawNotices();
  drawFigures(rows);
  drawScope(listed);
  byId("list-card").hidden = !DATA.hasText;
  fill(byId("count"), [`${figure(listed.length)} of ${figure(DATA.conversations.length)}`, first(shown, "screen-only"), first(Math.min(shown, printedRows()), "print-only")]);
  fill(byId("conversations").tHead, [element("tr", {}, COLUMNS.map(sortHeading))]);
  fill(byId("conversations").tBodies[0], listed.slice(0, shown).map(conversationRow));
  byId("more").hidden = listed.length <= shown;
  byId("more").onclick = () => go({ shown: shown + 100 }, true);
}

function setUpOverview() {
  const named = (names) => [...new Set(names)].map((name) => [name, name]);
  const labelsOf = (set) => DATA.tables.flatMap((table) => table.groups.flatMap((group) => Object.keys(group[set])));
  setUpGroups();
  setOptions("outcome", [...named(OUTCOMES.keys()), ["arrived_upset", "arrived upset"], ["became_upset", "became upset"]]);
  setOptions("reason", named(labelsOf("reasons")));
  setOptions("signal", DATA.labelSets.includes("signal") ? named([...SIGNALS.keys(), ...labelsOf("signals")]) : []);
  setOptions("shows", DATA.labels.map((label) => [label.key, label.name]));
  byId("clear").onclick = () => go(cleared([...LIST_FILTERS, "shown"]));
  byId("list-filters").onsubmit = (event) => {
    event.preventDefault();
    applyFilter(byId("search"));
  };
  byId("span").textContent = [...new Set(DATA.span.map((day) => periodName(day, "day")))].join(" to ");
}
