// The list of conversations, its filters, and the two tables that sum up what passes them.

const PAGE = 15;
const SPEAKERS_SHOWN = 10;
const STRIP_BARS = 40;
const BAD_ENDING = 0.15;
const list = { sort: "ending", descending: true, shown: PAGE };

function summarise(conversation, position) {
  conversation.turns.forEach((turn, index) => { turn.index = index; });
  const speakers = [...turnsBySpeaker(conversation.turns).values()];
  // An agent's cheerful goodbye must not cancel a customer's anger, so pleasant turns count a third.
  const weight = (turn) => [1, 0, -1 / 3][VALENCE.get(turn.label) + 1] * (turn.score ?? 1) * 0.75 ** (conversation.turns.length - 1 - turn.index);
  const endings = speakers.map((turns) => turns.slice(-3).findLast((turn) => turn.label && turn.label !== "neutral")).filter(Boolean);
  const badness = endings.reduce((sum, turn) => sum + weight(turn), 0);
  const ending = endings.sort((a, b) => Math.sign(badness) * (weight(b) - weight(a)))[0];
  const unpleasant = conversation.turns.filter((turn) => VALENCE.get(turn.label) < 0).length;
  Object.assign(conversation, {
    position, speakers, ending, badness,
    endsBadly: badness > BAD_ENDING,
    unpleasant: unpleasant / Math.max(conversation.turns.length, 1),
  });
}

const COLUMNS = [
  ["id", "Conversation", (a, b) => a.id.localeCompare(b.id, undefined, { numeric: true })],
  ["ending", "Ending", (a, b) => a.badness - b.badness || a.unpleasant - b.unpleasant],
  [null, "Course"],
  ["unpleasant", "Unpleasant", (a, b) => a.unpleasant - b.unpleasant],
  ["flips", "Flips", (a, b) => a.flips.length - b.flips.length],
  ["turns", "Turns", (a, b) => a.turns.length - b.turns.length],
];

function chosenSpeaker(turn) {
  return !byId("speaker").value || speakerKey(turn) === byId("speaker").value;
}

function matching() {
  const [text, emotion, from, to] = ["search", "emotion", "from", "to"].map((id) => byId(id).value.trim().toLowerCase());
  return DATA.conversations.filter((conversation) => {
    const turns = conversation.turns.filter(chosenSpeaker);
    const isWanted = (flip) => chosenSpeaker(conversation.turns[flip.index]) && (!from || flip.from === from) && (!to || flip.to === to);
    return turns.length > 0
      && (!emotion || turns.some((turn) => turn.label === emotion))
      && (!(from || to) || conversation.flips.some(isWanted))
      && (!text || conversation.id.toLowerCase().includes(text) || turns.some((turn) => turn.text.toLowerCase().includes(text)));
  });
}

function strip(turns) {
  const step = Math.ceil(turns.length / STRIP_BARS);
  const bars = [];
  for (let start = 0; start < turns.length; start += step) {
    const felt = turns.slice(start, start + step).filter((turn) => turn.label && turn.label !== "neutral");
    bars.push(element("span", {}, bar(felt.sort((a, b) => (b.score ?? 1) - (a.score ?? 1))[0]?.label)));
  }
  return element("div", { class: "strip", "aria-hidden": "true" }, bars);
}

function conversationRow(conversation) {
  const { ending } = conversation;
  const open = element("button", { type: "button", class: "link", id: `open-${conversation.position}`, onclick: () => go(conversation.position) }, conversation.id);
  return element("tr", {},
    element("th", { scope: "row" }, open),
    element("td", { class: "ending" },
      element("div", {}, conversation.endsBadly && element("b", { class: "bad" }, "▼ Bad"), chip(ending?.label ?? "neutral"),
        ending ? element("span", { class: "quote" }, `${ending.speaker}: ${ending.text.slice(0, 200)}`) : null)),
    element("td", {}, strip(conversation.turns)),
    [percent(conversation.unpleasant), conversation.flips.length, conversation.turns.length].map((value) => element("td", { class: "number" }, String(value))));
}

function sortHeading([key, title], position) {
  const properties = { scope: "col", class: position > 2 ? "number" : "" };
  if (!key) return element("th", properties, title);
  const active = list.sort === key;
  if (active) properties["aria-sort"] = list.descending ? "descending" : "ascending";
  const sort = () => {
    Object.assign(list, { sort: key, descending: active ? !list.descending : key !== "id" });
    drawOverview();
    byId(`sort-${key}`).focus();
  };
  return element("th", properties, element("button", { type: "button", class: "plain", id: `sort-${key}`, onclick: sort }, title, active && (list.descending ? " ↓" : " ↑")));
}

