"""One target in memory, with no store: from a target's folder, or from any models."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from foldgauge_ingest import limits
from foldgauge_ingest.files.sources import Entry, walk
from foldgauge_ingest.structures.chains import FileChains
from foldgauge_ingest.targets.catalogue import Item, name_models, read_items
from foldgauge_ingest.targets.layout import arrange
from foldgauge_ingest.targets.paired_files import Native, Paired, Submission, pair_files
from foldgauge_ingest.targets.pairing import MIN_IDENTITY
from foldgauge_ingest.targets.profiles import read_profile
from foldgauge_ingest.targets.sequences import read_fasta
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.records import Rejection, Structure, Target


@dataclass(frozen=True)
class LoadedTarget:
    """A target with its usable models, in order of name.

    Attributes
    ----------
    paired : sequence of Paired
        Each model's chain as read (with its B-factors), its pairing and its note.
    items : sequence of Item
        Each model's file.
    whole_native : Native or None
        With all its residues, as the true scores need it.
    """

    target: Target
    names: Sequence[str]
    structures: Sequence[Structure]
    paired: Sequence[Paired]
    items: Sequence[Item]
    whole_native: Native | None
    rejected: Sequence[Rejection]

    @property
    def native(self) -> Structure | None:
        """The native, laid out on the target's sequence."""
        return self.whole_native.on_target(self.target.sequence) if self.whole_native else None


def read_target_folder(path: Path, *, chain: str | None = None) -> LoadedTarget:
    """Read a folder that holds one target."""
    frames: dict[str, FileChains] = {}
    layout = arrange(read_items(walk(path), frames), path.absolute().parent.parts)
    if len(layout.targets) != 1:
        raise InputError(f"{path} holds {len(layout.targets)} targets, not one.")
    (((_, name), files),) = layout.targets.items()
    fasta, profile = files.texts.get("fasta"), files.texts.get("profile")
    return load_items(
        name,
        files.models,
        frames,
        native=files.natives.get(name),
        sequence=read_fasta(fasta.text or "", name) if fasta else None,
        profile=profile.text if profile else None,
        chain=chain,
    )


def read_models(
    sources: Iterable[Path | Entry],
    *,
    name: str = "target",
    sequence: str | None = None,
    profile: str | None = None,
    chain: str | None = None,
    min_identity: float = MIN_IDENTITY,
) -> LoadedTarget:
    """Read files, folders, archives or entries of `walk` as models of one target.

    A model of several chains is set aside unless `chain` names one. `sequence` is letters, as
    from `read_fasta`; `profile` is the text of a PSSM or alignment.
    """
    frames: dict[str, FileChains] = {}
    return load_items(
        name,
        read_named_models(sources, frames),
        frames,
        sequence=sequence,
        profile=profile,
        chain=chain,
        min_identity=min_identity,
        single_chains=True,
    )


def read_named_models(
    sources: Iterable[Path | Entry], frames: dict[str, FileChains]
) -> dict[str, Item]:
    """Return the models in `sources` by name, and add their structures to `frames`."""
    entries = (e for s in sources for e in (walk(s) if isinstance(s, Path) else [s]))
    items = [item for item in read_items(entries, frames) if item.role == "structure"]
    if len(items) > limits.MAX_POOL_MODELS:
        raise InputError(pool_too_large(len(items)))
    return dict(zip(name_models(items), items, strict=True))


def pool_too_large(count: int) -> str:
    """Return the cause for refusing a pool."""
    return (
        f"{count:,} models are past the limit of {limits.MAX_POOL_MODELS:,} a target. Split them."
    )


def load_items(
    name: str,
    models: Mapping[str, Item],
    frames: Mapping[str, FileChains],
    *,
    native: Item | None = None,
    sequence: str | None = None,
    profile: str | None = None,
    chain: str | None = None,
    min_identity: float = MIN_IDENTITY,
    single_chains: bool = False,
) -> LoadedTarget:
    natives = {name: native} if native else {}
    assembly = pair_files(
        {
            n: Submission(frames[m.structure], chain, min_identity)
            for n, m in models.items()
            if m.structure
        },
        {n: Submission(frames[m.structure]) for n, m in natives.items() if m.structure},
        sequence,
        single_chains=single_chains,
    )
    rejected = [
        Rejection(item.path, item.problem or str(outcomes[n]))
        for items, outcomes in ((models, assembly.models), (natives, assembly.natives))
        for n, item in items.items()
        if not isinstance(outcomes.get(n), Paired)
    ]
    paired = {n: m for n, m in sorted(assembly.models.items()) if isinstance(m, Paired)}
    if assembly.sequence is None or not paired:
        causes = "".join(f"\n{r.path}: {r.cause}" for r in rejected[:20])
        raise InputError(f"No model can be used.{causes}" if causes else "No models were found.")
    letters, whole = assembly.sequence.letters, assembly.natives.get(name)
    frequencies = None if profile is None else read_profile(profile, letters)
    return LoadedTarget(
        Target(name, letters, assembly.modelled(), frequencies, assembly.sequence.first_residue),
        names=list(paired),
        structures=[model.as_model() for model in paired.values()],
        paired=list(paired.values()),
        items=[models[n] for n in paired],
        whole_native=whole.as_native() if isinstance(whole, Paired) else None,
        rejected=rejected,
    )
