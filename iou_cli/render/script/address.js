// The view lives in the address, after the #, so that Back works and a link can be shared.

export function currentView() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

// The present view with some changes. An empty value removes its key.
export function linkTo(changes) {
  const entries = Object.entries({ ...currentView(), ...changes }).filter(([, value]) => (value ?? "") !== "");
  return `#${new URLSearchParams(entries.length ? entries : { page: 1 })}`; // a bare # would scroll to the top
}

export function go(changes) {
  location.hash = linkTo(changes);
}

// For a small change, which is no step for Back.
export function adjust(changes) {
  location.replace(linkTo(changes));
}

// For a link from a number to its images.
export function showImages(hash) {
  location.hash = hash;
  const section = document.getElementById("images");
  section.scrollIntoView();
  section.querySelector("#chosen").focus({ preventScroll: true });
}
