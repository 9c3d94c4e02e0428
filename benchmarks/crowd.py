"""Many visitors at once. Their browsers would be on other machines, so here they are sockets."""

import asyncio
import random
import time

from tests.sockets import Visitor

_SCREENFUL = 240


def repaints_ms(url: str, visitors: int, seconds: float) -> list[float]:
    """Have each filter or jump about once a second, and return how long each screen took."""

    async def crowd() -> list[list[float]]:
        arrived = [await Visitor.arrive(url) for _ in range(visitors)]
        return await asyncio.gather(*(_browse(each, seconds) for each in arrived))

    return [each for own in asyncio.run(crowd()) for each in own]


async def _browse(visitor: Visitor, seconds: float) -> list[float]:
    async def show(view: dict[str, int], first: int) -> None:
        positions = [*range(first, min(first + _SCREENFUL, view["count"]))]
        while positions:
            request = {"epoch": view["epoch"], "seq": 1, "sizePx": 56, "screenful": _SCREENFUL}
            visitor.say("Grid", "want", positions=positions, **request)
            tiles = (await visitor.hear("tiles"))["tiles"]
            positions = sorted({*positions} - {*tiles["positions"]})

    visitor.say("Histograms", "ready")
    facets = (await visitor.hear("facets"))["facets"]["facets"]
    labels = next(each["categories"] for each in facets if each["name"] == "label")
    visitor.say("Grid", "ready")
    await show(view := (await visitor.hear("view"))["view"], 0)
    times, end = list[float](), time.perf_counter() + seconds
    while time.perf_counter() < end:
        await asyncio.sleep(random.uniform(0.5, 1.5))
        start, first = time.perf_counter(), random.randrange(view["count"] - _SCREENFUL)
        if len(times) % 2:
            await show(view, first)
        else:
            visitor.say(
                "Histograms", "toggle", name="label", value=random.choice(labels), keepOthers=False
            )
            view = (await visitor.hear("tiles"))["view"]
        times.append(1000 * (time.perf_counter() - start))
        await show(view, first + _SCREENFUL)  # as the page reads ahead
    visitor.leave()
    return times
