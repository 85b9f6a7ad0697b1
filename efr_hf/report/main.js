// Drawing the view that the address names, so that a link, a reload and Back all show the same.

const MANY = DATA.conversations.length !== 1 || DATA.tables.some((table) => table.isShown);
const CONVERSATIONS = new Map(DATA.conversations.map((conversation) => [conversation.id, conversation]));
let drawn = {};
let drawnWidth = innerWidth;

// What the figures on this screen leave out. `chosen` is the open conversation's.
function drawNotices(chosen) {
  const listed = (nodes) => nodes.map((node, place) => [place > 0 && ", ", node]);
  const unrated = DATA.labels.filter((label) => !label.valence);
  const unsought = chosen?.unsought.map((speaker) => speaker.name) ?? [];
  const whose = chosen?.wereSought && [" in turns of ", listed(unsought.slice(0, 5).map(isolated)), unsought.length > 5 && ` and ${counted(unsought.length - 5, "other")}`];
  fill(byId("notices"), [
    view.id && MANY && !CONVERSATIONS.has(view.id) && element("p", {}, "This report has no conversation ", isolated(view.id), "."),
    (!chosen || !MANY) && DATA.notices.map((notice) => element("p", {}, notice)),
    unrated.length > 0 && element("p", {}, "Nothing says whether these labels are pleasant, so no outcome counts them: ", listed(unrated.map(({ key }) => chip(key))),
      ". Name each with ", element("code", {}, "--unpleasant"), ", ", element("code", {}, "--pleasant"), " or ", element("code", {}, "--neutral"), "."),
    unsought.length > 0 && element("p", {}, `Flips were ${NOT_SOUGHT}`, whose || ", or are not in these results", "."),
  ]);
}

function drawConversation(conversation, before) {
  const arrives = conversation !== before.conversation;
  if (arrives) setUpConversation(conversation);
  showFilters(TURN_FILTERS);
  Object.assign(drawn, { filters: addressOf({ turn: "", find: "" }), find: view.find, turn: view.turn });
  const filtered = arrives || drawn.filters !== before.filters;
  linkTo(cleared(["id", "turn", ...TURN_FILTERS]), byId("back"));
  if (filtered) drawChosenTurns(conversation);
  if (filtered || drawn.find !== before.find) drawSteps(conversation);
  drawChoice(conversation);
  measureDock();
  if (arrives) window.scrollTo(0, 0);
  if (arrives && MANY) byId("name").focus();
  if (arrives || drawn.turn !== before.turn) revealChoice(conversation);
  centreOnChoice(conversation);
}

function draw() {
  const conversation = MANY ? CONVERSATIONS.get(view.id) : DATA.conversations[0];
  const before = drawn;
  drawn = { conversation };
  document.title = conversation ? `${conversation.id} · Emotion report` : ["Emotion report", byId("span").textContent].filter(Boolean).join(" · ");
  byId("overview").hidden = Boolean(conversation);
  byId("group").hidden = Boolean(conversation) || byId("group").length < 2;
  byId("conversation").hidden = !conversation;
  if (conversation) return drawConversation(conversation, before);
  drawOverview();
  if (before.conversation) byId(`open-${before.conversation.rank}`)?.focus();
}

// A notebook's frame, or a strict browser, allows no storage.
function useTheme(theme) {
  try {
    if (theme) localStorage.setItem("emotion-report-theme", theme);
    theme ??= localStorage.getItem("emotion-report-theme");
  } catch {}
  if (theme) document.documentElement.dataset.theme = theme;
}

useTheme();
setUpOverview();
byId("back").hidden = !MANY;
byId("fold").onclick = () => setDrawer(byId("fold").getAttribute("aria-expanded") === "false");
byId("clear-turns").onclick = () => go(cleared(TURN_FILTERS));
byId("turn-filters").onsubmit = (event) => {
  event.preventDefault();
  applyFilter(byId("find"));
  const hit = neighbour(steps.hits, true) ?? steps.hits[0];
  if (hit) choose(hit);
};
byId("theme").onclick = () => {
  const { theme } = document.documentElement.dataset;
  const dark = theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  useTheme(dark ? "light" : "dark");
};
window.onkeydown = (event) => {
  const isPlain = !event.ctrlKey && !event.metaKey && !event.altKey && event.target.type !== "search";
  if (!drawn.conversation || !isPlain || (event.key !== "j" && event.key !== "k")) return;
  event.preventDefault(); // or a list that has the focus would jump to "joy"
  step(steps.flips, event.key === "j");
};
window.onscroll = () => {
  if (!drawn.conversation || innerWidth !== drawnWidth) return;
  reading = scrollY > 0 ? turnInSight() ?? reading : null;
  if (reading !== null) lanesTo(drawn.conversation, reading);
};
// Turning a phone moves every turn. A change of height alone is only its keyboard or its address bar.
window.onresize = () => {
  if (innerWidth === drawnWidth) return;
  drawnWidth = innerWidth;
  if (!drawn.conversation) return;
  drawLanes(chosenIn(drawn.conversation));
  drawChoice(drawn.conversation);
  measureDock();
  itemOf(reading)?.scrollIntoView({ block: "center" });
  centreOnChoice(drawn.conversation);
};
window.onbeforeprint = () => drawn.conversation && preparePrint(drawn.conversation, drawn.conversation.at.get(chosenIndex()), steps.passing);
window.onpopstate = () => showAddress(location.hash);
history.scrollRestoration = "manual";
showAddress(location.hash);
