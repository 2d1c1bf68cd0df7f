"""The schema of the run's configuration, and the definitions of the scales."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from featscreen._utils.suggestions import format_suggestion
from featscreen.data.sources import SOURCES, Source
from featscreen.study.schema import StrictModel

# Every scale splits its replicates into the same blocks, so larger scales reuse smaller ones' jobs.
BLOCK_ENDS = (2, 10, 20, 50, 100, 200, 300, 400, 500)

ScaleName = Literal["smoke", "quick", "standard", "paper"]


@dataclass(frozen=True)
class Scale:
    k_grid: tuple[int, ...]
    # Whether cells marked `costly` are run.
    includes_costly: bool = False
    # Settings that shorten training, for the methods that have these parameters.
    overrides: dict[str, int] = field(default_factory=dict)


SCALES: dict[ScaleName, Scale] = {
    "smoke": Scale((3, 8), overrides={"epochs": 5, "n_estimators": 5}),
    "quick": Scale((10, 50, 150)),
    "standard": Scale((10, 30, 50, 100, 150), includes_costly=True),
    "paper": Scale(tuple(range(10, 151, 10)), includes_costly=True),
}


def _validate_replicate_count(count: int) -> int:
    if count not in BLOCK_ENDS:
        raise ValueError(f"{count} is not the end of a block; choose one of {list(BLOCK_ENDS)}")
    return count


def _split_names(value: Any) -> Any:
    """Split a comma-separated string, such as the command line's `studies=deepfs,dcfs`."""
    return [name.strip() for name in value.split(",")] if isinstance(value, str) else value


def _validate_source_name(name: str) -> str:
    if name not in SOURCES:
        raise ValueError(f"there is no data set {name!r}. {format_suggestion(name, SOURCES)}")
    return name


def _reject_braces(directory: Path) -> Path:
    if {"{", "}"} & set(str(directory)):
        raise ValueError(f"Snakemake would read the braces in {directory} as a wildcard")
    return directory


Directory = Annotated[Path, AfterValidator(_reject_braces)]
ReplicateCount = Annotated[int, AfterValidator(_validate_replicate_count)]
NameList = Annotated[list[str], BeforeValidator(_split_names), Field(min_length=1)]
SourceName = Annotated[str, AfterValidator(_validate_source_name)]


class SourceOverride(StrictModel):
    url: str | None = None
    checksum: Annotated[str, Field(pattern="^([0-9a-f]{40}|[0-9a-f]{64})$")] | None = None


class DataConfig(StrictModel):
    """The part of the configuration that downloads depend on."""

    data_dir: Directory
    offline: bool
    sources: dict[SourceName, SourceOverride]

    def get_source(self, name: str) -> Source:
        """Return the data set `name`, with any URL or checksum from `sources` applied."""
        override = self.sources.get(name, SourceOverride())
        return replace(SOURCES[name], **override.model_dump(exclude_none=True))


class Config(DataConfig):
    """The schema of config.yaml, which holds the defaults and explains each key."""

    scale: ScaleName
    studies: NameList
    methods: NameList | None
    replicates: ReplicateCount | None
    seed: int
    gpu: bool
    gpu_partition: str | None
    results_dir: Directory
    reports_dir: Directory
