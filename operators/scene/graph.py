"""Follows links in a material's nodes, through groups, reroutes and muted nodes."""

from typing import Any, NamedTuple

from ...core.base.limits import MAX_NODE_DEPTH


class ObstacleError(Exception):
    """Something in the nodes that we cannot follow."""


class Port(NamedTuple):
    """A socket, within the group nodes that lead to it."""

    socket: Any
    scope: tuple[Any, ...] = ()

    @property
    def node(self) -> Any:
        return self.socket.node

    @property
    def is_constant(self) -> bool:
        """True for the unlinked input at which a search ended."""
        return not self.socket.is_output

    @property
    def inputs(self) -> list["Port"]:
        """The node's inputs that are in use."""
        return [Port(socket, self.scope) for socket in self.node.inputs if socket.enabled]

    def input(self, key: int | str) -> "Port":
        """One of those, by position or name."""
        return self.inputs[key] if isinstance(key, int) else next(e for e in self.inputs if e.socket.name == key)

    def obstacle(self) -> ObstacleError:
        output = f" ({self.socket.name})" if len(self.node.outputs) > 2 else ""
        return ObstacleError(
            f'its coordinates come from node "{self.node.label or self.node.name}"{output}, which we cannot follow'
        )


def _matching(sockets: Any, socket: Any) -> Any:
    return next((each for each in sockets if each.identifier == socket.identifier), None)


class Graph:
    def __init__(self) -> None:
        self._links: dict[Any, dict[Any, Any]] = {}

    def _linked_output(self, socket: Any) -> Any:
        tree = socket.id_data
        if tree not in self._links:  # `socket.links` searches the whole tree every time
            self._links[tree] = {
                link.to_socket: link.from_socket for link in tree.links if link.is_valid and not link.is_muted
            }
        return self._links[tree].get(socket)

    def source(self, port: Port) -> Port:
        """Return the output that feeds an input, or the unlinked input that holds its value."""
        holder = port
        socket, scope = port
        while socket is not None and (output := self._linked_output(socket)) is not None:
            node = output.node
            if node.type == "REROUTE":
                socket = node.inputs[0]
            elif node.mute:
                socket = next((link.from_socket for link in node.internal_links if link.to_socket == output), None)
            elif node.type == "GROUP" and node.node_tree:
                if len(scope) >= MAX_NODE_DEPTH:
                    raise too_deep()
                exits = [each for each in node.node_tree.nodes if each.type == "GROUP_OUTPUT" and each.is_active_output]
                socket, scope = _matching(exits[0].inputs, output) if exits else None, (*scope, node)
                holder = Port(socket, scope) if socket else holder
            elif node.type == "GROUP_INPUT" and scope:
                socket, scope = _matching(scope[-1].inputs, output), scope[:-1]
                holder = Port(socket, scope) if socket else holder
            else:
                return Port(output, scope)
        return holder


def too_deep() -> ObstacleError:
    return ObstacleError(f"its nodes are chained more than {MAX_NODE_DEPTH} deep. Simplify them")
