// The list of conversations, and the tiles and tables that sum up what passes the filters.

const PAGE = 15;
const SPEAKERS_SHOWN = 10;
const STRIP_BARS = 30;
const TABLE_LABELS = 8; // more columns than this fit no sheet of paper, so the rest go in further tables

const outcomeOf = (row) => row.worst?.outcome ?? "calm";
const outcomeOrder = (row) => -[...OUTCOMES.keys()].indexOf(outcomeOf(row));
const byConcern = (a, b) => (a.worst?.concern ?? 0) - (b.worst?.concern ?? 0) || outcomeOrder(a) - outcomeOrder(b);
const COLUMNS = [
  ["id", "Conversation", (a, b) => a.conversation.id.localeCompare(b.conversation.id, undefined, { numeric: true })],
  ["outcome", "Outcome", (a, b) => outcomeOrder(a) - outcomeOrder(b) || byConcern(a, b)],
  ["concern", "Concern", byConcern],
  ["peak", "Peak and its trigger"],
  ["course", "Course"],
  ["flips", "Flips", (a, b) => a.flips.length - b.flips.length],
  ["turns", "Turns", (a, b) => a.turns.length - b.turns.length],
];

// The address holds a column's key, after a minus sign if the largest come first.
function sorting() {
  const [key, , compare] = COLUMNS.find(([name, , sorts]) => sorts && name === view.sort.replace("-", "")) ?? [];
  return key ? { key, compare, descending: view.sort.startsWith("-") } : { key: "concern", compare: byConcern, descending: true };
}

function listedRows() {
  const narrowed = view.speaker || view.emotion || view.from || view.to;
  const { compare, descending } = sorting();
  return DATA.conversations.map(chosenIn)
    .filter((row) => (row.turns.length || !narrowed) && (row.isNamed || row.hits.length) && (!view.outcome || outcomeOf(row) === view.outcome))
    .sort((a, b) => (descending ? compare(b, a) : compare(a, b)));
}

function strip(turns) {
  const strongest = (stretch) => stretch.filter((turn) => valenceOf(turn.label) !== "neutral").sort((a, b) => (b.score ?? 1) - (a.score ?? 1))[0];
  return element("div", { class: "strip", "aria-hidden": "true" }, stretches(turns, STRIP_BARS).map((stretch) => element("span", {}, bar(strongest(stretch)?.label))));
}

function peakCell({ conversation, worst, hits: [hit], spoken }) {
  const peak = worst?.peak && conversation.at.get(worst.peak.index);
  const unrated = new Set(spoken.filter((turn) => turn.speaker === worst && valenceOf(turn.label) === "unrated").map((turn) => turn.label));
  const line = (turn, className, ...content) => linkTo({ id: conversation.id, turn: turn.index }, element("a", { class: `line ${className}` }, content));
  return [
    peak && [line(peak, "said-at-peak", chip(peak.label), " ", quote(peak)), causes(conversation, worst.peak)],
    unrated.size > 0 && element("span", { class: "line" }, note("Not rated: "), [...unrated].map(chip)),
    hit && line(hit, "found", note(`Found in #${hit.index} `), isolated(hit.speaker.name), ": ", element("bdi", {}, marked(hit.text, 30))),
  ];
}

function conversationRow(row) {
  const { conversation, worst } = row;
  const opening = row.hits[0] ?? ((view.emotion || view.from || view.to) && row.turns[0]);
  const open = linkTo({ id: conversation.id, turn: opening?.index ?? "" }, element("a", { id: `open-${conversation.rank}`, dir: "auto" }, conversation.id));
  const cell = (key, ...content) => element("td", { class: `of-${key}` }, content);
  return element("tr", {},
    element("th", { scope: "row", class: "of-id" }, open),
    cell("outcome", outcomeBadge(outcomeOf(row))),
    cell("concern", (worst?.concern ?? 0).toFixed(2)),
    cell("peak", peakCell(row)),
    cell("course", strip(row.spoken)),
    cell("flips", wereSought(row) ? figure(row.flips.length) : element("span", { title: `Flips were ${NOT_SOUGHT}` }, "–")),
    cell("turns", figure(row.turns.length)));
}

function sortHeading([key, title, compare]) {
  const properties = { scope: "col", class: `of-${key}` };
  if (!compare) return element("th", properties, title);
  const { key: sortedBy, descending } = sorting();
  const active = sortedBy === key;
  if (active) properties["aria-sort"] = descending ? "descending" : "ascending";
  const sort = () => {
    go({ sort: (active ? descending : key === "id") ? key : `-${key}` });
    byId(`sort-${key}`).focus();
  };
  return element("th", properties, element("button", { type: "button", class: "plain", id: `sort-${key}`, onclick: sort }, title, active && (descending ? " ↓" : " ↑")));
}

