"""The linearizability checker, against brute force on seeded random histories."""

from collections import Counter
from itertools import chain, combinations, permutations, product
from random import Random

import pytest

from sessiontck.conformance.history.checker import Checker, SearchLimitExceeded
from sessiontck.reference.models.base import UNKNOWN, Mismatch, Model, Operation, expect
from sessiontck.reference.models.transcript import TranscriptModel


class Queue(Model):
    initial_state = ()
    read_only = ("peek",)

    def push(self, items, operation, item):
        return (*items, item)

    def pop(self, items, operation):
        self.peek(items, operation)
        return items[1:]

    def peek(self, items, operation):
        expect(operation.result, items[0] if items else None)


def make_operation(name, *arguments, result=None, time, client=1, status="ok", **keywords):
    return Operation(client, name, arguments, keywords, result, *time, status)


def iterate_orders(operations):
    """Every order, of every choice of the indeterminate operations, that keeps real-time order."""
    required = [one for one in operations if one.status == "ok"]
    optional = [one for one in operations if one.status != "ok"]
    for size in range(len(optional) + 1):
        for chosen in combinations(optional, size):
            yield from filter(keeps_real_time, permutations([*required, *chosen]))


def keeps_real_time(order):
    return not any(b.status == "ok" and b.end < a.start for a, b in combinations(order, 2))


def explains_queue(order):
    state = ()
    try:
        for operation in order:
            state = Queue().step(state, operation)
    except Mismatch:
        return False
    return True


def explains_transcript(order):
    """`order` is that of visibility. Sequence numbers may follow another that keeps real time."""

    def reads_agree(stored_order):
        visible = []
        for one in order:
            messages = [m for a in stored_order if a in visible for m in a.arguments[1]]
            if one.name == "read" and one.result != messages[-one.keywords.get("last", 99) :]:
                return False
            visible = [] if one.name == "delete" else [*visible, one]
        return True

    def keeps_observed_order(stored_order):
        """An append has its sequence number by the time that a read has shown it."""
        reads = [one for one in order if one.name == "read"]
        return not any(
            b.arguments[1][-1] in read.result and read.end < a.start
            for (a, b), read in product(combinations(stored_order, 2), reads)
        )

    orders = filter(keeps_real_time, permutations(one for one in order if one.name == "append"))
    return any(map(reads_agree, filter(keeps_observed_order, orders)))


def draw_times(random, client):
    start = random.uniform(0, 8)
    return {"time": (start, start + random.uniform(0, 5)), "client": client}


def draw_queue_history(random):
    for client in range(random.randint(2, 6)):
        name = random.choice(["push", "push", "pop", "peek"])
        arguments = [random.randrange(2)] if name == "push" else []
        outcome = {"result": None if name == "push" else random.choice([None, 0, 1])}
        if name != "peek" and random.random() < 0.2:
            outcome = {"result": UNKNOWN, "status": "indeterminate"}
        yield make_operation(name, *arguments, **outcome, **draw_times(random, client))


def draw_transcript_history(random, has_tails):
    batches = [[f"{n}a", f"{n}b"][: random.randint(1, 2)] for n in range(random.randint(1, 3))]
    writes = [("append", "s", batch) for batch in batches]
    for client, call in enumerate(writes + [("delete", "s")] * (random.random() < 0.3)):
        status = "indeterminate" if random.random() < 0.15 else "ok"
        yield make_operation(*call, status=status, **draw_times(random, client))
    for client in (8, 9):
        result = list(chain(*random.sample(batches, random.randint(0, len(batches)))))
        if random.random() < 0.1:
            result = random.sample(result, random.randint(0, len(result)))
        last = {"last": 2} if has_tails and client == 8 else {}
        result = result[-2:] if last else result
        yield make_operation("read", "s", result=result, **last, **draw_times(random, client))


