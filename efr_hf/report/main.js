// Which view shows. The address keeps it, so that Back works and a conversation can be linked to.

const MANY = DATA.conversations.length !== 1;
let opened = null;

function show(position) {
  const conversation = DATA.conversations[MANY ? position : 0];
  byId("overview").hidden = Boolean(conversation);
  byId("conversation").hidden = !conversation;
  if (conversation) {
    drawConversation(conversation);
    window.scrollTo(0, 0);
    if (MANY) byId("name").focus();
  } else {
    byId(`open-${opened}`)?.focus();
  }
  opened = position;
}

function go(position) {
  // A notebook's frame has no address of its own.
  if (window.top === window) history.pushState(null, "", position === null ? "#" : `#${position + 1}`);
  show(position);
}

const showFromAddress = () => show(Number(location.hash.slice(1)) - 1);

DATA.conversations.forEach(summarise);
if (MANY) setUpOverview();
byId("back").hidden = !MANY;
byId("back").onclick = () => go(null);
window.onpopstate = showFromAddress;
byId("theme").onclick = () => {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
};
showFromAddress();
