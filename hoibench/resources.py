"""What a component reads from outside: local files, and weights on the Hugging Face hub."""

from dataclasses import dataclass
from pathlib import Path

from hoibench.errors import UserError
from hoibench.files import digest_files


@dataclass(frozen=True)
class HubFile:
    repository: str
    filename: str

    def __str__(self) -> str:
        return f"huggingface.co/{self.repository}/{self.filename}"


Resource = Path | HubFile


def find(resource: Resource) -> Path | None:
    """Where the resource is on this machine. Never touches the network."""
    if isinstance(resource, Path):
        return resource if resource.exists() else None
    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(resource.repository, resource.filename)
    return Path(cached) if isinstance(cached, str) else None


def fetch(resource: Resource) -> Path:
    """Where the resource is, after downloading it if need be."""
    if isinstance(resource, Path):
        return resource
    if cached := find(resource):
        return cached
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(resource.repository, resource.filename))
    except Exception as error:  # the hub's errors and its HTTP client's share no base class
        cause = str(error).strip().partition("\n")[0]
        raise UserError(
            f"Cannot download {resource}: {cause}\n"
            "If you have the file, give its path as the component's `weights` option."
        ) from error


def digest_resource(resource: Resource) -> str:
    path = fetch(resource)
    files = sorted(file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]
    return digest_files(files)
