// How many, why and with whom. Every figure here was counted in Python; a click on one filters the list.

const REASONS_SHOWN = 6;
const GROUPS_SHOWN = 12;
const unfolded = new Set(); // the lists that the reader has asked to see whole

// Each group by its name in the address. A period may be both a table and the trend line.
const GROUPS = new Map();
for (const [place, table] of DATA.tables.entries()) {
  for (const group of table.groups) {
    Object.assign(group, { place, address: `${table.by}:${group.key ?? ""}` });
    group.name = group.key === null ? "(none)" : table.isByPeriod ? periodName(group.key, table.by) : group.key;
    if (!GROUPS.has(group.address)) GROUPS.set(group.address, group);
  }
}

function periodName(key, period, withYear = true) {
  const parts = { timeZone: "UTC", month: "short", ...(period !== "month" && { day: "numeric" }), ...(withYear && { year: "numeric" }) };
  return new Date(key).toLocaleDateString("en-GB", parts);
}

const upsetOf = (group) => `${figure(group.upset)} of ${figure(group.conversations)} (${percent(group.upset_share)})`;
const rangeOf = (group) => `${percent(group.upset_low)} to ${percent(group.upset_high)}`;
const ranked = (counts) => Object.entries(counts).filter(([, count]) => count).sort(([a, m], [b, n]) => (a === "unclear") - (b === "unclear") || n - m);

// A button that sets a filter, or takes it off again. Without conversations there is no list to filter.
function filterButton(field, value, className, ...content) {
  if (!DATA.hasText && field !== "group") return element("span", { class: `pick ${className}` }, content);
  const isSet = view[field] === value;
  const onclick = () => {
    go({ [field]: isSet ? "" : value, shown: "" });
    document.querySelector(`[data-picks="${CSS.escape(`${field}=${value}`)}"]`)?.focus({ preventScroll: true });
    if (!isSet) byId(field === "group" ? "figures" : "list-card").scrollIntoView({ block: field === "group" ? "nearest" : "start" });
  };
  return element("button", { type: "button", class: `plain pick ${className}`, "data-picks": `${field}=${value}`, "aria-pressed": isSet, onclick }, content);
}

// The first `limit` items, and a button for the rest if there are any.
function firstOf(items, limit, name, noun) {
  if (unfolded.has(name) || items.length <= limit + 1) return [items, null];
  const onclick = () => {
    unfolded.add(name);
    draw();
  };
  return [items.slice(0, limit), element("button", { type: "button", class: "plain rest", onclick }, `and ${counted(items.length - limit, `more ${noun}`)}`)];
}

function drawSummary(group) {
  const whose = group.by === "agent" && group.key ? [isolated(group.name), "’s customers"] : [`${capitalised(group.by)}: `, isolated(group.name)];
  fill(byId("whose"), [group === DATA.total ? "How conversations ended" : whose]);
  fill(byId("headline"), [element("b", {}, upsetOf(group)), " left upset"]);
  byId("interval").textContent = `95% range: ${rangeOf(group)}${group.small ? ". Too few conversations to compare" : ""}`;
  const outcomes = [...OUTCOMES.keys()];
  fill(byId("split"), outcomes.map((outcome) => group[outcome] > 0 && element("i", { class: outcome, style: `flex:${group[outcome]}` })));
  fill(byId("totals"), outcomes.map((outcome) => filterButton("outcome", outcome, "", outcomeBadge(outcome),
    element("span", {}, element("b", { class: "count" }, figure(group[outcome])), " ", note(percent(group[outcome] / group.conversations))))));
  const origin = (field, words) => filterButton("outcome", field, "", element("b", {}, figure(group[field])), ` ${words}`);
  fill(byId("origins"), [note(`Of the ${figure(group.arrived_upset + group.became_upset)} upset or recovered:`), origin("arrived_upset", "arrived upset"), origin("became_upset", "became upset")]);
}

// The turn in which the model is surest of a reason, among the conversations that are counted for it.
function surestQuote(rows, reason) {
  let surest = null;
  for (const { conversation, worst, ending } of rows) {
    for (const turn of ending.reason === reason ? conversation.turns : []) {
      const score = turn.speaker === worst && turn.reason?.label === reason ? (turn.reason.score ?? 1) * (turn.score ?? 1) : 0;
      if (score > (surest?.score ?? 0)) surest = { conversation, turn, score };
    }
  }
  return surest && linkTo({ id: surest.conversation.id, turn: surest.turn.index }, element("a", { class: "quote" }, "“", isolated(surest.turn.text.slice(0, 200)), "”"));
}

