"""Dask arrays. The library encodes and handles the requests of a fit, and Dask transports them.

A node is a group of chunks on one worker. Every task is a pure function of arrays and bytes, so
Dask can move, spill or recompute any result, as it does after a worker failure.
"""

import sys
import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import numpy as np

from unmix import _core
from unmix._arrays import AnyArray, convert_to_array, get_result_dtype, wrap_recording

# A task needs all the chunks of its node in memory at once.
_MAX_NODE_BYTES = 2**30
_MAX_RETAINED_BYTES = 2**22

# The input of a node: (first row, chunk) pairs, or a shard of whitened samples.
NodeData = Sequence[tuple[int, AnyArray]] | AnyArray


def is_dask_array(data: object) -> bool:
    """Whether `data` is a Dask array. Does not import Dask."""
    return "dask.array" in sys.modules and isinstance(data, sys.modules["dask.array"].Array)


def get_client(data: object) -> Any:
    """The current client, if there is one and the data is a Dask array. Otherwise None."""
    if not is_dask_array(data) or "distributed" not in sys.modules:
        return None
    try:
        return sys.modules["distributed"].get_client()
    except ValueError:
        return None


def make_template_rows(data: Any) -> AnyArray:
    """Two rows in memory with the array's width and type, for the checks of shape."""
    if data.ndim != 2 or np.isnan(data.shape[1]):
        raise _core.InputError(
            f"the Dask array has the shape {data.shape}, but must be samples x channels, "
            "with a known number of channels"
        )
    return convert_to_array(np.zeros((2, data.shape[1]), data.dtype))


