import _thread
import asyncio

import pytest

from sourcebook.bridge import LoopThread, wait_for


async def until_cancelled(began, tidied):
    try:
        began()
        await asyncio.Future()
    finally:
        await asyncio.sleep(0.01)
        tidied.append(True)


def test_ctrl_c_reaches_a_caller_though_it_cannot_interrupt_a_lock():
    """`interrupt_main` only sets a flag, as Ctrl-C does on Windows."""
    tidied = []

    def press_soon():
        asyncio.get_running_loop().call_later(0.05, _thread.interrupt_main)

    with pytest.raises(KeyboardInterrupt):
        wait_for(until_cancelled(press_soon, tidied))
    assert tidied


def test_a_second_cancellation_does_not_cut_the_clean_up_short():
    other, tidied = LoopThread(), []

    async def cancel_twice():
        loop, began = asyncio.get_running_loop(), asyncio.Event()
        running = asyncio.create_task(
            other.run(until_cancelled(lambda: loop.call_soon_threadsafe(began.set), tidied))
        )
        await began.wait()
        for _ in range(2):
            running.cancel()
            await asyncio.sleep(0)
        await asyncio.wait([running])
        return running.cancelled()

    assert asyncio.run(cancel_twice()) and tidied
    other.close()
