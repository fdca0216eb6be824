"""Tests of the log that `--verbose` writes to standard error."""

from support.helpers import write_exam

from probgen.cli import main

SEED = "a-secret-seed-7f3a91c2"


def test_verbose_logs_build_stages_without_seed(capsys):
    arguments = ["build", str(write_exam("least-squares")), "--format", "json", "--seed", SEED]
    arguments += ["--workers", "1"]
    assert main([*arguments, "--verbose"]) == 0
    log = capsys.readouterr().err
    for stage in ("Reading", "Sampling 1 problems", "Generating and writing", "Committing"):
        assert stage in log
    assert SEED not in log

    assert main(arguments) == 0
    assert capsys.readouterr().err == ""