@pytest.mark.parametrize(
    ("model", "draw", "explains"),
    [
        (Queue(), draw_queue_history, explains_queue),
        (TranscriptModel(), lambda r: draw_transcript_history(r, False), explains_transcript),
    ],
    ids=["queue", "transcript"],
)
def test_agrees_with_brute_force(model, draw, explains):
    verdicts = Counter()
    for seed in range(1500):
        history = list(draw(Random(seed)))
        expected = any(map(explains, iterate_orders(history)))
        assert (Checker(model).find_mismatch(history) is None) == expected, seed
        verdicts[expected] += 1
        if smallest := Checker(model).shrink(history):
            assert not expected, seed
            assert not any(map(explains, iterate_orders(smallest[0]))), seed
    assert min(verdicts[True], verdicts[False]) > 200


def test_bounded_reads_raise_no_false_alarm_and_nearly_always_agree():
    """The model keeps only the order within a bounded read, not what that read left out."""
    missed_count = 0
    for seed in range(1500):
        history = list(draw_transcript_history(Random(seed), has_tails=True))
        is_refuted = Checker(TranscriptModel()).find_mismatch(history) is not None
        if any(map(explains_transcript, iterate_orders(history))):
            assert not is_refuted, seed
            assert Checker(TranscriptModel()).shrink(history) is None, seed
        else:
            missed_count += not is_refuted
    assert missed_count < 15


def append(tags, time, client=1, **options):
    return make_operation("append", "s", list(tags), time=time, client=client, **options)


def read(tags, time, **last):
    return make_operation("read", "s", result=list(tags), time=time, client=9, **last)


OVERLAPPING = [append("a", (0, 5)), append("b", (1, 2), client=2)]
BATCHES = [append("ab", (0, 5)), append("cd", (1, 5), client=2)]
RAISED = append("ab", (0, 1), status="indeterminate")


@pytest.mark.parametrize(
    ("history", "is_allowed_if_atomic", "is_allowed_otherwise"),
    [
        ([*OVERLAPPING, read("b", (3, 4)), read("ab", (6, 7))], True, True),
        ([*OVERLAPPING, read("ba", (6, 7)), read("ab", (8, 9))], False, False),
        ([*OVERLAPPING, read("ba", (6, 7), last=2), read("ab", (8, 9))], False, False),
        ([append("a", (0, 1)), append("b", (2, 3), client=2), read("ba", (4, 5))], False, False),
        ([*BATCHES, read("a", (2, 3)), read("abcd", (6, 7))], False, True),
        ([*BATCHES, read("acbd", (6, 7))], False, True),
        ([*BATCHES, read("bacd", (6, 7))], False, False),
        ([RAISED, read("", (2, 3)), read("ab", (4, 5))], True, True),
        ([RAISED, read("a", (2, 3)), append("b", (4, 5)), read("ab", (6, 7))], False, True),
        ([RAISED, read("", (2, 3)), append("ab", (4, 5)), read("ab", (6, 7))], True, True),
        ([RAISED, read("", (2, 3)), append("ab", (4, 5)), read("abab", (6, 7))], False, False),
    ],
)
def test_transcript_model(history, is_allowed_if_atomic, is_allowed_otherwise):
    verdicts = [Checker(TranscriptModel(a)).find_mismatch(history) is None for a in (True, False)]
    assert verdicts == [is_allowed_if_atomic, is_allowed_otherwise]


def test_shrinks_a_long_history_to_the_operations_that_conflict():
    tags = [f"m{n}" for n in range(600)]
    history = [append([tag], (n, n + 0.5), client=n % 4) for n, tag in enumerate(tags)]
    tags[300], tags[301] = tags[301], tags[300]
    smallest, mismatch = Checker(TranscriptModel()).shrink([*history, read(tags, (900, 901))])
    assert smallest == [history[300], history[301], read(["m301", "m300"], (900, 901))]
    assert mismatch.values == (["m301", "m300"], ["m300", "m301"])


def test_a_search_that_runs_out_of_steps_gives_no_verdict():
    pushes = [make_operation("push", n, time=(0, 1), client=n) for n in range(12)]
    with pytest.raises(SearchLimitExceeded):
        Checker(Queue(), 1000).find_mismatch([*pushes, make_operation("pop", time=(2, 3))])
