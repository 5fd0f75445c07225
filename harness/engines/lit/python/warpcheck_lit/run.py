"""Takes the place of lit's pool of workers. `commands/cli/lit_worker.rs` is the other end of the pipes."""

from __future__ import annotations

import json
import multiprocessing
import os
import queue
import subprocess
import threading
import time
from typing import IO, Any, Callable

import lit.run
import lit.Test
import lit.worker

from .configs import Configs, Json, timeout_of
from .tally import Tally

# What a test takes for granted here and lit lacks before that version.
NEW_IN = {
    16: ["DEFINE:", "UNSUPPORTED:"],  # Until then UNSUPPORTED also matched parts of the target triple.
    18: [":real}", "%/et"],
    22: ["%{s:basename}", "%{t:stem}", "%{readfile:", "ulimit", "umask", "env -i"],
    23: ["%{s:stem}"],
}
GONE_IN = {22: ["%T"]}


class Run(lit.run.Run):  # type: ignore[misc]
    def __init__(
        self, binary: str, options: Any, tally: Tally, can_lit_kill: Callable[[], tuple[bool, str]], *arguments: Any
    ) -> None:
        super().__init__(*arguments)
        self.binary = binary
        self.options = options
        self.tally = tally
        self.can_lit_kill = can_lit_kill
        # The worker's messages, then None; and each test that lit's pool has finished.
        self.events: queue.SimpleQueue[Json | None] = queue.SimpleQueue()
        self.pool: Any = None

    def _execute(self, deadline: float) -> None:
        self._increase_process_limit()
        pipe = subprocess.PIPE
        worker = subprocess.Popen(["warpcheck", "lit-worker"], executable=self.binary, stdin=pipe, stdout=pipe)
        assert worker.stdin and worker.stdout
        threading.Thread(target=self.listen, args=[worker.stdout], daemon=True).start()
        try:
            send(worker.stdin, self.request())
            self.serve(worker.stdin, deadline)
        finally:
            if self.pool:
                self.pool.terminate()
                self.pool.join()
            # The end of its input stops the worker, with all that it has started.
            worker.stdin.close()
            worker.wait()

    def listen(self, messages: IO[bytes]) -> None:
        try:
            for line in messages:
                self.events.put(json.loads(line))
        finally:
            self.events.put(None)

    def request(self) -> Json:
        configs = Configs(self.lit_config)
        tests = [self.describe(index, configs) for index in self.starting_order()]
        version = lit.__versioninfo__[0]
        words = [word for since, words in NEW_IN.items() if version < since for word in words]
        words += [word for since, words in GONE_IN.items() if version >= since for word in words]
        if getattr(self.options, "exclude_xfail", False):
            words.append("XFAIL:")
        return {"workers": self.workers, "configs": configs.described, "words_for_lit": words, "tests": tests}

    def starting_order(self) -> list[int]:
        """Where lit's smart order has no times to go by, the largest go first, so that none is left for the end."""
        order = list(range(len(self.tests)))
        is_smart = getattr(self.options.order, "value", self.options.order) == "smart"
        if is_smart and self.workers > 1 and not any(test.previous_elapsed for test in self.tests):
            order.sort(key=lambda index: -size_of(self.tests[index].getSourcePath()))
        return order

    def describe(self, index: int, configs: Configs) -> Json:
        test = self.tests[index]
        described = {"index": index, "config": configs.number_of(test)}
        place = {"name": test.getFullName(), "path": test.getSourcePath(), "exec_path": test.getExecPath()}
        is_marked = test.requires or test.unsupported or getattr(test, "unsupported_not", False)
        is_excluded = test.xfails and getattr(test, "exclude_xfail", False)
        has_own_retries = test.allowed_retries != getattr(test.config, "test_retry_attempts", 0)
        if self.lit_config.noExecute or getattr(self.lit_config, "per_test_coverage", False):
            return {**described, "only_for_lit": "the run has --no-execute or --per-test-coverage"}
        if is_marked or is_excluded or has_own_retries:
            return {**described, "only_for_lit": "an option or its format has marked it"}
        if not all(text.isprintable() for text in place.values()):
            return {**described, "only_for_lit": "its path is not printable text"}
        return {**described, **place}

    def serve(self, to_worker: IO[bytes], deadline: float) -> None:
        left = len(self.tests)
        while left:
            try:
                event = self.events.get(timeout=max(deadline - time.time(), 0))
            except queue.Empty:
                raise lit.run.TimeoutError() from None
            if event is None:
                self.lit_config.fatal("warpcheck ended before its tests did")
                return
            test = self.tests[event["index"]]
            if "for_lit" in event:
                self.hand_to_lit(event, to_worker)
                continue
            if "error" in event:
                raise event["error"]
            if "by_lit" in event:
                self._update_test(test, event["by_lit"])
                add_output(test, f"\nwarpcheck handed this test to lit: {event['reason']}\n")
                send(to_worker, event["index"])
            else:
                self.record(test, event)
            add_output(test, event["dead"]["messages"])
            self.tally.add_dead_checks(event["dead"]["new"], event["dead"]["accepted"])
            left -= 1
            self.progress_callback(test)
            self.failures += test.isFailure()
            if test.isFailure() and self.failures == self.max_failures:
                raise lit.run.MaxFailuresError()

    def record(self, test: Any, event: Json) -> None:
        """lit applies XFAIL itself, with its options that add and remove it."""
        result = lit.Test.Result(getattr(lit.Test, event["code"]), event["output"], event["elapsed"])
        result.start = time.time() - event["elapsed"]
        result.pid = event["thread"]
        result.attempts = event["attempts"]
        result.max_allowed_attempts = event["allowed_attempts"]
        test.xfails += event["xfails"]
        test.requires += event["requires"]
        test.setResult(result)

    def hand_to_lit(self, event: Json, to_worker: IO[bytes]) -> None:
        """The worker keeps the test's place among the running ones, and in its group, until it hears of its end."""
        test = self.tests[event["index"]]
        kept = {"index": event["index"], "reason": event["for_lit"], "dead": event["dead"]}
        self.tally.handed_to_lit += 1
        if timeout_of(test.config, self.lit_config):
            can_kill, why_not = self.can_lit_kill()
            if not can_kill:
                self.lit_config.fatal(f"lit is to run {test.getFullName()}, and cannot limit its time. {why_not}")
        if self.pool is None:
            context = multiprocessing.get_context("fork")
            self.pool = context.Pool(self.workers, start_lit_worker, (self.lit_config, to_worker.fileno()))
        self.pool.apply_async(
            lit.worker.execute,
            args=[test],
            callback=lambda finished: self.events.put({**kept, "by_lit": finished}),
            error_callback=lambda error: self.events.put({**kept, "error": error}),
        )


def add_output(test: Any, text: str) -> None:
    """A format of the suite's own may give something other than text."""
    if isinstance(test.result.output, str):
        test.result.output += text


def start_lit_worker(lit_config: Any, to_worker: int) -> None:
    # Held open here, the pipe would hide the death of the main process from warpcheck.
    os.close(to_worker)
    lit.worker.initialize(lit_config, {})


def send(pipe: IO[bytes], message: object) -> None:
    pipe.write(json.dumps(message).encode() + b"\n")
    pipe.flush()


def size_of(path: str) -> int:
    try:
        return os.path.getsize(path)
    except OSError:
        return 0
