"""Tests of the detection of guessable seeds, and of its note in the build summary."""

import re

import pytest
from numpy.random import RandomState
from support.helpers import REPOSITORY_DIRECTORY, write_exam

from probgen.cli import main
from probgen.inputs.exam.seeds import is_guessable

PUBLIC_TEXTS = ["Regression Midterm", "ECON 2100", "12 March 2027", "exam"]


@pytest.mark.parametrize(
    "seed",
    ["1", "42", "123456789", "benchmark", "20270312", "Spring 2027 quiz 3", "econ2100-regression"],
)
def test_is_guessable_flags_short_or_public_seeds(seed):
    assert is_guessable(seed, PUBLIC_TEXTS)


def test_is_guessable_accepts_random_hex_and_passphrases():
    random_state = RandomState(1)
    seeds = [random_state.bytes(10).hex() for _ in range(2000)]
    seeds += ["otter velvet quarry lantern", "xqzvkwpfjrmtybhdnlgsucae"]
    assert [seed for seed in seeds if is_guessable(seed, PUBLIC_TEXTS)] == []


def test_is_guessable_flags_every_seed_in_the_manual_and_examples():
    paths = [
        *REPOSITORY_DIRECTORY.glob("docs/*.md"),
        *REPOSITORY_DIRECTORY.glob("examples/**/*.toml"),
    ]
    text = "\n".join(path.read_text("utf-8") for path in paths)
    seeds = re.findall(r'^seed = "(.*)"', text, re.MULTILINE)
    assert seeds and all(is_guessable(seed, []) for seed in seeds)


@pytest.mark.parametrize(("seed", "is_noted"), [("quiz1", True), ("5be1c07a93d24f68e1b7", False)])
def test_build_warns_only_about_guessable_seed(capsys, seed, is_noted):
    assert main(["build", str(write_exam("correlation", seed=seed)), "--format", "json"]) == 0
    assert ("could guess this seed" in capsys.readouterr().out) == is_noted
