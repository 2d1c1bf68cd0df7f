import pytest
from snakemake.cli import parse_args

from featscreen.study.launch import build_snakemake_command, load_config


def test_config_precedence_is_settings_then_arguments_then_defaults():
    arguments = ["--config", "seed=7", "studies=dcfs", "scale=paper"]
    defaults = ["studies=deepfs", "offline=true"]
    config = load_config(build_snakemake_command(arguments, ["scale=smoke"], defaults=defaults))
    assert (config.scale, config.seed, config.offline) == ("smoke", 7, True)
    assert [str(study) for study in config.studies] == ["dcfs"]


@pytest.mark.parametrize(
    ("arguments", "expected_scheduler"),
    [([], "greedy"), (["--workflow-profile", "default"], "ilp")],
)
def test_a_directory_named_default_is_a_profile_only_on_request(
    arguments, expected_scheduler, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "default").mkdir()
    (tmp_path / "default" / "config.yaml").write_text("scheduler: ilp")
    _, parsed = parse_args(build_snakemake_command(arguments, []))
    assert parsed.scheduler == expected_scheduler
