// A conversation's turns. They are drawn once; a search or a choice changes only those that it touches.

const LONG_CHARACTERS = 600;
const LONG_LINES = 8;
const PRINTED_WHOLE = 20; // turns; of a longer conversation, paper gets only what was chosen
const PRINTED_NEIGHBOURS = 2;
const MARKED_AT_ONCE = 50;
const hitsInSight = new IntersectionObserver((entries) => entries.forEach((entry) => entry.isIntersecting && markHit(entry.target)));
let markedTurns = [];
let unmarked = new Set();
let reading = null; // the index of the turn in sight, to return to when the layout changes

// What has triggers at a turn: its flip, else its speaker's peak.
const explained = (turn) => turn.flip ?? (turn.speaker.peak?.index === turn.index ? turn.speaker.peak : null);
const triggersOf = (turn) => explained(turn)?.triggers ?? [];
const itemOf = (index) => byId(`turn-${index}`);

function turnButton(turn, className, ...content) {
  const fades = turn.flip?.fades ? " fades" : "";
  return element("button", { type: "button", class: className + fades, "data-chooses": turn.index, "aria-pressed": "false", onclick: () => choose(turn) }, content);
}

// The triggers are quoted under the turn, so that they are in sight however far back they lie.
function turnMark(conversation, turn) {
  const { flip } = turn;
  const change = flip && [isolated(LABELS.get(flip.from).name), " → ", isolated(LABELS.get(turn.label).name)];
  if (flip?.fades) return turnButton(turn, "mark", "◇ ", change, ": fades");
  const peak = turn.speaker.peak?.index === turn.index && (flip ? ", the peak" : "▼ The peak");
  const link = (trigger, words) => element("a", {
    href: addressOf({ turn: trigger.index }),
    class: "to-trigger",
    onclick: (event) => {
      event.preventDefault();
      go({ turn: turn.index });
      showTurn(trigger.index);
    },
  }, words);
  return [turnButton(turn, "mark", flip && ["◆ ", change], peak), triggerLines(conversation, explained(turn), link)];
}

function setFolded(item, isFolded) {
  const button = item.querySelector(".unfold");
  if (!button) return;
  item.classList.toggle("folded", isFolded);
  button.setAttribute("aria-expanded", !isFolded);
  button.textContent = isFolded ? "Show the whole turn" : "Fold it";
}

function turnItem(conversation, turn, isNewDay) {
  const isLong = turn.text.length > LONG_CHARACTERS || turn.text.split("\n").length > LONG_LINES;
  const scored = ({ score }) => (score === null ? "known" : percent(score));
  const finding = (name) => turn[name] && element("bdi", { class: `tag ${name}`, "data-signal": turn[name].label }, turn[name].label, " ", note(scored(turn[name])));
  const toggle = () => {
    setFolded(item, !item.classList.contains("folded"));
    if (item.classList.contains("folded")) item.scrollIntoView({ block: "nearest" });
  };
  const item = element("li", { id: `turn-${turn.index}`, "data-turn": turn.index, tabindex: -1 },
    element("span", { class: "place note" }, `#${turn.index}`, turn.time && element("bdi", {}, turn.time)),
    element("div", { class: "said" },
      isNewDay && element("span", { class: "day note" }, turn.day),
      element("b", {}, element("bdi", { class: "speaker" }, turn.speaker.name)), element("span", { class: "role" }),
      element("p", { dir: "auto" }, turn.text),
      isLong && element("button", { type: "button", class: "plain rest unfold", onclick: toggle }),
      turn.truncated && element("span", { class: "cause" }, "The model read only part of this turn."),
      explained(turn) && element("div", {}, turnMark(conversation, turn))),
    element("span", { class: "feeling" }, turn.label && element("span", {}, chip(turn.label), " ", note(scored(turn))), finding("reason"), finding("signal")));
  setFolded(item, true);
  return item;
}

function drawTranscript(conversation) {
  const { turns } = conversation;
  [markedTurns, reading] = [[], null];
  fill(byId("transcript"), turns.map((turn, at) => turnItem(conversation, turn, turn.day && turn.day !== turns[at - 1]?.day)));
}

function markWords(turn, words) {
  fill(itemOf(turn.index).querySelector("p"), marked(turn.text, words));
  fill(itemOf(turn.index).querySelector(".speaker"), marked(turn.speaker.name, words));
}

function markHit(item) {
  const turn = drawn.conversation?.at.get(Number(item.dataset.turn));
  if (!unmarked.delete(turn)) return;
  markedTurns.push(turn);
  markWords(turn, searched(view.find));
}

// A common word is in thousands of turns, so all but the first hits wait until they come into sight.
function markHits(hits) {
  for (const turn of markedTurns) markWords(turn, "");
  [markedTurns, unmarked] = [[], new Set(hits)];
  hitsInSight.disconnect();
  for (const [place, { index }] of hits.entries()) {
    if (place < MARKED_AT_ONCE) markHit(itemOf(index));
    else hitsInSight.observe(itemOf(index));
  }
}

function showTurn(index) {
  itemOf(index).scrollIntoView({ block: "start" });
  itemOf(index).focus({ preventScroll: true });
}

// Brings the chosen turn into sight, with its triggers if they fit, and with the words that a search found in it.
function revealTurn(item) {
  markHit(item);
  const hit = item.querySelector("p mark");
  if (hit) setFolded(item, false);
  for (const node of [byId("transcript").querySelector(".trigger"), item, hit]) node?.scrollIntoView({ block: "nearest" });
}

function turnInSight() {
  const box = byId("transcript").getBoundingClientRect();
  const top = Math.max(box.top, byId("dock").getBoundingClientRect().bottom, 0);
  const chosen = byId("transcript").querySelector(".chosen");
  const inSight = chosen && chosen.getBoundingClientRect().bottom > top && chosen.getBoundingClientRect().top < innerHeight;
  const item = inSight ? chosen : document.elementFromPoint(box.left + box.width / 2, (top + innerHeight) / 2)?.closest("#transcript li");
  return item ? Number(item.dataset.turn) : null;
}

// On paper: the chosen turn among its neighbours, or else the turns that pass the filters; and the triggers of those.
function preparePrint(conversation, chosen, passing) {
  const { turns } = conversation;
  const shown = chosen ? [chosen] : passing;
  const kept = new Set(shown.flatMap((turn) => [turn.index, ...triggersOf(turn).map(({ index }) => index)]));
  const isKept = ({ index }) => turns.length <= PRINTED_WHOLE || kept.has(index) || (chosen && Math.abs(index - chosen.index) <= PRINTED_NEIGHBOURS);
  for (const turn of turns) itemOf(turn.index).classList.toggle("screen-only", !isKept(turn));
  const printed = turns.filter(isKept).length;
  const around = chosen ? `#${chosen.index}, its neighbours and its likely triggers` : "those that pass the filters, and their likely triggers";
  const parts = [...namedFilters(TURN_FILTERS).map(([, name]) => name), printed < turns.length && `Printed: ${counted(printed, "turn")} (${around})`];
  byId("printed").textContent = parts.filter(Boolean).join(" · ");
}