function drawReasons(group, rows) {
  const all = ranked(group.reasons);
  const [total, most] = [all.reduce((sum, [, count]) => sum + count, 0), Math.max(...all.map(([, count]) => count))];
  const [shown, rest] = firstOf(all, REASONS_SHOWN, "reasons", "reason");
  const item = ([reason, count], place) => element("li", { class: `${reason === "unclear" ? "unclear" : ""}${place < shown.length ? "" : " print-only"}` },
    filterButton("reason", reason, "", element("bdi", {}, reason), element("span", { class: "meter" }, element("i", { style: `width:${(100 * count) / most}%` })),
      element("b", {}, figure(count)), note(percent(count / total))),
    reason === "unclear" ? element("span", { class: "quote" }, "The model was not sure") : place < shown.length && surestQuote(rows, reason));
  byId("reasons-note").textContent = total ? `in the ${counted(total, "conversation")} with a reason` : "no conversation has a reason";
  fill(byId("reasons"), [all.map(item), rest && element("li", {}, rest)]);
}

function drawSignals(group) {
  const counts = new Map([...[...SIGNALS.keys()].map((signal) => [signal, 0]), ...Object.entries(group.signals)]);
  fill(byId("signals"), [...counts].map(([signal, count]) => element("li", { "data-signal": count ? signal : "" }, filterButton("signal", signal, "",
    element("b", { class: "count" }, figure(count)), element("span", {}, element("b", {}, isolated(signal)), " ", note(SIGNALS.get(signal)))))));
}

function groupRow(group) {
  const [reason] = ranked(group.reasons);
  const range = element("span", { class: "range", role: "img", "aria-label": `95% range: ${rangeOf(group)}`, title: `95% range: ${rangeOf(group)}` },
    element("i", { style: `left:${100 * group.upset_low}%;right:${100 - 100 * group.upset_high}%` }), element("b", { style: `left:${100 * group.upset_share}%` }));
  return element("tr", { class: group.small ? "small" : "" },
    element("th", { scope: "row" }, filterButton("group", group.address, "", isolated(group.name), group.small && " *")),
    element("td", {}, figure(group.conversations)),
    element("td", {}, `${figure(group.upset)} `, element("b", {}, `(${percent(group.upset_share)})`)),
    element("td", { class: "of-range" }, range),
    ["arrived_upset", "became_upset", "recovered"].map((field) => element("td", {}, figure(group[field]))),
    element("td", { class: "of-reason" }, reason && [isolated(reason[0]), note(` ${figure(reason[1])}`)]));
}

function groupTable({ by, groups, isByPeriod }) {
  const [shown, rest] = firstOf(groups, isByPeriod ? Infinity : GROUPS_SHOWN, `by ${by}`, "group");
  const heading = (text, className = "") => element("th", { scope: "col", class: className }, text);
  const hasReasons = by !== "reason" && DATA.labelSets.includes("reason");
  return element("section", { class: "card", "data-by": by },
    element("table", { class: `groups${hasReasons ? "" : " no-reasons"}` },
      element("thead", {}, element("tr", {}, element("th", { scope: "col" }, element("h2", {}, "By ", isolated(by))), heading("Total"), heading("Left upset"), heading("", "of-range"),
        heading("Arrived upset"), heading("Became upset"), heading("Recovered"), heading("Main reason", "of-reason"))),
      element("tbody", {}, shown.map(groupRow))),
    rest);
}

// `rows` are the conversations of the chosen group.
function drawFigures(rows) {
  byId("figures").hidden = byId("terms").hidden = !DATA.total;
  if (!DATA.total) return;
  const group = GROUPS.get(view.group) ?? DATA.total;
  const tables = DATA.tables.filter((table) => table.isShown);
  byId("reasons-card").hidden = !DATA.labelSets.includes("reason");
  byId("signals-card").hidden = !DATA.labelSets.includes("signal");
  byId("on-small").hidden = tables.length === 0;
  drawSummary(group);
  drawTrend();
  drawReasons(group, rows);
  drawSignals(group);
  fill(byId("tables"), tables.map(groupTable));
}

function setUpGroups() {
  const choices = [...groupedBy(GROUPS.values(), (group) => group.by)].filter(([, groups]) => groups.length > 1 || groups[0].key !== null);
  const options = ([by, groups]) => element("optgroup", { label: capitalised(by) }, groups.map((group) => option([group.address, group.name])));
  fill(byId("group"), [option(["", "All conversations"]), choices.map(options)]);
}
