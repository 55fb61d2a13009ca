# SPDX-License-Identifier: GPL-2.0-only
"""The client's connection: a program's tables and digests by name, and what the switch sends."""

from __future__ import annotations

import collections
import functools
import types
from typing import Any, Iterator

from ...control.messages import Digest
from ..match import Learn
from ..root import Root
from ..table import Table
from . import values
from .tables import CONSTANTS, BfruntimeRpcException, ClientTable, Target
from .values import Data, Info, Key, look_up

_FIXED_NAMES = {"port.port": "$PORT", "port.port_hdl_info": "$PORT_HDL_INFO"}


class AnyName(str):
    """A program is compiled under a name that its source does not tell, and scripts test for it."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, str)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__


class ClientLearn:
    def __init__(self, learn: Learn) -> None:
        self.info = Info(learn._name, [], learn._fields, {})

    def make_data_list(self, digest: Any) -> list[Data]:
        return [Data(self.info, each, None) for each in digest.data]


class Server:
    """One switch, as all of a script's clients share it. It is also their `bfrt_info`."""

    def __init__(self, root: Root) -> None:
        self.root = root
        self.link = root._device.link
        self.p4_name = AnyName(root._device.program.name)
        self.address: str | None = None
        self.digests: collections.deque[Any] = collections.deque()
        self.idle_keys: collections.deque[Key] = collections.deque()
        self.table_dict: dict[str, ClientTable] = {}
        self.learn_dict: dict[str, ClientLearn] = {}
        self._learns: dict[str, ClientLearn] = {}  # By the names that digests have.
        for node in root._walk():
            if isinstance(node, Table):
                name = _FIXED_NAMES.get(node._name, node._name)
                name = "$" + name if name.startswith(("pre.", "mirror.")) else name
                self.table_dict[name] = ClientTable(node, name, self.idle_keys.append)
            elif isinstance(node, Learn):
                self.learn_dict[node._name] = self._learns[node._extern] = ClientLearn(node)

    def p4_name_get(self) -> str:
        return self.p4_name

    def table_get(self, name: str) -> ClientTable:
        return self.table_dict.get(name) or self.table_dict[look_up(self.table_dict, name, "table")]

    def learn_get(self, name: str) -> ClientLearn:
        return self.learn_dict[look_up(self.learn_dict, name, "digest")]

    def learn_from_id_get(self, obj_id: int) -> ClientLearn:
        return {each.info.id_get(): each for each in self.learn_dict.values()}[obj_id]

    def table_name_list_get(self) -> list[str]:
        return list(self.table_dict)

    def learn_name_list_get(self) -> list[str]:
        return list(self.learn_dict)

    def key_from_idletime_notification(self, idletimeout_notification_message: Key) -> Key:
        return idletimeout_notification_message

    def keep_digest(self, digest: Digest) -> None:
        self.digests.append(types.SimpleNamespace(
            digest_id=self._learns[digest.name].info.id_get(),
            target=types.SimpleNamespace(device_id=0, pipe_id=digest.pipe),
            data=[dict(zip(digest.fields, digest.values))]))

    def list_client(self) -> dict[str, Any]:
        """Returns the members of bfrt_grpc.client."""
        return {**values.CONVERSIONS, "KeyTuple": values.KeyTuple, "DataTuple": values.DataTuple,
                "Target": Target, "Notifications": Notifications,
                "ClientInterface": type("ClientInterface", (Interface,), {"_server": self}),
                "_BfRtInfo": Server, "_Table": ClientTable, "_Key": Key, "_Data": Data,
                "BfruntimeRpcException": BfruntimeRpcException,
                "BfruntimeReadWriteRpcException": BfruntimeRpcException}

    @staticmethod
    def list_constants() -> dict[str, Any]:
        """Returns the members of bfrt_grpc.bfruntime_pb2."""
        return {name: types.SimpleNamespace(**members) for name, members in CONSTANTS.items()}

    def make_test_base(self) -> type:
        """Returns the class from which PTF tests derive."""
        import unittest

        connect = functools.partial(self.list_client()["ClientInterface"], "localhost:50052")

        class BfRuntimeTest(unittest.TestCase):
            def setUp(self, client_id: int = 0, p4_name: str | None = None,
                      notifications: Notifications | None = None, **_: Any) -> None:
                self.interface = connect(client_id, 0, notifications)
                self.bfrt_info = self.interface.bfrt_info_get()

        return BfRuntimeTest


class Notifications:
    def __init__(self, enable_learn: bool = True, *_: Any, **others: Any) -> None:
        self.enable_learn_notifications = enable_learn


class Interface:
    """`ClientInterface`. Its address only tells that it is the same switch as before."""

    _server: Server
    is_independent = False

    def __init__(self, grpc_addr: str = "", client_id: int = 0, device_id: int = 0,
                 notifications: Notifications | None = None, *_: Any, **others: Any) -> None:
        server = self._server
        address = grpc_addr.replace("127.0.0.1", "localhost")
        if device_id or server.address not in (None, address):
            server.link.refuse("a script for BF Runtime runs once for each switch, and cannot "
                               "connect to a second; a controller with handlers has all")
        server.address = address
        if (notifications or Notifications()).enable_learn_notifications:
            server.root._device.on_digest = server.keep_digest

    def bfrt_info_get(self, p4_name: str | None = None) -> Server:
        return self._server

    def bind_pipeline_config(self, p4_name: str) -> None:
        pass

    def clear_all_tables(self) -> None:
        self._server.root._program.clear()

    def digest_get(self, timeout: float = 1) -> Any:
        return self._take(self._server.digests, timeout, "Digest list not received.")

    def digest_get_iterator(self, timeout: float = 1) -> Iterator[Any]:
        digests = self._server.digests
        while self._server.link.wait_for(digests.__len__, timeout):
            yield digests.popleft()

    def idletime_notification_get(self, timeout: float = 1) -> Any:
        return self._take(self._server.idle_keys, timeout, "Idletime notification not received")

    def tear_down_stream(self) -> None:
        pass

    _tear_down_stream = __del__ = tear_down_stream

    def _take(self, waiting: collections.deque[Any], timeout: float, failure: str) -> Any:
        """Scripts look for the words of `failure`, which are the real client's."""
        if not self._server.link.wait_for(waiting.__len__, timeout):
            raise RuntimeError(failure)
        return waiting.popleft()
