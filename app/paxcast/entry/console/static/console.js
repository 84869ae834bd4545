// Pages are whole as the server sends them. This draws their charts, follows running jobs,
// and keeps a chosen file in its form between the preview and the import.

let plotly;

async function drawCharts() {
  for (const element of document.querySelectorAll("[data-figure]:empty")) {
    await (plotly ??= new Promise((onload) => {
      document.head.append(Object.assign(document.createElement("script"), { src: document.body.dataset.plotly, onload }));
    }));
    const { data, layout } = JSON.parse(element.dataset.figure);
    await Plotly.newPlot(element, data, layout, { displayModeBar: false, responsive: true });
  }
}

async function fetchPage(address, options) {
  const response = await fetch(address, options);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

async function followJobs() {
  const region = document.querySelector("[data-live]");
  while (region?.querySelector("[data-busy]")) {
    await new Promise((resolve) => setTimeout(resolve, 1000));
    const fresh = (await fetchPage(location.href).catch(() => null))?.getElementById(region.id);
    if (!fresh) continue;
    // While the same jobs run, only their progress changes, so that focus and charts stay as they are.
    const [shown, running] = [region, fresh].map((part) => [...part.querySelectorAll("[data-busy]")]);
    if (shown.length === running.length) {
      shown.forEach((job, position) => job.firstElementChild.replaceWith(running[position].firstElementChild));
    } else {
      region.replaceChildren(...fresh.childNodes);
      drawCharts();
    }
  }
}

function notice(tone, textContent) {
  return Object.assign(document.createElement("p"), { className: `notice ${tone}`, textContent });
}

async function upload(event) {
  event.preventDefault();
  const form = event.target;
  const body = new FormData(form, event.submitter);
  const outcome = document.getElementById("outcome");
  outcome.replaceChildren(notice("info", "Reading the file…"));
  form.inert = true;
  const answer = await fetchPage(form.action, { method: "POST", body }).catch(() => null);
  form.inert = false;
  if (answer?.getElementById("outcome")) {
    for (const id of ["outcome", "imports"]) {
      document.getElementById(id).replaceChildren(...answer.getElementById(id).childNodes);
    }
    if (outcome.querySelector("[role=alert]")) document.getElementById("reading").open = true;
  } else {
    const unexplained = answer ? "Reload this page and try again." : "The file could not be sent. If it has changed, choose it again.";
    outcome.replaceChildren(notice("bad", answer?.querySelector("[role=alert]")?.textContent ?? unexplained));
  }
  outcome.focus();
}

const uploadForm = document.getElementById("upload");
uploadForm?.addEventListener("submit", upload);
// A preview holds only for the file and the options that it was made with.
uploadForm?.addEventListener("input", () => document.querySelector("#outcome button")?.remove());
document.querySelector("[data-back]")?.addEventListener("click", () => history.back());
drawCharts();
followJobs();
