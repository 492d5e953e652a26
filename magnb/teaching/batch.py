"""`evaluate`: every team on every task, several times over."""

import asyncio
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from importlib.metadata import version
from itertools import product
from typing import Any

from magnb.agents.cluster import Cluster, Post, pickled
from magnb.core.events import RunEnded
from magnb.core.messages import BaseChatMessage
from magnb.runs.blocking import blocking
from magnb.runs.files import PathLike
from magnb.runs.participant import Participant
from magnb.runs.result import TaskResult
from magnb.teaching.attempts import Attempt, Entrant, attempt
from magnb.teaching.evaluation import Evaluation, Row
from magnb.teaching.fingerprint import Fingerprint
from magnb.teaching.grading import Case, Tasks, read_cases
from magnb.teaching.progress import Progress
from magnb.teaching.store import MAX_RUNS, Store

Teams = Participant | Sequence[Participant] | Mapping[str, Participant]

DEFAULT_CONCURRENCY = 4

# A batch can change what it shares with the user's team: a model loads, a tool counts its calls.
# That is no new team, so the digest that a batch leaves behind leads back to the one it began with.
_first_digests: dict[str, str] = {}


class Interrupted(KeyboardInterrupt):
    def _render_traceback_(self) -> list[str]:
        return [f"Interrupted: {self}"]


def evaluate(
    teams: Teams,
    tasks: Tasks,
    *,
    repeats: int = 1,
    concurrency: int | None = None,
    folder: PathLike | None = None,
    client: Any = None,
    reuse: bool = True,
    keep_history: bool = False,
) -> Evaluation:
    """Run a fresh copy of each team on each task, and compare them. It needs no `await`.

    Args:
        teams: Teams or agents, by the names to show.
        tasks: For each task, its expected answer or a function that checks a result.
        repeats: How many times each team does each task.
        concurrency: The most runs at once. By default 4, or one for each thread of the cluster.
        folder: Where to keep the runs, so that another process can carry on the batch.
        client: A `dask.distributed.Client`, to do the runs on its workers.
        reuse: Whether runs that the same team has already done on the same task count.
        keep_history: Whether a team that has been run starts from that conversation.
    """
    named, cases, cluster = _named(teams), read_cases(tasks), Cluster(client)
    for name, count in [
        ("repeats", repeats),
        ("concurrency", 1 if concurrency is None else concurrency),
    ]:
        if not isinstance(count, int) or count < 1:
            raise ValueError(f"{name} must be a whole number above 0, not {count!r}.")
    if (total := len(named) * len(cases) * repeats) > MAX_RUNS:
        raise ValueError(f"That is {total:,} runs, and a batch may have {MAX_RUNS:,}.")
    entrants = {name: Entrant(team, keep_history) for name, team in named.items()}
    concurrency = _at_once(concurrency, list(entrants.values()), cluster)
    with Progress(total) as progress:
        batch = Batch(entrants, Store(folder), cluster, progress)
        try:
            return blocking(batch.run(cases, repeats, concurrency, reuse))
        except KeyboardInterrupt:
            raise Interrupted(
                f"{progress.done:,} of {total:,} runs are done. Call evaluate again to carry on."
            ) from None


@dataclass
class Trial:
    """A run that the batch needs, and what there is of it so far."""

    team: str
    task: int
    repeat: int
    case: Case
    key: str
    latest: Attempt | None = None
    row: Row | None = None