function heatCell(share, ...content) {
  return element("td", { class: "heat", style: `--heat:${Math.round(45 * share)}%` }, content);
}

function labelHeadings(corner) {
  return element("tr", {}, element("td", {}, corner), LABELS.map((label) => element("th", { scope: "col", class: "label", style: `--colour:${COLOURS.get(label)}` }, label)));
}

function drawMatrix(flips) {
  const counts = new Map(LABELS.map((from) => [from, new Map(LABELS.map((to) => [to, 0]))]));
  for (const flip of flips) counts.get(flip.from).set(flip.to, counts.get(flip.from).get(flip.to) + 1);
  const most = Math.max(1, ...[...counts.values()].map((row) => Math.max(...row.values())));
  const filterButton = (from, to, count) => element("button", {
    type: "button", class: "plain", "aria-label": `Show the ${counted(count, "flip")} from ${from} to ${to}`,
    onclick: () => { byId("from").value = from; byId("to").value = to; drawOverview(); byId("from").focus(); },
  }, String(count));
  fill(byId("matrix"), [labelHeadings(""), ...[...counts].map(([from, row]) => element("tr", {},
    element("th", { scope: "row" }, chip(from)),
    [...row].map(([to, count]) => heatCell(count / most, count ? filterButton(from, to, count) : "·"))))]);
}

function drawShares(turns) {
  const groups = [...turnsBySpeaker(turns).values()].sort((a, b) => b.length - a.length);
  const rows = groups.slice(0, SPEAKERS_SHOWN).map((own) => [own[0].speaker, own]);
  if (groups.length > SPEAKERS_SHOWN) rows.push([counted(groups.length - SPEAKERS_SHOWN, "other"), groups.slice(SPEAKERS_SHOWN).flat()]);
  fill(byId("shares"), [labelHeadings(""), ...rows.map(([name, own]) => element("tr", {},
    element("th", { scope: "row" }, name),
    LABELS.map((label) => own.filter((turn) => turn.label === label).length / own.length).map((share) => heatCell(share, share ? percent(share) : "·"))))]);
}

function drawOverview() {
  const compare = COLUMNS.find(([key]) => key === list.sort)[2];
  const found = matching().sort((a, b) => (list.descending ? compare(b, a) : compare(a, b)));
  const turns = found.flatMap((conversation) => conversation.turns.filter(chosenSpeaker));
  const flips = found.flatMap((conversation) => conversation.flips.filter((flip) => chosenSpeaker(conversation.turns[flip.index])));
  const totals = [[found.length, "conversations"], [found.filter((c) => c.endsBadly).length, "end badly"], [flips.length, "flips"], [turns.length, "turns"]];
  fill(byId("totals"), totals.map(([count, name]) => element("div", { class: "card" }, element("b", {}, count.toLocaleString("en")), name)));
  byId("count").textContent = found.length ? `${Math.min(list.shown, found.length)} of ${found.length.toLocaleString("en")} shown` : "none match these filters";
  fill(byId("conversations").tHead, [element("tr", {}, COLUMNS.map(sortHeading))]);
  fill(byId("conversations").tBodies[0], found.slice(0, list.shown).map(conversationRow));
  byId("more").hidden = found.length <= list.shown;
  drawMatrix(flips);
  drawShares(turns);
}

function setUpOverview() {
  const options = (pairs) => [["", "Any"], ...pairs].map(([value, text]) => element("option", { value }, text));
  const speakers = [...turnsBySpeaker(DATA.conversations.flatMap((conversation) => conversation.turns))];
  fill(byId("speaker"), options(speakers.sort((a, b) => b[1].length - a[1].length).map(([key, turns]) => [key, turns[0].speaker])));
  for (const id of ["emotion", "from", "to"]) fill(byId(id), options(LABELS.map((label) => [label, label])));
  const filter = () => { list.shown = PAGE; drawOverview(); };
  byId("filters").oninput = filter;
  byId("filters").onreset = () => setTimeout(filter);
  byId("filters").onsubmit = (event) => event.preventDefault();
  byId("more").onclick = () => { list.shown += 100; drawOverview(); };
  drawOverview();
}
