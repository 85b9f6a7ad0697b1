// A lane for each speaker, with a bar a turn. Bars keep a size that a finger can hit, so long lanes scroll sideways,
// under a small picture of the whole course.

const TICK_TURNS = 4;
const PRINTED_TICKS = 6; // on paper, the lanes shrink to the sheet's width
const STRETCH_PIXELS = 44;

function drawLanes({ conversation, spoken, turns: chosenTurns }) {
  const { turns } = conversation;
  const chosen = new Set(chosenTurns);
  const place = (turn) => `left:${(100 * (turn.index - turns[0].index)) / turns.length}%;width:${100 / turns.length}%`;
  const cell = (turn) => {
    const name = LABELS.get(turn.label)?.name ?? "no label";
    const kind = turn.flip ? (turn.flip.fades ? " flip fades" : " flip") : "";
    return element("span", {
      class: `cell${kind}${chosen.has(turn) ? "" : " left-out"}`, id: `cell-${turn.index}`, style: place(turn),
      title: `#${turn.index} ${isolatedText(turn.speaker.name)}, ${isolatedText(name)}: ${isolatedText(turn.text.slice(0, 120))}`,
      onclick: () => choose(turn),
    }, bar(turn.label), valenceOf(turn.label) !== "neutral" && element("small", { class: valenceOf(turn.label), dir: "auto" }, name));
  };
  const lane = (name, cells, kind = "") => element("div", { class: `lane ${kind}` }, element("span", { class: "who", title: name }, isolated(name)), element("div", { class: "track" }, cells));
  const step = Math.min(TICK_TURNS, Math.ceil(turns.length / 4));
  const ticks = turns.filter((_, at) => at % step === 0).map((turn) => element("span", { class: "tick", style: place(turn) }, turn.time && turn.time.length < 10 ? turn.time : `#${turn.index}`));
  for (const [tick] of stretches(ticks, PRINTED_TICKS)) tick.classList.add("printed");
  const lanes = [...groupedBy(spoken, (turn) => turn.speaker)].map(([speaker, said]) => lane(speaker.name, said.map(cell)));
  byId("lanes").classList.toggle("long", turns.length > PRINTED_TICKS * TICK_TURNS);
  byId("lanes").style.setProperty("--turns", turns.length);
  fill(byId("lanes"), [lanes, lane("", ticks, "axis")]);
  const used = new Set(spoken.map((turn) => turn.label));
  fill(byId("legend"), DATA.labels.filter(({ key }) => used.has(key)).map(({ key }) => chip(key)));
  drawCourse(turns, chosen);
}

function drawCourse(turns, chosen) {
  const frame = byId("lanes-window");
  const parts = frame.scrollWidth > 1.5 * frame.clientWidth ? stretches(turns, Math.floor(frame.clientWidth / STRETCH_PIXELS)) : [];
  const count = (part, valence) => part.filter((turn) => chosen.has(turn) && valenceOf(turn.label) === valence).length;
  const most = Math.max(1, ...parts.flatMap((part) => [count(part, "pleasant"), count(part, "unpleasant")]));
  // A block opens what it shows: a feeling among the turns that pass the filters.
  const open = (part) => {
    const passing = part.filter((turn) => chosen.has(turn));
    const turn = passing.find(({ label }) => valenceOf(label) !== "neutral") ?? passing[0];
    if (turn) choose(turn);
    else showTurn(part[0].index);
  };
  const stretch = (part) => {
    const [pleasant, unpleasant] = [count(part, "pleasant"), count(part, "unpleasant")];
    const name = `#${part[0].index} to #${part.at(-1).index}: ${pleasant} pleasant, ${unpleasant} unpleasant`;
    const height = (valence, number) => element("i", { class: `bar ${valence}`, style: `--colour:${PALETTES[valence][0]};height:${(45 * number) / most}%` });
    return element("button", { type: "button", title: name, "aria-label": name, "data-last": part.at(-1).index, onclick: () => open(part) },
      height("pleasant", pleasant), height("unpleasant", unpleasant));
  };
  fill(byId("course"), parts.map(stretch));
}

// Brings the lanes to a turn, and marks its stretch of the whole course.
function lanesTo(conversation, index) {
  const { turns } = conversation;
  const frame = byId("lanes-window");
  const track = frame.querySelector(".track");
  frame.scrollLeft = ((index - turns[0].index + 0.5) * track.offsetWidth) / turns.length - (frame.clientWidth - track.offsetLeft) / 2;
  const parts = [...byId("course").children];
  const here = parts.find((part) => Number(part.dataset.last) >= index);
  for (const part of parts) part.setAttribute("aria-current", part === here);
}