// `rows` are [heading, turns]. `cellOf(turns with the column's label, all the row's turns)` gives [heat, content].
function labelTables(rows, cellOf) {
  const split = rows.map(([heading, turns]) => [heading, turns, groupedBy(turns, (turn) => turn.label)]);
  const labels = DATA.labels.filter(({ key }) => split.some(([, , groups]) => groups.has(key)));
  const heatCell = ([heat, content]) => element("td", { class: "heat", style: `--heat:${Math.round(45 * heat)}%` }, content);
  const table = (columns) => element("table", {},
    element("tr", {}, element("td"), columns.map(({ key, name }) => element("th", { scope: "col", class: "label", style: colourStyle(key) }, isolated(name)))),
    split.filter(([, , groups]) => columns.some(({ key }) => groups.has(key))).map(([heading, turns, groups]) => element("tr", {},
      element("th", { scope: "row" }, heading()),
      columns.map(({ key }) => heatCell(groups.has(key) ? cellOf(groups.get(key), turns) : [0, "·"])))));
  return labels.length ? stretches(labels, Math.ceil(labels.length / TABLE_LABELS)).map(table) : [note("None.")];
}

function drawMatrix(flips) {
  const byOrigin = groupedBy(flips, (turn) => turn.flip.from);
  const most = Math.max(...[...groupedBy(flips, (turn) => `${turn.flip.from}\n${turn.label}`).values()].map((own) => own.length));
  const filterButton = (own) => {
    const [from, to] = [own[0].flip.from, own[0].label];
    const name = `Show the ${counted(own.length, "flip")} from ${LABELS.get(from).name} to ${LABELS.get(to).name}`;
    return element("button", { type: "button", class: "plain", "aria-label": name, onclick: () => { go({ from, to }); byId("from").focus(); } }, figure(own.length));
  };
  const rows = DATA.labels.filter(({ key }) => byOrigin.has(key)).map(({ key }) => [() => chip(key), byOrigin.get(key)]);
  fill(byId("matrix"), labelTables(rows, (own) => [own.length / most, filterButton(own)]));
}

function drawShares(turns) {
  const groups = [...groupedBy(turns, (turn) => turn.speaker.key).values()].sort((a, b) => b.length - a.length);
  const rows = groups.slice(0, SPEAKERS_SHOWN).map((own) => [() => isolated(own[0].speaker.name), own]);
  if (groups.length > SPEAKERS_SHOWN) rows.push([() => counted(groups.length - SPEAKERS_SHOWN, "other"), groups.slice(SPEAKERS_SHOWN).flat()]);
  fill(byId("shares"), labelTables(rows, (own, all) => [own.length / all.length, percent(own.length / all.length)]));
}

function drawTotals(rows, flips, turns, sought) {
  const tile = (key, count, name) => element("div", { class: "card", id: `total-${key}` }, element("b", {}, count), name);
  const withOutcome = (outcome) => figure(rows.filter((row) => outcomeOf(row) === outcome).length);
  const fading = flips.filter((turn) => turn.flip.fades).length;
  fill(byId("totals"), [
    tile("conversations", figure(rows.length), "conversations"),
    tile("upset", withOutcome("upset"), "left upset"),
    tile("recovered", withOutcome("recovered"), "recovered"),
    sought ? tile("flips", figure(flips.length), fading ? `flips, ${figure(fading)} fading` : "flips") : tile("flips", "–", `flips ${NOT_SOUGHT}`),
    tile("turns", figure(turns.length), "turns"),
  ]);
}

function drawOverview() {
  const rows = listedRows();
  const shown = Math.max(PAGE, Number(view.shown) || 0);
  const [flips, turns] = [rows.flatMap((row) => row.flips), rows.flatMap((row) => row.turns)];
  // With no row left, whose flips were looked for must come from all conversations.
  const asked = rows.length ? rows : DATA.conversations.map(chosenIn).filter((row) => row.speakers.length);
  const sought = asked.some(wereSought);
  drawNotices(asked);
  drawTotals(rows, flips, turns, sought);
  byId("count").textContent = rows.length ? `${figure(Math.min(shown, rows.length))} of ${figure(rows.length)} shown` : "none match these filters";
  fill(byId("conversations").tHead, [element("tr", {}, COLUMNS.map(sortHeading))]);
  fill(byId("conversations").tBodies[0], rows.slice(0, shown).map(conversationRow));
  byId("more").hidden = rows.length <= shown;
  byId("more").onclick = () => go({ shown: shown + 100 }, true);
  byId("matrix-card").hidden = !sought;
  drawMatrix(flips);
  drawShares(turns);
}
