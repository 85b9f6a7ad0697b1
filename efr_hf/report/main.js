// Drawing the view that the address names, so that a link, a reload and Back all show the same.

const MANY = DATA.conversations.length !== 1;
const CONVERSATIONS = new Map(DATA.conversations.map((conversation) => [conversation.id, conversation]));
let drawn = {};

// What the figures on this screen leave out.
function drawNotices(rows) {
  const listed = (nodes) => nodes.map((node, place) => [place > 0 && ", ", node]);
  const unrated = DATA.labels.filter((label) => !label.valence);
  const unsought = [...new Set(rows.flatMap((row) => row.unsought.map((speaker) => speaker.name)))];
  const whose = rows.some(wereSought) && [" in turns of ", listed(unsought.slice(0, 5).map(isolated)), unsought.length > 5 && ` and ${counted(unsought.length - 5, "other")}`];
  fill(byId("notices"), [
    view.id && MANY && !CONVERSATIONS.has(view.id) && element("p", {}, "This report has no conversation ", isolated(view.id), "."),
    unrated.length > 0 && element("p", {}, "Nothing says whether these labels are pleasant, so no outcome counts them: ", listed(unrated.map(({ key }) => chip(key))),
      ". Name each with ", element("code", {}, "--unpleasant"), ", ", element("code", {}, "--pleasant"), " or ", element("code", {}, "--neutral"), "."),
    unsought.length > 0 && element("p", {}, `Flips were ${NOT_SOUGHT}`, whose || ", or are not in these results", ". Without them, only a pleasant turn shows a recovery."),
  ]);
}

function draw() {
  const conversation = MANY ? CONVERSATIONS.get(view.id) : DATA.conversations[0];
  const before = drawn;
  drawn = { conversation, filters: addressOf({ turn: "" }), turn: view.turn };
  const arrives = !("conversation" in before) || conversation !== before.conversation;
  byId("overview").hidden = Boolean(conversation);
  byId("conversation").hidden = !conversation;
  byId("outcome-label").hidden = Boolean(conversation);
  if (arrives) byId(conversation ? "conversation-filters" : "overview-filters").append(byId("filters"));
  if (!conversation) {
    drawOverview();
    if (arrives) byId(`open-${before.conversation?.rank}`)?.focus();
    return;
  }
  linkTo({ id: "", turn: "" }, byId("back"));
  if (drawn.filters !== before.filters) drawConversation(conversation);
  drawChoice(conversation);
  if (arrives) {
    window.scrollTo(0, 0);
    if (MANY) byId("name").focus();
    if (conversation.turns.length) lanesTo(conversation, conversation.turns[0].index);
  }
  if (arrives || view.turn !== before.turn) {
    setDrawer(false);
    revealChoice(conversation);
  }
}

setUpFilters();
byId("back").hidden = !MANY;
byId("fold").onclick = () => setDrawer(byId("fold").getAttribute("aria-expanded") === "false");
byId("filters").onsubmit = (event) => {
  event.preventDefault();
  const hit = drawn.conversation && (neighbour(steps.hits, true) ?? steps.hits[0]);
  if (hit) go({ turn: hit.index });
};
byId("theme").onclick = () => {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
};
window.onkeydown = (event) => {
  const isPlain = !event.ctrlKey && !event.metaKey && !event.altKey && !event.target.matches("input, select");
  if (drawn.conversation && isPlain && (event.key === "j" || event.key === "k")) step(steps.flips, event.key === "j");
};
window.onscroll = () => drawn.conversation && lanesFollowTranscript(drawn.conversation);
window.onpopstate = () => showAddress(location.hash);
history.scrollRestoration = "manual";
showAddress(location.hash);