def make_cluster_recording(data: Any, client: Any) -> _core.Recording:
    """Computes the array on the workers and leaves it there, for as long as the result lives."""
    futures, sizes = _compute_chunks(data, client)
    n_threads, workers_by_key = client.nthreads(), client.who_has(futures)
    if not n_threads:
        raise _core.InputError("the Dask cluster has no workers")
    rows_per_thread = sum(sizes) / sum(n_threads.values())
    node_rows = max(_MAX_NODE_BYTES // max(data.shape[1] * data.dtype.itemsize, 1), 1)
    assigned_rows = dict.fromkeys(n_threads, 0)
    groups: dict[tuple[str, int], list[tuple[int, Any]]] = defaultdict(list)
    chunk_locations = []
    for future, first_row, size in zip(futures, accumulate(sizes, initial=0), sizes, strict=False):
        if size == 0:
            continue
        # The most loaded worker bounds each pass, so chunks beyond a worker's quota move.
        local_workers = [
            item
            for item in workers_by_key[future.key]
            if item in assigned_rows
            and assigned_rows[item] + size / 2 <= rows_per_thread * n_threads[item]
        ]
        worker = min(
            local_workers or assigned_rows, key=lambda item: assigned_rows[item] / n_threads[item]
        )
        if worker not in workers_by_key[future.key]:
            future = client.submit(
                convert_to_array, future, workers=[worker], allow_other_workers=True
            )
        group = (worker, assigned_rows[worker] // node_rows)
        groups[group].append((first_row, future))
        chunk_locations.append((group, size))
        assigned_rows[worker] += size

    node_indices = {group: index for index, group in enumerate(groups)}
    n_nodes = Counter(worker for worker, _ in groups)
    threads = [max(n_threads[worker] // n_nodes[worker], 1) for worker, _ in groups]
    nodes = _Nodes(client, list(groups.values()), threads)
    return _core.cluster_recording(
        nodes, [(node_indices[group], size) for group, size in chunk_locations], data.shape[1]
    )


def compute_mean(data: Any) -> Any:
    """A lazy array of each channel's mean over the finite rows."""
    is_finite = np.isfinite(data).all(axis=1, keepdims=True)
    return np.where(is_finite, data, 0).sum(axis=0, dtype=np.float64) / is_finite.sum()


def map_rows(function: Callable[[AnyArray], AnyArray], data: Any) -> Any:
    """A lazy array of `function` of each chunk of rows."""
    rows = make_template_rows(data)
    meta = function(rows)[:0]
    data = data.rechunk({1: -1})
    return data.map_blocks(
        _ChunkFunction(function, meta),
        chunks=(data.chunks[0], *meta.shape[1:]),
        drop_axis=[1] if meta.ndim == 1 else [],
        dtype=get_result_dtype(rows),
        meta=meta,
        name=_make_task_name("transform"),
    )


@dataclass
class _ChunkFunction:
    function: Callable[[AnyArray], AnyArray]
    empty: AnyArray

    def __call__(self, chunk: AnyArray, block_id: tuple[int, ...] = (0,)) -> AnyArray:
        try:
            return self.function(chunk) if len(chunk) else self.empty
        except _core.InputError as error:
            raise _core.InputError(f"chunk {block_id[0]}: {error}") from None


@dataclass
class _Nodes:
    """Implements the library's `Nodes`. The futures in `node_data` keep each node's data alive."""

    client: Any
    node_data: list[Any]
    n_threads: list[int]
    _retained_futures: list[object] = field(default_factory=list)
    _retained_bytes: int = 0

    def send_requests(self, messages: list[bytes]) -> list[bytes]:
        """Sends `messages[i]` to node i, and waits for all responses."""
        futures = self._submit_tasks(_handle_request, "pass", messages)
        gathered = iter(self.client.gather([item for item in futures if item is not None]))
        responses = [b"" if future is None else next(gathered) for future in futures]
        # Dask batches messages every 10 ms, so releasing each future would delay the next request.
        self._retained_futures.append(futures)
        self._retained_bytes += sum(map(len, messages + responses))
        if self._retained_bytes > _MAX_RETAINED_BYTES:
            self._retained_futures, self._retained_bytes = [], 0
        return responses

    def store(self, messages: list[bytes]) -> "_Nodes":
        """Submits the construction of each node's shard, without waiting."""
        shards = self._submit_tasks(_make_shard, "shard", messages)
        return _Nodes(self.client, shards, self.n_threads)

    def _submit_tasks(
        self, task: Callable[..., object], step: str, messages: list[bytes]
    ) -> list[Any]:
        requested_nodes = [node for node, message in enumerate(messages) if message]
        name = _make_task_name(step)
        # Equal messages become one object, which is pickled once.
        unique_messages = {message: message for message in messages}
        futures = self.client.map(
            task,
            [self.node_data[node] for node in requested_nodes],
            [unique_messages[messages[node]] for node in requested_nodes],
            [self.n_threads[node] for node in requested_nodes],
            key=[(name, node) for node in requested_nodes],
        )
        by_node = dict(zip(requested_nodes, futures, strict=True))
        return [by_node.get(node) for node in range(len(messages))]


def _compute_chunks(data: Any, client: Any) -> tuple[list[Any], Sequence[int]]:
    """The futures of the chunks of complete rows, in order, and their lengths."""
    from distributed import futures_of, wait

    data = client.persist(data.rechunk({1: -1}))
    futures = sorted(futures_of(data), key=lambda future: future.key[1])
    wait(futures)
    for future in futures:
        if future.status == "error":
            future.result()
    if np.isnan(data.shape[0]):
        return futures, client.gather(client.map(len, futures))
    return futures, data.chunks[0]


def _make_task_name(step: str) -> str:
    return f"unmix-{step}-{uuid.uuid4().hex}"


def _wrap_node_data(node_data: NodeData) -> Any:
    if isinstance(node_data, np.ndarray):
        return node_data
    return [(first_row, wrap_recording(chunk)) for first_row, chunk in node_data]


def _handle_request(node_data: NodeData, message: bytes, n_threads: int) -> bytes:
    return _core.handle_request(_wrap_node_data(node_data), message, n_threads)


def _make_shard(node_data: NodeData, message: bytes, n_threads: int) -> AnyArray:
    return _core.make_shard(_wrap_node_data(node_data), message, n_threads)
