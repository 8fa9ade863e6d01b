"""The addresses at which the server is reached, from this machine and from its network."""

import socket
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address

import psutil

from bj_agents.web.states import Json

Address = IPv4Address | IPv6Address


@dataclass(frozen=True)
class Reach:
    """Where the server listens.

    Attributes:
        bound: The listener's address, which may stand for all of the machine's.
        port: Its port.
    """

    bound: Address
    port: int

    @property
    def own_address(self) -> str:
        """The URL for a browser on this machine."""
        loopback = ip_address("127.0.0.1" if self.bound.version == 4 else "::1")
        return self._url(loopback if self.bound.is_unspecified else self.bound)

    def for_the_page(self) -> Json:
        """The URL for other machines, if there is one. It is found anew, since a laptop moves."""
        if self.bound.is_loopback:
            return {"address": None, "listensFurther": False}
        address = _on_the_network(self.bound.version) if self.bound.is_unspecified else self.bound
        return {"address": address and self._url(address), "listensFurther": True}

    def _url(self, address: Address) -> str:
        host = address if address.version == 4 else f"[{address}]"
        return f"http://{host}:{self.port}/"


def _on_the_network(version: int) -> Address | None:
    """Of several, the first that is not a tunnel's, such as a VPN's."""
    family = socket.AF_INET if version == 4 else socket.AF_INET6
    entries = [entry for interface in psutil.net_if_addrs().values() for entry in interface]
    entries.sort(key=lambda entry: entry.ptp is not None)
    addresses = (ip_address(entry.address) for entry in entries if entry.family == family)
    return next((each for each in addresses if not (each.is_loopback or each.is_link_local)), None)
