"""Keeps the destinations that a project's admin adds out of the server's own network."""

import ipaddress
import os
import sys
from typing import Any

REFUSAL = (
    "The host is on a private network or on the server itself. "
    "Only an admin of the whole server can add such a destination."
)
# Other IPv6 addresses are local, or may stand for a private IPv4 address.
_IPV6_UNICAST = ipaddress.IPv6Network("2000::/3")


def is_public_address(text: str) -> bool:
    """Raises ValueError unless the text is an IP address."""
    address = ipaddress.ip_address(text.strip("[]"))
    if isinstance(address, ipaddress.IPv6Address):
        if address not in _IPV6_UNICAST:
            return False
        address = address.sixtofour or address
    return address.is_global and not address.is_multicast


def is_plainly_private(host: str) -> bool:
    """It looks up no name, since a name's address can change. `Guard` checks names."""
    try:
        return not is_public_address(host)
    except ValueError:
        return host.lower().rstrip(".").rpartition(".")[2] == "localhost"


class Guard:
    """Checks each connection's IP address, whichever library, name or redirect led to it."""

    has_refused = False

    def install(self) -> None:
        """This cannot be undone, so only a child process may call it."""
        os.environ["no_proxy"] = "*"  # A proxy would connect to addresses that we do not see.
        sys.addaudithook(self._check)

    def _check(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event != "socket.connect":
            return
        try:
            is_allowed = is_public_address(str(arguments[1][0]))
        except ValueError:
            is_allowed = False
        if not is_allowed:
            self.has_refused = True
            raise PermissionError(REFUSAL)
