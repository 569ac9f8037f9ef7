"""Projects, people, tokens, roles and browser sign-in."""
