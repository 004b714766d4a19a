# SPDX-License-Identifier: GPL-3.0-or-later
"""The Flower app. Each half runs in a process of its own, and finds its job in a folder."""

import json
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from flwr.app import Array, ArrayRecord, ConfigRecord, Context, Error, Message, RecordDict
from flwr.clientapp import ClientApp
from flwr.serverapp import Grid, ServerApp

from ...errors import InputError
from ...models.architectures import ARCHITECTURES
from ...models.training import Examples
from ...models.weights import Weights
from .. import checkpoints
from ..coordinator import Coordinator, Offer
from ..local import local_update, personalise
from ..settings import Settings
from .processes import POLL

PERSONAL_MODEL = "personal.onnx"
ROUND, DONE, FAILED = "round", "done", "failed"  # files by which the app tells its command

server, client = ServerApp(), ClientApp()


def write_job(home: Path, examples: Sequence[Examples], **job: object) -> None:
    (home / "job.json").write_text(json.dumps(job))
    for index, part in enumerate(examples):
        np.savez(home / f"examples-{index:06}.npz", **vars(part))


def count_rounds(home: Path, advance: Callable[[int], None]) -> None:
    """Reports the rounds that the app has finished since the last call."""
    for marker in home.glob(f"{ROUND}-*"):
        marker.unlink()
        advance(1)


def _read_job() -> tuple[Path, dict[str, Any], list[Examples]]:
    home = Path(os.environ["FLWR_HOME"])
    examples = [Examples(**np.load(path)) for path in sorted(home.glob("examples-*.npz"))]
    return home, json.loads((home / "job.json").read_text()), examples


def _record(weights: Weights) -> ArrayRecord:
    return ArrayRecord({name: Array(array) for name, array in weights.items()})


def _weights(content: RecordDict) -> Weights:
    """The arrays in `content`, or none if they cannot be read."""
    try:
        return {name: array.numpy() for name, array in content.array_records["weights"].items()}
    except (EOFError, KeyError, MemoryError, TypeError, ValueError):
        return {}


class Nodes:
    """The nodes as the server sees them: who is connected, and who owes an answer."""

    def __init__(self, grid: Grid, coordinator: Coordinator, timeout: float) -> None:
        self._grid, self._coordinator, self.timeout = grid, coordinator, timeout
        self._asked: dict[str, tuple[str, Offer]] = {}  # by message
        self._up_to_date: dict[str, str] = {}  # the connection on which each got the held layers
        self._errors: dict[str, str] = {}

    def wait_for(self, count: int) -> None:
        """Waits for `count` nodes or, past the timeout, for one."""
        deadline = time.monotonic() + self.timeout
        while len(self._grid.get_nodes()) < (count if time.monotonic() < deadline else 1):
            time.sleep(POLL)

    def ask(self) -> None:
        """Sends the present model to each connected node that owes no answer."""
        coordinator, offer = self._coordinator, self._coordinator.offer()
        for node in self._grid.get_nodes():
            if any(node.name == name for name, _ in self._asked.values()):
                continue
            up_to_date = self._up_to_date.pop(node.name, None) == node.last_activated_at
            task = {
                "settings": json.dumps(asdict(coordinator.settings)),
                "node": node.name,
                "round": coordinator.number,
            }
            weights = _record(offer.weights if up_to_date else coordinator.weights)
            content = RecordDict({"weights": weights, "task": ConfigRecord(task)})
            message = Message(content, node.node_id, "train", ttl=self.timeout)
            (identifier,) = self._grid.push_messages([message])
            self._asked[identifier] = node.name, offer
            if coordinator.number > coordinator.settings.full_rounds:
                self._up_to_date[node.name] = node.last_activated_at

    def answers(self) -> list[tuple[str, Weights, Offer]]:
        """The updates that have arrived. Flower answers for a lost or late node with an error."""
        time.sleep(POLL)
        updates = []
        for reply in self._grid.pull_messages(list(self._asked)) if self._asked else []:
            node, offer = self._asked.pop(reply.metadata.reply_to_message_id)
            if reply.has_error():
                self._errors[node] = reply.error.reason
                self._up_to_date.pop(node, None)
            else:
                updates.append((node, _weights(reply.content), offer))
        return updates

    def all_answers(self) -> dict[str, Weights]:
        updates: dict[str, Weights] = {}
        while self._asked:
            updates |= {node: update for node, update, _ in self.answers()}
        return updates

    def silence(self) -> InputError:
        reasons = "; ".join(f"{node}: {reason!r:.200}" for node, reason in self._errors.items())
        return InputError(f"No node answered round {self._coordinator.number} ({reasons}).")

    def dismiss(self) -> None:
        """Hands every connected node the final model, even one that is still training."""
        self._asked.clear()
        self.ask()
        self.all_answers()


def _synchronous_round(coordinator: Coordinator, nodes: Nodes) -> None:
    nodes.wait_for(1)
    nodes.ask()
    if not (updates := nodes.all_answers()):
        raise nodes.silence()
    coordinator.merge_round(updates)


def _asynchronous_round(coordinator: Coordinator, nodes: Nodes, size: int) -> None:
    """Merges `size` updates, from whichever nodes send them first."""
    deadline = time.monotonic() + nodes.timeout
    while size > 0:
        if time.monotonic() > deadline:
            raise nodes.silence()
        nodes.ask()
        for node, update, offer in nodes.answers():
            coordinator.merge_one(node, update, offer)
            size, deadline = size - 1, time.monotonic() + nodes.timeout
    coordinator.close_round()


@server.main()
def coordinate(grid: Grid, context: Context) -> None:
    home, job, validation = _read_job()
    coordinator = checkpoints.load(home / checkpoints.CHECKPOINT, validation)
    nodes = Nodes(grid, coordinator, job["timeout"])
    nodes.wait_for(len(coordinator.history[-1]) if coordinator.history else job["nodes"])
    while not coordinator.finished:
        if coordinator.settings.asynchronous:
            _asynchronous_round(coordinator, nodes, job["nodes"])
        else:
            _synchronous_round(coordinator, nodes)
        checkpoints.publish(coordinator, Path(job["output"]))
        (home / f"{ROUND}-{len(coordinator.history)}").touch()
    nodes.dismiss()


@client.train()
def take_part(message: Message, context: Context) -> Message:
    home, job, examples = _read_job()
    task, output = message.content["task"], Path(job["output"])
    settings, node, number = Settings(**json.loads(task["settings"])), task["node"], task["round"]
    fixed = ["channels", "window"] if ARCHITECTURES[job["architecture"]].fixed_geometry else []
    for name in ["architecture", *fixed]:
        if job[name] != getattr(settings, name):
            reason = (
                f"The server trains with {name} {getattr(settings, name)}, this node with "
                f"{job[name]}; make them the same."
            )
            (home / FAILED).write_text(reason)
            return Message(Error(0, reason), reply_to=message)
    weights = _weights(context.state) | _weights(message.content)
    context.state["weights"] = _record(weights)
    if number > 1:
        settings.export(weights, output / checkpoints.GLOBAL_MODEL)
    if number > settings.rounds:
        settings.export(personalise(settings, weights, examples, node), output / PERSONAL_MODEL)
        (home / DONE).touch()
        return Message(RecordDict(), reply_to=message)
    update = local_update(settings, weights, examples, node, number)
    (home / f"{ROUND}-{number}").touch()
    return Message(RecordDict({"weights": _record(update)}), reply_to=message)
