"""A visitor without a browser, who speaks Bokeh's protocol as the page does."""

import json
import re
from urllib.parse import urlsplit

import requests
from tornado.httpclient import HTTPRequest
from tornado.websocket import websocket_connect


class Visitor:
    @classmethod
    async def arrive(cls, url):
        self = cls()
        with requests.Session() as http:
            http.trust_env = False
            token = re.search(r'"token":\s*"([^"]+)"', http.get(url).text)[1]
            cookies = "; ".join(f"{name}={value}" for name, value in http.cookies.items())
        place = urlsplit(url)
        headers = {"Origin": f"http://{place.netloc}", "Cookie": cookies}
        request = HTTPRequest(f"ws://{place.netloc}{place.path.rstrip('/')}/ws", headers=headers)
        self._socket = await websocket_connect(request, subprotocols=["bokeh", token])
        await self.receive()
        self.send("PULL-DOC-REQ", {})
        self.models = dict(_named_models((await self.receive())[1]))
        return self

    def send(self, kind, content):
        for frame in ({"msgid": "1", "msgtype": kind}, {}, content):
            self._socket.write_message(json.dumps(frame))

    def say(self, part, type, **fields):
        entries = [
            ["model", {"id": self.models[part]}],
            ["data", json.dumps({"type": type, **fields})],
        ]
        event = {
            "type": "event",
            "name": "data_event",
            "values": {"type": "map", "entries": entries},
        }
        self.send(
            "PATCH-DOC",
            {"events": [{"kind": "MessageSent", "msg_type": "bokeh_event", "msg_data": event}]},
        )

    async def receive(self):
        header, _, content = [json.loads(await self._socket.read_message()) for _ in range(3)]
        for _ in range(2 * header.get("num_buffers", 0)):
            await self._socket.read_message()
        return header, content

    async def hear(self, wanted):
        """Return the parts' messages by type, up to the patch that has the wanted one."""
        heard = {}
        while wanted not in heard:
            for event in (await self.receive())[1].get("events", ()):
                if event["kind"] == "MessageSent":
                    message = json.loads(dict(event["msg_data"]["values"]["entries"])["data"][0])
                    heard[message["type"]] = message
        return heard

    def leave(self):
        self._socket.close()


def _named_models(value):
    if isinstance(value, dict) and "name" in value.get("attributes", {}):
        yield value["attributes"]["name"], value["id"]
    for each in (
        value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    ):
        yield from _named_models(each)
