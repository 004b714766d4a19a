# SPDX-License-Identifier: GPL-3.0-or-later
"""The block in which every model runs."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pmt
from gnuradio import gr
from numpy.typing import NDArray

from ..detection.levels import NOT_FINITE
from ..errors import InputError
from .lifetime import KeptAlive
from .runner import guarded
from .stretches import REASON, stretches

MODEL_PORT = pmt.intern("model")


class InferenceBlock(KeptAlive, gr.sync_block):
    """Runs `infer` on all that has arrived, passes the tags on, and says why an output is NaN."""

    # From a batch of each input: the outputs, and None or each row's fault.
    infer: Callable[..., tuple[NDArray[np.float32], NDArray[np.object_] | None]]

    def __init__(self, name: str, inputs: list[Any], outputs: int) -> None:
        super().__init__(name, inputs, [(np.float32, (outputs,))])
        self.set_tag_propagation_policy(gr.TPP_DONT)
        self.message_port_register_in(MODEL_PORT)
        self.set_msg_handler(MODEL_PORT, self.on_model_message)
        self._upstream = NOT_FINITE  # why the inputs are NaN
        self._reason = ""  # of the last output

    def set_model(self, model: Any) -> None:
        """Swaps the model between two batches. A bad one raises InputError, and the old stays."""
        raise NotImplementedError

    def try_model(self, model: Any) -> bool:
        """As set_model, but logs a refusal, for where an exception would end the program."""
        try:
            self.set_model(model)
        except InputError as error:
            gr.logger(self.name()).error(f"The old model stays: {error}")
            return False
        return True

    def on_model_message(self, message: Any) -> None:
        self.try_model(str(pmt.cdr(message) if pmt.is_pair(message) else message))

    def on_tags(self, tags: list[Any]) -> None:
        """Called before the rows that these tags stand on."""

    @guarded
    def work(self, input_items: Any, output_items: Any) -> int:
        count = len(output_items[0])
        for tags, items in stretches(self, count):
            for tag in tags:
                if pmt.eq(tag.key, REASON):
                    self._upstream = str(tag.value)
                else:
                    self.add_item_tag(0, tag)
            self.on_tags(tags)
            outputs, faults = self.infer(*(rows[items] for rows in input_items))
            output_items[0][items] = outputs = outputs.reshape(items.stop - items.start, -1)
            self._explain(np.isnan(outputs[:, 0]), faults, self.nitems_written(0) + items.start)
        return count

    def _explain(self, unknown: NDArray[np.bool_], faults: Any, first: int) -> None:
        """Tags each output whose reason is not that of the one before."""
        if not unknown.any():
            self._upstream, self._reason = NOT_FINITE, ""
            return
        reasons = np.where(unknown, NOT_FINITE if faults is None else faults, "").astype(object)
        passed_on = np.logical_and.accumulate(reasons == NOT_FINITE)
        reasons[passed_on] = self._upstream
        changes = reasons != np.append(self._reason, reasons[:-1])
        for index in np.flatnonzero(changes & unknown).tolist():
            self.add_item_tag(0, first + index, REASON, pmt.intern(reasons[index]))
        self._upstream, self._reason = self._upstream if passed_on[-1] else NOT_FINITE, reasons[-1]
