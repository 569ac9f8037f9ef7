// Keeps the page's project in the addresses that scripts build. The server does so for links and forms.

const { project } = document.body.dataset;

export function inProject(address) {
  const url = new URL(address, location);
  if (project && !url.searchParams.get("project")) url.searchParams.set("project", project);
  return url;
}

// An address without a project means another one to another reader, so it could not be shared.
export function showProjectInAddress() {
  if (project && !/^\/(runs|jobs|pairs|series|imports|alerts|schedules)\/\d+/.test(location.pathname)) history.replaceState(history.state, "", inProject(location));
}