@dataclass
class Batch:
    entrants: dict[str, Entrant]
    store: Store
    cluster: Cluster
    progress: Progress

    async def run(self, cases: list[Case], repeats: int, at_once: int, reuse: bool) -> Evaluation:
        for entrant in self.entrants.values():
            if entrant.forgets:
                await entrant.team.reset()
            if self.cluster.in_use:
                pickled(entrant.team)  # One clear error, instead of one in every row.
        now = {name: entrant.digest() for name, entrant in self.entrants.items()}
        digests = {name: _first_digests.get(digest, digest) for name, digest in now.items()}
        trials = list(_trials(digests, cases, repeats))
        for trial in trials:
            if reuse and not self.entrants[trial.team].is_taped:
                trial.latest = await self.store.get(trial.key)
        waiting = iter(trials)
        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(min(at_once, len(trials))):
                    group.create_task(self._work_through(waiting))
        except ExceptionGroup as errors:  # Only a folder that cannot be written ends a batch.
            raise errors.exceptions[0] from None
        finally:
            for name, entrant in self.entrants.items():
                _first_digests[entrant.digest()] = digests[name]
        trials.sort(key=lambda trial: (list(digests).index(trial.team), trial.task, trial.repeat))
        reset = [name for name, entrant in self.entrants.items() if entrant.forgets]
        sharing = [name for name, entrant in self.entrants.items() if entrant.shares_executor]
        return Evaluation([trial.row for trial in trials if trial.row], reset, sharing)

    async def _work_through(self, waiting: Iterator[Trial]) -> None:
        for trial in waiting:
            reused = trial.latest is not None and trial.latest.finished
            result = trial.latest.result if trial.latest and reused else await self._do(trial)
            verdict, why = await trial.case.grade(result)
            text = trial.case.message.to_text()
            trial.row = Row(
                trial.team, trial.task, trial.repeat, text, verdict, why, result, reused
            )
            self.progress.add(verdict)

    async def _do(self, trial: Trial) -> TaskResult:
        entrant, task, made = self.entrants[trial.team], [trial.case.message], list[Attempt]()
        try:
            if self.cluster.in_use and not entrant.is_taped:
                work = partial(
                    _on_worker, entrant.fresh(), task, trial.latest and trial.latest.dump()
                )
                await self.cluster.run(work, lambda data: made.append(Attempt.load(data)))
            else:
                await attempt(entrant.fresh(), task, trial.latest, made.append)
            return made[0].result
        except Exception as error:  # The run could not start, or the cluster lost it.
            why = f"{type(error).__name__}: {error}"
            ended = RunEnded(source=trial.team, outcome="error", reason=why)
            return TaskResult(messages=task, stop_reason=why, events=[ended])
        finally:
            if made and not entrant.is_taped:
                await self.store.put(trial.key, made[0])


async def _on_worker(
    team: Participant, task: list[BaseChatMessage], earlier: Any, post: Post
) -> dict[str, Any]:
    made: list[Attempt] = []
    try:
        await attempt(team, task, earlier and Attempt.load(earlier), made.append)
    except asyncio.CancelledError:
        if not made:
            raise
    return made[0].dump()


def _trials(digests: dict[str, str], cases: list[Case], repeats: int) -> Iterator[Trial]:
    """Teams take turns, so that a server's slow minute does not fall on one of them alone."""
    tasks = [(n, case, Fingerprint(case.message).digest) for n, case in enumerate(cases, 1)]
    library, alike = version("magnb"), Counter[str]()
    for repeat, (number, case, task), team in product(range(1, repeats + 1), tasks, digests):
        # The check is no part of the key: mending one grades the same runs again, at no cost.
        what = f"{library} {digests[team]} {task} {repeat}"
        alike[what] += 1  # A team or a task that is listed twice is run twice.
        key = sha256(f"{what} {alike[what]}".encode()).hexdigest()[:32]
        yield Trial(team, number, repeat, case, key)


def _at_once(asked: int | None, entrants: list[Entrant], cluster: Cluster) -> int:
    if all(entrant.is_replayed for entrant in entrants):
        return 1  # A recording gives its replies in turn, and the table must not vary.
    if asked is not None:
        return asked
    if any(entrant.shares_executor for entrant in entrants):
        return 1  # Runs would overwrite each other's variables and files.
    threads = sum(cluster.client.nthreads().values()) if cluster.in_use else 0
    return threads or DEFAULT_CONCURRENCY


def _named(teams: Teams) -> dict[str, Participant]:
    listed: Any = list(teams.values()) if isinstance(teams, Mapping) else teams
    listed = listed if isinstance(listed, list | tuple) else [listed]
    if not listed or not all(isinstance(team, Participant) for team in listed):
        raise TypeError(f"Give teams or agents, as {{'name': team, ...}}, not {teams!r:.200}.")
    names = list(map(str, teams)) if isinstance(teams, Mapping) else [t.name for t in listed]
    if len(set(names)) < len(names):
        raise ValueError("Two teams have the same name. Give them as {'name': team, ...}.")
    return dict(zip(names, listed, strict=True))
