"""Chunks follow what games cost, and the pool keeps order and bounds."""

import threading
import time
from itertools import count, islice

import numpy as np
import pytest
from batch_support import PENNIES, no_time_for_chunks, records, sizes_asked, write_games

import classify
from classify.batch.chunks import ChunkSizer, GeneratedRange, game_count, kind_of
from classify.batch.questions import Job, Kind, VerdictQuestion
from classify.batch.sources import source_for
from classify.batch.workers import ordered_map
from classify.readers.loading import likely_games
from classify.stopping import stop_if_abandoned
from classify.verdict.problem import check_settings


def new_sizer():
    return ChunkSizer(Job(VerdictQuestion(check_settings())), remote=False)


def chunk_sizes(shape, seconds_a_game, chunks=8):
    source = source_for(classify.generate("gaussian", shape, 10**12))
    sizer, sizes = new_sizer(), []
    for chunk in islice(sizer.chunks(source.parts()), chunks):
        assert all(isinstance(part, GeneratedRange) for _, part in chunk.parts)
        assert chunk.first_row == sum(sizes)
        sizes.append(sum(game_count(part) for _, part in chunk.parts))
        sizer.learn({Kind(shape, True): (sizes[-1], sizes[-1] * seconds_a_game)})
    return sizes


def test_chunks_of_quick_games_grow_to_a_bounded_size():
    sizes = chunk_sizes((5, 5), 1e-6)
    assert sizes[0] <= 2048
    assert 10_000 < sizes[-1] <= 2**20 // 50


def test_chunks_of_slow_games_stay_small():
    assert chunk_sizes((5, 5), 0.01)[-1] <= 10
    assert max(chunk_sizes((3, 3, 3), 0.02)) <= 5
    assert chunk_sizes((40, 40), 3.0) == [1] * 8
    assert chunk_sizes((1000, 1000), 1e-6) == [1] * 8


def test_one_slow_start_does_not_make_chunks_tiny():
    source, sizer = source_for(np.zeros((9000, 2, 3, 3))), new_sizer()
    chunks = sizer.chunks(source.parts())
    next(chunks)
    sizer.learn({Kind((3, 3), True): (3, 5.0)})
    assert len(next(chunks).parts[0][1]) > 100


def test_the_last_chunks_are_small_so_that_workers_finish_together():
    source, sizer = source_for(classify.generate("gaussian", (2, 3), 10**6)), new_sizer()
    sizes = []
    for chunk in sizer.chunks(source.parts(), 0, source.total, workers=2):
        sizes.append(sum(game_count(part) for _, part in chunk.parts))
        sizer.learn({Kind((2, 3), True): (sizes[-1], 1e-6 * sizes[-1])})
    assert sum(sizes) == 10**6 and max(sizes) > 4 * max(sizes[-2:])


def test_each_file_starts_with_small_chunks(tmp_path):
    for name in "ab":
        np.savez(tmp_path / name, games=np.zeros((20_000, 2, 2, 3), np.int8))
    sizer, sizes = new_sizer(), {}
    for chunk in sizer.chunks(source_for(tmp_path).parts()):
        for _, part in chunk.parts:
            sizes.setdefault(part.source, []).append(len(part))
            sizer.learn({kind_of(part): (len(part), 1e-6 * len(part))})
    first, second = sizes.values()
    assert max(first) > 10_000 > 2048 >= second[0]


def test_a_chunk_that_meets_hard_games_hands_back_what_it_could_not_reach():
    payoffs = classify.generate("gaussian", (2, 3), 40).payoffs()
    payoffs[30:] *= 1e-170  # These need exact arithmetic.
    with no_time_for_chunks(), sizes_asked(VerdictQuestion) as sizes:
        table = classify.certify_many(payoffs, jobs=1)
    assert sizes[0] == 40 and 0 < sizes[1] <= 10
    assert records(table) == records(classify.certify_many(payoffs))


def test_results_keep_their_order_when_later_tasks_end_first():
    second_ended = threading.Event()

    def task(index):
        if index == 0:
            assert second_ended.wait(60)
        second_ended.set()
        return index

    assert list(ordered_map(task, range(50), jobs=2)) == list(range(50))


def test_only_a_few_tasks_are_drawn_ahead():
    tasks = count()
    results = ordered_map(str, tasks, jobs=2)
    assert list(islice(results, 5)) == list("01234")
    results.close()
    assert next(tasks) <= 12


def test_closing_the_results_stops_the_tasks_under_way():
    running, stopped = threading.Event(), threading.Event()

    def task(index):
        if index == 0:
            return running.wait(60)
        running.set()
        try:
            for _ in range(6000):
                stop_if_abandoned()
                time.sleep(0.01)
        finally:
            stopped.set()

    results = ordered_map(task, range(2), jobs=2)
    assert next(results) and not stopped.is_set()
    results.close()
    assert stopped.wait(30)


def test_a_failure_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(ordered_map(lambda number: 1 / number, [1, 0, 2], jobs=2))


def test_the_progress_bar_knows_how_many_games_a_file_holds(tmp_path):
    np.savez(tmp_path / "pairs.npz", A=np.ones((7, 2, 3)), B=np.ones((7, 2, 3)))
    np.save(tmp_path / "stack.npy", np.ones((5, 2, 3, 3)))
    np.save(tmp_path / "one.npy", np.ones((2, 3, 3)))
    write_games(tmp_path / "lines.jsonl", [("a", PENNIES)] * 4)
    assert source_for(tmp_path).likely_total() == len(classify.load(tmp_path)) == 17
    (tmp_path / "torn.npz").write_bytes(b"PK")
    assert likely_games(tmp_path / "torn.npz") is None
    assert source_for(tmp_path).likely_total() is None
