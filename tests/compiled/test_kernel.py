"""No state of Numba's cache or settings stops a kernel, or changes its answer."""

import os
import subprocess
import sys

import numba
import pytest

import classify
from classify.compiled.kernel import kernel


@pytest.fixture
def compiles(tmp_path, monkeypatch, caplog):
    """Call a function as a new process would, and say whether that compiled it."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    def call(number=2.0):
        caplog.clear()
        with caplog.at_level("INFO", "classify"):
            assert kernel(tripled)(number) == 3 * number
        return "compiling 'tripled'" in caplog.text

    return call


def tripled(number):
    return 3 * number


def zeroed_code(data):
    start = max(data.find(b"\x7fELF"), 0) + 64
    return data[:start] + bytes(200) + data[start + 200 :]


@pytest.mark.parametrize("suffix", ["nbi", "nbc", "sha256"])
@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-9], zeroed_code])
def test_a_damaged_cache_costs_one_compile(compiles, tmp_path, suffix, damage):
    assert [compiles(), compiles()] == [True, False]
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    assert [compiles(), compiles()] == [True, False]


@pytest.mark.parametrize("suffix", ["nbi", "nbc", "sha256"])
def test_a_cache_that_cannot_be_read_or_written_costs_a_compile(compiles, tmp_path, suffix):
    compiles()
    # A folder in the file's place stops even a user who may write anywhere.
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.unlink()
    file.mkdir()
    assert [compiles(), compiles()] == [True, True]


def test_two_signatures_share_no_file_so_that_two_processes_cannot_swap_them(compiles, tmp_path):
    assert [compiles(0.5), compiles(2), compiles(0.5), compiles(2)] == [True, True, False, False]
    assert len(list(tmp_path.rglob("*.nbi"))) == 2


def test_small_work_is_compiled_only_once_it_adds_up_or_is_found_in_the_cache(compiles):
    fresh = kernel(tripled)
    assert not fresh.is_worth_compiling(10)
    assert any(fresh.is_worth_compiling(1000) for _ in range(1000))
    assert fresh.is_worth_compiling(10**6) and not kernel(tripled).is_worth_compiling(10)
    compiles()
    assert kernel(tripled).is_worth_compiling(10)


def test_disabling_the_compiler_changes_no_answer_and_holds_for_the_users_functions():
    code = (
        "import classify, numba\n"
        "print(classify.certify_many(classify.generate('zero-sum', (30, 40), 30)).rate.sum())\n"
        "print(type(numba.njit(lambda: 0)).__name__)"
    )
    disabled = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=disabled, text=True)
    rates = classify.certify_many(classify.generate("zero-sum", (30, 40), 30)).rate
    assert printed.split() == [str(rates.sum()), "function"]
