// A zoom changes the page's address, so "Save to a dashboard" reads the address when it is used.

function useCurrentAddress({ target }) {
  const link = target.closest?.("#save-to-dashboard");
  if (!link) return;
  const url = new URL(link.href);
  url.searchParams.set("address", location.pathname + location.search + location.hash);
  link.href = url;
}

// The last two events come before the link is opened in a new tab.
for (const kind of ["click", "auxclick", "contextmenu"]) document.addEventListener(kind, useCurrentAddress);
