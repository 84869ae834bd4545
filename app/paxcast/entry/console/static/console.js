// Pages are whole as the server sends them. This sends their forms in the background, so that whatever goes wrong
// is said beside its field and nothing typed is lost. It also follows running jobs and reads out charts.

const SLOW = 5000; // milliseconds after which the wait for an answer is mentioned
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const parse = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");
const signedOut = (response) => new URL(response.url).pathname === "/console/sign-in";
const message = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);
let shown = location.pathname + location.search;

function announce(text = "") {
  document.getElementById("status").replaceChildren(text && Object.assign(document.createElement("p"), { textContent: text }));
}

// Narrow screens show a table's rows as cards, whose cells then need their own labels.
function labelCells() {
  for (const cell of all(".cards tbody td")) {
    cell.dataset.label = cell.closest("table").tHead.rows[0].cells[cell.cellIndex].textContent.trim();
  }
}

function forgive(form) {
  all(".complaint", form).forEach((complaint) => complaint.remove());
  for (const input of all("[aria-invalid]", form)) {
    input.removeAttribute("aria-invalid");
    input.removeAttribute("aria-describedby");
  }
}

function complain(form, complaints) {
  for (const complaint of complaints) {
    const input = all("[name]:not([type=hidden])", form).find(({ name }) => name === complaint.dataset.field);
    if (!input) {
      form.append(complaint);
      continue;
    }
    complaint.id = `complaint-${all("[aria-invalid]").length}`;
    complaint.querySelector(".about")?.remove();
    input.setAttribute("aria-invalid", "true");
    input.setAttribute("aria-describedby", complaint.id);
    input.closest(".field").append(complaint);
    input.closest("details")?.setAttribute("open", "");
  }
  (form.querySelector("[aria-invalid]") ?? complaints[0]).focus();
}

async function request(form, button) {
  const fields = new FormData(form);
  if (button?.name) fields.append(button.name, button.value);
  const address = new URL(button?.getAttribute("formaction") ?? form.getAttribute("action") ?? location.pathname, location);
  if ((button?.getAttribute("formmethod") ?? form.getAttribute("method")) !== "post") {
    address.search = new URLSearchParams([...fields].filter(([, value]) => value));
    return fetch(address);
  }
  fields.set("form_token", document.querySelector("[name=form_token]").value);
  const response = await fetch(address, { method: "POST", body: fields });
  if (!response.headers.has("X-Form-Token")) return response;
  // The analyst has signed in again since this page was loaded.
  fields.set("form_token", response.headers.get("X-Form-Token"));
  return fetch(address, { method: "POST", body: fields });
}

async function save(response) {
  const link = document.createElement("a");
  link.download = decodeURIComponent(response.headers.get("Content-Disposition").split('"')[1]);
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  URL.revokeObjectURL(link.href);
}

function show(page, response) {
  const address = new URL(response.url);
  if (address.pathname !== location.pathname) scrollTo(0, 0);
  if (address.pathname + address.search !== shown) history.pushState(null, "", address);
  shown = address.pathname + address.search;
  document.title = page.title;
  for (const id of ["bar", "main"]) document.getElementById(id).replaceWith(page.getElementById(id));
}

// A form may name the only parts of the page that its answer replaces, as the upload does to keep its file.
async function send(form, button) {
  const response = await request(form, button);
  if (signedOut(response)) return complain(form, [message("signed-out")]);
  if (response.headers.has("Content-Disposition")) return save(response);
  const page = await parse(response);
  const parts = form.dataset.replaces?.split(" ");
  const near = form.closest("section[id]")?.id;
  if (parts && page.getElementById(parts[0])) {
    parts.forEach((id) => document.getElementById(id).replaceWith(page.getElementById(id)));
    if (document.getElementById(parts[0]).hasAttribute("data-finished")) form.reset();
  } else if (response.ok) {
    show(page, response);
    announce(button?.dataset.done ?? form.dataset.done);
  } else {
    const complaints = all("main .complaint", page);
    return complain(form, complaints.length ? complaints : [message("no-answer")]);
  }
  labelCells();
  const next = document.getElementById(parts?.[0] ?? near) ?? document.getElementById("main");
  next.tabIndex = -1;
  next.focus({ preventScroll: !parts });
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.hasAttribute("data-plain")) return;
  event.preventDefault();
  const question = event.submitter?.dataset.ask;
  if (form.ariaBusy || (question && !confirm(question))) return;
  form.ariaBusy = "true";
  announce();
  forgive(form);
  const reminder = setTimeout(announce, SLOW, "Still waiting for Paxcast to answer…");
  await send(form, event.submitter).catch(() => complain(form, [message("no-answer")]));
  clearTimeout(reminder);
  if (document.getElementById("status").textContent.startsWith("Still waiting")) announce();
  form.ariaBusy = null;
});

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  // The second half of a double click would land on whichever button has taken the first one's place.
  if (event.detail > 1) return event.preventDefault();
  if (button.hasAttribute("data-back")) history.back();
  if (button.hasAttribute("data-reload")) location.reload();
  if (button.dataset.remedy && button.form) {
    const answer = Object.assign(document.createElement("input"), { type: "hidden", name: "remedy", value: button.dataset.remedy });
    button.closest(".complaint").before(answer);
    button.form.requestSubmit();
  }
});

// A question, its answer and a preview hold only for what was sent; a file's options, only for that file.
document.addEventListener("input", ({ target }) => {
  all(".question, [name=remedy]", target.form).forEach((part) => part.remove());
  if (!target.closest("#upload")) return;
  if (target.closest("#preview")) all("#preview [data-previewed]").forEach((part) => part.remove());
  else document.getElementById("preview").replaceChildren();
});

document.addEventListener("pointerover", ({ target }) => {
  const probe = target.closest("[data-readout]");
  if (probe) probe.closest(".plot").querySelector(".readout").textContent = probe.dataset.readout;
});

addEventListener("popstate", () => location.pathname + location.search === shown || location.reload());

// While the same jobs run, only their progress changes, so that the focus stays where it is.
async function followJobs() {
  const region = document.querySelector("[data-live]:has([data-busy])");
  if (!region) return;
  const response = await fetch(location.href).catch(() => null);
  const fresh = response && (await parse(response)).getElementById(region.id);
  region.querySelector(":scope > .complaint")?.remove();
  if (!fresh) return region.prepend(message(response && signedOut(response) ? "signed-out" : "out-of-touch"));
  const [before, now] = [region, fresh].map((part) => all("[data-busy]", part));
  if (before.length === now.length) before.forEach((job, position) => job.replaceWith(now[position]));
  else region.replaceWith(fresh);
  labelCells();
}

labelCells();
while (true) {
  await new Promise((resolve) => setTimeout(resolve, 1000));
  await followJobs();
}
