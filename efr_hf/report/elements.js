"use strict";
// The data, and the small parts that both views are built of. Users' text reaches the page only as text nodes.

const DATA = JSON.parse(document.getElementById("data").textContent);
const LABELS = new Map(DATA.labels.map((label) => [label.key, label]));
const NOBODY = { key: "", name: "Unknown", peak: null }; // of a blank turn with no speaker

for (const [rank, conversation] of DATA.conversations.entries()) {
  conversation.rank = rank;
  conversation.at = new Map(conversation.turns.map((turn) => [turn.index, turn]));
  for (const turn of conversation.turns) turn.speaker = conversation.speakers[turn.speaker] ?? NOBODY;
  for (const flip of conversation.flips) conversation.at.get(flip.index).flip = flip;
}

// Reds, purples and browns are unpleasant, and greens pleasant. A bar's side of the line says the same without colour.
const PALETTES = {
  unpleasant: ["#d6381e", "#96591e", "#cc5fa0", "#7a5cc4", "#ee8a2b", "#96204f"],
  pleasant: ["#1d9a62", "#12a0a0", "#74a82e", "#2c6e49"],
  mixed: ["#4aa8e0", "#2f6fc0"],
  neutral: ["#9aa3ad"],
};
const USUAL_COLOURS = new Map([["anger", 0], ["disgust", 1], ["fear", 2], ["sadness", 3], ["joy", 0], ["surprise", 0]]);
for (const [valence, palette] of Object.entries(PALETTES)) {
  const own = DATA.labels.filter((label) => label.valence === valence);
  const taken = new Set(own.map((label) => USUAL_COLOURS.get(label.key)));
  const free = palette.filter((_, place) => !taken.has(place));
  let next = 0;
  for (const label of own) label.colour = palette[USUAL_COLOURS.get(label.key)] ?? free[next++ % free.length];
}

const OUTCOMES = new Map([["upset", "▼"], ["recovered", "↗"], ["calm", "–"], ["pleased", "▲"]]);
const NOT_SOUGHT = "not looked for";

const byId = (id) => document.getElementById(id);
const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);
const figure = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
const valenceOf = (key) => (key ? LABELS.get(key).valence ?? "unrated" : "neutral");
const colourStyle = (key) => `--colour:${LABELS.get(key)?.colour ?? PALETTES.neutral[0]}`;
// Right-to-left text must not swap places with what stands beside it: `isolated` as a node, `isolatedText` in a string.
const isolated = (text) => element("bdi", {}, text);
const isolatedText = (text) => `\u2068${text}\u2069`;

function element(tag, properties = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) node[name] = value;
    else node.setAttribute(name, value);
  }
  return fill(node, children);
}

function fill(node, children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

function note(...content) {
  return element("span", { class: "note" }, content);
}

function chip(key) {
  return element("bdi", { class: `chip ${valenceOf(key)}`, style: colourStyle(key) }, LABELS.get(key).name);
}

function bar(key) {
  return element("i", { class: `bar ${valenceOf(key)}`, style: colourStyle(key) });
}

function outcomeBadge(outcome) {
  return element("b", { class: `outcome ${outcome}`, "data-sign": OUTCOMES.get(outcome) }, outcome);
}

function quote(turn) {
  return [isolated(turn.speaker.name), ": ", isolated(turn.text.length > 240 ? `${turn.text.slice(0, 240)}…` : turn.text)];
}

// Why a flip or a peak came about, in its triggers' own words.
function causes(conversation, { index, triggers }) {
  const line = (...content) => element("span", { class: "cause" }, "↳ ", content);
  if (!triggers?.length) return [line(triggers ? "No trigger found" : `Triggers ${NOT_SOUGHT}`)];
  return triggers.map((trigger) => {
    const turn = conversation.at.get(trigger.index);
    return trigger.index === index ? line("Told in this turn itself") : line(`#${trigger.index} `, turn && quote(turn));
  });
}

function groupedBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item)).push(item);
  }
  return groups;
}

// At most `count` stretches of turns, as even as can be.
function stretches(turns, count) {
  return [...groupedBy(turns.keys(), (place) => Math.floor((place * Math.min(count, turns.length)) / turns.length)).values()]
    .map((places) => places.map((place) => turns[place]));
}
